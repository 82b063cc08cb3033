package locate

import (
	"math"

	"countersign/cmd/agent/internal/syntax"
)

// markShapes marks how much room for a mistake each line has, whatever the failure.
func (p *project) markShapes() {
	for sec := range p.sections {
		f := sec.file
		sec.clues[sectionLength] = math.Log(float64(min(sec.endLine-sec.line+1, longFunc)))
		sec.clues[declaration] = truth(!sec.function)
		sec.clues[declaresType] = truth(!sec.function && !givesValue(f.lines[sec.line].statement))
		sec.clues[unusedName] = truth(sec.function && sec.hasUnusedName())
		for n, l := range sec.own {
			f.markSize(n)
			l.clues[signature] = truth(sec.function && l.head == sec.line && sec.endLine > sec.line)
		}
	}
}

// givesValue reports whether a statement declares a variable, or assigns to one.
func givesValue(statement *syntax.Node) bool {
	return statement.Kid(syntax.None).Is(syntax.Declaration) || statement.Kid(syntax.Effect).Is(syntax.Assign)
}

func (f *file) markSize(n int) {
	const most = 12
	parts, seen := 0, map[string]bool{}
	for holder, t := range f.tokens(n, n) {
		plain := t.Kind == syntax.Operator && syntax.Words("( ) [ ] { } , . : ; = :=").Has(t.Text)
		if plain || t.Kind == syntax.Keyword || t.Kind == syntax.String || t.Text == f.language.Self {
			continue
		}
		parts++
		owns := holder.Plays(syntax.Subject) && holder.Parent.Is(syntax.Member)
		assigned := holder.Plays(syntax.Target, syntax.Key) && holder.Parent.Word() == "="
		if t.Kind == syntax.Ident && !owns && !assigned {
			f.lines[n].clues.raise(repeats, truth(seen[t.Text]))
			seen[t.Text] = true
		}
	}
	f.lines[n].clues[size] = math.Log1p(float64(min(parts, most)))
}

// hasUnusedName reports whether a function never reads one of its parameters or variables.
func (sec *section) hasUnusedName() bool {
	count := map[string]int{}
	for _, name := range sec.names() {
		count[name]++
	}
	language := sec.file.language
	for n, t := range sec.file.tokens(sec.line, sec.endLine) {
		declared := n.Is(syntax.Binding) && !n.Parent.Plays(syntax.Receiver)
		assigned := language.AssignmentBinds && n.Is(syntax.Name) && n.Plays(syntax.Target)
		if (declared || assigned) && count[t.Text] == 1 && t.Text[0] != '_' && !language.Receivers.Has(t.Text) {
			return true
		}
	}
	return false
}
