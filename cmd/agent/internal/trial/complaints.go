package trial

import (
	"strings"
	"unicode"

	"countersign/cmd/agent/internal/testrun"
)

var (
	// A bar starts a quoted line of code, which may look like a place.
	placeInLine = testrun.Pattern(`^[^|│]*\.\w+(?::\[?\d+|\(\d+,\d+\):)`)
	bareNumbers = testrun.Pattern(`^\s+\d+:\d+\s`)
)

// complaints returns one line for each place that a linter or a type checker names.
func complaints(output string) (all []string) {
	heading := "" // the last line that is not indented
	for line := range strings.Lines(output) {
		text := strings.Join(strings.Fields(line), " ")
		switch {
		case text == "":
		case strings.HasPrefix(text, "-->"): // the place is under the complaint
			all = append(all, strings.TrimSpace(text[len("-->"):])+": "+heading)
		case bareNumbers().MatchString(line): // the complaint is under its file
			all = append(all, heading+":"+text)
		case placeInLine().MatchString(line):
			all = append(all, text)
		case !unicode.IsSpace(rune(line[0])):
			heading = text
		}
	}
	return all
}

// newComplaints returns those of after that before has not. Lines move, so an old
// one is known by its words once those that stand at the same place are paired.
func newComplaints(before, after string) []string {
	old, now := complaints(before), complaints(after)
	old, now = unpaired(old, now, func(line string) string { return line })
	_, now = unpaired(old, now, func(line string) string { return strings.Join(strings.FieldsFunc(line, unicode.IsDigit), "") })
	return now
}

// unpaired returns what is left of two lists once lines with the same key are paired off.
func unpaired(a, b []string, key func(string) string) (leftOfA, leftOfB []string) {
	without := func(lines, others []string) (left []string) {
		count := map[string]int{}
		for _, line := range others {
			count[key(line)]++
		}
		for _, line := range lines {
			if count[key(line)]--; count[key(line)] < 0 {
				left = append(left, line)
			}
		}
		return left
	}
	return without(a, b), without(b, a)
}
