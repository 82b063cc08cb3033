package mutate

import (
	"cmp"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

// values offers to wrap, unwrap, extend or shorten an expression.
func (l *line) values(n *node) {
	whole := isValue(n) && !n.Plays(syntax.Condition)
	if whole && l.categoryOf(n) != spec.Boolean {
		l.nudgeValue(n)
		l.wrap(n, 1)
		l.extend(n)
		l.borrowValue(n)
	}
	if !isTerm(n) || n.IsWritten() {
		return
	}
	l.await(n)
	if n.Plays(syntax.Effect) {
		return
	}
	if !isValue(n) {
		l.wrap(n, l.prior("wrap.inner"))
	}
	l.unwrap(n)
	l.otherTerm(n)
	l.missingCall(n)
	key := n.Kid(syntax.Item)
	isLookup := n.Is(syntax.Index) && l.sliceMark(n) < 0
	mayBeKey := key != nil && !l.isNumber(key)
	if isLookup && mayBeKey {
		l.replace(n, fill(l.Lookup, n.Kid(syntax.Subject).Text(), key.Text()), l.prior("lookup")*l.when(l.symptoms.bounds, "lookup.symptom"))
	}
	mayLackCall := !l.Static && n.Is(syntax.Member)
	if mayLackCall && l.isMethod(n) {
		l.replace(n, n.Text()+"()", l.prior("call.missing"))
	}
}

// wrap offers the calls that are often forgotten round a value of its category.
func (l *line) wrap(n *node, weight float64) {
	plainLiteral := !n.Is(syntax.Name) && n.Size() <= 2
	isPointerOperation := n.Is(syntax.Unary) && hasOperator(n, "* &")
	isReference := isPointerOperation || n.Text() == l.Self
	if plainLiteral || isReference {
		return
	}
	have := l.categoryOf(n)
	if have == spec.Collection && l.misfit(n) {
		measured := cmp.Or(l.variableOf(n), &variable{name: n.Text()})
		l.replace(n, l.sizes(measured).Length, l.prior("wrap.length"))
	}
	// What is rounded already wants another rounding, not a second one.
	rounded := syntax.Words("floor ceil round trunc").Has(passedTo(n))
	for _, category := range []spec.Category{spec.Number, spec.Text, spec.Collection, spec.Iterator} {
		mayFit := have == category || have == spec.Unknown
		roundsTwice := category == spec.Number && rounded
		if !mayFit || roundsTwice {
			continue
		}
		fit := l.when(have != category, "wrap.unknown-type") * l.when(have != category && l.Static, "wrap.unknown-type.static")
		for i, format := range l.Wraps[category] {
			prior := l.prior("wrap") * weight * fit / (1 + float64(i)/2) * l.when(format == l.RoundDown && hasOperator(n, "/"), "wrap.round-down")
			if format != passedTo(n)+"($)" {
				l.replace(n, l.fillIn(format, n, ""), prior)
			}
		}
	}
	afterSign := n.Plays(syntax.Right) && l.operatorOf(n.Parent) >= sum
	mayBeNumber := have <= spec.Number && isPrimary(n)
	if mayBeNumber && !afterSign {
		l.replace(n, "-"+n.Text(), l.prior("wrap.minus")*l.compatibility(have, spec.Number)*l.when(l.symptoms.sign, "wrap.minus.sign"))
	}
}

// unwrap offers a term without one of its calls, members or indexes.
func (l *line) unwrap(term *node) {
	typed := l.when(l.Static, "unwrap.static")
	for n := term; isPrimary(n); n = n.Kid(syntax.Subject) {
		subject := n.Kid(syntax.Subject)
		owner := subject.Kid(syntax.Subject)
		callsMethod := n.Is(syntax.Call) && subject.Is(syntax.Member)
		endsInMember := n == term && n.Is(syntax.Member)
		switch {
		case callsMethod && l.isData(owner):
			l.strip(n, owner.Text(), l.prior("unwrap.method")*typed)
		case endsInMember && subject.Text() != l.Self, n.Is(syntax.Index):
			l.strip(n, subject.Text(), l.prior("unwrap.member")*typed)
		}
	}
	args := term.KidsIn(syntax.Item)
	isShortCall := term.Is(syntax.Call) && len(args) <= 2
	if !isShortCall || isComprehension(term) {
		return
	}
	for _, arg := range args {
		text := arg.Text()
		if term.Parent.Is(syntax.Binary) {
			text = l.after(term.Parent.Word(), arg)
		}
		if isValue(arg) {
			l.strip(term, text, l.prior("unwrap.call")*typed/float64(len(args)*len(args)))
		}
	}
}

// isData reports whether the owner of a method is a value, and neither a module nor the method's own object.
func (l *line) isData(owner *node) bool {
	if owner.Text() == l.Self {
		return false
	}
	return owner.Size() > 1 || l.variableOf(owner) != nil
}

// otherTerm offers the compound terms of the function in place of a term.
func (l *line) otherTerm(term *node) {
	const shortest, longest = 3, 8
	if !l.isNamed(term) || term.Size() > longest {
		return
	}
	var choices []choice
	for other := range l.nearby {
		if other.Size() < shortest || other.Size() > longest {
			continue
		}
		if !isTerm(other) || other.Is(syntax.Template) {
			continue
		}
		if other.Has(term.Lo) || other.Plays(syntax.Effect) {
			continue
		}
		isRepeat := hasChoice(choices, other.Text()) || other.Text() == term.Text()
		if isRepeat || !l.usableAt(other, term.Lo) {
			continue
		}
		weight := l.compatibility(l.categoryOf(term), l.categoryOf(other)) * l.when(!mentions(other, baseOf(term).Word()), "term.unrelated")
		if strings.HasSuffix(other.Text(), "("+term.Text()+")") && term.Parent.Text() != other.Text() {
			weight = l.prior("term.same-call") * max(weight, .5) // elsewhere the same value goes through this call
		}
		choices = append(choices, choice{other.Text(), weight})
	}
	l.share(term.Span, choices, l.prior("term")*l.when(l.Static, "term.static"))
}

// missingCall offers a whole value passed through a function of the file, and a
// variable's own methods in its place.
func (l *line) missingCall(term *node) {
	if !isValue(term) || !l.isNamed(term) {
		return
	}
	var choices []choice
	for _, fn := range l.Funcs {
		parameters := l.parameters(fn.Node)
		takesOneValue := fn.Owner == "" && len(parameters) == 1
		isOther := fn.Name != l.fn.Name && fn.Name != passedTo(term)
		if takesOneValue && isOther {
			choices = append(choices, choice{fn.Name + "(" + term.Text() + ")", l.likeness(parameters[0], term.Word())})
		}
	}
	for _, use := range l.uses[term.Text()] {
		method := memberTaken(use)
		takesNothing := method.IsCalled() && method.Parent.Kid(syntax.Item) == nil
		if takesNothing && !hasChoice(choices, method.Parent.Text()) {
			choices = append(choices, choice{method.Parent.Text(), 1})
		}
	}
	l.share(term.Span, choices, l.prior("call.own"))
}

// isMethod reports whether a member is of use only when it is called.
func (l *line) isMethod(member *node) bool {
	name := member.Word()
	if fn := l.function(name); fn != nil {
		return !l.Getters.Has(l.At(fn.Lo).Text) && !l.Getters.Has(fn.Sibling(-1).Kid(syntax.Subject).Word())
	}
	owner, _ := l.Owners.Of(name)
	isOfCollection := owner == spec.Collection && member.Kid(syntax.Subject).Text() != l.Self
	standard := l.categoryOfResult(name) != spec.Unknown || isOfCollection
	return standard && !l.Fields.Has(name)
}

func (l *line) await(term *node) {
	fn := term.Enclosing(syntax.Function)
	if l.Await == "" || !term.Is(syntax.Call) {
		return
	}
	if hasOperator(term.Parent, "await new") || fn.Kid(syntax.Body) == nil {
		return
	}
	signature := l.Text[l.LineStart(fn.Lo):l.At(fn.Kid(syntax.Body).Lo).Offset]
	if slices.Contains(words(signature), "async") {
		l.replace(term, fill(l.Await, term.Text(), ""), l.prior("await"))
	}
}
