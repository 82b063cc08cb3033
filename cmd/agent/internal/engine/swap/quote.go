package swap

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/draft/linetext"
)

const (
	// longestQuote is in lines. Of a longer block, only the first line is replaced.
	longestQuote = 8
	// shortestLandmark is the length below which a line, such as "} else {", may be anywhere.
	shortestLandmark = 12
)

// A quote is the lines of a suspect that are to be replaced.
type quote struct{ from, to int }

// finishQuote returns the lines that a model has begun to quote, to the end of their block.
// Left to itself, a small model runs on, shortens the code or makes it up.
func finishQuote(code, begun []string) (q quote, ok bool) {
	from, likeness := linetext.Closest(code, begun)
	if likeness < linetext.Unlike {
		return q, false
	}
	margin := len(linetext.Indent(code[from]))
	q = quote{from, min(from+len(begun), len(code))}
	for i := q.to; i < len(code); i++ {
		line := strings.TrimSpace(code[i])
		if line == "" {
			continue
		}
		depth := len(linetext.Indent(code[i])) - margin
		closesBlock := depth == 0 && strings.ContainsAny(line[:1], "})]")
		if depth <= 0 && !closesBlock {
			break
		}
		q.to = i + 1
	}
	if q.to-q.from > longestQuote {
		q.to = q.from + 1
	}
	return q, true
}

// landmark returns the line after the quote, or "" if that is too common to tell anything.
// A replacement that comes to it has gone on into the code that stays.
func (q quote) landmark(code []string) string {
	i := slices.IndexFunc(code[q.to:], func(line string) bool { return !linetext.IsBlank(line) })
	if i < 0 {
		return ""
	}
	next := strings.TrimSpace(code[q.to+i])
	if len(next) < shortestLandmark || strings.Contains(linetext.Join(code[q.from:q.to]), next) {
		return ""
	}
	return next
}
