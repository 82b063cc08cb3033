package reply

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/draft/linetext"
)

// hasCopy reports whether the lines hold those of code with the same nesting, at any indent.
func hasCopy(lines []string, code string) bool {
	want := linetext.Split(code)
	for _, at := range linetext.Occurrences(linetext.Trimmed(lines), linetext.Trimmed(want), maxCopies) {
		if slices.Equal(nesting(lines[at:at+len(want)]), nesting(want)) {
			return true
		}
	}
	return false
}

// nesting describes the nesting of some lines, whatever their indents. For each line that is
// not blank it gives how many levels the line closes, as a negative number if it also opens one.
func nesting(lines []string) []int {
	var open, changes []int
	for _, line := range lines {
		if strings.TrimSpace(line) == "" {
			continue
		}
		depth := linetext.Width(linetext.Indent(line))
		closed := 0
		for len(open) > 0 && open[len(open)-1] > depth {
			open = open[:len(open)-1]
			closed = closed + 1
		}
		if len(open) == 0 || open[len(open)-1] < depth {
			open = append(open, depth)
			closed = -1 - closed
		}
		changes = append(changes, closed)
	}
	return changes
}
