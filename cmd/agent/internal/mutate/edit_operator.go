package mutate

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/lang/spec"
	"countersign/cmd/agent/internal/syntax"
)

// mistakenFor lists what may be meant where a binary operator stands. A language
// has only some of these.
var mistakenFor = map[string][]choice{
	"<":   {{"<=", 1}, {">", .55}, {">=", .35}, {"==", .08}, {"!=", .06}},
	"<=":  {{"<", 1}, {">=", .5}, {">", .35}, {"==", .12}, {"!=", .04}},
	">":   {{">=", 1}, {"<", .55}, {"<=", .35}, {"==", .08}, {"!=", .08}},
	">=":  {{">", 1}, {"<=", .5}, {"<", .35}, {"==", .12}, {"!=", .04}},
	"==":  {{"!=", .9}, {"<=", .18}, {">=", .18}, {"<", .08}, {">", .08}, {"===", .1}},
	"===": {{"!==", .9}, {"<=", .18}, {">=", .18}, {"<", .08}, {">", .08}, {"==", .03}},
	"!=":  {{"==", 1}, {"<", .14}, {">", .14}, {"<=", .05}, {">=", .05}, {"!==", .1}},
	"!==": {{"===", 1}, {"<", .14}, {">", .14}, {"<=", .05}, {">=", .05}, {"!=", .03}},
	"+":   {{"-", .9}, {"*", .25}, {"/", .03}, {"|", .01}},
	"-":   {{"+", 1}, {"*", .08}, {"/", .08}, {"%", .03}, {"//", .03}},
	"*":   {{"/", .5}, {"+", .5}, {"//", .3}, {"**", .2}, {"-", .12}, {"%", .06}},
	"/":   {{"//", .8}, {"*", .7}, {"%", .35}, {"-", .12}, {"+", .06}},
	"//":  {{"/", .9}, {"%", .45}, {"*", .45}, {"-", .08}, {"+", .04}},
	"%":   {{"/", .5}, {"//", .6}, {"*", .15}, {"-", .06}, {"&", .03}, {"+", .04}},
	"**":  {{"*", .7}, {"+", .05}},
	"&":   {{"|", .9}, {"^", .35}, {"-", .05}, {"&^", .2}, {"%", .05}},
	"|":   {{"&", .9}, {"^", .35}, {"-", .05}},
	"^":   {{"&", .6}, {"|", .6}, {"**", .4}},
	"&^":  {{"&", .8}, {"|", .3}},
	"<<":  {{">>", 1}},
	">>":  {{"<<", 1}, {">>>", .2}},
	">>>": {{">>", .6}, {"<<", .6}},
	"&&":  {{"||", 1}},
	"||":  {{"&&", 1}, {"??", .3}},
	"??":  {{"||", .6}},
	"..":  {{"..=", 1}},
	"..=": {{"..", 1}},
}

// operators offers another operator in place of n's, or none.
func (l *line) operators(n *node) {
	switch {
	case n.Is(syntax.Binary):
		l.binary(n)
		l.regroup(n)
	case n.Is(syntax.Assign):
		l.assignment(n)
	case n.Is(syntax.Declaration) && n.Word() == ":=" && l.lookup(l.At(n.Op-1).Text, n.Lo) != nil:
		l.rewrite(token(n.Op), "=", 1)
	case hasOperator(n, "++"):
		l.rewrite(token(n.Op), "--", .7*boost(n.Parent.Is(syntax.Loop), .15))
	case hasOperator(n, "--"):
		l.rewrite(token(n.Op), "++", .8*boost(n.Parent.Is(syntax.Loop), .3))
	case hasOperator(n, "- ~"):
		l.dropPrefix(n, .3*boost(l.symptoms.sign, 4))
	case l.isNegation(n):
		l.dropPrefix(n, .9)
	}
}

func (l *line) dropPrefix(n *node, prior float64) {
	if n.Size() > 1 {
		l.rewrite(syntax.Span{Lo: n.Lo, Hi: n.Lo + 2}, l.At(n.Lo+1).Text, prior)
	}
}

func (l *line) binary(n *node) {
	left, right := sides(n)
	for _, c := range mistakenFor[n.Word()] {
		l.rewrite(token(n.Op), c.text, c.prior*l.suits(n.Word(), c.text, left, right))
	}
	first, second := l.categoryOf(left), l.categoryOf(right)
	if l.SameObject != "" && hasOperator(n, "== !=") && min(first, second) != spec.Number && !l.Nulls.Has(right.Text()) {
		same := l.fillIn(l.SameObject, left, right.Text())
		if n.Word() == l.Unequal {
			same = l.Not + same
		}
		l.replace(n, same, .05*boost(max(first, second) >= spec.Text, 30))
	}
}

// suits weighs one operator in place of another between two operands. It is 0
// where the result could not compile.
func (l *line) suits(old, op string, left, right *node) float64 {
	widest := max(l.categoryOf(left), l.categoryOf(right))
	ordering := strings.ContainsAny(op, "<>") && !strings.ContainsAny(old, "<>")
	switch {
	case l.File.Grammar.Precedence(op) == 0:
		return 0
	case ordering && l.Nulls.Has(right.Text()), (ordering || op == "??") && widest == spec.Boolean:
		return 0
	case (ordering || old == "+") && widest > spec.Boolean, old == "%" && widest == spec.Text:
		return .02 * boost(l.Static, .1)
	case old == "//" && op == "/":
		return boost(l.symptoms.fraction, 4)
	case op == "+" || op == "-":
		return boost(l.symptoms.sign, 2)
	case len(old) != len(op) && old[0] == op[0]:
		return boost(l.symptoms.bounds || l.symptoms.offByOne, 1.5)
	}
	return 1
}

// regroup offers the brackets that make n bind before a tighter neighbour.
func (l *line) regroup(n *node) {
	if l.familyOf(n) != sum && n.Word() != l.Or || n.Kid(syntax.Right) == nil {
		return
	}
	bracket := func(at syntax.Span, prior float64) { l.rewrite(at, "("+l.Source(at)+")", prior) }
	tighter := func(side *node) bool { return l.familyOf(side) == product && n.Word() != l.Or || side.Word() == l.And }
	left, right := sides(n)
	if tighter(right) {
		bracket(syntax.Span{Lo: n.Lo, Hi: right.Op}, .25)
	}
	if tighter(left) || l.familyOf(left) == sum && left.Word() == "-" {
		bracket(syntax.Span{Lo: left.Op + 1, Hi: n.Hi}, .2)
	}
}

func (l *line) assignment(n *node) {
	target, value := n.Kid(syntax.Target), n.Kid(syntax.Value)
	if op := strings.TrimSuffix(n.Word(), "="); op != "" && op != ":" {
		for _, c := range mistakenFor[op] {
			l.rewrite(token(n.Op), c.text+"=", c.prior*l.suits(op, c.text, target, value))
		}
		l.rewrite(token(n.Op), "=", .25)
		return
	}
	widest := max(l.categoryOf(target), l.categoryOf(value))
	unsuited := widest == spec.Boolean || widest == spec.Object || l.Nulls.Has(value.Text())
	if unsuited || !n.Plays(syntax.Effect) || target.Is(syntax.Tuple) || target.Is(syntax.Name) && l.variableOf(target) == nil {
		return
	}
	// A running total that is overwritten never reads itself.
	prior := .12 * boost(widest == spec.Number, 3) * boost(mentions(value, target.Word()), .2) * boost(inLoop(n), 2)
	l.rewrite(token(n.Op), "+=", prior)
	l.rewrite(token(n.Op), "-=", prior*.3*compatibility(widest, spec.Number))
	l.rewrite(token(n.Op), "*=", prior*.15*compatibility(widest, spec.Number))
	l.rewrite(token(n.Op), "|=", prior*.05)
}

// keywords offers another keyword in place of token i, which n holds.
func (l *line) keywords(n *node, i int) {
	word := l.At(i).Text
	if n.Is(syntax.Declaration) && n.Op == i {
		word = "for " + word
	} else if l.At(i).Kind != syntax.Keyword {
		return
	}
	for _, c := range l.Swaps[word] {
		// To compare with null in another way changes nothing.
		idle := l.Is(i+1, l.Null) && (c.Text == l.Equal || c.Text == l.Unequal)
		l.rewrite(token(i), c.Text, c.Prior*boost(idle, 0)*boost(n.Is(syntax.Loop), 6))
	}
	switch {
	case word == "break" && inLoop(n):
		l.rewrite(token(i), "continue", .8)
	case word == "continue":
		l.rewrite(token(i), "break", .8)
	case word == "while" && n.Lo == i:
		l.rewrite(token(i), "if", .03)
	case word == "if" && n.IsStatement():
		l.rewrite(token(i), l.While, .25*boost(!isRepeatable(n), 0))
		l.rewrite(token(i), l.ElseIf, .08*boost(!n.Sibling(-1).Is(syntax.If), 0))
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
