package locate

import (
	"context"
	"math"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/syntax"
	"countersign/cmd/agent/internal/testrun"
)

const (
	maxFollowedTests = 12 // failing ones; five times as many that pass
	searchDepth      = 3  // how many calls away new files are looked for
)

// followNames marks the code that the failing tests name, and what that names
// in turn. It needs no record of what ran.
func (p *project) followNames(ctx context.Context) {
	failing := spread(p.failures, maxFollowedTests)
	var starts []*unit
	for _, f := range p.files {
		for _, u := range f.units {
			if u.implicated || u.isTest() { // a test's set-up and helpers count too
				starts = append(starts, u)
			}
		}
	}
	p.explore(ctx, starts)

	g := graph{p, map[*unit]weights{}}
	sum, reachedBy := weights{}, weights{}
	for _, t := range failing {
		for u, weight := range g.reach(g.seeds(ctx, t)) {
			sum[u] += weight / float64(len(failing))
			reachedBy[u] += 1 / float64(len(failing))
		}
	}
	if len(failing) == 0 {
		sum = g.reach(g.outputSeeds(ctx))
	}
	for u, weight := range sum {
		u.implicated = true
		u.clues[named] = math.Log1p(weight / faint)
		u.clues[namedByAll] = reachedBy[u] * reachedBy[u]
	}
	for u, weight := range g.passingReach(ctx) {
		u.clues[namedByPassing] = math.Log1p(4 * weight)
	}
}

// explore loads the files that define what the units use, and so on from there.
func (p *project) explore(ctx context.Context, frontier []*unit) {
	seen, names := map[*unit]bool{}, map[string]bool{}
	for range searchDepth {
		var from []*file
		fresh := map[string]bool{}
		for _, u := range frontier {
			if seen[u] {
				continue
			}
			seen[u] = true
			if !slices.Contains(from, u.file) {
				from = append(from, u.file)
			}
			for _, name := range u.names() {
				if !names[name] {
					names[name], fresh[name] = true, true
				}
			}
		}
		if len(fresh) == 0 {
			return
		}
		for _, path := range p.finder.find(ctx, fresh, from) {
			p.load(ctx, path)
		}
		frontier = nil
		for name := range fresh {
			frontier = append(append(frontier, p.defs[name]...), p.members[name]...)
		}
	}
}

// names returns each use of a name in the unit, also inside its strings.
func (u *unit) names() []string {
	var all []string
	for _, t := range u.file.tokens(u.line, u.endLine) {
		switch t.Kind {
		case syntax.Ident:
			all = append(all, t.Text)
		case syntax.String:
			all = slices.AppendSeq(all, words(holes(t.Text)))
		}
	}
	return all
}

// seeds returns what a test names, above all on the line that failed and on
// the lines that feed it.
func (g graph) seeds(ctx context.Context, t testrun.Test) weights {
	seeds := weights{}
	for _, frame := range t.Frames {
		if f := g.at(ctx, frame); f != nil {
			first, last := f.statement(frame.Line)
			g.resolve(seeds, f, first, last, 0.5)
			if !f.lines[frame.Line].test {
				seeds.raise(f.unitAt(frame.Line), 0.5)
			}
		}
	}
	test, failed := g.testCode(ctx, t)
	if test == nil {
		g.resolveText(seeds, t.Name+" "+t.Message, 0.5)
		return seeds
	}
	f := test.file
	g.resolve(seeds, f, test.line, test.endLine, 0.25)
	if f.lines[max(failed, test.line)].end == 0 { // a doc test, or an unknown language
		g.resolveText(seeds, f.slice(test.line, test.endLine), 0.6)
	}
	if failed > test.line {
		first, last := f.check(failed)
		g.resolve(seeds, f, test.line, last, 0.4)
		g.resolve(seeds, f, first, last, 1)
		for _, n := range f.feeders(failed) {
			first, last := f.statement(n)
			g.resolve(seeds, f, first, last, 0.8)
		}
	}
	for _, u := range f.units {
		setUp := strings.HasPrefix(strings.ToLower(u.name), "setup") || strings.HasPrefix(u.name, "before") || !u.function && u.name == ""
		if setUp && u.isTest() && (u.owner == "" || u.owner == test.owner) {
			seeds.raise(u, 0.1)
		}
	}
	return seeds
}

// outputSeeds returns what a run with no failing test names, by place or by word.
func (g graph) outputSeeds(ctx context.Context) weights {
	seeds := weights{}
	for _, place := range g.report.Places {
		if f := g.at(ctx, place); f != nil {
			first, last := f.statement(place.Line)
			g.resolve(seeds, f, first, last, 1)
			seeds.raise(f.unitAt(place.Line), 0.3)
		}
	}
	g.resolveText(seeds, g.report.Output, 0.3)
	return seeds
}

// passingReach returns what the passing tests beside the failing ones name:
// code that works for them is less likely to be at fault.
func (g graph) passingReach(ctx context.Context) weights {
	var passing []testrun.Test
	for _, t := range g.tests {
		if t.Outcome == testrun.Pass && (t.Place.Path == "" || g.byPath[t.Place.Path] != nil) {
			passing = append(passing, testrun.Test{Name: t.Name, Short: t.Short, Place: t.Place})
		}
	}
	sum, seen := weights{}, map[*unit]bool{}
	for _, t := range spread(passing, 5*maxFollowedTests) {
		if test, _ := g.testCode(ctx, t); test != nil && !seen[test] {
			seen[test] = true
			for u, weight := range g.reach(weights{test: 1}) {
				sum[u] += weight
			}
		}
	}
	return sum
}
