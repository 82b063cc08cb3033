package verdict

import (
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"countersign/cmd/agent/internal/run/testrun"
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

// newComplaints returns what a failing command complains of now, and did not before.
// Not every tool names a line. So a new line of output that names a patched file is a
// complaint too, and so is a higher count of them.
func newComplaints(before, after string, patched []string) []string {
	if added := addedLines(complaints(before), complaints(after)); added != nil {
		return added
	}
	old, now := printedLines(before), printedLines(after)
	added := addedLines(old, now)
	namesPlaces := complaints(after) != nil
	if !namesPlaces && len(now) > len(old) {
		return added
	}
	namesPatchedFile := func(line string) bool {
		isNamed := func(file string) bool { return strings.Contains(line, path.Base(file)) }
		return complaints(line) == nil && slices.ContainsFunc(patched, isNamed)
	}
	if i := slices.IndexFunc(added, namesPatchedFile); i >= 0 {
		return added[i : i+1]
	}
	oldCount, _ := countIn(before)
	if count, words := countIn(after); count > oldCount && !namesPlaces {
		return []string{words}
	}
	return nil
}

// countOfComplaints matches a total such as "3 errors" or "2 failing". The group is the number.
var countOfComplaints = testrun.Pattern(`(?i)\b(\d+) (?:error|problem|warning|issue|violation|offense|failure|failed|failing)\w*`)

// countIn returns how many complaints an output says that it has, and in which words.
func countIn(output string) (count int, words string) {
	for _, m := range countOfComplaints().FindAllStringSubmatch(output, -1) {
		if n, _ := strconv.Atoi(m[1]); n > count {
			count, words = n, m[0]
		}
	}
	return count, words
}

func printedLines(output string) (lines []string) {
	for line := range strings.Lines(output) {
		if text := strings.Join(strings.Fields(line), " "); text != "" {
			lines = append(lines, text)
		}
	}
	return lines
}

// addedLines returns those of now that old has not. Code moves, so an old complaint is
// known by its words, once those that stand at the same place are paired.
func addedLines(old, now []string) []string {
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
