package mutate

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

// arguments offers to swap the arguments, items or operands of n, or to add an argument.
func (l *line) arguments(n *node) {
	items := n.KidsIn(syntax.Item)
	if isComprehension(n) {
		return
	}
	switch n.Kind {
	case syntax.Call:
		symmetric := syntax.Words("min max").Has(strings.ToLower(callee(n)))
		l.swapAny(items, l.prior("swap.arguments")*unless(symmetric)*l.when(l.FixedOrder.Has(callee(n)), "swap.arguments.fixed-order"))
		if l.Partner(n.Op) > n.Op {
			l.missingArgument(n, items)
		}
	case syntax.Group, syntax.List, syntax.Index:
		if n.Word() != "{" && l.sliceMark(n) < 0 {
			l.swapAny(items, l.prior("swap.items"))
		}
		if inner := n.Kid(syntax.Subject); n.Is(syntax.Index) && inner.Is(syntax.Index) {
			l.swap(inner.Kid(syntax.Item), n.Kid(syntax.Item), l.prior("swap.indexes"))
		}
	case syntax.Tuple:
		l.swapAny(items, l.prior("swap.tuple")*l.when(n.IsWritten(), "swap.tuple.written"))
	case syntax.Declaration:
		l.swapAny(n.KidsIn(syntax.Target), l.prior("swap.loop-variables")*unless(n.Kid(syntax.Source) == nil))
	case syntax.Assign:
		if value := n.Kid(syntax.Value); n.Word() == "=" && value.Is(syntax.Name, syntax.Member) {
			l.swap(n.Kid(syntax.Target), value, l.prior("swap.assignment"))
		}
	case syntax.Conditional:
		if branches := n.KidsIn(syntax.Value); len(branches) == 2 {
			l.swap(branches[0], branches[1], l.prior("swap.branches"))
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
			bothPlain := !a.Is(syntax.Function) && !b.Is(syntax.Pair, syntax.Function)
			switch {
			case a.Is(syntax.Pair) && b.Is(syntax.Pair):
				l.swap(a.Kid(syntax.Value), b.Kid(syntax.Value), prior*l.prior("swap.named-arguments"))
			case bothPlain && !spread:
				l.swap(a, b, prior*l.exchangeable(a, b)*l.when(gap > 0, "swap.apart"))
			}
		}
	}
}

// exchangeable weighs whether two expressions could take each other's place.
func (l *line) exchangeable(a, b *node) float64 {
	if l.clash(l.variableOf(a), l.variableOf(b)) {
		return 0
	}
	return max(l.compatibility(l.categoryOf(a), l.categoryOf(b)), l.prior("swap.least-fit")*l.when(l.Static, "swap.least-fit.static"))
}

func (l *line) swapOperands(n *node) {
	left, right := sides(n)
	first, second := l.categoryOf(left), l.categoryOf(right)
	mayBeJoined := first != spec.Number && second != spec.Number
	switch op := n.Word(); {
	case right == nil:
	case hasOperator(n, "- / // % ** << >> in") && first != spec.Text:
		swapped := right.Text() + l.spaced(n, op) + l.after(op, left)
		l.replace(n, swapped, l.prior("swap.operands")*l.when(l.isNumber(right), "swap.operands.number")*l.when(l.symptoms.sign, "swap.operands.sign"))
	case op == "+" && mayBeJoined:
		l.swap(l.nearestLeft(n), right, l.prior("swap.joined")*l.when(l.Static && max(first, second) != spec.Text, "swap.joined.static"))
	case l.operatorOf(n) == logical:
		l.swap(l.nearestLeft(n), right, l.prior("swap.clauses")*l.when(l.symptoms.null || l.symptoms.bounds, "swap.clauses.crash"))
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
		at = l.bytesOf(args[position].Span).Start
		arg += ", "
	case position > 0:
		at = l.bytesOf(args[position-1].Span).End
		arg = ", " + arg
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
			l.addArgument(call, len(args), option, l.prior("argument.option")/float64(i+1))
		}
	}
	if l.Variadic != "" && l.isNamed(last) {
		prior := l.prior("argument.spread") * l.compatibility(l.categoryOf(last), spec.Collection) * l.when(l.Variadic.Has(callee(call)), "argument.spread.variadic")
		l.replace(last, fill(l.Spread, last.Text(), ""), prior)
	}
	l.missingVariable(call, args)
}

// missingVariable offers each variable as an argument, by name or by position.
func (l *line) missingVariable(call *node, args []*node) {
	params := l.parametersOf(callee(call))
	arity := l.symptoms.arity
	prior := l.prior("argument.variable") * l.when(len(params) > len(args), "argument.variable.declared") * unless(params != nil && len(params) <= len(args))
	prior *= l.when(arity, "argument.variable.arity") * l.when(l.Static && !arity, "argument.variable.static")
	byName := slices.ContainsFunc(args, func(arg *node) bool { return arg.Is(syntax.Pair) })
	for _, v := range l.locals(call.Op) {
		if slices.ContainsFunc(args, func(arg *node) bool { return arg.Text() == v.name }) {
			continue
		}
		weight := prior * l.relevance(v)
		position := slices.Index(params, v.name)
		needsName := position > len(args) || byName
		mayBeOption := params == nil && v.reads == 0
		suitsName := needsName || mayBeOption
		if l.KeywordArguments && suitsName {
			l.addArgument(call, len(args), v.name+"="+v.name, weight*l.when(position >= 0, "argument.variable.namesake"))
		}
		l.spreadUnused(call, v, weight)
		for i := range len(args) + 1 {
			likelyPlace := i == len(args) || i == position
			worthTrying := likelyPlace || arity
			if !byName && worthTrying {
				l.addArgument(call, i, v.name, weight*l.when(i == position, "argument.variable.namesake")*l.when(i < len(args), "argument.variable.inside"))
			}
		}
	}
	l.missingField(call, params, byName, prior)
	lacksPositional := len(params) > len(args) && !byName
	if lacksPositional && !l.Static {
		for _, literal := range []string{l.True, l.False, "0", "1"} {
			l.addArgument(call, len(args), literal, prior*l.prior("argument.literal"))
		}
	}
}

// missingField offers each field of the method's own object as a named argument.
func (l *line) missingField(call *node, params []string, byName bool, prior float64) {
	if !l.KeywordArguments {
		return
	}
	count := len(call.KidsIn(syntax.Item))
	for _, field := range l.membersOf(l.Self) {
		if !byName && !slices.Contains(params, field) {
			continue
		}
		if l.function(field) == nil && !mentions(call, field) {
			l.addArgument(call, count, field+"="+l.Self+"."+field, prior*l.prior("argument.field"))
		}
	}
}

// spreadUnused offers to pass on all that an unused variable holds.
func (l *line) spreadUnused(call *node, v *variable, prior float64) {
	count := len(call.KidsIn(syntax.Item))
	switch gathered := l.At(v.binding.Lo-1).Text + "$"; {
	case v.reads > 0 || l.Spread == "":
	case gathered == l.SpreadKeywords:
		l.addArgument(call, count, fill(gathered, v.name, ""), prior*l.prior("argument.keywords"))
	default:
		l.addArgument(call, count, fill(l.Spread, v.name, ""), prior*l.compatibility(v.category, spec.Collection))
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
