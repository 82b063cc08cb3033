package mutate

import (
	"cmp"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/lang/spec"
	"countersign/cmd/agent/internal/syntax"
)

// values offers to wrap, unwrap, extend or shorten an expression.
func (l *line) values(n *node) {
	whole := isValue(n) && !n.Plays(syntax.Condition)
	if whole && l.categoryOf(n) != spec.Boolean {
		l.nudgeValue(n)
		l.wrap(n, 1)
		l.scale(n)
		l.extend(n)
		l.fallback(n)
	}
	if !isTerm(n) || n.IsWritten() {
		return
	}
	l.await(n)
	if n.Plays(syntax.Effect) {
		return
	}
	if !isValue(n) {
		l.wrap(n, .4)
	}
	l.unwrap(n)
	l.otherTerm(n)
	l.missingMember(n)
	if !l.Static && n.Is(syntax.Member) && l.isMethod(n) {
		l.replace(n, n.Text()+"()", .8)
	}
}

// wrap offers the calls that are often forgotten round a value of its category.
func (l *line) wrap(n *node, weight float64) {
	plainLiteral := !n.Is(syntax.Name) && n.Size() <= 2
	if plainLiteral || n.Is(syntax.Unary) && hasOperator(n, "* &") || n.Text() == l.Self {
		return
	}
	have := l.categoryOf(n)
	if have == spec.Collection && l.misfit(n) {
		measured := cmp.Or(l.variableOf(n), &variable{name: n.Text()})
		l.replace(n, l.sizes(measured).Length, 1.5)
	}
	// What is rounded already wants another rounding, not a second one.
	rounded := syntax.Words("floor ceil round trunc").Has(passedTo(n))
	for _, category := range []spec.Category{spec.Number, spec.Text, spec.Collection, spec.Iterator} {
		if have != category && have != spec.Unknown || category == spec.Number && rounded {
			continue
		}
		fit := boost(have != category, .2*boost(l.Static, .15))
		for i, format := range l.Wraps[category] {
			prior := .07 * weight * fit / (1 + float64(i)/2) * boost(format == l.RoundDown && hasOperator(n, "/"), 10)
			if format != passedTo(n)+"($)" {
				l.replace(n, l.fillIn(format, n, ""), prior)
			}
		}
	}
	afterSign := n.Plays(syntax.Right) && l.familyOf(n.Parent) >= sum
	if have <= spec.Number && isPrimary(n) && !afterSign {
		l.replace(n, "-"+n.Text(), .02*compatibility(have, spec.Number)*boost(l.symptoms.sign, 15))
	}
}

// unwrap offers a term without one of its calls, members or indexes.
func (l *line) unwrap(term *node) {
	typed := boost(l.Static, .4)
	for n := term; isPrimary(n); n = n.Kid(syntax.Subject) {
		subject := n.Kid(syntax.Subject)
		owner := subject.Kid(syntax.Subject)
		switch {
		case n.Is(syntax.Call) && subject.Is(syntax.Member) && owner.Text() != l.Self && (owner.Size() > 1 || l.variableOf(owner) != nil):
			l.strip(n, owner.Text(), .06*typed)
		case n == term && n.Is(syntax.Member) && subject.Text() != l.Self, n.Is(syntax.Index):
			l.strip(n, subject.Text(), .03*typed)
		}
	}
	args := term.KidsIn(syntax.Item)
	if !term.Is(syntax.Call) || len(args) > 2 || isComprehension(term) {
		return
	}
	for _, arg := range args {
		text := arg.Text()
		if term.Parent.Is(syntax.Binary) {
			text = l.after(term.Parent.Word(), arg)
		}
		if isValue(arg) {
			l.strip(term, text, .06*typed/float64(len(args)*len(args)))
		}
	}
}

// otherTerm offers the compound terms of the function in place of a term.
func (l *line) otherTerm(term *node) {
	const shortest, longest = 3, 8
	if !l.isNamed(term) || term.Size() > longest {
		return
	}
	var choices []choice
	for other := range l.nearby {
		compound := isTerm(other) && !other.Is(syntax.Template) && other.Size() >= shortest && other.Size() <= longest
		if !compound || other.Has(term.Lo) || other.Plays(syntax.Effect) {
			continue
		}
		if hasChoice(choices, other.Text()) || other.Text() == term.Text() || !l.usableAt(other, term.Lo) {
			continue
		}
		weight := compatibility(l.categoryOf(term), l.categoryOf(other)) * boost(!mentions(other, baseOf(term).Word()), .4)
		if strings.HasSuffix(other.Text(), "("+term.Text()+")") && term.Parent.Text() != other.Text() {
			weight = 3 * max(weight, .5) // elsewhere the same value goes through this call
		}
		choices = append(choices, choice{other.Text(), weight})
	}
	l.share(term.Span, choices, .12*boost(l.Static, .5))
}

// missingMember offers a field of a variable in place of the variable.
func (l *line) missingMember(term *node) {
	v := l.variableOf(baseOf(term))
	mayHaveFields := v != nil && (v.category == spec.Object || v.category == spec.Unknown)
	if !mayHaveFields || !term.Is(syntax.Name, syntax.Member) || term.Text() == l.Self {
		return
	}
	var choices []choice
	for _, owner := range []string{v.name, l.Self} {
		for _, name := range l.membersOf(owner) {
			if l.function(name) == nil && l.usedAlike(name, term) > 0 {
				choices = append(choices, choice{term.Text() + "." + name, boost(owner != v.name, .4)})
			}
		}
	}
	l.share(term.Span, choices, .1*boost(l.Static, .3)*boost(v.category == spec.Unknown || term.Size() > 1, .3))
}

// isMethod reports whether a member is of use only when it is called.
func (l *line) isMethod(member *node) bool {
	name := member.Word()
	if fn := l.function(name); fn != nil {
		return !l.Getters.Has(l.At(fn.Lo).Text) && !l.Getters.Has(fn.Sibling(-1).Kid(syntax.Subject).Word())
	}
	owner, _ := l.Owners.Of(name)
	standard := l.categoryOfResult(name) != spec.Unknown || owner == spec.Collection && member.Kid(syntax.Subject).Text() != l.Self
	return standard && !l.Fields.Has(name)
}

func (l *line) await(term *node) {
	fn := term.Enclosing(syntax.Function)
	if l.Await == "" || !term.Is(syntax.Call) || hasOperator(term.Parent, "await new") || fn.Kid(syntax.Body) == nil {
		return
	}
	signature := l.Text[l.LineStart(fn.Lo):l.At(fn.Kid(syntax.Body).Lo).Offset]
	if slices.Contains(words(signature), "async") {
		l.replace(term, fill(l.Await, term.Text(), ""), .4)
	}
}
