package mutate

import (
	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

// operands offers to drop one operand of some arithmetic, or to widen the first.
func (l *line) operands(n *node) {
	if l.operatorOf(n) < bitwise {
		return
	}
	left, right := sides(n)
	l.strip(n, left.Text(), l.prior("operand.drop")*l.when(right.Text() == "2", "operand.drop.two"))
	l.strip(n, right.Text(), l.prior("operand.drop-first")*l.when(l.isNumber(right), "operand.drop-first.number"))
	if hasOperator(n, "/ *") && left.Kid(syntax.Annotation) == nil {
		divides := n.Word() == "/"
		l.replace(left, fill(l.ToReal, left.Text(), ""), l.prior("operand.real")*l.when(l.symptoms.fraction && divides, "operand.real.fraction"))
		l.replace(left, fill(l.ToWide, left.Text(), ""), l.prior("operand.wide")*unless(divides))
	}
}

// prominence weighs how likely a value is to lack a part. A result is likelier than an argument.
func (l *line) prominence(n *node) float64 {
	isStored := isAssigned(n) || hasOperator(n.Parent, "+=")
	return l.when(!l.isReturned(n) && !isStored, "extend.inner")
}

// combine offers n with another operand after it.
func (l *line) combine(n *node, op, operand string, prior float64) {
	l.replace(n, l.before(n, op)+l.spaced(n, op)+operand, prior)
}

// extend offers a variable as an operand that a whole value lacks.
func (l *line) extend(n *node) {
	if n.Is(syntax.Literal) {
		return
	}
	have := l.categoryOf(n)
	for _, other := range append(l.visible(n.Lo), l.fields()...) {
		isNoOperand := other.category == spec.Object || other.category == spec.Boolean
		if n.Text() == other.name || isNoOperand {
			continue
		}
		prior := l.prior("extend") * l.prominence(n) * l.relevance(other) * l.compatibility(have, other.category)
		prior *= l.when(other.reads == 0, "extend.unused") * l.when(mentions(n, other.name), "extend.mentioned")
		widest := max(have, other.category)
		mayBeText := widest == spec.Unknown || widest == spec.Text
		joinsLists := widest == spec.Collection && l.AddsLists
		if mayBeText || joinsLists {
			l.replace(n, other.name+" + "+l.before(n, "+"), prior*l.prior("extend.before"))
		}
		l.combine(n, "+", other.name, prior)
		if widest <= spec.Number {
			l.combine(n, "-", other.name, prior)
			l.combine(n, "*", other.name, prior*l.prior("extend.times"))
			l.combine(n, "%", other.name, prior*l.prior("extend.remainder"))
			l.combine(n, "/", other.name, prior*l.prior("extend.divide"))
		}
		isListName := have == spec.Collection && n.Is(syntax.Name)
		if isListName && other.category == spec.Number {
			for _, format := range l.Slices {
				l.replace(n, fill(format, n.Text(), other.name), l.prior("extend.slice")*l.relevance(other))
			}
		}
	}
}

// fields returns the first few data members of the method's own object, as if
// they were variables of the file.
func (l *line) fields() []*variable {
	const most = 8
	if !l.usedInBody(l.Self) {
		return nil
	}
	var found []*variable
	for _, name := range l.membersOf(l.Self) {
		if len(found) < most && l.function(name) == nil {
			found = append(found, &variable{name: l.Self + "." + name, global: true, reads: len(l.uses[name]) - 1})
		}
	}
	return found
}
