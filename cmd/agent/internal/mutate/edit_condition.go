package mutate

import (
	"cmp"
	"strings"

	"countersign/cmd/agent/internal/lang/spec"
	"countersign/cmd/agent/internal/syntax"
)

// clauses offers to drop or negate one side of a logical operator, and to widen a test for zero.
func (l *line) clauses(n *node) {
	left, right := sides(n)
	switch {
	case l.familyOf(n) == logical:
		l.strip(n, left.Text(), .08)
		if l.nearestLeft(n) == left {
			l.strip(n, right.Text(), .08)
		}
		l.negate(l.nearestLeft(n), .4)
		l.negate(right, .4)
	case n.Word() == l.Equal && right.Text() == "0":
		l.rewrite(syntax.Span{Lo: n.Op, Hi: n.Hi}, "<= 1", .1*compatibility(l.categoryOf(left), spec.Number))
	}
}

// conditions offers to negate, widen or narrow n, if it is true or false.
func (l *line) conditions(n *node) {
	if n.Plays(syntax.Condition) {
		l.truthiness(n)
		if n.Parent.Is(syntax.If) {
			l.strip(n, l.False, .002)
			l.strip(n, l.True, .002)
		}
	} else if !isValue(n) || l.isTruth(n) || l.categoryOf(n) != spec.Boolean && !l.returnsTruth(n) {
		return
	}
	l.negate(n, .7)
	l.addClause(n)
}

// returnsTruth reports whether n is returned by a function declared to give a boolean.
func (l *line) returnsTruth(n *node) bool {
	return l.isReturned(n) && l.categoryOfType(l.resultType(n.Enclosing(syntax.Function))) == spec.Boolean
}

// negate leaves a plain comparison to the operators.
func (l *line) negate(n *node, prior float64) {
	switch {
	case l.isTruth(n) || l.isNegation(n):
	case isPrimary(n) || n.Is(syntax.Unary):
		l.replace(n, l.Not+n.Text(), prior)
	case l.familyOf(n) != comparison || l.isWordOperator(n) && l.Swaps[n.Word()] == nil:
		l.replace(n, l.Not+"("+n.Text()+")", prior*.25)
	case l.familyOf(n.Kid(syntax.Left)) == comparison && l.ChainsComparisons:
		l.replace(n, l.Not+n.Text(), prior*.5)
	}
}

// truthiness offers a test for null where zero and "" are caught too, and the reverse.
func (l *line) truthiness(n *node) {
	left, right := sides(n)
	switch subject := n.Kid(syntax.Subject); {
	case l.Static:
	case n.Is(syntax.Name, syntax.Member):
		l.replace(n, fill(l.NotNull, n.Text(), ""), .2)
	case l.isNegation(n) && subject.Is(syntax.Name, syntax.Member, syntax.Index):
		l.replace(n, fill(l.IsNull, subject.Text(), ""), .2)
	case l.familyOf(n) == comparison && l.Nulls.Has(right.Text()) && isPrimary(left):
		l.replace(n, l.Not+left.Text(), .1)
		l.replace(n, left.Text(), .08)
	}
}

// addClause offers a check before or after a condition.
func (l *line) addClause(n *node) {
	have, beside := n.Text(), l.before(n, l.And)
	for _, check := range l.checks(n.Lo) {
		if strings.Contains(have, check.text) && strings.Contains(check.text, " ") || have == check.text {
			continue
		}
		l.replace(n, have+" "+l.Or+" "+check.text, .02*check.prior)
		l.replace(n, beside+" "+l.And+" "+check.text, .02*check.prior)
	}
	// A check that keeps the condition itself from failing has to come first.
	for _, h := range l.hazards(n.Span) {
		l.replace(n, h.safe+" "+l.And+" "+beside, .1*h.prior)
		l.replace(n, h.unsafe+" "+l.Or+" "+have, .08*h.prior)
	}
}

// checks returns conditions that could be tested at token i: the state of each
// variable, and the function's other comparisons.
func (l *line) checks(i int) []choice {
	var found []choice
	add := func(text string, prior float64) {
		if !hasChoice(found, text) {
			found = append(found, choice{text, prior})
		}
	}
	for _, v := range l.locals(i) {
		switch weight := l.relevance(v); {
		case v.category == spec.Number:
			add(v.name+" "+l.Equal+" 0", weight*.6)
			add(v.name+" > 0", weight*.4)
			add(v.name+" < 0", weight*.4)
		case v.hasSize():
			add(l.sizes(v).Empty, weight)
			add(l.sizes(v).Filled, weight*.7)
		case v.category == spec.Boolean || !l.Static:
			add(l.Not+v.name, weight*boost(v.category != spec.Boolean, .5))
			add(v.name, weight*boost(v.category != spec.Boolean, .4))
		}
	}
	for n := range l.nearby {
		if l.familyOf(n) == comparison && l.usableAt(n, i) {
			add(n.Text(), .3)
		}
	}
	return found
}

// A hazard is a state in which an expression fails, as a test and its negation.
type hazard struct {
	unsafe, safe string
	prior        float64
	subject      *variable // the only one that it tests, or nil
}

// hazards returns the ways in which some code can fail: a null, an empty
// collection, an index past the end, a divisor of zero.
func (l *line) hazards(code syntax.Span) []hazard {
	var found []hazard
	for i := code.Lo; i < code.Hi; i++ {
		n := l.NodeAt(i)
		if divisor := n.Kid(syntax.Right); n.Op == i && hasOperator(n, "/ // %") && l.isNamed(divisor) {
			zero, nonzero := divisor.Text()+" "+l.Equal+" 0", divisor.Text()+" "+l.Unequal+" 0"
			subject := l.variableOf(baseOf(divisor))
			if divisor.Is(syntax.Call) {
				subject = cmp.Or(subject, l.variableOf(divisor.Kid(syntax.Item)))
			}
			found = append(found, hazard{zero, nonzero, .5 * boost(l.symptoms.empty, 5), subject})
		}
		if v := l.variableOf(n); v != nil && !v.global && v.name != l.Self && v.visible.Has(code.Lo) {
			found = append(found, l.hazardsOf(v, n)...)
		}
	}
	return found
}

func (l *line) hazardsOf(v *variable, use *node) []hazard {
	var found []hazard
	for owner := use; memberTaken(owner) != nil && l.IsNull != ""; owner = owner.Parent {
		null, present := fill(l.IsNull, owner.Text(), ""), fill(l.NotNull, owner.Text(), "")
		found = append(found, hazard{null, present, .3 * boost(l.symptoms.null, 12), v})
	}
	sizes := l.sizes(v)
	if v.hasSize() || v.category == spec.Unknown && !l.Static {
		found = append(found, hazard{sizes.Empty, sizes.Filled, .3 * boost(l.symptoms.empty, 8), v})
	}
	index := use.Parent.Kid(syntax.Item)
	indexed := isContinued(use) && use.Parent.Is(syntax.Index) && l.sliceMark(use.Parent) < 0
	if indexed && index != nil && l.At(index.Lo).Kind == syntax.Ident {
		at, prior := index.Text(), .3*boost(l.symptoms.bounds, 12)
		found = append(found, hazard{at + " >= " + sizes.Length, at + " < " + sizes.Length, prior, nil})
		found = append(found, hazard{at + " < 0", at + " >= 0", prior * .5, nil})
	}
	return found
}
