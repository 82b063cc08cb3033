package locate

import (
	"maps"
	"math"
	"strings"

	"countersign/cmd/agent/internal/syntax"
)

const (
	callDepth = 7     // how many calls are followed among the files that are loaded
	decay     = 0.6   // of a weight, with each call
	faint     = 0.002 // a weight that is not worth following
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

// A graph leads from each unit to those that it names.
type graph struct {
	*project
	edges map[*unit]weights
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
		if t.Kind == syntax.String {
			g.resolveText(w, holes(t.Text), weight)
		}
		if t.Kind != syntax.Ident || f.code.Is(i-1, "def", "func", "fn", "function") {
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
