package evidence

import (
	"math"
	"strings"

	"countersign/cmd/agent/internal/source"
)

// markShapes marks how much room for a mistake each line has, whatever the failure.
func (p *project) markShapes() {
	for u := range p.units {
		f := u.file
		u.clues[unitLength] = math.Log(float64(u.endLine - u.line + 1))
		u.clues[declaration] = truth(!u.function)
		u.clues[declaresType] = truth(!u.function && !strings.Contains(f.trimmed(u.line), "=") && !f.code.Is(f.lines[u.line].first, "const", "var"))
		u.markUnused()
		for n, l := range u.own {
			parts, calls := 0, 0
			seen := map[string]bool{}
			for i, t := range f.tokens(n, n) {
				if t.Kind != source.Keyword && t.Kind != source.String && !f.code.Is(i, "(", ")", "[", "]", "{", "}", ",", ".", ":", ";", "=", ":=", "self") {
					parts++
				}
				if t.Kind == source.Ident && !f.code.Is(i+1, ".", "=") {
					l.clues.raise(repeats, truth(seen[t.Text]))
					seen[t.Text] = true
				}
				if t.Kind == source.Ident && f.code.Is(i+1, "(") {
					calls++
				}
			}
			l.clues[size] = math.Log1p(float64(min(parts, 12)))
			l.clues[bare] = truth(parts == 0)
			l.clues[hasCall] = truth(calls > 0)
			l.clues[signature] = truth(u.function && l.head == u.line && u.endLine > u.line)
			l.clues[condition] = truth(l.end > 0 && f.code.Is(f.lines[l.head].first, "if", "elif", "while", "for"))
		}
	}
}

// markUnused marks a function that never reads one of its parameters or variables.
func (u *unit) markUnused() {
	f, c := u.file, u.file.code
	if !u.function || u.endLine == u.line {
		return
	}
	count := map[string]int{}
	for _, t := range f.tokens(u.line, u.endLine) {
		if t.Kind == source.Ident {
			count[t.Text]++
		} else if t.Kind == source.String {
			for word := range words(holes(t.Text)) {
				count[word]++
			}
		}
	}
	for i, t := range f.tokens(u.line, u.endLine) {
		if count[t.Text] != 1 || t.Text[0] == '_' || c.Is(i, "self", "cls") {
			continue
		}
		l := &f.lines[t.Line]
		parameter := l.head == u.line && c.Is(i-1, "(", ",") && !c.Is(i-2, "func") && (f.src.Language != source.Java) && !c.Is(i+1, ".") && (f.src.Language != source.Go || !c.Is(i+1, ")", ","))
		variable := l.head == t.Line && (i == l.first || c.Is(i-1, "let", "const", "var", "mut")) && c.Is(i+1, "=") && f.src.Language != source.Go
		if parameter || variable {
			u.clues[unusedName] = 1
		}
		if variable {
			l.clues[setsUnused] = 1
		}
	}
}
