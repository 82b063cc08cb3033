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
	lostRecursion := was.recursive && !is.recursive
	switch {
	case is.dead > was.dead:
		return deadCode
	case lostRecursion && is.calls < was.calls:
		return "it takes away the function's call of itself"
	case len(was.results) > 0 && slices.ContainsFunc(is.literals, func(c spec.Category) bool { return !slices.Contains(was.results, c) }):
		return "it changes the type of the result"
	}
	return ""
}

const deadCode = "it leaves code that does nothing"

// DeadCode is like Flaw, but looks only for code that does nothing.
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
	results   []spec.Category // the categories that it is known to return
	literals  []spec.Category // the categories of the literals that it returns
}

func (s *source) survey(at syntax.Range) (found survey) {
	i := slices.IndexFunc(s.Funcs, func(fn syntax.Func) bool { return fn.Start <= at.Start && max(at.Start, at.End) <= fn.End })
	if i < 0 {
		return found
	}
	fn := s.Funcs[i]
	for _, v := range s.variables {
		isLocal := fn.Node.Has(v.binding.Lo) && !v.global
		mayGoUnread := s.Receivers.Has(v.name) || strings.HasPrefix(v.name, "_")
		lacksReader := v.reads == 0 && !mayGoUnread
		if isLocal && lacksReader {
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
			if isOwn && callee(n) == fn.Name {
				found.recursive = true
			}
			found.calls++
		}
		if category := s.categoryOf(n); s.isReturned(n) && category != spec.Unknown {
			found.results = append(found.results, category)
			if n.Size() == 1 && s.variableOf(n) == nil {
				found.literals = append(found.literals, category)
			}
		}
	}
	return found
}

func (s *source) isDead(n *node) bool {
	left, right := sides(n)
	effect := n.Kid(syntax.Effect)
	isStep := n.IsStatement() && !n.Is(syntax.Case, syntax.Function)
	switch {
	case isStep && followsJump(n):
		return true
	case n.Plays(syntax.Condition) && n.Parent.Is(syntax.If, syntax.Conditional):
		isConstant := s.isTruth(n) || s.isNumber(n)
		return isConstant || n.Text() == n.Parent.Parent.Kid(syntax.Condition).Text()
	case s.operatorOf(n) == comparison, s.operatorOf(n) == logical, hasOperator(n, "- /"):
		return right != nil && left.Text() == right.Text()
	case hasOperator(effect, "="):
		target := effect.Kid(syntax.Target)
		next := n.Sibling(1).Kid(syntax.Effect)
		assignedAgain := hasOperator(next, "=") && next.Kid(syntax.Target).Text() == target.Text()
		overwritten := assignedAgain && !strings.Contains(next.Kid(syntax.Value).Text(), target.Text())
		return overwritten || target.Text() == effect.Kid(syntax.Value).Text()
	}
	return false
}

func followsJump(st *node) bool {
	previous := st.Sibling(-1)
	return previous.Is(syntax.Simple) && jumpOf(previous) != ""
}
