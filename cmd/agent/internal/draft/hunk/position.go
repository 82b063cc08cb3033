package hunk

import (
	"fmt"

	"countersign/cmd/agent/internal/draft/linetext"
	"countersign/proposal"
)

// nowhere is the result of a search for a line that finds none.
const nowhere = -1

// locate returns the line at which the old lines of a hunk start, or nowhere.
func (p *placer) locate(h Hunk, before []string) (int, error) {
	atEnd := len(p.lines) - len(before)
	switch {
	case p.tolerance.Position == Unique:
		return p.locateOnly(before)
	case h.Line > 0 && p.hasAt(p.expected(h), before):
		return p.expected(h), nil
	case h.EndsFile && p.hasAt(atEnd, before):
		return atEnd, nil
	case h.Line > 0:
		return p.nearest(before, p.expected(h)), nil
	}
	from := p.earliest(h)
	if h.InOrder {
		if at := p.belowHeadings(h, before); at != nowhere {
			return at, nil
		}
		if p.reached > from && p.first(before, p.reached) != nowhere {
			from = p.reached
		}
	}
	switch found := p.find(before, from, 2); len(found) {
	case 0:
		return nowhere, nil
	case 1:
		return found[0], nil
	}
	return nowhere, p.ambiguity(before)
}

// locateOnly returns the one place of some lines. It scans the text, which for a single
// search costs less than an index.
func (p *placer) locateOnly(want []string) (int, error) {
	const counted, listed = 1000, 10 // as proposal.MatchError specifies
	found := linetext.Occurrences(p.lines, want, counted)
	if len(found) == 1 {
		return found[0], nil
	}
	err := &proposal.MatchError{Count: len(found)}
	for _, at := range found[:min(len(found), listed)] {
		err.Lines = append(err.Lines, at+1)
	}
	return nowhere, err
}

// expected returns where a numbered hunk starts if it has moved as far as the one before.
func (p *placer) expected(h Hunk) int { return h.Line - 1 + p.drift }

// earliest returns the first line at which a hunk may start. That can be above its
// last heading, since the heading may be one of the hunk's own lines.
func (p *placer) earliest(h Hunk) int { return max(p.lastHeading(h, 0)-len(h.Runs[0].Above), 0) }

// lastHeading finds a hunk's headings one below the other, from a line on. It returns
// the line of the last, or nowhere.
func (p *placer) lastHeading(h Hunk, from int) int {
	line := nowhere
	for _, heading := range h.Headings {
		line = p.heading(heading, max(from, line+1))
		if line == nowhere {
			break
		}
	}
	return line
}

// belowHeadings returns the first place of before under a hunk's headings. It returns
// nowhere if there is none, or if a later copy of the headings has one too.
func (p *placer) belowHeadings(h Hunk, before []string) int {
	firstFrom := func(from int) int {
		heading := p.lastHeading(h, from)
		if heading == nowhere {
			return nowhere
		}
		// The hunk's own lines may start with its heading.
		return p.first(before, heading)
	}
	at := firstFrom(p.reached)
	if at != nowhere && firstFrom(at+1) != nowhere {
		return nowhere
	}
	return at
}

// insert places a hunk that has no old lines to go by.
func (p *placer) insert(h Hunk) error {
	at := p.insertionLine(h)
	switch {
	case at < 0 || at > len(p.lines):
		return fmt.Errorf("nothing says where the added lines from %s on now go", linetext.Quote(h.After()[0]))
	case len(p.lines) == 0:
		p.put(at, h.Runs[0])
	default:
		p.putUnsure(at, h.Runs[0])
	}
	return nil
}

func (p *placer) insertionLine(h Hunk) int {
	followsHeading := h.Headings != nil && !h.EndsFile
	switch {
	case h.InOrder && followsHeading:
		heading := p.lastHeading(h, p.reached)
		if heading != nowhere && p.lastHeading(h, heading+1) == nowhere {
			return heading + 1
		}
	case h.InOrder:
		return len(p.lines)
	case h.Line > 0:
		return h.Line + p.drift
	case len(p.lines) == 0, h.IsNumbered && !p.hasAt(0, h.After()):
		return 0
	}
	return nowhere
}
