package evidence

import (
	"math"

	"countersign/cmd/agent/internal/source"
)

// markShapes marks how much room for a mistake each line has, whatever the failure.
func (p *project) markShapes() {
	for u := range p.units {
		f := u.file
		u.clues[unitLength] = math.Log(float64(u.endLine - u.line + 1))
		u.clues[declaration] = truth(!u.function)
		for n, l := range u.own {
			parts, calls := 0, 0
			for i, t := range f.tokens(n, n) {
				if t.Kind != source.Keyword && t.Kind != source.String && !f.code.Is(i, "(", ")", "[", "]", "{", "}", ",", ".", ":", ";", "=", ":=", "self") {
					parts++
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
