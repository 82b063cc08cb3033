package locate

import (
	"context"
	"math"
	"slices"

	"countersign/cmd/agent/internal/run/testrun"
)

const (
	maxFollowedTests = 12   // failing ones
	searchDepth      = 3    // how many calls away new files are looked for
	atCheck          = 0.73 // a higher weight comes only from a name on the failing check, or on what feeds it
)

// followNames marks the code that the failing tests name, and what that names
// in turn. It needs no record of what ran.
func (p *project) followNames(ctx context.Context) {
	failing := testrun.Spread(p.failures, maxFollowedTests)
	var starts []*section
	for _, f := range p.files {
		for _, sec := range f.sections {
			if sec.implicated || sec.isTest() { // a test's set-up and helpers count too
				starts = append(starts, sec)
			}
		}
	}
	p.explore(ctx, starts)

	g := graph{p, map[*section]weights{}}
	sum := weights{}
	for _, t := range failing {
		for sec, weight := range g.reach(g.seeds(ctx, t)) {
			sum[sec] += weight / float64(len(failing))
		}
	}
	if len(failing) == 0 {
		sum = g.reach(g.outputSeeds(ctx))
	}
	for sec, weight := range sum {
		sec.implicated = true
		sec.clues[named] = math.Log1p(weight / faint)
		sec.clues[namedAtCheck] = truth(sec.function && weight > atCheck)
	}
}

// explore loads the files that define what the sections use, and so on from there.
func (p *project) explore(ctx context.Context, frontier []*section) {
	seen := map[*section]bool{}
	names := map[string]bool{}
	for range searchDepth {
		var from []*file
		fresh := map[string]bool{}
		for _, sec := range frontier {
			if seen[sec] {
				continue
			}
			seen[sec] = true
			if !slices.Contains(from, sec.file) {
				from = append(from, sec.file)
			}
			for _, name := range sec.names() {
				if !names[name] {
					names[name] = true
					fresh[name] = true
				}
			}
		}
		if len(fresh) == 0 {
			return
		}
		p.loadAll(ctx, p.finder.find(ctx, fresh, from))
		frontier = nil
		for name := range fresh {
			frontier = append(append(frontier, p.defs[name]...), p.members[name]...)
		}
	}
}

// names returns each use of a name in the section.
func (sec *section) names() []string {
	return sec.file.namesOn(sec.line, sec.endLine)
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
				seeds.raise(f.sectionAt(frame.Line), 0.5)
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
	if !f.lines[max(failed, test.line)].hasCode() { // a doc test, or an unknown language
		g.resolveText(seeds, f.slice(test.line, test.endLine), 0.6)
	}
	if failed > test.line {
		first, last := f.check(failed)
		g.resolve(seeds, f, test.line, last, 0.4)
		g.resolve(seeds, f, first, last, 1)
		for _, n := range f.assignmentsFor(failed) {
			first, last := f.statement(n)
			g.resolve(seeds, f, first, last, 0.8)
		}
	}
	for _, sec := range f.sections {
		if sec.isSetUpOf(test) || sec.isLooseTestCode() {
			seeds.raise(sec, 0.1)
		}
	}
	return seeds
}

// isLooseTestCode reports whether a section is a statement of a test file that is outside
// any function or type, and declares nothing.
func (sec *section) isLooseTestCode() bool {
	isStatement := sec.isTest() && !sec.function
	isAnonymous := sec.name == "" && sec.owner == ""
	return isStatement && isAnonymous
}

// outputSeeds returns what a run with no failing test names, by place or by word.
func (g graph) outputSeeds(ctx context.Context) weights {
	seeds := weights{}
	for _, place := range g.report.Places {
		if f := g.at(ctx, place); f != nil {
			first, last := f.statement(place.Line)
			g.resolve(seeds, f, first, last, 1)
			seeds.raise(f.sectionAt(place.Line), 0.3)
		}
	}
	g.resolveText(seeds, g.report.Output, 0.3)
	return seeds
}
