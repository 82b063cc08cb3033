package draft

import (
	"fmt"
	"strings"

	"countersign/internal/safetext"
)

const (
	maxCompared  = 12  // lines of a text that are compared with the file's
	maxLineShown = 300 // characters
)

// suggest tells a model what to send in place of old, which text does not hold.
func suggest(text, old string) string {
	lines, want := strings.Split(text, "\n"), codeLines(old)
	want = want[:min(len(want), maxCompared)]
	at, score := closest(lines, want)
	if score < 0.3 {
		return "nothing in the file is like it, so read the file and copy the text from there"
	}
	shown := lines[at:min(at+len(want), len(lines))]
	var out strings.Builder
	fmt.Fprintf(&out, "copy it exactly from the closest lines, which start at line %d:", at+1)
	for _, line := range shown {
		out.WriteString("\n" + safetext.Cut(line, maxLineShown))
	}
	return out.String()
}

// closest returns where lines are most like want, and how alike, from 0 to 1.
func closest(lines, want []string) (best int, score float64) {
	want = want[:min(len(want), maxCompared)]
	totals := make([]float64, len(lines))
	for offset, wanted := range want {
		like := likeness(wanted)
		for i := offset; i < len(lines); i++ {
			totals[i-offset] += like(lines[i]) / float64(len(want))
		}
	}
	for at, total := range totals {
		if total > score {
			best, score = at, total
		}
	}
	return best, score
}

// likeness returns a measure of how many pairs of adjacent bytes a line shares
// with want, from 0 to 1.
func likeness(want string) func(string) float64 {
	want = strings.TrimSpace(want)
	pairs := make([]bool, 1<<16)
	pair := func(s string, i int) int { return int(s[i-1])<<8 | int(s[i]) }
	for i := 1; i < len(want); i++ {
		pairs[pair(want, i)] = true
	}
	return func(line string) float64 {
		if line = strings.TrimSpace(line); line == want {
			return 1
		}
		shared := 0
		for i := 1; i < len(line); i++ {
			if pairs[pair(line, i)] {
				shared++
			}
		}
		return float64(shared) / float64(max(len(line), len(want)))
	}
}
