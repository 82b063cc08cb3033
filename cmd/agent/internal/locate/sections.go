package locate

import (
	"strings"

	"countersign/cmd/agent/internal/code/syntax"
)

// longFunc is the number of lines past which the functions nested in a
// function are sections of their own.
const longFunc = 80

// divide finds the file's statements and sections.
func (f *file) divide() {
	for _, fn := range f.src.Funcs {
		if outer := f.lines[fn.Line].section; outer != nil && outer.endLine-outer.line < longFunc {
			outer.defines = append(outer.defines, fn.Name)
			continue
		}
		sec := &section{
			file: f, name: fn.Name, owner: fn.Owner, defines: []string{fn.Name},
			line: fn.Line, endLine: fn.EndLine, function: true, stub: isStub(fn.Node, f.language),
		}
		if first := fn.Node.Kid(syntax.Body).Kid(syntax.None); first.IsBareString() {
			sec.doc = first
		}
		f.add(sec)
	}
	f.findStatements()
	for n := 1; f.has(n); n++ {
		l := &f.lines[n]
		insideSection := l.section != nil && l.section.line < n
		if l.section == nil && l.statement != nil {
			f.addDeclaration(n)
		} else if l.test && insideSection {
			f.addSubtest(n)
		}
	}
}

// findStatements sets each line's tokens, head and parent.
func (f *file) findStatements() {
	head, next := 1, 1
	for i := range f.src.Len() {
		t := f.src.At(i)
		l := &f.lines[t.Line]
		if l.code.Size() == 0 {
			l.code.Lo = i
		}
		l.code.Hi = i + 1
		startsStatement := f.src.StartsLine(i) && f.startStatement(l, i)
		if startsStatement || i == 0 {
			head, next = t.Line, t.Line
		}
		for end := t.EndLine(); next <= end; next++ {
			f.lines[next].head = head
			f.lines[next].parent = f.lines[head].parent
		}
	}
}

// startStatement reports whether token i, the first of a line, starts a statement
// or ends a block. If so, it sets the line's statement and parent.
func (f *file) startStatement(l *line, i int) bool {
	n := f.src.NodeAt(i)
	if f.src.Partner(i) < i && f.holdsStatements(n) {
		l.parent = f.lines[f.src.At(f.src.Partner(i)).Line].parent
		return true
	}
	for ; n.Parent != nil && n.Lo == i; n = n.Parent {
		switch {
		case n.Role == syntax.Sequel:
			l.statement = n
			l.parent = f.lines[n.Parent.Line()].parent
		case n.Parent == f.src.Root:
			l.statement = n
		case f.holdsStatements(n.Parent) && n.Plays(syntax.None, syntax.Item):
			opener := min(n.Parent.Op, i-1) // a body may have no brace
			l.statement = n
			l.parent = f.lines[f.src.At(opener).Line].head
		}
	}
	return l.statement != nil
}

// holdsStatements reports whether n is a block, or a table in the same brackets
// as one. The rows of such a table are ranked as statements are.
func (f *file) holdsStatements(n *syntax.Node) bool {
	if n.Is(syntax.List) && n.Word() == "{" {
		return !f.src.Grammar.Indented
	}
	return n.Is(syntax.Block)
}

// addSubtest makes a section of the statement at line n, if it declares a test
// inside a long one.
func (f *file) addSubtest(n int) {
	statement := f.lines[n].statement
	outer := f.lines[n].section
	call := statement.Kid(syntax.Effect)
	declaresTest := call.Is(syntax.Call) && f.language.TestCalls.Has(call.Kid(syntax.Subject).Word())
	if !declaresTest || outer.endLine-outer.line < shortTest {
		return
	}
	if items := call.KidsIn(syntax.Item); len(items) > 1 && items[0].Is(syntax.Literal, syntax.Template) {
		f.add(&section{file: f, name: strings.Trim(items[0].Text(), "'\"`"), line: n, endLine: min(statement.EndLine(), outer.endLine), function: true})
	}
}

// addDeclaration makes a section of the statement at line n, outside any function:
// a constant, a table, a type, or a call that defines a test.
func (f *file) addDeclaration(n int) {
	statement := f.lines[n].statement
	call := statement.Kid(syntax.Effect)
	first := f.src.At(statement.Lo)
	if call.Is(syntax.Call) && f.language.SuiteCalls.Has(first.Text) {
		return
	}
	sec := &section{file: f, line: n, endLine: statement.EndLine()}
	if call.Is(syntax.Call) && f.language.TestCalls.Has(first.Text) {
		sec.name = first.Text
		sec.function = true
		if title := call.Kid(syntax.Item); title.Is(syntax.Literal, syntax.Template) {
			sec.name = strings.Trim(title.Text(), "'\"`")
		}
		f.add(sec)
		return
	}
	// Of a statement that holds functions or other statements, only the header is its own.
	_, header := f.statement(n)
	if statement.Kid(syntax.Body) != nil {
		sec.endLine = header
	}
	for m := n; m <= sec.endLine; m++ {
		if f.lines[m].section != nil {
			sec.endLine = min(header, m-1)
		}
	}
	if f.isComponent() && sec.endLine == statement.EndLine() {
		sec.function = holdsLogic(statement)
	}
	sec.defines = statement.Declares()
	setsUpObject := call != nil && first.Kind == syntax.Ident
	if len(sec.defines) == 0 && setsUpObject {
		sec.defines = []string{first.Text}
	}
	if len(sec.defines) > 0 {
		sec.name = sec.defines[0]
	}
	f.add(sec)
}
