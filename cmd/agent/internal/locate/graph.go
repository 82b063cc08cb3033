package locate

import (
	"maps"
	"math"

	"countersign/cmd/agent/internal/code/syntax"
)

const (
	callDepth = 7     // how many calls are followed among the files that are loaded
	decay     = 0.6   // the part of a weight that is left after each call
	faint     = 0.002 // a weight that is not worth following
)

// weights says how strongly something leads to each of some sections, from 0 to 1.
type weights map[*section]float64

func (w weights) raise(sec *section, weight float64) bool {
	if weight <= max(w[sec], faint) {
		return false
	}
	w[sec] = weight
	return true
}

// A graph leads from each section to those that it names.
type graph struct {
	*project
	edges map[*section]weights
}

// reach extends the seeds through the graph, by the strongest path to each section.
func (g graph) reach(seeds weights) weights {
	frontier := maps.Clone(seeds)
	for range callDepth {
		next := weights{}
		for sec, weight := range frontier {
			if !sec.isTest() { // a test's helper is part of the test
				weight *= decay
			}
			for callee, share := range g.callees(sec) {
				if seeds.raise(callee, weight*share) {
					next[callee] = weight * share
				}
			}
		}
		frontier = next
	}
	return seeds
}

func (g graph) callees(sec *section) weights {
	if g.edges[sec] == nil {
		g.edges[sec] = weights{}
		g.resolve(g.edges[sec], sec.file, sec.line, sec.endLine, 1)
	}
	return g.edges[sec]
}

// resolve raises whatever the names on some lines may stand for.
func (g graph) resolve(w weights, f *file, first, last int, weight float64) {
	for n, t := range f.tokens(first, last) {
		definesFunction := n.Plays(syntax.Key) && n.Parent.Is(syntax.Function)
		if t.Kind != syntax.Ident || definesFunction {
			continue
		}
		from := f.lines[t.Line].section
		qualifier := ""
		if n.Is(syntax.Member) {
			qualifier = n.Kid(syntax.Subject).Word()
		}
		share(w, g.defs[t.Text], weight, func(sec *section) float64 { return meaningOdds(from, sec, qualifier) })
		for _, method := range g.members[t.Text] {
			w.raise(method, weight*implicitUse(method))
		}
	}
}

func (g graph) resolveText(w weights, text string, weight float64) {
	for word := range words(text) {
		share(w, g.defs[word], weight, func(*section) float64 { return 1 })
	}
}

// share divides a weight among the definitions of one name.
func share(w weights, defs []*section, weight float64, odds func(*section) float64) {
	const tooCommon = 50
	if len(defs) > tooCommon {
		return
	}
	total := 0.0
	for _, sec := range defs {
		total += odds(sec)
	}
	for _, sec := range defs {
		if total > 0 {
			w.raise(sec, weight*math.Sqrt(odds(sec)/total))
		}
	}
}

// meaningOdds returns the odds that a name refers to the definition "to". The name is
// used in the section "from", after the qualifier and a dot if there is one.
func meaningOdds(from, to *section, qualifier string) float64 {
	if from == nil {
		return 1
	}
	ownerMatches := to.owner == qualifier || to.owner == from.owner
	switch {
	case to.isTest() && !from.isTest():
		return 0
	case to.stub:
		return 0.1
	case to.owner != "" && ownerMatches:
		return 16
	case to.file == from.file:
		return 4
	}
	return 1
}

// implicitUse returns how likely a method is to run, unnamed, where its type is used.
func implicitUse(method *section) float64 {
	switch language := method.file.language; {
	case method.file.isComponent():
		return renderedUse
	case language.Constructors.Has(method.name):
		return 0.8
	case language.Implicit(method.name):
		return 0.2
	}
	return 0.02
}
