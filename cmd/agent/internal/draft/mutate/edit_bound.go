package mutate

import (
	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

// offByOne weighs the edits that move a bound.
func (l *line) offByOne() float64 {
	overruns := l.symptoms.bounds || l.symptoms.endless
	return l.when(l.symptoms.offByOne || overruns, "bound.symptom")
}

// bounds offers the off-by-one edits of n's operands.
func (l *line) bounds(n *node) {
	left, right := sides(n)
	weight := l.offByOne()
	addsToOne := left.Text() == "1" && n.Word() == "+"
	switch f := l.operatorOf(n); {
	case f == sum && right.Text() == "1":
		l.replace(n, left.Text(), l.prior("bound.drop-one")*weight)
	case f == sum && addsToOne:
		l.replace(n, right.Text(), l.prior("bound.drop-first-one")*weight)
	case f == interval:
		l.nudge(left, l.prior("bound.range-start")*weight)
		l.nudge(right, l.prior("bound.range-end")*weight)
	case f == comparison && l.mayCompareNumbers(n):
		// Only the right side is moved, since to move the left one says the same.
		l.nudge(right, l.prior("bound.compared")*weight*l.compatibility(l.categoryOf(left), spec.Number))
	case f == product:
		l.nudge(right, l.prior("bound.factor")*weight)
		l.nudge(left, l.prior("bound.first-factor")*weight)
	case l.sliceMark(n) >= 0:
		l.slice(n)
	}
}

func (l *line) mayCompareNumbers(comparison *node) bool {
	left, right := sides(comparison)
	return !l.isWordOperator(comparison) && min(l.categoryOf(left), l.categoryOf(right)) <= spec.Number
}

// nudgeValue nudges a whole value. The prior is higher where a bound is likelier, as in an index.
func (l *line) nudgeValue(n *node) {
	switch {
	case n.Parent.Is(syntax.Index), l.TakeIndex.Has(passedTo(n)):
		l.nudge(n, l.prior("bound.index")*l.offByOne())
	case isAssigned(n):
		l.nudge(n, l.prior("bound.assigned")*l.offByOne())
	default:
		l.nudge(n, l.prior("bound.value")*l.offByOne())
	}
}

// nudge offers to add one to a value, and to take one from it.
func (l *line) nudge(n *node, prior float64) {
	category := l.categoryOf(n)
	isShortOrSum := n.Size() <= 2 || l.operatorOf(n) == sum
	if l.At(n.Hi-1).Kind == syntax.Number && isShortOrSum {
		return // the edits of constants change that last number
	}
	isFixedName := n.Text() == l.Null || n.Text() == l.Self
	makesReference := n.Is(syntax.Unary) && hasOperator(n, "& new")
	isReference := isFixedName || makesReference
	if category > spec.Number || isReference {
		return
	}
	if category == spec.Unknown && !bracketOf(n).Is(syntax.Index) {
		prior *= l.prior("bound.unknown-type")
	}
	pastTheEnd := l.Lengths.Has(callee(n)) && !l.Counters.Has(passedTo(n))
	for _, op := range []string{"+", "-"} {
		nudged := l.before(n, op) + l.spaced(n, op) + "1"
		if l.operatorOf(n.Parent) == product {
			nudged = "(" + nudged + ")"
		}
		l.replace(n, nudged, prior*l.when(op == "+" && pastTheEnd, "bound.past-end"))
	}
}

// slice offers to add, drop or move a bound of a slice.
func (l *line) slice(n *node) {
	mark := l.sliceMark(n)
	low, high := l.Source(syntax.Span{Lo: n.Op + 1, Hi: mark}), l.Source(syntax.Span{Lo: mark + 1, Hi: n.Hi - 1})
	offer := func(low, high string, prior float64) {
		l.rewrite(syntax.Span{Lo: n.Op, Hi: n.Hi}, "["+low+l.At(mark).Text+high+"]", prior)
	}
	switch {
	case l.Find(mark+1, ":") >= 0:
	case low != "" && high != "":
		offer(low, "", l.prior("slice.drop-end"))
		offer("", high, l.prior("slice.drop-start"))
		offer(low, low+l.spaced(n.Kid(syntax.Item), "+")+high, l.prior("slice.length")*unless(l.Is(mark+1, low)))
	default:
		offer(high, low, l.prior("slice.flip"))
		if low == "" {
			offer("1", high, l.prior("slice.add-start"))
		}
		if high == "" && l.NegativeIndexes {
			offer(low, "-1", l.prior("slice.add-end"))
		}
	}
}
