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
	return l.when(!l.isReturned(n) && !isStored, "operand.inner")
}

// combine offers n with another operand after it.
func (l *line) combine(n *node, op, operand string, prior float64) {
	l.replace(n, l.before(n, op)+l.spaced(n, op)+operand, prior)
}

// scale offers a limit or a factor that a number lacks.
func (l *line) scale(n *node) {
	have := l.categoryOf(n)
	if have > spec.Number || l.At(n.Lo).Kind == syntax.Number {
		return
	}
	fit := l.compatibility(have, spec.Number) * l.prominence(n)
	l.replace(n, l.fillIn(l.Larger, n, "0"), l.prior("limit.zero")*fit)
	target := n.Parent.Kid(syntax.Target)
	if isAssigned(n) && inLoop(n) && (target.Is(syntax.Member, syntax.Index) || l.variableOf(target) != nil) {
		l.replace(n, l.fillIn(l.Larger, n, target.Text()), l.prior("limit.larger")*fit)
		l.replace(n, l.fillIn(l.Smaller, n, target.Text()), l.prior("limit.smaller")*fit)
	}
	l.combine(n, "*", "2", l.prior("scale.double")*fit)
	l.combine(n, "/", "2", l.prior("scale.half")*fit)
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

// fallback offers what to use when a value is missing.
func (l *line) fallback(n *node) {
	if l.Static || !l.isNamed(n) || !isAssigned(n) && !l.isReturned(n) && !n.Plays(syntax.Source) {
		return
	}
	prior := l.prior("fallback") * l.when(l.symptoms.null, "fallback.null")
	for _, literal := range []string{"0", l.EmptyList, `""`} {
		l.combine(n, l.Or, literal, prior)
	}
	for _, other := range l.visible(n.Lo) {
		if other.name != n.Text() {
			l.combine(n, l.Or, other.name, prior*l.prior("fallback.variable")*l.relevance(other))
		}
	}
}
