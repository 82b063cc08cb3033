package mutate

import (
	"cmp"
	"strings"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

// insertions offers a guard before st, and a statement of another function before or after it.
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
	l.borrowStatement(lines.Start, st, st.Lo)
	if l.isMovable(st) && jumpOf(st) == "" {
		l.borrowStatement(lines.End, st, st.Hi-1)
	}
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
