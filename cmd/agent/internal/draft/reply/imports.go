package reply

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/syntax"
)

// maxImports bounds those that one reply adds, since each is compared with all the file's.
const maxImports = 100

// addImports gives the file what it lacks of an import, unless only an example needs that.
func (m *merger) addImports(l *leftover, alone bool) {
	file, block := l.target.parsed(), l.outline
	if l.target.NewText == "" {
		if l.taken {
			l.target.splices = append(l.target.splices, splice{0, 0, block.slice(block.wholeLines(l.statement)), l.piece})
		}
		return
	}
	onlyImports := len(block.used) == 0
	for _, entry := range entries(block.File, l.statement) {
		names := importedNames(block, entry)
		needed := slices.ContainsFunc(names, func(name string) bool { return m.needed[name] || file.lacks(name) })
		// What an import brings in need not be named where it is used.
		unnamed := !slices.ContainsFunc(names, func(name string) bool { return block.used[name] })
		wanted := needed && (l.placed || onlyImports) || unnamed && (l.placed || onlyImports && !alone)
		switch {
		case l.target.knowsImport(bare(entry)):
			l.placed = l.placed || onlyImports
		case wanted && !importsOwn(file, entry, block) && m.imports < maxImports:
			s := addImport(file.File, block.File, entry)
			s.from, l.placed, l.target.imports[bare(entry)] = l.piece, true, true
			l.target.splices = append(l.target.splices, s)
			m.imports++
		case l.placed:
			m.leaveOut(l.piece, entry.Text(), "which the fix does not need")
		}
	}
}

// knowsImport reports whether the file has an import, or has been given it.
func (t *target) knowsImport(text string) bool {
	if t.imports == nil {
		t.imports = set{}
		for _, entry := range imports(t.parsed().File) {
			t.imports[bare(entry)] = true
		}
	}
	return t.imports[text]
}

// importedNames returns the words of an import that code could use it by.
func importedNames(block *outline, entry *syntax.Node) []string {
	var names []string
	for _, w := range fields(entry.Text()) {
		if syntax.IsLetter(w.key[0]) && !block.Grammar.Keywords.Has(w.key) {
			names = append(names, w.key)
		}
	}
	return names
}

// imports returns a file's imports. One that lists others gives way to them.
func imports(f *syntax.File) []*syntax.Node {
	var all []*syntax.Node
	for _, statement := range f.Root.Kids {
		all = append(all, entries(f, statement)...)
	}
	return all
}

func entries(f *syntax.File, statement *syntax.Node) []*syntax.Node {
	switch {
	case statement.Kid(syntax.None).Is(syntax.Import):
		return statement.Kids
	case lang.Of(f.Path).IsImport(statement) && !isPreamble(f, statement):
		return []*syntax.Node{statement}
	}
	return nil
}

// bare returns an import without its punctuation, in which models differ from files.
func bare(entry *syntax.Node) string {
	return strings.Join(strings.FieldsFunc(entry.Text(), func(r rune) bool { return strings.ContainsRune(" \t\n;,'\"(){}", r) }), " ")
}

// extends reports whether an import is old with more names in its list.
func extends(entry, old *syntax.Node) bool {
	is, was := bagOf(bare(entry)), bagOf(bare(old))
	return strings.Count(entry.Text(), ",") > strings.Count(old.Text(), ",") && entry.Word() == old.Word() && is.distance(was) == len(is)-len(was)
}

func isPreamble(f *syntax.File, statement *syntax.Node) bool {
	return statement.IsBareString() || lang.Of(f.Path).Preamble.Start(statement.Text())
}

// importsOwn reports whether an import names the file's own functions, as that
// of an echoed test does.
func importsOwn(file *outline, entry *syntax.Node, block *outline) bool {
	for i := entry.Lo; i < entry.Hi; i++ {
		own := file.declared[member{name: block.At(i).Text}]
		if own != nil && !file.language.IsImport(own) && !block.Is(i-1, ".", "::") && !block.Is(i+1, ".", "::") {
			return true
		}
	}
	return false
}

// addImport puts an import in its place in the file's first list of them. With
// no list, it goes before the first statement that an import may precede.
func addImport(file, block *syntax.File, entry *syntax.Node) splice {
	for _, old := range imports(file) {
		if extends(entry, old) {
			return splice{start: file.At(old.Lo).Offset, end: file.At(old.Hi - 1).End(), text: entry.Text()}
		}
	}
	return insertImport(file, block, entry)
}

// insertImport is addImport, but changes no line that is there.
func insertImport(file, block *syntax.File, entry *syntax.Node) splice {
	code := entry.Text()
	if list := entry.Parent; list.Is(syntax.Import) {
		for _, statement := range file.Root.Kids {
			if statement.Is(syntax.Import) && len(statement.Kids) > 0 && file.StartsLine(statement.Kids[0].Lo) {
				return addToList(file, statement, code)
			}
		}
		code = block.At(list.Lo).Text + " " + code
	}
	for _, statement := range file.Root.Kids {
		switch at := file.LineStart(statement.Lo); {
		case isPreamble(file, statement):
		case lang.Of(file.Path).IsImport(statement):
			return splice{start: at, end: at, text: file.Indent(statement.Lo) + code + "\n"}
		default:
			at = startAbove(file, at)
			return splice{start: at, end: at, text: file.Indent(statement.Lo) + code + "\n\n"}
		}
	}
	return splice{start: len(file.Text), end: len(file.Text), text: lineBreakAt(file.Text, len(file.Text)) + "\n" + code + "\n"}
}

// addToList keeps the first paragraph of a list of imports sorted.
func addToList(file *syntax.File, list *syntax.Node, code string) splice {
	at := file.LineEnd(list.Op)
	for _, entry := range list.Kids {
		if file.LineStart(entry.Lo) != at || entry.Text() > code {
			break
		}
		at = file.LineEnd(entry.Hi - 1)
	}
	return splice{start: at, end: at, text: file.Indent(list.Kids[0].Lo) + code + "\n"}
}
