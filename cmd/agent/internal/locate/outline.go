package locate

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/syntax"
)

// longFunc is the number of lines past which the functions nested in a
// function are units of their own.
const longFunc = 80

// outline divides the file into statements and units.
func (f *file) outline() {
	for i := range f.code.Len() {
		l := &f.lines[f.code.At(i).Line]
		if l.end == 0 {
			l.first = i
		}
		l.end = i + 1
	}
	for _, fn := range f.src.Funcs {
		if outer := f.lines[fn.Line].unit; outer != nil && outer.endLine-outer.line < longFunc {
			outer.defines = append(outer.defines, fn.Name)
			continue
		}
		f.add(&unit{file: f, name: fn.Name, owner: fn.Owner, defines: []string{fn.Name}, line: fn.Line, endLine: fn.EndLine, function: true})
	}
	f.findStatements()
	for n := 1; f.has(n); n++ {
		if l := f.lines[n]; l.unit == nil && l.head == n {
			f.addDeclaration(n)
		}
	}
}

// findStatements sets each line's head and parent. Nesting is read from the
// indentation, which serves every language.
func (f *file) findStatements() {
	type level struct{ line, indent int }
	var levels []level
	var open []int // the brackets round the current token
	head, previous := 0, 0
	for i := range f.code.Len() {
		for len(open) > 0 && f.code.Partner(open[len(open)-1]) < i {
			open = open[:len(open)-1]
		}
		t := f.code.At(i)
		if head == 0 || f.code.StartsLine(i) && !f.continues(i, open) {
			indent := t.Offset - f.lines[t.Line].offset
			for len(levels) > 0 && levels[len(levels)-1].indent >= indent {
				levels = levels[:len(levels)-1]
			}
			if len(levels) > 0 {
				f.lines[t.Line].parent = levels[len(levels)-1].line
			}
			head, previous, levels = t.Line, t.Line, append(levels, level{t.Line, indent})
		}
		for ; previous <= t.EndLine(); previous++ {
			f.lines[previous].head, f.lines[previous].parent = head, f.lines[head].parent
		}
		if f.code.Partner(i) > i {
			open = append(open, i)
		}
	}
}

// continues reports whether token i, the first on its line, carries on a statement.
func (f *file) continues(i int, open []int) bool {
	python := f.src.Language == syntax.Python
	if len(open) > 0 && (python || !f.code.Is(open[len(open)-1], "{")) {
		return true
	}
	if python {
		return f.code.Is(i-1, `\`)
	}
	return f.code.Is(i-1, "&&", "||", "+", "-", "*", "|", "=", ".", "=>") || f.code.Is(i, "&&", "||", "+", ".", "?.", "?", ":")
}

// addDeclaration makes a unit of the statement at line n, outside any function:
// a constant, a table, a type, or a JavaScript test.
func (f *file) addDeclaration(n int) {
	first := f.lines[n].first
	if f.code.Is(first, "describe", "suite", "context") && f.src.Language == syntax.JavaScript || f.code.Partner(first) < first {
		return
	}
	u := &unit{file: f, line: n}
	_, u.endLine = f.statement(n)
	for i := first; i < f.code.Len() && f.code.At(i).Line <= u.endLine; i++ {
		u.endLine = max(u.endLine, f.code.At(f.code.Partner(i)).Line)
	}
	jsTest := f.src.Language == syntax.JavaScript && f.code.Is(first, "test", "it", "beforeEach", "beforeAll", "before")
	if at := slices.IndexFunc(f.lines[n:u.endLine+1], func(l line) bool { return l.unit != nil }); at >= 0 && !jsTest {
		_, last := f.statement(n)
		u.endLine = min(last, n+at-1) // it holds functions, so only its header is its own
	}
	if u.defines = f.declared(n, u.endLine); len(u.defines) > 0 {
		u.name = u.defines[0]
	}
	if jsTest {
		u.name, u.defines, u.function = f.code.At(first).Text, nil, true
		if title := f.code.At(first + 2); title.Kind == syntax.String {
			u.name = strings.Trim(title.Text, "'\"`")
		}
	}
	f.add(u)
}

// declared returns the names that a statement outside any function gives a value to.
func (f *file) declared(first, last int) []string {
	c, start := f.code, f.lines[first].first
	if c.Is(start, "import", "from", "use", "package", "@", "#") {
		return nil
	}
	group := c.Is(start, "const", "var", "type") && c.Is(start+1, "(")
	if group {
		start += 2
	}
	var names []string
	for i := start; i < c.Len() && c.At(i).Line <= last; i = c.Next(i) {
		if c.Is(i, "=") && !group {
			break
		}
		named := c.Is(i+1, "=", ":", ";") && !c.Is(i-1, ":") || c.Is(i-1, "const", "var", "let", "type", "struct", "enum", "class")
		if c.At(i).Kind == syntax.Ident && (named || c.StartsLine(i) && f.src.Language != syntax.Java) {
			names = append(names, c.At(i).Text)
		}
	}
	return names
}
