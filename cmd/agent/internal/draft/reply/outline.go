package reply

import (
	"maps"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/draft/linetext"
)

// An outline is a parsed file or block, with its names looked up once.
type outline struct {
	*syntax.File
	language *spec.Language
	funcs    map[string][]syntax.Func // by name
	last     map[string]syntax.Func   // each class's last method; under "", the last function outside a class
	declared map[member]*syntax.Node  // the first statement that declares each name, outside functions
	used     set                      // each token outside its imports
	bound    set                      // each name that anything in it declares
	imported set                      // each word of its imports
	written  set                      // the tokens of each statement outside a function

	unbalanced bool // a bracket that could decide where a function ends has no partner
}

// A member is a name in a class, or outside any.
type member struct{ class, name string }

// newOutline returns nil if the language is not known.
func newOutline(path, text string) *outline {
	f := lang.Parse(path, text)
	if f == nil {
		return nil
	}
	o := &outline{
		File: f, language: lang.Of(path), used: set{}, bound: set{}, imported: set{}, written: set{},
		funcs: map[string][]syntax.Func{}, last: map[string]syntax.Func{}, declared: map[member]*syntax.Node{},
	}
	for _, fn := range f.Funcs {
		o.funcs[fn.Name] = append(o.funcs[fn.Name], fn)
		// A function that is bound to one name may have another of its own.
		if own := fn.Node.Kid(syntax.Key).Word(); own != fn.Name && own != "" {
			o.funcs[own] = append(o.funcs[own], fn)
		}
	}
	for _, fn := range o.outermost() {
		if statement := statementOf(fn.Node); statement.Parent == f.Root || className(statement) != "" {
			o.last[className(statement)] = fn
		}
	}
	for _, statement := range o.statements(f.Root, func(*syntax.Node) bool { return true }) {
		if !statement.Is(syntax.Function, syntax.Class) {
			o.written[o.tokens(statement.Span)] = true
		}
		if o.language.IsImport(statement) {
			maps.Copy(o.imported, wordsOf(statement.Text()))
		}
		for _, name := range declares(statement) {
			if key := (member{className(statement), name}); o.declared[key] == nil {
				o.declared[key] = statement
			}
		}
	}
	for _, statement := range f.Root.Kids {
		if o.language.IsImport(statement) {
			continue
		}
		for i := statement.Lo; i < statement.Hi; i++ {
			o.used[f.At(i).Text] = true
		}
	}
	o.bound = o.boundNames(f.Root)
	for i := range f.Len() {
		if isUnmatchedBound(f, i) {
			o.unbalanced = true
		}
	}
	return o
}

// isUnmatchedBound reports whether a token is a bracket that has no partner, and that could
// decide where a function ends.
func isUnmatchedBound(f *syntax.File, i int) bool {
	if f.At(i).Kind != syntax.Operator || f.Partner(i) != i {
		return false
	}
	if f.Is(i, "{", "}") {
		return true
	}
	return f.Grammar.Indented && f.Is(i, "(", ")", "[", "]")
}

func wordsOf(text string) set {
	words := set{}
	for _, w := range fields(text) {
		words[w.key] = true
	}
	return words
}

// lacks reports whether the file uses a name that it neither declares nor imports.
func (o *outline) lacks(name string) bool { return o.used[name] && !o.defines(name) }

// defines reports whether the file declares or imports a name.
func (o *outline) defines(name string) bool { return o.bound[name] || o.imported[name] }

// endBefore returns the end of the line before a statement and its attributes.
func (o *outline) endBefore(statement *syntax.Node) int {
	if first := append(attributes(statement), statement)[0].Lo; first > 0 {
		return o.LineEnd(first - 1)
	}
	return 0
}

// outermost returns the functions that are inside no other.
func (o *outline) outermost() []syntax.Func {
	var funcs []syntax.Func
	for _, fn := range o.Funcs {
		if len(funcs) == 0 || fn.Start >= funcs[len(funcs)-1].End {
			funcs = append(funcs, fn)
		}
	}
	return funcs
}

// statements returns the statements of a block. If enter accepts a class, its own follow it.
func (o *outline) statements(block *syntax.Node, enter func(class *syntax.Node) bool) []*syntax.Node {
	var all []*syntax.Node
	for _, statement := range block.KidsIn(syntax.None) {
		all = append(all, statement)
		if !statement.Is(syntax.Class) {
			continue
		}
		if body := statement.Kid(syntax.Body); body != nil && enter(statement) {
			all = append(all, o.statements(body, enter)...)
		}
	}
	return all
}

// statementOf returns the innermost statement that holds n, or is it.
func statementOf(n *syntax.Node) *syntax.Node {
	for n.Parent != nil && !n.IsStatement() {
		n = n.Parent
	}
	return n
}

// className returns the name of the class that a statement stands directly in.
func className(statement *syntax.Node) string {
	if body := statement.Parent; body != nil && body.Parent.Is(syntax.Class) {
		return body.Parent.Kid(syntax.Key).Word()
	}
	return ""
}

// declares returns the names that a statement gives to the code round it.
func declares(statement *syntax.Node) []string {
	switch {
	case statement.Is(syntax.Function, syntax.Class):
		return slices.DeleteFunc([]string{statement.Kid(syntax.Key).Word()}, func(name string) bool { return name == "" })
	case statement.Is(syntax.Simple, syntax.Declaration):
		return statement.Declares()
	}
	return nil
}

// boundNames returns the names that are declared in a node.
func (o *outline) boundNames(n *syntax.Node) set {
	own := set{}
	for each := range n.Walk {
		if o.binds(each) {
			own[each.Word()] = true
		}
	}
	return own
}

// binds reports whether a node is a name that is declared there.
func (o *outline) binds(n *syntax.Node) bool {
	switch {
	case n.Is(syntax.Binding):
		return true
	case n.Is(syntax.Name):
		return o.language.AssignmentBinds && n.IsWritten()
	}
	return n.Plays(syntax.Key) && n.Is(syntax.Label)
}

// freeNames returns the names that a node uses, less its own variables.
func (o *outline) freeNames(n *syntax.Node) set {
	own := o.boundNames(n)
	free := set{}
	for i := n.Lo; i < n.Hi; i++ {
		// A member, a type or a name in a statement such as "global n" is never a local variable.
		outside := o.NodeAt(i).Is(syntax.Member, syntax.Simple, syntax.Type)
		t := o.At(i)
		isFree := outside || !own[t.Text]
		if t.Kind == syntax.Ident && isFree {
			free[t.Text] = true
		}
	}
	return free
}

// remarksAfter returns the lines of comment at the end of a function, in a language without
// braces. They may stand for the rest of the function.
func (o *outline) remarksAfter(fn syntax.Func) string {
	if !o.Grammar.Indented {
		return ""
	}
	rest := o.Text[fn.End:]
	margin := linetext.Indent(o.slice(fn.Range))
	seen := 0
	end := 0
	for line := range strings.Lines(rest) {
		seen += len(line)
		text := strings.TrimSpace(line)
		if text == "" {
			continue
		}
		if !o.language.CommentSigns.Start(text) || len(linetext.Indent(line)) <= len(margin) {
			break
		}
		end = seen
	}
	return rest[:end]
}

// attributes returns the decorators or annotations on the lines above a statement.
func attributes(statement *syntax.Node) []*syntax.Node {
	var all []*syntax.Node
	for n := statement.Sibling(-1); n.Is(syntax.Attribute); n = n.Sibling(-1) {
		if n.EndLine() < statement.Line() {
			all = append(all, n)
		}
	}
	slices.Reverse(all)
	return all
}

// wholeLines returns the range of a statement's lines, with its attributes.
func (o *outline) wholeLines(statement *syntax.Node) syntax.Range {
	first := append(attributes(statement), statement)[0]
	return syntax.Range{Start: o.LineStart(first.Lo), End: o.LineEnd(statement.Hi - 1)}
}

func (o *outline) slice(r syntax.Range) string { return o.Text[r.Start:r.End] }

// tokens returns some code without its spacing and comments.
func (o *outline) tokens(s syntax.Span) string {
	var text strings.Builder
	for i := s.Lo; i < s.Hi; i++ {
		text.WriteString(o.At(i).Text + " ")
	}
	return text.String()
}
