package mutate

import (
	"maps"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/lang/spec"
	"countersign/cmd/agent/internal/syntax"
)

// names offers another variable, member or function in place of n.
func (l *line) names(n *node) {
	named := n.Is(syntax.Name, syntax.Member) && l.At(n.Op).Kind == syntax.Ident
	if !named || n.Word() == l.Self && memberTaken(n) == nil {
		return
	}
	blamed := boost(l.symptoms.blamed[n.Word()], 8)
	l.standardSiblings(n, blamed)
	switch v := l.variableOf(n); {
	case n.Is(syntax.Member):
		l.otherMember(n, blamed)
	case n.IsCalled() && v == nil:
		l.otherFunction(n, blamed)
	case v != nil || memberTaken(n) == nil || blamed > 1:
		l.otherVariable(n, v, blamed)
	}
}

// doubt weighs n as the wrong name. It means old, if that is known.
func (l *line) doubt(n *node, old *variable) float64 {
	weight := boost(n.IsWritten(), .5) * boost(l.besideItself(n, n.Word()), 5)
	switch declared := l.declaredBy(n); {
	case declared != nil && declared.reads == 0:
		return weight * 5
	case declared != nil:
		return weight * .01 // what reads it would fail
	case old == nil:
		return weight * .25
	}
	leftUnused := old.reads == 1 && !n.IsWritten() && !old.global
	return weight * boost(leftUnused, .25) * boost(l.misfit(n), 4)
}

// admits reports whether the way that v is declared lets it stand in place of n.
func (l *line) admits(n *node, v *variable) bool {
	switch {
	case n.IsWritten():
		return l.Assignable == nil || l.Assignable(l.At(v.binding.Lo-1).Text)
	case l.IndexType != "" && bracketOf(n).Is(syntax.Index) && n.Parent.Kid(syntax.Annotation) == nil:
		return v.category != spec.Number || v.typ == "" || v.typ == l.IndexType
	}
	return true
}

func (l *line) otherVariable(n *node, old *variable, blamed float64) {
	name, want := n.Word(), l.demanded(n)
	if want == spec.Unknown && old != nil {
		want = old.category
	}
	var choices []choice
	for _, v := range l.visible(n.Lo) {
		if v == old || !l.admits(n, v) || l.clash(old, v) && blamed == 1 {
			continue
		}
		weight := compatibility(want, v.category) * l.relevance(v) * nameSimilarity(name, v.name) * l.hasMember(v.name, memberTaken(n))
		weight *= boost(l.besideItself(n, v.name), .1) * boost(l.symptoms.blamed[v.name], 3)
		if old != nil {
			// Going on with the value that another is worked out from is a common slip.
			derived := !v.param && !v.global && mentions(v.value, old.name)
			weight *= boost(old.typ != "" && old.typ == v.typ, 1.5) * boost(old.global && v.global, 5) * boost(derived, 4)
		}
		choices = append(choices, choice{v.name, weight})
	}
	for _, field := range l.membersOf(l.Self) {
		if k := nameSimilarity(name, strings.TrimLeft(field, "_")); k > 2 && !l.Is(n.Lo-2, field) {
			choices = append(choices, choice{l.Self + "." + field, k * .1})
		}
	}
	if old == nil && (isConstantName(name) || blamed > 1) {
		choices = append(choices, l.lookalikes(n, .1)...)
	}
	l.share(n.Span, choices, blamed*l.doubt(n, old))
	if want == spec.Number && !n.IsWritten() {
		l.replace(n, "1", .015)
		l.replace(n, "0", .015)
	}
}

// neighbours returns the terms on either side of n, across a comma or an operator.
func (l *line) neighbours(n *node) []*node {
	var found []*node
	for _, side := range []struct{ sign, other int }{{n.Lo - 1, n.Lo - 2}, {n.Hi, n.Hi + 1}} {
		holder := l.NodeAt(side.sign)
		operates := holder != nil && holder.Op == side.sign && l.familyOf(holder) >= comparison && holder.Word() != "*"
		copies := n.Parent == holder && hasOperator(holder, "=") && isTerm(otherSide(n))
		if isTerm(n) && (l.Is(side.sign, ",") || operates || copies) {
			found = append(found, termOf(l.NodeAt(side.other)))
		}
	}
	return found
}

// besideItself reports whether a name in place of n would stand beside itself,
// as in f(a, a), a < a or a = a.
func (l *line) besideItself(n *node, name string) bool {
	return slices.ContainsFunc(l.neighbours(n), func(other *node) bool { return other.Text() == name })
}

// mirrors reports whether name, in place of a member, would match a neighbour's
// member, as in a.x < b.x.
func (l *line) mirrors(member *node, name string) bool {
	return slices.ContainsFunc(l.neighbours(member), func(other *node) bool {
		return other.Is(syntax.Member) && other.Word() == name && other.Kid(syntax.Subject).Text() != member.Kid(syntax.Subject).Text()
	})
}

// hasMember weighs a name as the owner of a member, which may be nil.
func (l *line) hasMember(name string, member *node) float64 {
	switch {
	case member == nil:
		return 1
	case slices.Contains(l.membersOf(name), member.Word()):
		return 2
	}
	return .4
}

// arity returns how many arguments go with a use of a name, or -1 if it is not called.
func (s *source) arity(use *node) int {
	switch {
	case use.IsCalled():
		return len(use.Parent.KidsIn(syntax.Item))
	case use.Plays(syntax.Key) && use.Parent.Is(syntax.Function):
		return len(s.parameters(use.Parent))
	}
	return -1
}

// usedAlike weighs a name by whether it is used anywhere in the way that n is.
func (l *line) usedAlike(name string, n *node) float64 {
	best, arity := 0.0, l.arity(n)
	for _, use := range l.uses[name] {
		switch other := l.arity(use); {
		case other == arity && arity >= 0:
			a, b := l.categoryOfResult(name), l.categoryOfResult(n.Word())
			return boost(a != b, .4) * boost(a != b && min(a, b) != spec.Unknown, .1)
		case other == arity && l.demanded(use) == l.demanded(n):
			return 1
		case other < 0 == (arity < 0):
			best = .3 * boost(arity >= 0 && l.Static, .05)
		}
	}
	return best
}

func (l *line) otherMember(n *node, blamed float64) {
	old, owner := n.Word(), n.Kid(syntax.Subject)
	members := l.membersOf(owner.Word())
	if l.fn.Node != nil && n.IsCalled() && (l.Receivers.Has(owner.Text()) || l.function(old) != nil) {
		for _, fn := range l.Funcs {
			if fn.Owner == l.fn.Owner && fn.Name != l.fn.Name && !slices.Contains(members, fn.Name) {
				members = append(members, fn.Name)
			}
		}
	}
	var choices []choice
	for _, name := range members {
		weight := .5 * nameSimilarity(old, name) * l.usedAlike(name, n) * boost(len(l.uses[name]) == 1, 1.5)
		weight *= boost(l.usedInBody(name), 2) * boost(l.symptoms.blamed[name], 3) * boost(l.mirrors(n, name), 6)
		if name != old {
			choices = append(choices, choice{name, weight})
		}
	}
	for _, c := range l.lookalikes(n, .2) {
		if !slices.Contains(members, c.text) {
			choices = append(choices, c)
		}
	}
	l.share(token(n.Op), choices, .8*blamed*boost(n.IsCalled(), .5))
	if v := l.lookup(strings.TrimLeft(old, "_"), n.Lo); v != nil && owner.Text() == l.Self && !n.IsWritten() {
		l.replace(n, v.name, .15*l.relevance(v))
	}
}

func (l *line) usedInBody(name string) bool {
	return slices.ContainsFunc(l.uses[name], func(use *node) bool { return l.body.Has(use.Op) })
}

func (l *line) otherFunction(n *node, blamed float64) {
	old := l.function(n.Word())
	var choices []choice
	for _, fn := range l.Funcs {
		reachable := fn.Owner == "" || fn.Owner == l.fn.Name || fn.Owner == l.fn.Owner && l.ImplicitSelf
		if fn.Name == n.Word() || !reachable {
			continue
		}
		weight := .5 * nameSimilarity(n.Word(), fn.Name) * l.usedAlike(fn.Name, n) * boost(len(l.uses[fn.Name]) == 1, 2)
		weight *= boost(old != nil && l.Static && l.resultType(old) != l.resultType(fn.Node), .05) * boost(fn.Name == l.fn.Name, .2)
		choices = append(choices, choice{fn.Name, weight})
	}
	l.share(n.Span, append(choices, l.lookalikes(n, .15)...), .6*blamed*boost(old == nil, .2))
}

// lookalikes returns the file's names, and those of a complaint, that resemble
// n and play the same part.
func (l *line) lookalikes(n *node, weight float64) []choice {
	old, blamed := n.Word(), l.symptoms.blamed
	samePart := func(use *node) bool { return use.Kind == n.Kind || !use.IsExpression() }
	var choices []choice
	for _, name := range l.vocabulary {
		sameCase := syntax.Capitalised(name) == syntax.Capitalised(old) || blamed[old]
		if name == old || !sameCase || isConstantName(name) != isConstantName(old) {
			continue
		}
		if k := nameSimilarity(old, name); k >= 1.8 && slices.ContainsFunc(l.uses[name], samePart) {
			choices = append(choices, choice{name, weight * k * l.usedAlike(name, n)})
		}
	}
	if blamed[old] {
		for _, name := range slices.Sorted(maps.Keys(blamed)) {
			if k := nameSimilarity(old, name); name != old && k > 2 {
				choices = append(choices, choice{name, k})
			}
		}
	}
	return choices
}

func (l *line) standardSiblings(n *node, blamed float64) {
	old := n.Word()
	for group := range strings.SplitSeq(l.Siblings, "|") {
		if !syntax.Words(group).Has(old) || l.variableOf(n) != nil {
			continue
		}
		names := strings.Fields(group)
		for _, name := range names {
			// Of the many names that have a sibling, opposites are mixed up most.
			prior := .3 / float64(len(names)-1)
			if opposed(old, name) {
				prior = 1.2
			}
			l.rewrite(token(n.Op), name, blamed*prior*boost(l.Lengths.Has(old) && n.IsCalled(), .15))
		}
	}
}
