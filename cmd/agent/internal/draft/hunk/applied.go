package hunk

import (
	"fmt"
	"strings"

	"countersign/cmd/agent/internal/draft/linetext"
)

// isApplied reports whether the text has a hunk's change already. The hunk's old lines
// start at the given line, or nowhere.
func (p *placer) isApplied(h Hunk, at int) (bool, error) {
	after := p.compared(h.After())
	if at == nowhere {
		return p.showsResult(h, after), nil
	}
	// A hunk that only adds lines at its edge leaves its old lines to be found.
	end := at + len(h.Before())
	if !p.isPartOf(after, at, end) {
		return false, nil
	}
	// A hunk lacks context on one side only at an end of the text. If the text now goes
	// on there, the added lines are in place.
	goesOnBelow := !h.HasContextBelow() && end < len(p.lines)
	movedDown := at > 0 && at != p.expected(h)
	goesOnAbove := !h.HasContextAbove() && movedDown
	if goesOnBelow || goesOnAbove {
		return true, nil
	}
	hasBothEdges := h.HasContextAbove() && h.HasContextBelow()
	if hasBothEdges && !h.IsNumbered {
		return false, fmt.Errorf("nothing says whether the lines added near line %d are there already", at+1)
	}
	return false, nil
}

// showsResult reports whether the text has a hunk's new lines, in a way that shows that
// the change was made.
func (p *placer) showsResult(h Hunk, after []string) bool {
	first, last := h.Runs[0], h.Runs[len(h.Runs)-1]
	switch {
	case len(after) == 0:
		return false
	// A removal at the hunk's edge leaves only context, which is there too if the removed
	// lines have merely changed. So that context must be at the same edge of the text.
	case last.Added == nil && last.Below == nil:
		return p.hasAt(len(p.lines)-len(after), after)
	case first.Added == nil && first.Above == nil:
		return p.hasAt(0, after)
	case h.Line > 0 && p.hasAt(p.expected(h), after):
		return true
	}
	return p.hasDistinctive(after)
}

// isPartOf reports whether the text's lines from start up to end lie within a copy of want.
func (p *placer) isPartOf(want []string, start, end int) bool {
	if len(want) < end-start {
		return false
	}
	around := p.lines[max(end-len(want), 0):min(start+len(want), len(p.lines))]
	return linetext.Occurrences(around, want, 1) != nil
}

func (p *placer) hasDistinctive(lines []string) bool {
	return isDistinctive(lines) && p.first(lines, 0) != nowhere
}

// isDistinctive reports whether lines are more than brackets and blanks, which any place has.
func isDistinctive(lines []string) bool {
	const least = 8 // bytes that are not white space
	words := strings.Fields(strings.Join(lines, ""))
	return len(strings.Join(words, "")) >= least
}
