package mutate

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

// Flaw says what is absurd about the code that an edit leaves, whatever the tests
// make of it. It returns "" if it finds nothing.
func (g *Generator) Flaw(f *syntax.File, e Edit) string {
	was, is := g.surveys(f, e)
	for _, name := range is.unused {
		if count(is.unused, name) > count(was.unused, name) {
			return "it leaves " + quote(name) + " unused"
		}
	}
	switch {
	case is.dead > was.dead:
		return deadCode
	case was.recursive && !is.recursive && is.calls < was.calls:
		return "it takes away the function's call of itself"
	case len(was.results) > 0 && slices.ContainsFunc(is.literals, func(c spec.Category) bool { return !slices.Contains(was.results, c) }):
		return "it changes the type of the result"
	}
	return ""
}

const deadCode = "it leaves code that does nothing"

// DeadCode is Flaw, for that one flaw alone.
func (g *Generator) DeadCode(f *syntax.File, e Edit) string {
	if was, is := g.surveys(f, e); is.dead > was.dead {
		return deadCode
	}
	return ""
}

func (g *Generator) surveys(f *syntax.File, e Edit) (was, is survey) {
	after := newSource(lang.Parse(f.Path, e.Apply(f.Text)), g.failure, g.priors)
	return g.source(f).survey(e.Range), after.survey(syntax.Range{Start: e.Start, End: e.Start + len(e.Text)})
}

func count(names []string, name string) (n int) {
	for _, other := range names {
		if other == name {
			n++
		}
	}
	return n
}

// A survey is what is noted of the function round an edit.
type survey struct {
	unused    []string
	dead      int // statements and conditions that can have no effect
	calls     int
	recursive bool
	results   []spec.Category // that it is known to return
	literals  []spec.Category // those of them that it spells out
}

func (s *source) survey(at syntax.Range) (found survey) {
	i := slices.IndexFunc(s.Funcs, func(fn syntax.Func) bool { return fn.Start <= at.Start && at.Start <= fn.End && at.End <= fn.End })
	if i < 0 {
		return found
	}
	fn := s.Funcs[i]
	for _, v := range s.variables {
		if fn.Node.Has(v.binding.Lo) && v.reads == 0 && !v.global && !s.Receivers.Has(v.name) && !strings.HasPrefix(v.name, "_") {
			found.unused = append(found.unused, v.name)
		}
	}
	if declared := s.categoryOfType(s.resultType(fn.Node)); declared != spec.Unknown {
		found.results = append(found.results, declared)
	}
	for n := range fn.Node.Walk {
		if s.isDead(n) {
			found.dead++
		}
		if called := n.Kid(syntax.Subject); n.Is(syntax.Call) {
			isOwn := called.Is(syntax.Name) || s.Receivers.Has(called.Kid(syntax.Subject).Text())
			found.recursive = found.recursive || isOwn && callee(n) == fn.Name
			found.calls++
		}
		if category := s.categoryOf(n); s.isReturned(n) && category != spec.Unknown {
			if found.results = append(found.results, category); n.Size() == 1 && s.variableOf(n) == nil {
				found.literals = append(found.literals, category)
			}
		}
	}
	return found
}

func (s *source) isDead(n *node) bool {
	left, right := sides(n)
	effect := n.Kid(syntax.Effect)
	switch {
	case n.IsStatement() && !n.Is(syntax.Case, syntax.Function) && n.Sibling(-1).Is(syntax.Simple) && jumpOf(n.Sibling(-1)) != "":
		return true
	case n.Plays(syntax.Condition) && n.Parent.Is(syntax.If, syntax.Conditional):
		return s.isTruth(n) || s.isNumber(n) || n.Text() == n.Parent.Parent.Kid(syntax.Condition).Text()
	case s.familyOf(n) == comparison, s.familyOf(n) == logical, hasOperator(n, "- /"):
		return right != nil && left.Text() == right.Text()
	case hasOperator(effect, "="):
		target, next := effect.Kid(syntax.Target), n.Sibling(1).Kid(syntax.Effect)
		overwritten := hasOperator(next, "=") && next.Kid(syntax.Target).Text() == target.Text() && !strings.Contains(next.Kid(syntax.Value).Text(), target.Text())
		return overwritten || target.Text() == effect.Kid(syntax.Value).Text()
	}
	return false
}
