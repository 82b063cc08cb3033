package mutate

import (
	"strings"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

// statements offers to delete, move or complete a statement.
func (l *line) statements(st *node) {
	if !l.isMovable(st) || st.Enclosing(syntax.Function) == nil {
		return
	}
	l.remove(st)
	l.swapWithNext(st)
	if isOneLine(st) {
		l.moveOut(st)
		l.moveIn(st)
	}
	e := st.Kid(syntax.Effect)
	assigns := e.Is(syntax.Assign) || hasOperator(e, "++ --")
	if e.IsExpression() && !assigns {
		l.useResult(st, e)
	}
}

// isMovable reports whether a statement has its lines to itself, and is not the value of its block.
func (l *line) isMovable(st *node) bool { return l.standsAlone(st) && !l.givesValue(st) }

// linesOf returns the whole lines that a statement is on.
func (l *line) linesOf(st *node) syntax.Range {
	return syntax.Range{Start: l.LineStart(st.Lo), End: l.LineEnd(st.Hi - 1)}
}

// isNeeded reports whether the code would fail, or not compile, without a statement.
func (l *line) isNeeded(st *node) bool {
	v := l.declaredBy(l.NodeAt(st.Lo))
	setsReadVariable := v != nil && v.reads > 0
	if setsReadVariable || st.Kid(syntax.None).Is(syntax.Declaration, syntax.Class) {
		return true
	}
	endsFunction := jumpOf(st) == "return" && st.Parent.Parent.Is(syntax.Function)
	return l.Static && endsFunction
}

func (l *line) remove(st *node) {
	if l.isNeeded(st) {
		return
	}
	e := Edit{Range: l.linesOf(st), Summary: "delete " + quote(st.Text()), Prior: l.prior("delete"), RemovesBehaviour: true}
	switch jump := jumpOf(st); {
	case st.Sibling(-1).Text() == st.Text():
		e.Prior = l.prior("delete.repeat")
	case jump == "break", jump == "continue", hasOperator(st.Kid(syntax.Effect), "+= -= ++ --"):
		e.Prior *= l.prior("delete.step")
	case jump != "":
		e.Prior *= l.prior("delete.jump")
	}
	comment := strings.TrimLeft(l.Text[l.bytesOf(st.Span).End:e.End], " \t")
	if l.Pass != "" && len(st.Parent.Kids) == 1 {
		e.Range, e.Text = l.bytesOf(st.Span), l.Pass
		e.Prior *= l.prior("delete.only")
	} else if strings.TrimSpace(comment) != "" {
		e.Text = l.Indent(st.Lo) + comment
	}
	l.offer(e)
}

func (l *line) swapWithNext(st *node) {
	next := st.Sibling(1)
	eitherJumps := jumpOf(st) != "" || jumpOf(next) != ""
	if !l.isMovable(next) || eitherJumps {
		return
	}
	orderMatters := namesSubjectOf(st, next) || namesSubjectOf(next, st)
	if orderMatters && l.usableAt(next, st.Lo) {
		l.swap(st, next, l.prior("move.down"))
	}
}

// namesSubjectOf reports whether a statement names what another one changes.
func namesSubjectOf(st, other *node) bool {
	subject, _, _ := strings.Cut(other.Text(), " ")
	if end := strings.IndexAny(subject, "([+-;"); end >= 0 {
		subject = subject[:end]
	}
	return subject != "" && strings.Contains(st.Text(), subject)
}

// moveOut offers the last statement of a block after that block.
func (l *line) moveOut(st *node) {
	outer := st.Parent.Parent
	conditional := outer.Is(syntax.If, syntax.Loop) || outer.Word() == "else"
	isMiddleBranch := outer.Plays(syntax.Sequel) && outer.Sibling(1) != nil
	hasSequel := outer.Kid(syntax.Sequel) != nil || isMiddleBranch
	isFinalBranch := conditional && !hasSequel
	isLastOfSeveral := st.Sibling(1) == nil && st.Sibling(-1) != nil
	if !isFinalBranch || !isLastOfSeveral {
		return
	}
	lines := l.linesOf(st)
	e := Edit{Range: lines, Summary: "move " + quote(st.Text()) + " out of its block"}
	e.Prior = l.prior("move.out") * l.when(jumpOf(st) != "" && outer.Is(syntax.Loop), "move.out.jump")
	if !l.File.Grammar.Indented {
		if !l.StartsLine(st.Hi+1) || !l.usableAt(st, st.Hi+1) {
			return
		}
		e.End = l.LineEnd(st.Hi)
	}
	e.Text = l.Text[lines.End:e.End] + strings.TrimPrefix(l.Text[lines.Start:lines.End], l.indentStep(st))
	l.offer(e)
}

// moveIn offers a statement at the end of the block above it.
func (l *line) moveIn(st *node) {
	isPlainStep := jumpOf(st) == "" && st.Kid(syntax.None) == nil
	if !st.Sibling(-1).Is(syntax.If, syntax.Loop) || !isPlainStep {
		return
	}
	lines := l.linesOf(st)
	e := Edit{Range: lines, Summary: "move " + quote(st.Text()) + " into the block above", Prior: l.prior("move.in")}
	if !l.File.Grammar.Indented {
		followsLoneBrace := l.Is(st.Lo-1, "}") && l.StartsLine(st.Lo-1)
		if !followsLoneBrace || st.Hi == l.Len() {
			return
		}
		e.Start = l.LineStart(st.Lo - 1)
	}
	e.Text = l.indentStep(st) + l.Text[lines.Start:lines.End] + l.Text[e.Start:lines.Start]
	l.offer(e)
}

// indentStep returns one level of the indentation that is used round a statement.
func (l *line) indentStep(st *node) string {
	inner := l.Indent(st.Lo)
	if outer := st.Parent.Parent; outer != nil && len(l.Indent(outer.Lo)) < len(inner) {
		return inner[len(l.Indent(outer.Lo)):]
	}
	return "    "
}

// useResult offers to return or keep the value of an expression that is dropped.
func (l *line) useResult(st, e *node) {
	if !l.Static || l.resultType(st.Enclosing(syntax.Function)) != "" {
		last := st.Sibling(1) == nil
		hasNoEffect := !l.Is(e.Hi-1, ")") || e.Is(syntax.Binary)
		pointless := hasNoEffect || callee(e) == l.fn.Name
		prior := l.prior("result.return") * l.when(last, "result.return.last")
		prior *= l.when(l.symptoms.null, "result.return.null")
		prior *= l.when(pointless, "result.return.pointless")
		prior *= l.when(l.Static && !last, "result.return.static")
		l.replace(e, "return "+e.Text(), prior)
		if l.File.Grammar.BlockValues && last {
			l.replace(st, e.Text(), prior)
		}
	}
	if !e.Is(syntax.Call) {
		return
	}
	pure := l.categoryOfResult(callee(e)) != spec.Unknown || l.Pure.Has(callee(e))
	for i, holder := range []*node{baseOf(e), baseOf(e.Kid(syntax.Item))} {
		if v := l.variableOf(holder); v != nil && v.name != l.Self {
			l.replace(e, v.name+" = "+e.Text(), l.prior("result.keep")*l.when(pure, "result.keep.pure")*l.when(i > 0, "result.keep.argument"))
		}
	}
}
