package mutate

import (
	"cmp"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

// insertions offers a statement that is missing before or after st.
func (l *line) insertions(st *node) {
	fn := st.Enclosing(syntax.Function)
	if fn.Kid(syntax.Body) == nil || !l.StartsLine(st.Lo) {
		return
	}
	isNoStep := st.Is(syntax.Case, syntax.Block) || st.IsBareString()
	if isNoStep || isSoleBody(st) {
		return
	}
	l.guards(st, fn)
	lines := l.linesOf(st)
	last := st.Sibling(1) == nil
	l.updates(lines.Start, st, st.Lo)
	if st.Is(syntax.If, syntax.Loop) && last && st.Parent.Parent == fn && l.File.Grammar.Indented {
		l.returns(st, fn)
	}
	leavesBlock := jumpOf(st) != "" || l.givesValue(st)
	if !l.standsAlone(st) || leavesBlock {
		return
	}
	l.updates(lines.End, st, st.Hi-1)
	if !last {
		return
	}
	if inLoop(st) && !st.Parent.Parent.Is(syntax.Loop) {
		l.insert(lines.End, st, "break"+l.End, l.prior("insert.break"))
		l.insert(lines.End, st, "continue"+l.End, l.prior("insert.continue"))
	}
	l.returns(st, fn)
}

// insert offers new lines at an offset, indented like a statement. A tab in them
// stands for one more level.
func (l *line) insert(offset int, like *node, code string, prior float64) {
	indent := l.Indent(like.Lo)
	text := indent + strings.NewReplacer("\t", l.indentStep(like), "\n", "\n"+indent).Replace(code)
	if strings.HasSuffix(l.Text[:offset], "\n") {
		text += "\n"
	} else {
		text = "\n" + text
	}
	l.offer(Edit{Range: syntax.Range{Start: offset, End: offset}, Text: text, Summary: "insert " + quote(code), Prior: prior})
}

// returns offers a return after the last statement of a block.
func (l *line) returns(st, fn *node) {
	end, final := l.linesOf(st).End, st.Hi >= fn.Hi-1
	if !final && (!l.Static || l.resultType(fn) == "") {
		l.insert(end, st, "return"+l.End, l.prior("insert.return"))
	}
	if l.Static && !l.symptoms.unbuilt {
		return
	}
	offer := func(value string, weight float64) {
		prior := l.prior("insert.result") * l.when(final, "insert.result.final") * l.when(l.symptoms.null || l.symptoms.unbuilt, "insert.result.symptom")
		l.insert(end, st, "return "+value+l.End, prior*weight)
	}
	for _, v := range l.locals(st.Hi - 1) {
		offer(v.name, l.relevance(v)*l.when(v.param, "insert.result.parameter"))
	}
	if v := l.declaredBy(l.NodeAt(st.Lo)); v != nil {
		offer(v.name, l.relevance(v))
	}
	for _, literal := range []string{l.True, l.False, cmp.Or(l.Self, l.Null), "-1"} {
		offer(literal, l.prior("insert.result.literal"))
	}
}

// updates offers the step that a variable lacks at token i: a count, a move of a
// cursor, an addition to a collection, or a statement that the function has elsewhere.
func (l *line) updates(offset int, st *node, i int) {
	locals := l.locals(i)
	for _, v := range locals {
		// A variable that is given a first value and never another is a strong sign.
		stale := !v.param && !l.changes(v)
		if v.category == spec.Number && inLoop(st) {
			prior := l.prior("insert.count") * l.when(stale, "insert.stale") * l.when(l.symptoms.endless, "insert.count.endless")
			l.insert(offset, st, v.name+" += 1"+l.End, prior)
			l.insert(offset, st, v.name+" -= 1"+l.End, prior*l.prior("insert.count.down"))
		}
		for _, other := range locals {
			switch {
			case other == v || v.param:
			case v.category == spec.Collection:
				l.insert(offset, st, fill(l.adder(v), v.name, other.name)+l.End, l.prior("insert.append")*l.when(stale, "insert.stale")*l.relevance(other))
			case stale && inLoop(st) && !l.clash(v, other):
				l.insert(offset, st, v.name+" = "+other.name+l.End, l.prior("insert.advance")*l.compatibility(v.category, other.category)*l.relevance(other))
			}
		}
	}
	l.borrowStatement(offset, st, i)
	for other := range l.nearby {
		oneLine := l.standsAlone(other) && other.Line() == other.EndLine()
		if oneLine && other != st && l.variableOf(l.NodeAt(other.Lo)) != nil && l.usableAt(other, i) {
			l.insert(offset, st, other.Text(), l.prior("insert.copy"))
		}
	}
}

// changes reports whether a variable is a loop's own, is computed, or is
// changed after its declaration.
func (l *line) changes(v *variable) bool {
	if v.value == nil || v.value.Size() > 1 && v.category != spec.Collection || v.binding.Parent.Parent.Is(syntax.Loop) {
		return true
	}
	return slices.ContainsFunc(l.uses[v.name], func(use *node) bool {
		term := termOf(use)
		return use.Is(syntax.Name) && v.visible.Has(use.Lo) && (term.IsWritten() || term.Plays(syntax.Effect))
	})
}

// adder returns the format that adds # to a collection.
func (l *line) adder(v *variable) string {
	if l.SetMarkers.In(v.binding.Parent.Text()) {
		return l.AddToSet
	}
	return l.AddToList
}

// guards offers an early way out before a statement that can fail. One that
// tests only a parameter goes at the top of the function, which is more natural.
func (l *line) guards(st, fn *node) {
	header := st.Span
	if body := st.Kid(syntax.Body); body != nil {
		header.Hi = body.Lo
	}
	header.Hi = min(header.Hi, header.Lo+maxLineTokens)
	hazards := l.hazards(header)
	top := fn.Kid(syntax.Body).Kid(syntax.None)
	if top.IsBareString() {
		top = top.Sibling(1)
	}
	hasRoomAtTop := top.IsStatement() && l.StartsLine(top.Lo)
	lacksBaseCase := l.symptoms.empty || l.symptoms.endless
	if st == top || lacksBaseCase {
		hazards = append(hazards, l.baseCases(st)...)
	}
	exits := l.exits(fn)
	if inLoop(st) {
		exits = append(exits, choice{"continue", l.prior("exit.continue")})
	}
	for _, h := range hazards {
		for _, exit := range exits {
			at := st
			testsParameter := h.subject != nil && h.subject.param
			belongsAtTop := testsParameter && exit.text != "continue"
			if belongsAtTop && hasRoomAtTop {
				at = top
			}
			l.insert(l.LineStart(at.Lo), at, fill(l.Guard, h.unsafe, exit.text), l.prior("guard")*h.prior*exit.prior)
		}
	}
}

// baseCases returns the states of the parameters that often need a case of their own.
func (l *line) baseCases(st *node) []hazard {
	var found []hazard
	for _, v := range l.visible(st.Lo) {
		switch {
		case !v.param:
		case v.category == spec.Number:
			found = append(found, hazard{unsafe: v.name + " " + l.Equal + " 0", prior: l.prior("base.zero") * l.when(l.symptoms.endless, "base.symptom"), subject: v})
			found = append(found, hazard{unsafe: v.name + " < 0", prior: l.prior("base.negative")})
		case v.hasSize() || !l.Static:
			found = append(found, hazard{unsafe: l.sizes(v).Empty, prior: l.prior("base.empty") * l.when(l.symptoms.endless || l.symptoms.empty, "base.symptom"), subject: v})
		}
	}
	return found
}

// exits returns the statements with which a function could leave early.
func (l *line) exits(fn *node) []choice {
	const longest = 5
	var found []choice
	add := func(prior float64, values ...string) {
		for _, value := range values {
			found = append(found, choice{strings.TrimSpace("return " + value), prior})
		}
	}
	for n := range fn.Walk {
		value := n.Kid(syntax.Value)
		short := value != nil && value.Size() <= longest
		returnsShort := n.Word() == "return" && short
		if returnsShort && l.usableAt(value, fn.Kid(syntax.Body).Lo) {
			add(l.prior("exit.own"), value.Text())
		}
	}
	result := l.resultType(fn)
	zero := l.Zeros[firstWord(result)]
	switch category := l.categoryOfType(result); {
	case l.Static && result == "":
		add(1, "")
	case category == spec.Number:
		zero = cmp.Or(zero, "0")
		add(1, zero)
		add(l.prior("exit.one"), "1"+zero[1:], "-1"+zero[1:])
	case zero != "":
		add(1, zero)
	case category == spec.Boolean:
		add(l.prior("exit.truth"), l.False, l.True)
	case category == spec.Text:
		add(1, `""`)
	case category == spec.Collection:
		add(1, cmp.Or(l.EmptyList, l.Null))
	case l.Static:
		add(1, l.Null)
	default:
		add(l.prior("exit.nothing"), "0", l.Null)
		add(l.prior("exit.empty"), l.EmptyList, `""`, l.False, l.True)
		add(l.prior("exit.number"), "1", "-1")
	}
	return found
}
