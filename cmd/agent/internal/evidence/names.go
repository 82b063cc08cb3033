package evidence

import (
	"context"
	"maps"
	"math"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/runner"
	"countersign/cmd/agent/internal/source"
)

const (
	maxFollowedTests = 12 // failing ones; five times as many that pass
	searchDepth      = 3  // how many calls away new files are looked for
	callDepth        = 7  // and how many are followed among the files found
	decay            = 0.6
	faint            = 0.002 // a weight that is not worth following
)

// weights says how strongly something leads to each of some units, from 0 to 1.
type weights map[*unit]float64

func (w weights) raise(u *unit, weight float64) bool {
	if weight <= max(w[u], faint) {
		return false
	}
	w[u] = weight
	return true
}

// followNames marks the code that the failing tests name, and what that names
// in turn. It needs no record of what ran.
func (p *project) followNames(ctx context.Context) {
	failing := spread(p.failures, maxFollowedTests)
	var starts []*unit
	for _, t := range failing {
		if u, _ := p.testCode(ctx, t); u != nil {
			starts = append(starts, u)
		}
	}
	for u := range p.units {
		if u.implicated {
			starts = append(starts, u)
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

// spread picks at most n items, evenly.
func spread[T any](items []T, n int) []T {
	picked := make([]T, min(n, len(items)))
	for i := range picked {
		picked[i] = items[i*len(items)/len(picked)]
	}
	return picked
}

// testCode returns the code of a test, and the line of it that failed, or 0.
func (p *project) testCode(ctx context.Context, t runner.Test) (*unit, int) {
	var holder *unit
	if f := p.at(ctx, t.Place); f != nil && f.lines[t.Place.Line].test {
		holder = f.unitAt(t.Place.Line)
	}
	name, _, _ := strings.Cut(t.Name[strings.LastIndexByte(t.Name[:strings.IndexByte(t.Name+"/", '/')], '.')+1:], "/")
	if holder != nil && (holder.name == t.Short || holder.name == name) {
		return holder, t.Place.Line
	}
	// The place is unknown, or lies in a helper.
	for _, u := range slices.Concat(p.defs[t.Short], p.defs[name]) {
		if u.isTest() && u.function && (holder == nil || u.file == holder.file) {
			return u, lineWithin(u, t.Frames)
		}
	}
	if holder == nil {
		return nil, 0
	}
	return holder, t.Place.Line
}

func lineWithin(u *unit, frames []runner.Place) int {
	for _, frame := range frames {
		if frame.Path == u.file.path && u.line <= frame.Line && frame.Line <= u.endLine {
			return frame.Line
		}
	}
	return 0
}

// explore loads the files that define what the units use, and so on from there.
func (p *project) explore(ctx context.Context, frontier []*unit) {
	seen, names := map[*unit]bool{}, map[string]bool{}
	for range searchDepth {
		var from []*file
		fresh := map[string]bool{}
		for _, u := range frontier {
			if !slices.Contains(from, u.file) {
				from = append(from, u.file)
			}
			first, last := u.line, u.endLine
			if u.isTest() { // its set-up and helpers count too
				first, last = 1, len(u.file.lines)-2
			}
			for _, t := range u.file.tokens(first, last) {
				if t.Kind == source.Ident && !names[t.Text] {
					names[t.Text], fresh[t.Text] = true, true
				}
			}
		}
		if len(fresh) == 0 {
			return
		}
		for _, path := range p.finder.find(ctx, fresh, from, "") {
			p.load(ctx, path)
		}
		frontier = nil
		for _, name := range slices.Sorted(maps.Keys(fresh)) {
			for _, u := range slices.Concat(p.defs[name], p.members[name]) {
				if !seen[u] {
					seen[u], frontier = true, append(frontier, u)
				}
			}
		}
	}
}

// A graph leads from each unit to those that it names.
type graph struct {
	*project
	edges map[*unit]weights
}

// seeds returns what a test names, above all on the line that failed and on
// the lines that feed it.
func (g graph) seeds(ctx context.Context, t runner.Test) weights {
	seeds := weights{}
	for _, frame := range t.Frames {
		if f := g.at(ctx, frame); f != nil {
			first, last := f.statement(frame.Line)
			g.resolve(seeds, f, first, last, 0.5)
		}
	}
	test, failed := g.testCode(ctx, t)
	if test == nil {
		g.resolveText(seeds, t.Name+" "+t.Message, 0.5)
		return seeds
	}
	f := test.file
	g.resolve(seeds, f, test.line, test.endLine, 0.25)
	if failed > test.line {
		first, last := f.statement(failed)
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
	var passing []runner.Test
	for _, t := range g.report.Tests {
		if t.Outcome == runner.Pass && (t.Place.Path == "" || g.byPath[t.Place.Path] != nil) {
			passing = append(passing, runner.Test{Name: t.Name, Short: t.Short, Place: t.Place})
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

// reach extends the seeds through the graph, by the strongest path to each unit.
func (g graph) reach(seeds weights) weights {
	frontier := maps.Clone(seeds)
	for range callDepth {
		next := weights{}
		for u, weight := range frontier {
			if !u.isTest() { // a test's helper is part of the test
				weight *= decay
			}
			for callee, share := range g.callees(u) {
				if seeds.raise(callee, weight*share) {
					next[callee] = weight * share
				}
			}
		}
		frontier = next
	}
	return seeds
}

func (g graph) callees(u *unit) weights {
	if g.edges[u] == nil {
		g.edges[u] = weights{}
		g.resolve(g.edges[u], u.file, u.line, u.endLine, 1)
	}
	return g.edges[u]
}

// resolve raises whatever the names on some lines may stand for.
func (g graph) resolve(w weights, f *file, first, last int, weight float64) {
	for i, t := range f.tokens(first, last) {
		if t.Kind == source.String {
			g.resolveText(w, holes(t.Text), weight)
		}
		if t.Kind != source.Ident || f.code.Is(i-1, "def", "func", "fn", "function") {
			continue
		}
		from, qualifier := f.lines[t.Line].unit, ""
		if f.code.Is(i-1, ".", "::") {
			qualifier = f.code.At(i - 2).Text
		}
		share(w, g.defs[t.Text], weight, func(u *unit) float64 { return affinity(from, u, qualifier) })
		for _, method := range g.members[t.Text] {
			w.raise(method, weight*implicitUse(method))
		}
	}
}

func (g graph) resolveText(w weights, text string, weight float64) {
	for word := range words(text) {
		share(w, g.defs[word], weight, func(*unit) float64 { return 1 })
	}
}

// holes returns the code that a string literal may interpolate.
func holes(literal string) string {
	if literal[0] == '"' || literal[0] == '\'' {
		return ""
	}
	var code []string
	for _, part := range strings.Split(literal, "{")[1:] {
		hole, _, _ := strings.Cut(part, "}")
		code = append(code, hole)
	}
	return strings.Join(code, " ")
}

// share divides a weight among the definitions of one name.
func share(w weights, defs []*unit, weight float64, odds func(*unit) float64) {
	const tooCommon = 50
	if len(defs) > tooCommon {
		return
	}
	total := 0.0
	for _, u := range defs {
		total += odds(u)
	}
	for _, u := range defs {
		if total > 0 {
			w.raise(u, weight*math.Sqrt(odds(u)/total))
		}
	}
}

// affinity returns the odds that a name used in from, after a qualifier, means to.
func affinity(from, to *unit, qualifier string) float64 {
	switch {
	case from == nil:
		return 1
	case to.isTest() && !from.isTest():
		return 0
	case to.owner != "" && (to.owner == qualifier || to.owner == from.owner):
		return 16
	case to.file == from.file:
		return 4
	}
	return 1
}

// implicitUse returns how likely a method is to run, unnamed, where its type is used.
func implicitUse(method *unit) float64 {
	switch method.name {
	case "__init__", "__new__", "__post_init__", "constructor":
		return 0.8
	case "toString", "equals", "hashCode", "compareTo", "iterator", "String", "Error",
		"fmt", "eq", "cmp", "partial_cmp", "next", "from", "from_str", "default", "add", "sub", "mul", "index":
		return 0.2
	}
	if strings.HasPrefix(method.name, "__") {
		return 0.2
	}
	return 0.02
}
