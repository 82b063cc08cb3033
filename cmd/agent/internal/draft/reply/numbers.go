package reply

import (
	"regexp"
	"strings"

	"countersign/cmd/agent/internal/draft/linetext"
)

// The number in front of a line of a listing. The group is that number.
var lineNumber = regexp.MustCompile(`^ *(\d+)(?: ?[|:→] ?|\t|\. | |$)`)

// hasWord tells code from a table of numbers.
var hasWord = regexp.MustCompile(`(?m)^\s*[A-Za-z_]`)

// withoutLineNumbers returns code as it would be without the rising numbers in front of all its lines.
func withoutLineNumbers(code string) string {
	var plain strings.Builder
	last, count := "", 0
	for line := range strings.Lines(code) {
		m := lineNumber.FindStringSubmatch(strings.TrimSuffix(line, "\n"))
		switch {
		case linetext.IsBlank(line):
			plain.WriteString(line)
		case m == nil || !isLarger(m[1], last):
			return code
		default:
			plain.WriteString(line[len(m[0]):])
			last = m[1]
			count++
		}
	}
	isListing := count > 1 || strings.ContainsAny(lineNumber.FindString(code), "|→")
	isTable := strings.Count(code, ",\n") == count
	if !isListing || isTable || !hasWord.MatchString(plain.String()) {
		return code
	}
	return plain.String()
}

func isLarger(digits, other string) bool {
	if len(digits) != len(other) {
		return len(digits) > len(other)
	}
	return digits > other
}
