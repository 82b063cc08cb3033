package locate

import (
	"context"

	"countersign/cmd/agent/internal/run/testrun"
)

// markErrors marks the places that a compiler, or any output outside a test, named.
func (p *project) markErrors(ctx context.Context) {
	strength := 1.0
	if p.report.Status != testrun.BuildError {
		strength = 0.6 // the place may be only where a fault came to light
	}
	for _, place := range p.report.Places {
		f := p.at(ctx, place)
		if f == nil || f.lines[place.Line].test {
			continue
		}
		sec := f.sectionAt(place.Line)
		sec.implicated = true
		sec.clues.raise(nearError, strength)
		f.lines[place.Line].clues.raise(atError, strength)
		// A missing bracket or separator is noticed only on the next line.
		f.lines[place.Line-1].clues.raise(atError, strength/2)
		strength *= 0.9 // a later error often follows from an earlier one
	}
}
