package patch

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/lang"
	"countersign/cmd/agent/internal/syntax"
)

// additions returns the splices that bring along the block's new helpers,
// constants and types. Something counts as one if the block uses it: a
// demonstration or an echoed test is not used.
func additions(block *syntax.File, first rewrite, rewrites []rewrite) []splice {
	wanted := func(name string) bool { return name != "main" && uses(block, name) > 1 && uses(first.file, name) == 0 }
	var splices []splice
	placed := slices.Clone(rewrites)
	for _, fn := range outermost(block) {
		if wanted(fn.Name) && first.hasSibling(block, fn) {
			text := strings.TrimSuffix(first.fit(block, fn), "\n")
			splices = append(splices, first.beside(text))
			placed = append(placed, rewrite{fn: fn})
		}
	}
	top := first.old.Node
	for top.Parent != first.file.Root {
		top = top.Parent
	}
	at := paragraphStart(first.file.Text, first.file.LineStart(top.Lo))
	for _, statement := range block.Root.Kids {
		holds := func(r rewrite) bool { return statement.Has(r.fn.Node.Lo) }
		isNew := slices.ContainsFunc(statement.Declares(), wanted) && !slices.ContainsFunc(placed, holds)
		if isNew && block.Indent(statement.Lo) == "" && !lang.Of(block.Path).IsImport(statement) {
			splices = append(splices, splice{at, at, withAttributes(block, statement) + "\n\n"})
		}
	}
	return splices
}

// beside puts a new function after r.old, or above it and its comment where it must be.
func (r rewrite) beside(text string) splice {
	if !lang.Of(r.file.Path).DefinedBeforeUse {
		return splice{r.old.End, r.old.End, "\n" + text + "\n"}
	}
	first := r.old.Node
	for first.Sibling(-1).Is(syntax.Attribute) && r.file.LineEnd(first.Lo-1) == r.file.LineStart(first.Lo) {
		first = first.Sibling(-1)
	}
	at := min(r.old.Start, max(paragraphStart(r.file.Text, r.old.Start), r.file.LineEnd(first.Lo-1)))
	return splice{at, at, text + "\n\n"}
}

// withAttributes returns the text of a statement, from the first attribute above it.
func withAttributes(f *syntax.File, statement *syntax.Node) string {
	first := statement
	for first.Sibling(-1).Is(syntax.Attribute) {
		first = first.Sibling(-1)
	}
	return f.Source(syntax.Span{Lo: first.Lo, Hi: statement.Hi})
}

// hasSibling reports whether the block's new function fn belongs beside r.old,
// and not at the top level.
func (r rewrite) hasSibling(block *syntax.File, fn syntax.Func) bool {
	if indentOf(r.file.Text[r.old.Start:]) == "" {
		return indentOf(block.Text[fn.Start:]) == indentOf(block.Text[r.fn.Start:])
	}
	isMethod := lang.Of(block.Path).IsMethod
	return fn.Owner == r.fn.Owner && (fn.Owner != "" || isMethod == nil || isMethod(fn.Node))
}

func uses(f *syntax.File, name string) int {
	n := 0
	for i := range f.Len() {
		if f.Is(i, name) {
			n++
		}
	}
	return n
}

// changedConstants returns the splices for the block's one-line constants that
// file has with another value.
func changedConstants(file, block *syntax.File) []splice {
	var splices []splice
	theirs := constants(file)
	for name, value := range constants(block) {
		if old := theirs[name]; old != nil {
			splices = append(splices, splice{file.At(old.Lo).Offset, file.At(old.Hi - 1).End(), value.Text()})
		}
	}
	return splices
}

// constants returns, by name, the first one-line value that is given outside any function.
func constants(f *syntax.File) map[string]*syntax.Node {
	values := map[string]*syntax.Node{}
	for n := range f.Root.Walk {
		name, value := n.Kid(syntax.Target).Text(), n.Kid(syntax.Value)
		if n.Word() != "=" && !n.Is(syntax.Declaration) || value == nil || value.Is(syntax.Function) || values[name] != nil {
			continue
		}
		if n.Line() == n.EndLine() && n.Enclosing(syntax.Function) == nil {
			values[name] = value
		}
	}
	delete(values, "")
	return values
}

// paragraphStart returns the start of the paragraph that the offset is in, so
// that a declaration keeps its comment and attributes.
func paragraphStart(text string, at int) int {
	if i := strings.LastIndex(text[:at], "\n\n"); i >= 0 {
		return i + 2
	}
	return at
}
