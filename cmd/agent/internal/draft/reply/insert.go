package reply

import (
	"strings"

	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/draft/linetext"
)

// splice returns the change that puts a leftover in its file.
func (l *leftover) splice() splice {
	file := l.target.parsed()
	code := l.outline.slice(l.outline.wholeLines(l.statement))
	indentedLike := func(at syntax.Range) string {
		return rewrite{target: l.target, old: syntax.Func{Range: at}}.fitted(l.outline, code)
	}
	if old := l.old(); old != nil && !l.statement.Is(syntax.Function) {
		at := file.wholeLines(old)
		if attributes(l.statement) == nil {
			at.Start = file.LineStart(old.Lo)
		}
		return splice{at.Start, at.End, linetext.EndedAs(file.slice(at), indentedLike(at)), l.piece}
	}
	neighbour, inClass := l.neighbour()
	isLoneExport := isProperty(l.statement) && l.rewrites == nil
	if neighbour.Node == nil || isLoneExport {
		return l.appended(code)
	}
	// A few lines are enough to show how the neighbour is indented.
	sampleFrom := func(start int) syntax.Range { return syntax.Range{Start: start, End: min(start+500, neighbour.End)} }
	if l.mayFollow(neighbour, inClass) {
		at := file.wholeLines(statementOf(neighbour.Node)).End
		return splice{at, at, lineBreakAt(file.Text, at) + "\n" + indentedLike(sampleFrom(neighbour.Start)), l.piece}
	}
	next := statementOf(neighbour.Node)
	for !inClass && next.Parent != file.Root {
		next = statementOf(next.Parent)
	}
	lines := file.wholeLines(next)
	at := max(startAbove(file.File, lines.Start), min(file.endBefore(next), lines.Start))
	return splice{at, at, indentedLike(sampleFrom(lines.Start)) + "\n", l.piece}
}

// appended returns the change that puts a leftover's code at the end of its file, at the margin.
func (l *leftover) appended(code string) splice {
	file := l.target.parsed()
	end := endOfCode(file.File)
	unindented := []string{"."}
	code = strings.Join(l.target.fit(unindented, linetext.Split(code), quotedLines(file.Path, code)), "\n") + "\n"
	if l.statement.Lo > 0 || end > 0 {
		code = "\n" + code
	}
	return splice{end, end, lineBreakAt(file.Text, end) + code, l.piece}
}

// mayFollow reports whether a leftover is a function that can go right below its neighbour.
// All else goes above, where it is defined before its use.
func (l *leftover) mayFollow(neighbour syntax.Func, inClass bool) bool {
	file := l.target.parsed()
	if !l.statement.Is(syntax.Function) || file.language.DefinedBeforeUse {
		return false
	}
	atSameLevel := inClass || neighbour.Node.Parent == file.Root
	return atSameLevel || l.anchor.target == nil
}

// neighbour returns the function of the file that a leftover goes beside, if there
// is one, and whether it goes in that function's class.
func (l *leftover) neighbour() (_ syntax.Func, inClass bool) {
	file := l.target.parsed()
	class := className(l.statement)
	hasAnchor := l.anchor.target != nil
	besideBareMethod := hasAnchor && l.anchor.fn.Owner == ""
	mayBeField := l.outline.language.ImplicitSelf && l.statement.Is(syntax.Simple)
	isField := mayBeField && besideBareMethod
	// The block may have a member without the class round it.
	looksLikeMember := l.isMethod() || isField
	isBareMember := class == "" && looksLikeMember
	inClass = class != "" || isBareMember
	fitsAnchor := class == "" || class == l.anchor.old.Owner
	switch last, known := file.last[class]; {
	case hasAnchor && fitsAnchor:
		return l.anchor.old, inClass
	case known && !isBareMember:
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
