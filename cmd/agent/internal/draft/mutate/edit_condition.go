package mutate

import (
	"cmp"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

// clauses offers to drop one side of a logical operator, and to widen a test for zero.
func (l *line) clauses(n *node) {
	left, right := sides(n)
	switch {
	case l.operatorOf(n) == logical:
		l.strip(n, left.Text(), l.prior("clause.drop"))
		if l.nearestLeft(n) == left {
			l.strip(n, right.Text(), l.prior("clause.drop"))
		}
	case n.Word() == l.Equal && right.Text() == "0":
		l.rewrite(syntax.Span{Lo: n.Op, Hi: n.Hi}, "<= 1", l.prior("clause.zero-or-one")*l.compatibility(l.categoryOf(left), spec.Number))
	}
}

// conditions offers to negate, widen or narrow n, if it is true or false.
func (l *line) conditions(n *node) {
	if l.operatorOf(n.Parent) == logical && l.precedence(n) != l.precedence(n.Parent) {
		l.negate(n, l.prior("clause.negate"))
	}
	if !n.Plays(syntax.Condition) && !l.isComputedTruth(n) {
		isNamedValue := isValue(n) && l.isNamed(n)
		if isNamedValue && l.categoryOf(n) == spec.Unknown {
			l.negate(n, l.prior("negate.unknown-type"))
		}
		return
	}
	l.negate(n, l.prior("negate"))
	l.addClause(n)
	l.borrowCondition(n)
}

// isComputedTruth reports whether n is a whole value that is known to be a boolean, and is no literal.
func (l *line) isComputedTruth(n *node) bool {
	if !isValue(n) || l.isTruth(n) {
		return false
	}
	return l.categoryOf(n) == spec.Boolean || l.returnsTruth(n)
}

// returnsTruth reports whether n is returned by a function declared to give a boolean.
func (l *line) returnsTruth(n *node) bool {
	return l.isReturned(n) && l.categoryOfType(l.resultType(n.Enclosing(syntax.Function))) == spec.Boolean
}

// negate offers the opposite of n. It skips a plain comparison, which a change of operator negates.
func (l *line) negate(n *node, prior float64) {
	switch {
	case l.isTruth(n) || l.isNegation(n):
	case isPrimary(n) || n.Is(syntax.Unary):
		l.replace(n, l.Not+n.Text(), prior)
	case l.operatorOf(n) != comparison, l.isWordOperator(n) && l.Swaps[n.Word()] == nil:
		l.replace(n, l.Not+"("+n.Text()+")", prior*l.prior("negate.bracketed"))
	case l.operatorOf(n.Kid(syntax.Left)) == comparison && l.ChainsComparisons:
		l.replace(n, l.Not+n.Text(), prior*l.prior("negate.chain"))
	}
}

// addClause offers a check before or after a condition.
func (l *line) addClause(n *node) {
	have := n.Text()
	beside := l.before(n, l.And)
	for _, check := range append(l.checks(n.Lo), l.memberChecks(n)...) {
		isPartAlready := strings.Contains(have, check.text) && strings.Contains(check.text, " ")
		if isPartAlready || have == check.text {
			continue
		}
		l.replace(n, have+" "+l.Or+" "+check.text, l.prior("clause.add-or")*check.prior)
		l.replace(n, beside+" "+l.And+" "+check.text, l.prior("clause.add-and")*check.prior)
	}
	// A check that keeps the condition itself from failing has to come first.
	for _, h := range l.hazards(n.Span) {
		l.replace(n, h.safe+" "+l.And+" "+beside, l.prior("clause.add-safe")*h.prior)
		l.replace(n, h.unsafe+" "+l.Or+" "+have, l.prior("clause.add-unsafe")*h.prior)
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
			add(v.name+" "+l.Equal+" 0", weight*l.prior("check.zero"))
			add(v.name+" > 0", weight*l.prior("check.positive"))
			add(v.name+" < 0", weight*l.prior("check.negative"))
		case v.hasSize():
			add(l.sizes(v).Empty, weight)
			add(l.sizes(v).Filled, weight*l.prior("check.filled"))
		case v.category == spec.Boolean || !l.Static:
			add(l.Not+v.name, weight*l.when(v.category != spec.Boolean, "check.falsy"))
			add(v.name, weight*l.when(v.category != spec.Boolean, "check.truthy"))
		}
	}
	for _, pair := range l.numberPairs(i) {
		for _, op := range []string{l.Equal, "<", ">"} {
			add(pair[0].name+" "+op+" "+pair[1].name, l.relevance(pair[0])*l.relevance(pair[1])*l.prior("check.pair"))
		}
	}
	for n := range l.nearby {
		if l.operatorOf(n) == comparison && l.usableAt(n, i) {
			add(n.Text(), l.prior("check.nearby"))
		}
	}
	return found
}

// memberChecks returns tests of the other fields of the objects that a condition names.
func (l *line) memberChecks(n *node) (found []choice) {
	const most = 16
	if l.Static {
		return nil
	}
	for part := range n.Walk {
		owner := part.Kid(syntax.Subject)
		if !part.Is(syntax.Member) || owner.Size() != 1 {
			continue
		}
		for _, name := range l.membersOf(owner.Text()) {
			field := owner.Text() + "." + name
			isNewField := !hasChoice(found, field) && l.function(name) == nil
			if isNewField && len(found) < 2*most {
				weight := l.prior("check.field") * l.when(l.usedInBody(name), "check.field.in-body")
				found = append(found, choice{field, weight}, choice{l.Not + field, weight})
			}
		}
	}
	return found
}

// numberPairs returns each two of the latest few numbers that can be named at token i.
func (l *line) numberPairs(i int) (pairs [][2]*variable) {
	const most = 4
	numbers := slices.DeleteFunc(l.locals(i), func(v *variable) bool { return v.category != spec.Number })
	numbers = numbers[max(0, len(numbers)-most):]
	for n, a := range numbers {
		for _, b := range numbers[n+1:] {
			pairs = append(pairs, [2]*variable{a, b})
		}
	}
	return pairs
}

// A hazard is a state in which an expression fails, as a test and its negation.
type hazard struct {
	unsafe, safe string
	prior        float64
	subject      *variable // the variable that it tests, if it tests only one
}

// hazards returns the ways in which some code can fail: a null, an empty
// collection, an index past the end, a divisor of zero.
func (l *line) hazards(code syntax.Span) []hazard {
	var found []hazard
	for i := code.Lo; i < code.Hi; i++ {
		n := l.NodeAt(i)
		divides := n.Op == i && hasOperator(n, "/ // %")
		if divisor := n.Kid(syntax.Right); divides && l.isNamed(divisor) {
			zero, nonzero := divisor.Text()+" "+l.Equal+" 0", divisor.Text()+" "+l.Unequal+" 0"
			subject := l.variableOf(baseOf(divisor))
			if divisor.Is(syntax.Call) {
				subject = cmp.Or(subject, l.variableOf(divisor.Kid(syntax.Item)))
			}
			found = append(found, hazard{zero, nonzero, l.prior("hazard.divisor") * l.when(l.symptoms.empty, "hazard.divisor.symptom"), subject})
		}
		v := l.variableOf(n)
		if v == nil || v.global {
			continue
		}
		if v.name != l.Self && v.visible.Has(code.Lo) {
			found = append(found, l.hazardsOf(v, n)...)
		}
	}
	return found
}

func (l *line) hazardsOf(v *variable, use *node) []hazard {
	var found []hazard
	for owner := use; memberTaken(owner) != nil && l.IsNull != ""; owner = owner.Parent {
		null, present := fill(l.IsNull, owner.Text(), ""), fill(l.NotNull, owner.Text(), "")
		found = append(found, hazard{null, present, l.prior("hazard.null") * l.when(l.symptoms.null, "hazard.null.symptom"), v})
	}
	sizes := l.sizes(v)
	mayHaveSize := v.category == spec.Unknown && !l.Static
	if v.hasSize() || mayHaveSize {
		found = append(found, hazard{sizes.Empty, sizes.Filled, l.prior("hazard.empty") * l.when(l.symptoms.empty, "hazard.empty.symptom"), v})
	}
	index := use.Parent.Kid(syntax.Item)
	subscripted := isContinued(use) && use.Parent.Is(syntax.Index)
	indexed := subscripted && l.sliceMark(use.Parent) < 0
	startsWithName := index != nil && l.At(index.Lo).Kind == syntax.Ident
	if indexed && startsWithName {
		at := index.Text()
		prior := l.prior("hazard.index") * l.when(l.symptoms.bounds, "hazard.index.symptom")
		found = append(found, hazard{at + " >= " + sizes.Length, at + " < " + sizes.Length, prior, nil})
		found = append(found, hazard{at + " < 0", at + " >= 0", prior * l.prior("hazard.index.negative"), nil})
	}
	return found
}
