package locate

import (
	"math"
	"strings"

	"countersign/cmd/agent/internal/syntax"
)

// markShapes marks how much room for a mistake each line has, whatever the failure.
func (p *project) markShapes() {
	for u := range p.units {
		f := u.file
		u.clues[unitLength] = math.Log(float64(min(u.endLine-u.line+1, longFunc)))
		u.clues[declaration] = truth(!u.function)
		u.clues[declaresType] = truth(!u.function && !strings.Contains(f.trimmed(u.line), "=") && !f.code.Is(f.lines[u.line].first, "const", "var"))
		u.clues[unusedName] = truth(u.function && u.hasUnusedName())
		for n, l := range u.own {
			f.markSize(n)
			l.clues[signature] = truth(u.function && l.head == u.line && u.endLine > u.line)
		}
	}
}

func (f *file) markSize(n int) {
	const most = 12
	parts, seen := 0, map[string]bool{}
	for i, t := range f.tokens(n, n) {
		if t.Kind == syntax.Keyword || t.Kind == syntax.String || f.code.Is(i, "(", ")", "[", "]", "{", "}", ",", ".", ":", ";", "=", ":=", "self") {
			continue
		}
		parts++
		if t.Kind == syntax.Ident && !f.code.Is(i+1, ".", "=") {
			f.lines[n].clues.raise(repeats, truth(seen[t.Text]))
			seen[t.Text] = true
		}
	}
	f.lines[n].clues[size] = math.Log1p(float64(min(parts, most)))
}

// hasUnusedName reports whether a function never reads one of its parameters or variables.
func (u *unit) hasUnusedName() bool {
	count := map[string]int{}
	for _, name := range u.names() {
		count[name]++
	}
	for i, t := range u.file.tokens(u.line, u.endLine) {
		if count[t.Text] == 1 && t.Text[0] != '_' && t.Text != "self" && t.Text != "cls" && u.introduces(i) {
			return true
		}
	}
	return false
}

// introduces reports whether token i is the name of a parameter or new variable.
func (u *unit) introduces(i int) bool {
	c, language := u.file.code, u.file.src.Language
	l := &u.file.lines[c.At(i).Line]
	switch {
	case l.head != u.line: // Go refuses an unused variable
		return language != syntax.Go && l.head == c.At(i).Line && c.Is(i+1, "=") && (i == l.first || c.Is(i-1, "let", "const", "var", "mut"))
	case language == syntax.Java:
		return c.Is(i+1, ",", ")")
	case language == syntax.Go && (c.Is(i-2, "func") || c.Is(i+1, ",", ")", ".")): // a receiver or a type
		return false
	}
	return c.Is(i-1, "(", ",")
}
