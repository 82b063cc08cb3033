package reply

import (
	"strings"

	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/draft/linetext"
)

// splice returns what puts a leftover in its file.
func (l *leftover) splice() splice {
	file := l.target.parsed()
	code := l.outline.slice(l.outline.wholeLines(l.statement))
	like := func(at syntax.Range) string {
		return rewrite{target: l.target, old: syntax.Func{Range: at}}.fitted(l.outline, code)
	}
	if old := l.old(); old != nil && !l.statement.Is(syntax.Function) {
		at := file.wholeLines(old)
		if attributes(l.statement) == nil {
			at.Start = file.LineStart(old.Lo)
		}
		return splice{at.Start, at.End, linetext.EndedAs(file.slice(at), like(at)), l.piece}
	}
	neighbour, inClass := l.neighbour()
	end := endOfCode(file.File)
	// A few lines show how the neighbour is indented.
	startOf := func(start int) syntax.Range { return syntax.Range{Start: start, End: min(start+500, neighbour.End)} }
	switch isFunction := l.statement.Is(syntax.Function); {
	case neighbour.Node == nil, isProperty(l.statement) && l.rewrites == nil:
		code = strings.Join(l.target.fit([]string{"."}, linetext.Split(code), quotedLines(file.Path, code)), "\n") + "\n"
		if l.statement.Lo > 0 || end > 0 {
			code = "\n" + code
		}
		return splice{end, end, lineBreakAt(file.Text, end) + code, l.piece}
	case isFunction && !file.language.DefinedBeforeUse && (inClass || l.anchor.target == nil || neighbour.Node.Parent == file.Root):
		at := file.wholeLines(statementOf(neighbour.Node)).End
		return splice{at, at, lineBreakAt(file.Text, at) + "\n" + like(startOf(neighbour.Start)), l.piece}
	}
	above := statementOf(neighbour.Node)
	for !inClass && above.Parent != file.Root {
		above = statementOf(above.Parent)
	}
	lines := file.wholeLines(above)
	at := max(startAbove(file.File, lines.Start), min(file.endBefore(above), lines.Start))
	return splice{at, at, like(startOf(lines.Start)) + "\n", l.piece}
}

// neighbour returns the function of the file that a leftover goes beside, if there
// is one, and whether it goes in that function's class.
func (l *leftover) neighbour() (_ syntax.Func, inClass bool) {
	file, class := l.target.parsed(), className(l.statement)
	besideBareMethod := l.anchor.target != nil && l.anchor.fn.Owner == ""
	isField := l.outline.language.ImplicitSelf && l.statement.Is(syntax.Simple) && besideBareMethod
	inClass = class != "" || l.isMethod() || isField
	switch last, known := file.last[class]; {
	case l.anchor.target != nil && (class == "" || class == l.anchor.old.Owner):
		return l.anchor.old, inClass
	case known && (class != "" || !inClass):
		return last, inClass
	case len(file.Funcs) > 0:
		funcs := file.outermost()
		return funcs[len(funcs)-1], inClass
	}
	return syntax.Func{}, false
}

// lineBreakAt returns what text lacks for a line to start at the offset.
func lineBreakAt(text string, at int) string {
	if at == 0 || text[at-1] == '\n' {
		return ""
	}
	return "\n"
}

// paragraphStart returns the start of the paragraph that the offset is in, so
// that a declaration keeps its comment and attributes.
func paragraphStart(text string, at int) int {
	const longest = 8 << 10
	from := max(at-longest, 0)
	if i := strings.LastIndex(text[from:at], "\n\n"); i >= 0 {
		return from + i + 2
	}
	return at
}
