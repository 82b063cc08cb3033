package patch

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/syntax"
)

// additions returns the splices that bring along the block's new helpers,
// constants and types. Something counts as one if the block uses it: a
// demonstration or an echoed test is not used.
func additions(block *syntax.File, home rewrite, rewrites []rewrite) []splice {
	wanted := func(name string) bool { return name != "main" && uses(block, name) > 1 && uses(home.file, name) == 0 }
	var splices []splice
	placed := slices.Clone(rewrites)
	for _, fn := range outermost(block) {
		if wanted(fn.Name) && home.hasSibling(block, fn) {
			text := strings.TrimSuffix(home.fit(block, fn), "\n")
			splices, placed = append(splices, splice{home.old.End, home.old.End, "\n" + text + "\n"}), append(placed, rewrite{fn: fn})
		}
	}
	at := 0
	for _, s := range statements(home.file) {
		if s.start <= home.old.Start {
			at = s.start
		}
	}
	// Above its comments and decorators too.
	at = aboveComments(home.file.Text, at)
	for _, s := range statements(block) {
		holds := func(r rewrite) bool { return r.fn.Start < s.end && r.fn.End > s.start }
		if s.name != "" && wanted(s.name) && !slices.ContainsFunc(placed, holds) && !isImport(strings.TrimSpace(s.text)) {
			splices = append(splices, splice{at, at, strings.TrimRight(s.text, "\n") + "\n\n"})
		}
	}
	return splices
}

// hasSibling reports whether the block's new function fn belongs beside r.old,
// and not at the top level.
func (r rewrite) hasSibling(block *syntax.File, fn syntax.Func) bool {
	signature, _, _ := strings.Cut(block.Text[fn.Start:], "\n")
	switch {
	case indentOf(r.file.Text[r.old.Start:]) == "":
		return indentOf(signature) == indentOf(block.Text[r.fn.Start:])
	case fn.Owner != r.fn.Owner:
		return false
	case block.Language == syntax.Python:
		return fn.Owner != "" || strings.Contains(signature, "(self") || strings.Contains(signature, "(cls")
	}
	return block.Language != syntax.JavaScript || !strings.Contains(signature, "function ") && !strings.Contains(signature, "=>")
}

func uses(f *syntax.File, name string) int {
	n := 0
	for _, t := range f.Tokens {
		if t.Kind == syntax.Ident && t.Text == name {
			n++
		}
	}
	return n
}

// A statement starts at the margin, and runs until the next one does.
type statement struct {
	start, end int
	text       string
	name       string // that it declares, if any
}

func statements(f *syntax.File) []statement {
	var all []statement
	for i := 0; i < f.Code.Len(); i = f.Code.Next(i) {
		t := f.Code.At(i)
		if t.Offset > 0 && f.Text[t.Offset-1] != '\n' || f.Code.Is(i, "{") {
			continue
		}
		if n := len(all); n > 0 {
			all[n-1].end = f.Code.At(i - 1).End()
		}
		all = append(all, statement{start: t.Offset, end: len(f.Text), name: declared(f.Code, i)})
	}
	for i, s := range all {
		all[i].text = f.Text[s.start:s.end]
	}
	return all
}

// declared returns the name that the statement at token i declares, or "".
func declared(code syntax.Code, i int) string {
	for code.Is(i, "export", "pub", "async", "public", "final") {
		i++
	}
	switch {
	case code.Is(i, "def", "class", "func", "type", "const", "var", "let", "function", "fn", "struct", "enum", "static"):
		i++
	case !code.Is(i+1, "=", ":"):
		return ""
	}
	if code.At(i).Kind != syntax.Ident {
		return ""
	}
	return code.At(i).Text
}
