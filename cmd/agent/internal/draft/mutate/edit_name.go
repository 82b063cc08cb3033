package mutate

import (
	"maps"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

// names offers another variable, member or function in place of n.
func (l *line) names(n *node) {
	named := n.Is(syntax.Name, syntax.Member) && l.At(n.Op).Kind == syntax.Ident
	isBareSelf := n.Word() == l.Self && memberTaken(n) == nil
	if !named || isBareSelf {
		return
	}
	blamed := l.when(l.symptoms.blamed[n.Word()], "name.blamed")
	l.standardSiblings(n, blamed)
	switch v := l.variableOf(n); {
	case n.Is(syntax.Member):
		l.otherMember(n, blamed)
	case n.IsCalled() && v == nil:
		l.otherFunction(n, blamed)
	case v != nil, memberTaken(n) == nil, blamed > 1, l.declared[n.Word()] != nil: // the rest are likely modules
		l.otherVariable(n, v, blamed)
	}
}

// doubt weighs how likely n is to be a wrong name. old is the variable that n names, or nil.
func (l *line) doubt(n *node, old *variable) float64 {
	weight := l.when(n.IsWritten(), "name.written") * l.when(l.besideItself(n, n.Word()), "name.beside-itself")
	switch declared := l.declaredBy(n); {
	case declared != nil && declared.reads == 0:
		return weight * l.prior("name.never-read")
	case declared != nil:
		return weight * l.prior("name.declared") // what reads it would fail
	case old == nil:
		return weight * l.prior("name.unknown")
	}
	isOnlyRead := old.reads == 1 && !n.IsWritten()
	leftUnused := isOnlyRead && !old.global
	return weight * l.when(leftUnused, "name.left-unused") * l.when(l.misfit(n), "name.misfit")
}

// admits reports whether the way that v is declared lets it stand in place of n.
func (l *line) admits(n *node, v *variable) bool {
	if n.IsWritten() {
		return l.Assignable == nil || l.Assignable(l.At(v.binding.Lo-1).Text)
	}
	needsIndexType := l.IndexType != "" && bracketOf(n).Is(syntax.Index)
	if needsIndexType && n.Parent.Kid(syntax.Annotation) == nil {
		isTypedNumber := v.category == spec.Number && v.typ != ""
		return !isTypedNumber || v.typ == l.IndexType
	}
	return true
}

func (l *line) otherVariable(n *node, old *variable, blamed float64) {
	name := n.Word()
	want := l.demanded(n)
	if want == spec.Unknown && old != nil {
		want = old.category
	}
	var choices []choice
	for _, v := range l.visible(n.Lo) {
		if v == old || !l.admits(n, v) {
			continue
		}
		if l.clash(old, v) && blamed == 1 {
			continue
		}
		weight := l.compatibility(want, v.category) * l.relevance(v) * l.likeness(name, v.name) * l.hasMember(v.name, memberTaken(n))
		weight *= l.when(l.besideItself(n, v.name), "variable.beside-itself") * l.when(l.symptoms.blamed[v.name], "variable.blamed")
		if old != nil {
			// A common slip is to use a value in place of one that was worked out from it.
			isLocal := !v.param && !v.global
			derived := isLocal && mentions(v.value, old.name)
			sameType := l.when(old.typ != "" && old.typ == v.typ, "variable.same-type")
			bothGlobal := l.when(old.global && v.global, "variable.both-global")
			weight *= sameType * bothGlobal * l.when(derived, "variable.derived")
		}
		choices = append(choices, choice{v.name, weight})
	}
	for _, field := range l.membersOf(l.Self) {
		if k := nameSimilarity(name, strings.TrimLeft(field, "_")); k > 2 && !l.Is(n.Lo-2, field) {
			choices = append(choices, choice{l.Self + "." + field, k * l.prior("variable.field")})
		}
	}
	mayBeMisspelt := isConstantName(name) || blamed > 1
	if old == nil && mayBeMisspelt {
		choices = append(choices, l.lookalikes(n, l.prior("variable.lookalike"))...)
	}
	l.share(n.Span, choices, l.prior("variable")*blamed*l.doubt(n, old))
	if want == spec.Number && !n.IsWritten() {
		l.replace(n, "1", l.prior("variable.number"))
		l.replace(n, "0", l.prior("variable.number"))
	}
}

// neighbours returns the terms on either side of n, across a comma or an operator.
func (l *line) neighbours(n *node) []*node {
	var found []*node
	for _, side := range []struct{ sign, other int }{{n.Lo - 1, n.Lo - 2}, {n.Hi, n.Hi + 1}} {
		holder := l.NodeAt(side.sign)
		isOperator := holder != nil && holder.Op == side.sign
		combines := l.operatorOf(holder) >= comparison && holder.Word() != "*"
		operates := isOperator && combines
		assigns := n.Parent == holder && hasOperator(holder, "=")
		copies := assigns && isTerm(otherSide(n))
		relates := operates || copies
		hasNeighbour := relates || l.Is(side.sign, ",")
		if isTerm(n) && hasNeighbour {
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
		sameMember := other.Is(syntax.Member) && other.Word() == name
		return sameMember && other.Kid(syntax.Subject).Text() != member.Kid(syntax.Subject).Text()
	})
}

// hasMember weighs a name as the owner of a member, which may be nil.
func (l *line) hasMember(name string, member *node) float64 {
	switch {
	case member == nil:
		return 1
	case slices.Contains(l.membersOf(name), member.Word()):
		return l.prior("variable.has-member")
	}
	return l.prior("variable.lacks-member")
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
	best := 0.0
	arity := l.arity(n)
	for _, use := range l.uses[name] {
		switch other := l.arity(use); {
		case other == arity && arity >= 0:
			a, b := l.categoryOfResult(name), l.categoryOfResult(n.Word())
			return l.when(a != b, "use.other-result") * l.when(a != b && min(a, b) != spec.Unknown, "use.clashing-result")
		case other == arity && l.demanded(use) == l.demanded(n):
			return 1
		case other < 0 == (arity < 0):
			best = l.prior("use.unlike") * l.when(arity >= 0 && l.Static, "use.unlike.static")
		}
	}
	return best
}

func (l *line) otherMember(n *node, blamed float64) {
	old := n.Word()
	owner := n.Kid(syntax.Subject)
	members := l.membersOf(owner.Word())
	calledInFunction := l.fn.Node != nil && n.IsCalled()
	mayBeOwnMethod := l.Receivers.Has(owner.Text()) || l.function(old) != nil
	if calledInFunction && mayBeOwnMethod {
		for _, fn := range l.Funcs {
			isOtherMethod := fn.Owner == l.fn.Owner && fn.Name != l.fn.Name
			if isOtherMethod && !slices.Contains(members, fn.Name) {
				members = append(members, fn.Name)
			}
		}
	}
	var choices []choice
	for _, name := range members {
		weight := l.prior("member.choice") * l.likeness(old, name) * l.usedAlike(name, n) * l.when(len(l.uses[name]) == 1, "member.used-once")
		weight *= l.when(l.usedInBody(name), "member.in-body") * l.when(l.symptoms.blamed[name], "member.blamed") * l.when(l.mirrors(n, name), "member.mirrors")
		if name != old {
			choices = append(choices, choice{name, weight})
		}
	}
	for _, c := range l.lookalikes(n, l.prior("member.lookalike")) {
		if !slices.Contains(members, c.text) {
			choices = append(choices, c)
		}
	}
	// The owner may go by another name elsewhere.
	for other := range l.nearby {
		name := other.Word()
		playsSamePart := other.Is(syntax.Member) && other.IsCalled() == n.IsCalled()
		if !playsSamePart || name == old {
			continue
		}
		if !hasChoice(choices, name) {
			choices = append(choices, choice{name, l.prior("member.other-owner") * l.likeness(old, name)})
		}
	}
	l.share(token(n.Op), choices, l.prior("member")*blamed*l.when(n.IsCalled(), "member.called"))
	readsOwnField := owner.Text() == l.Self && !n.IsWritten()
	if v := l.lookup(strings.TrimLeft(old, "_"), n.Lo); v != nil && readsOwnField {
		l.replace(n, v.name, l.prior("member.variable")*l.relevance(v))
	}
}

func (l *line) usedInBody(name string) bool {
	return slices.ContainsFunc(l.uses[name], func(use *node) bool { return l.body.Has(use.Op) })
}

func (l *line) otherFunction(n *node, blamed float64) {
	old := l.function(n.Word())
	var choices []choice
	for _, fn := range l.Funcs {
		holder := fn.Node.Enclosing(syntax.Function, syntax.Class)
		isNestedHere := holder.Is(syntax.Function) && holder.Has(n.Lo)
		isOwnMethod := fn.Owner == l.fn.Owner && l.ImplicitSelf
		needsNoOwner := isNestedHere || isOwnMethod
		reachable := fn.Owner == "" || needsNoOwner
		if fn.Name == n.Word() || !reachable {
			continue
		}
		weight := l.prior("function.choice") * l.likeness(n.Word(), fn.Name) * l.usedAlike(fn.Name, n) * l.when(len(l.uses[fn.Name]) == 1, "function.never-called")
		hasDeclaredResult := old != nil && l.Static
		weight *= l.when(hasDeclaredResult && l.resultType(old) != l.resultType(fn.Node), "function.other-result") * l.when(fn.Name == l.fn.Name, "function.itself")
		choices = append(choices, choice{fn.Name, weight})
	}
	l.share(n.Span, append(choices, l.lookalikes(n, l.prior("function.lookalike"))...), l.prior("function")*blamed*l.when(old == nil, "function.foreign"))
}

// lookalikes returns the file's names, and those of a complaint, that resemble
// n and play the same part.
func (l *line) lookalikes(n *node, weight float64) []choice {
	old := n.Word()
	blamed := l.symptoms.blamed
	samePart := func(use *node) bool { return use.Kind == n.Kind || !use.IsExpression() }
	var choices []choice
	for _, name := range l.vocabulary {
		sameCase := syntax.Capitalised(name) == syntax.Capitalised(old) || blamed[old]
		sameStyle := sameCase && isConstantName(name) == isConstantName(old)
		if name == old || !sameStyle {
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

// standardSiblings offers the names of the standard library that are mistaken for n, as floor is for ceil.
func (l *line) standardSiblings(n *node, blamed float64) {
	old := n.Word()
	for group := range strings.SplitSeq(l.Siblings, "|") {
		if !syntax.Words(group).Has(old) || l.variableOf(n) != nil {
			continue
		}
		names := strings.Fields(group)
		for _, name := range names {
			// Of the many names that have a sibling, opposites are mixed up most.
			prior := l.prior("sibling") / float64(len(names)-1)
			if opposed(old, name) {
				prior = l.prior("sibling.opposite")
			}
			l.rewrite(token(n.Op), name, blamed*prior*l.when(l.Lengths.Has(old) && n.IsCalled(), "sibling.length"))
		}
	}
}
