package mutate

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/lang/spec"
	"countersign/cmd/agent/internal/syntax"
)

// arguments offers to swap, add or drop the arguments, items or operands of n.
func (l *line) arguments(n *node) {
	items := n.KidsIn(syntax.Item)
	if isComprehension(n) {
		return
	}
	switch n.Kind {
	case syntax.Call:
		symmetric := syntax.Words("min max").Has(strings.ToLower(callee(n)))
		l.swapAny(items, .6*boost(symmetric, 0)*boost(l.FixedOrder.Has(callee(n)), .1))
		if l.Partner(n.Op) > n.Op {
			l.missingArgument(n, items)
			l.strayArgument(n, items)
		}
	case syntax.Group, syntax.List, syntax.Index:
		if n.Word() != "{" && l.sliceMark(n) < 0 {
			l.swapAny(items, .3)
		}
		if inner := n.Kid(syntax.Subject); n.Is(syntax.Index) && inner.Is(syntax.Index) {
			l.swap(inner.Kid(syntax.Item), n.Kid(syntax.Item), .3)
		}
	case syntax.Tuple:
		l.swapAny(items, .4*boost(n.IsWritten(), .25))
	case syntax.Declaration:
		l.swapAny(n.KidsIn(syntax.Target), .25*boost(n.Kid(syntax.Source) == nil, 0))
	case syntax.Assign:
		if value := n.Kid(syntax.Value); n.Word() == "=" && value.Is(syntax.Name, syntax.Member) {
			l.swap(n.Kid(syntax.Target), value, .05)
		}
	case syntax.Conditional:
		if branches := n.KidsIn(syntax.Value); len(branches) == 2 {
			l.swap(branches[0], branches[1], .3)
		}
	case syntax.Binary:
		l.swapOperands(n)
	}
}

func (l *line) swapAny(parts []*node, prior float64) {
	const most = 6
	if len(parts) > most {
		return
	}
	for i, a := range parts {
		for gap, b := range parts[i+1:] {
			spread := isSpread(b) || b.Word()+"$" == l.Spread
			switch {
			case a.Is(syntax.Pair) && b.Is(syntax.Pair):
				l.swap(a.Kid(syntax.Value), b.Kid(syntax.Value), prior*.2)
			case !spread && !a.Is(syntax.Function) && !b.Is(syntax.Pair, syntax.Function):
				l.swap(a, b, prior*l.exchangeable(a, b)*boost(gap > 0, .4))
			}
		}
	}
}

// exchangeable weighs whether two expressions could take each other's place.
func (l *line) exchangeable(a, b *node) float64 {
	if l.clash(l.variableOf(a), l.variableOf(b)) {
		return 0
	}
	return max(compatibility(l.categoryOf(a), l.categoryOf(b)), .15*boost(l.Static, .1))
}

func (l *line) swapOperands(n *node) {
	left, right := sides(n)
	first, second := l.categoryOf(left), l.categoryOf(right)
	switch op := n.Word(); {
	case right == nil:
	case hasOperator(n, "- / // % ** << >> in") && first != spec.Text:
		swapped := right.Text() + l.spaced(n, op) + l.after(op, left)
		l.replace(n, swapped, .4*boost(l.isNumber(right), .1)*boost(l.symptoms.sign, 3))
	case op == "+" && first != spec.Number && second != spec.Number:
		l.swap(l.nearestLeft(n), right, .3*boost(l.Static && max(first, second) != spec.Text, .1))
	case l.familyOf(n) == logical:
		l.swap(l.nearestLeft(n), right, .03*boost(l.symptoms.null || l.symptoms.bounds, 8))
	}
}

// nearestLeft returns the operand just before n's operator: b in a + b + c.
func (l *line) nearestLeft(n *node) *node {
	left := n.Kid(syntax.Left)
	if l.precedence(left) == l.precedence(n) && left.Kid(syntax.Right) != nil {
		return left.Kid(syntax.Right)
	}
	return left
}

// addArgument offers arg as the argument at a position of a call.
func (l *line) addArgument(call *node, position int, arg string, prior float64) {
	args := call.KidsIn(syntax.Item)
	at := l.At(call.Op).End()
	switch {
	case position < len(args):
		at, arg = l.bytesOf(args[position].Span).Start, arg+", "
	case position > 0:
		at, arg = l.bytesOf(args[position-1].Span).End, ", "+arg
	}
	named := syntax.Span{Lo: call.Op - 1, Hi: call.Hi}
	whole := l.bytesOf(named)
	l.rewrite(named, l.Text[whole.Start:at]+arg+l.Text[at:whole.End], prior)
}

func (l *line) missingArgument(call *node, args []*node) {
	var last *node
	if len(args) > 0 {
		last = args[len(args)-1]
	}
	for i, option := range l.Options[callee(call)] {
		if name, _, _ := strings.Cut(option, "="); !l.Is(call.Hi-2, name) && last.Kid(syntax.Key).Word() != name {
			l.addArgument(call, len(args), option, .25/float64(i+1))
		}
	}
	if l.Variadic != "" && l.isNamed(last) {
		prior := .03 * compatibility(l.categoryOf(last), spec.Collection) * boost(l.Variadic.Has(callee(call)), 10)
		l.replace(last, fill(l.Spread, last.Text(), ""), prior)
	}
	l.missingVariable(call, args)
}

// missingVariable offers each variable as an argument, by name or by position.
func (l *line) missingVariable(call *node, args []*node) {
	params, arity := l.parametersOf(callee(call)), l.symptoms.arity
	prior := .012 * boost(len(params) > len(args), 12) * boost(params != nil && len(params) <= len(args), 0)
	prior *= boost(arity, 6) * boost(l.Static && !arity, .1)
	byName := slices.ContainsFunc(args, func(arg *node) bool { return arg.Is(syntax.Pair) })
	for _, v := range l.locals(call.Op) {
		if slices.ContainsFunc(args, func(arg *node) bool { return arg.Text() == v.name }) {
			continue
		}
		weight, position := prior*l.relevance(v), slices.Index(params, v.name)
		if l.KeywordArguments && (position > len(args) || byName || params == nil && v.reads == 0) {
			l.addArgument(call, len(args), v.name+"="+v.name, weight*boost(position >= 0, 5))
		}
		l.spreadUnused(call, v, weight)
		for i := range len(args) + 1 {
			if !byName && (i == len(args) || i == position || arity) {
				l.addArgument(call, i, v.name, weight*boost(i == position, 5)*boost(i < len(args), .5))
			}
		}
	}
	if len(params) > len(args) && !byName && !l.Static {
		for _, literal := range []string{l.True, l.False, "0", "1"} {
			l.addArgument(call, len(args), literal, prior*.3)
		}
	}
}

// spreadUnused offers to pass on all that an unused variable holds.
func (l *line) spreadUnused(call *node, v *variable, prior float64) {
	count := len(call.KidsIn(syntax.Item))
	switch gathered := l.At(v.binding.Lo-1).Text + "$"; {
	case v.reads > 0 || l.Spread == "":
	case gathered == l.SpreadKeywords:
		l.addArgument(call, count, fill(gathered, v.name, ""), prior*4)
	default:
		l.addArgument(call, count, fill(l.Spread, v.name, ""), prior*compatibility(v.category, spec.Collection))
	}
}

// parametersOf returns the names that a function of this file is called with,
// or nil if there is no such function.
func (s *source) parametersOf(name string) []string {
	if fn := s.function(name); fn != nil {
		return s.parameters(fn)
	}
	return nil
}

func (s *source) parameters(fn *node) []string {
	names := []string{}
	for _, parameter := range fn.KidsIn(syntax.Parameter) {
		names = append(names, parameter.Declares()...)
	}
	return slices.DeleteFunc(names, s.Receivers.Has)
}

func (l *line) strayArgument(call *node, args []*node) {
	prior := .05 * boost(l.symptoms.arity, 8) * boost(l.Static && !l.symptoms.arity, .05)
	for i, arg := range args {
		switch {
		case i > 0:
			l.rewrite(between(args[i-1], arg), args[i-1].Text(), prior*boost(arg.Is(syntax.Pair), 4)*boost(i < len(args)-1, .3))
		case len(args) > 1:
			l.rewrite(between(arg, args[1]), args[1].Text(), prior*.3*boost(l.Counters.Has(callee(call)), 12))
		default:
			named := syntax.Span{Lo: call.Op - 1, Hi: call.Hi}
			l.rewrite(named, l.At(named.Lo).Text+"()", prior*.2*boost(l.Options[callee(call)] != nil, 10))
		}
	}
}
