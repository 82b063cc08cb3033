package mutate

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

// mistakenFor lists what may be meant where a binary operator stands. A language
// has only some of these.
var mistakenFor = map[string]string{
	"<":   "<= > >= == !=",
	"<=":  "< >= > == !=",
	">":   ">= < <= == !=",
	">=":  "> <= < == !=",
	"==":  "!= <= >= < > ===",
	"===": "!== <= >= < > ==",
	"!=":  "== < > <= >= !==",
	"!==": "=== < > <= >= !=",
	"+":   "- * / |",
	"-":   "+ * / % //",
	"*":   "/ + // ** - %",
	"/":   "// * % - +",
	"//":  "/ % * - +",
	"%":   "/ // * - & +",
	"**":  "* +",
	"&":   "| ^ - &^ %",
	"|":   "& ^ -",
	"^":   "& | **",
	"&^":  "& |",
	"<<":  ">>",
	">>":  "<< >>>",
	">>>": ">> <<",
	"&&":  "||",
	"||":  "&& ??",
	"??":  "||",
	"..":  "..=",
	"..=": "..",
}

// operators offers another operator in place of n's, or none.
func (l *line) operators(n *node) {
	switch {
	case n.Is(syntax.Binary):
		l.binary(n)
		l.regroup(n)
	case n.Is(syntax.Assign):
		l.assignment(n)
	case n.Is(syntax.Declaration) && n.Word() == ":=":
		if shadows := l.lookup(l.At(n.Op-1).Text, n.Lo) != nil; shadows {
			l.rewrite(token(n.Op), "=", l.prior("assign.not-declare"))
		}
	case hasOperator(n, "++"):
		l.rewrite(token(n.Op), "--", l.prior("step.down")*l.when(n.Parent.Is(syntax.Loop), "step.down.loop"))
	case hasOperator(n, "--"):
		l.rewrite(token(n.Op), "++", l.prior("step.up")*l.when(n.Parent.Is(syntax.Loop), "step.up.loop"))
	case hasOperator(n, "- ~"):
		l.dropPrefix(n, l.prior("minus.drop")*l.when(l.symptoms.sign, "minus.drop.sign"))
	case l.isNegation(n):
		l.dropPrefix(n, l.prior("negation.drop"))
	}
}

func (l *line) dropPrefix(n *node, prior float64) {
	if n.Size() > 1 {
		l.rewrite(syntax.Span{Lo: n.Lo, Hi: n.Lo + 2}, l.At(n.Lo+1).Text, prior)
	}
}

func (l *line) binary(n *node) {
	left, right := sides(n)
	for op := range strings.FieldsSeq(mistakenFor[n.Word()]) {
		l.rewrite(token(n.Op), op, l.prior(n.Word()+" to "+op)*l.suits(n.Word(), op, left, right))
	}
	first, second := l.categoryOf(left), l.categoryOf(right)
	if l.SameObject == "" || !hasOperator(n, "== !=") {
		return
	}
	if min(first, second) != spec.Number && !l.Nulls.Has(right.Text()) {
		same := l.fillIn(l.SameObject, left, right.Text())
		if n.Word() == l.Unequal {
			same = l.Not + same
		}
		l.replace(n, same, l.prior("equals")*l.when(max(first, second) >= spec.Text, "equals.object"))
	}
}

// suits weighs one operator in place of another between two operands. It is 0
// where the result could not compile.
func (l *line) suits(old, op string, left, right *node) float64 {
	widest := max(l.categoryOf(left), l.categoryOf(right))
	ordering := strings.ContainsAny(op, "<>") && !strings.ContainsAny(old, "<>")
	rejectsTruth := ordering || op == "??"
	formatsText := old == "%" && widest == spec.Text
	wantsNumbers := ordering || old == "+"
	switch {
	case l.File.Grammar.Precedence(op) == 0:
		return 0
	case ordering && l.Nulls.Has(right.Text()):
		return 0
	case rejectsTruth && widest == spec.Boolean:
		return 0
	case wantsNumbers && widest > spec.Boolean, formatsText:
		return l.prior("operator.unsuited") * l.when(l.Static, "operator.unsuited.static")
	case old == "//" && op == "/":
		return l.when(l.symptoms.fraction, "operator.fraction")
	case op == "+" || op == "-":
		return l.when(l.symptoms.sign, "operator.sign")
	case len(old) != len(op) && old[0] == op[0]:
		return l.when(l.symptoms.bounds || l.symptoms.offByOne, "operator.bound")
	}
	return 1
}

// regroup offers the brackets that make n bind before a tighter neighbour.
func (l *line) regroup(n *node) {
	bindsLoosely := l.operatorOf(n) == sum || n.Word() == l.Or
	if !bindsLoosely || n.Kid(syntax.Right) == nil {
		return
	}
	bracket := func(at syntax.Span, prior float64) { l.rewrite(at, "("+l.Source(at)+")", prior) }
	tighter := func(side *node) bool {
		isProductInSum := l.operatorOf(side) == product && n.Word() != l.Or
		return isProductInSum || side.Word() == l.And
	}
	left, right := sides(n)
	if tighter(right) {
		bracket(syntax.Span{Lo: n.Lo, Hi: right.Op}, l.prior("regroup.right"))
	}
	subtracts := l.operatorOf(left) == sum && left.Word() == "-"
	if tighter(left) || subtracts {
		bracket(syntax.Span{Lo: left.Op + 1, Hi: n.Hi}, l.prior("regroup.left"))
	}
}

func (l *line) assignment(n *node) {
	target, value := n.Kid(syntax.Target), n.Kid(syntax.Value)
	if op := strings.TrimSuffix(n.Word(), "="); op != "" && op != ":" {
		for other := range strings.FieldsSeq(mistakenFor[op]) {
			l.rewrite(token(n.Op), other+"=", l.prior(op+" to "+other)*l.suits(op, other, target, value))
		}
		l.rewrite(token(n.Op), "=", l.prior("assign.plain"))
		return
	}
	widest := max(l.categoryOf(target), l.categoryOf(value))
	cannotAdd := widest == spec.Boolean || widest == spec.Object
	if cannotAdd || l.Nulls.Has(value.Text()) {
		return
	}
	isFirstValue := target.Is(syntax.Name) && l.variableOf(target) == nil
	updatesOne := n.Plays(syntax.Effect) && !target.Is(syntax.Tuple)
	if !updatesOne || isFirstValue {
		return
	}
	// A value that mentions its target already builds on it, so "+=" is less likely there.
	prior := l.prior("assign.add") * l.when(widest == spec.Number, "assign.add.number") * l.when(mentions(value, target.Word()), "assign.add.mentioned") * l.when(inLoop(n), "assign.add.loop")
	l.rewrite(token(n.Op), "+=", prior)
	l.rewrite(token(n.Op), "-=", prior*l.prior("assign.subtract")*l.compatibility(widest, spec.Number))
	l.rewrite(token(n.Op), "*=", prior*l.prior("assign.multiply")*l.compatibility(widest, spec.Number))
	l.rewrite(token(n.Op), "|=", prior*l.prior("assign.or"))
}

// keywords offers another keyword in place of token i, which n holds.
func (l *line) keywords(n *node, i int) {
	word := l.At(i).Text
	if n.Is(syntax.Declaration) && n.Op == i {
		word = "for " + word
	} else if l.At(i).Kind != syntax.Keyword {
		return
	}
	for _, other := range l.Swaps[word] {
		// To compare with null in another way changes nothing.
		isEquality := other == l.Equal || other == l.Unequal
		idle := isEquality && l.Is(i+1, l.Null)
		l.rewrite(token(i), other, l.prior(word+" to "+other)*unless(idle)*l.when(n.Is(syntax.Loop), "keyword.loop"))
	}
	switch {
	case word == "break" && inLoop(n):
		l.rewrite(token(i), "continue", l.prior("keyword.continue"))
	case word == "continue":
		l.rewrite(token(i), "break", l.prior("keyword.break"))
	case word == "while" && n.Lo == i:
		l.rewrite(token(i), "if", l.prior("keyword.if"))
	case word == "if" && n.IsStatement():
		l.rewrite(token(i), l.While, l.prior("keyword.while")*unless(!isRepeatable(n)))
		l.rewrite(token(i), l.ElseIf, l.prior("keyword.else-if")*unless(!n.Sibling(-1).Is(syntax.If)))
	}
}

// isRepeatable reports whether an "if" has no "else", and a body that names what
// its condition tests, so that it could be a loop that ends.
func isRepeatable(branch *node) bool {
	body := branch.Kid(syntax.Body).KidsIn(syntax.None)
	if branch.Kid(syntax.Sequel) != nil || slices.ContainsFunc(body, func(st *node) bool { return jumpOf(st) != "" }) {
		return false
	}
	return slices.ContainsFunc(body, func(st *node) bool { return mentions(branch.Kid(syntax.Condition), st.Word()) })
}
