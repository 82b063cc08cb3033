package locate

import (
	"fmt"
	"strings"
)

// Quote returns the likeliest lines of a suspect with their numbers, at most n of
// them and the likeliest first. It leaves out those far behind the first.
func (e *Evidence) Quote(suspect Excerpt, n int) string {
	const farBehind, longest = 0.2, 160
	var b strings.Builder
	best := 0.0
	for _, l := range e.Lines() {
		code := l.File.OnLine(l.Line)
		inRange := suspect.Line <= l.Line && l.Line <= suspect.EndLine
		inSuspect := l.File.Path == suspect.Path && inRange
		if !inSuspect || code.Size() == 0 {
			continue
		}
		best = max(best, l.Score)
		if n == 0 || l.Score < farBehind*best {
			break
		}
		fmt.Fprintf(&b, "line %d: %s\n", l.Line, clip(firstLine(l.File.Source(code)), longest))
		n--
	}
	return b.String()
}
