package locate

import (
	"context"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/testrun"
)

// loadTests loads the files of the failing tests. Where the report gives no
// place, its words lead the way.
func (p *project) loadTests(ctx context.Context) {
	var unplaced []string
	for _, t := range spread(p.failures, maxFollowedTests) {
		if u, _ := p.testCode(ctx, t); u == nil {
			unplaced = append(unplaced, t.Name, t.Message)
		}
	}
	if len(p.failures) == 0 {
		unplaced = append(unplaced, p.report.Output)
	}
	p.search(ctx, strings.Join(unplaced, "\n"))
}

// testCode returns the code of a test, if it can be found, and the line of it
// that failed, or 0.
func (p *project) testCode(ctx context.Context, t testrun.Test) (*unit, int) {
	var holder *unit
	if f := p.at(ctx, t.Place); f != nil && f.lines[t.Place.Line].test {
		holder = f.unitAt(t.Place.Line)
	}
	if holder != nil && holder.name == t.Short {
		return holder, t.Place.Line
	}
	// The place is unknown, or lies in a helper.
	var best *unit
	for _, u := range p.defs[t.Short] {
		if u.isTest() && u.function && (holder == nil || u.file == holder.file || lineWithin(u, t.Frames) > 0) &&
			(best == nil || u.owner != "" && strings.Contains(t.Name, u.owner)) {
			best = u
		}
	}
	switch {
	case best != nil:
		return best, lineWithin(best, t.Frames)
	case holder != nil:
		return holder, t.Place.Line
	}
	return nil, 0
}

func lineWithin(u *unit, frames []testrun.Place) int {
	for _, frame := range frames {
		if frame.Path == u.file.path && u.line <= frame.Line && frame.Line <= u.endLine {
			return frame.Line
		}
	}
	return 0
}

// tablesOf returns the values that a test names, from its own file.
func (p *project) tablesOf(test *unit) []*unit {
	var tables []*unit
	local := map[string]bool{}
	for i, t := range test.file.tokens(test.line, test.endLine) {
		local[t.Text] = local[t.Text] || test.file.code.Is(i+1, "=", ":=")
		for _, u := range p.defs[t.Text] {
			if local[t.Text] || u.function || u == test || u.file != test.file || !u.isTest() || slices.Contains(tables, u) {
				continue
			}
			if head := u.file.trimmed(u.line); strings.Contains(head, "=") && !strings.Contains(head, "require(") {
				tables = append(tables, u)
			}
		}
	}
	return tables
}

// helperOf returns the function and line of test code, outside the test itself, where it failed.
func (p *project) helperOf(ctx context.Context, t testrun.Test, test *unit) (*unit, int) {
	for _, place := range append(slices.Clip(t.Frames), t.Place) {
		if f := p.at(ctx, place); f == test.file && f.lines[place.Line].test && f.unitAt(place.Line) != test {
			return f.unitAt(place.Line), place.Line
		}
	}
	return nil, 0
}
