package reply

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/syntax"
)

// maxImports bounds the imports that one reply adds, since each is compared with all of the file's.
const maxImports = 100

// addImports gives the file what it lacks of an import, unless only an example needs that.
func (m *merger) addImports(l *leftover, isOnlyChange bool) {
	file, block := l.target.parsed(), l.outline
	if l.target.NewText == "" {
		if l.taken {
			l.target.splices = append(l.target.splices, splice{0, 0, block.slice(block.wholeLines(l.statement)), l.piece})
		}
		return
	}
	onlyImports := len(block.used) == 0
	for _, entry := range importEntries(block.File, l.statement) {
		wanted := m.wantsImport(l, entry, isOnlyChange) && !importsOwn(file, entry, block)
		switch {
		case l.target.knowsImport(importWords(entry)):
			l.placed = l.placed || onlyImports
		case wanted && m.imports < maxImports:
			s := addImport(file.File, block.File, entry)
			s.from = l.piece
			l.placed = true
			l.target.imports[importWords(entry)] = true
			l.target.splices = append(l.target.splices, s)
			m.imports++
		case l.placed:
			m.leaveOut(l.piece, entry.Text(), "which the fix does not need")
		}
	}
}

// wantsImport reports whether the reply means the file to have one entry of an import.
func (m *merger) wantsImport(l *leftover, entry *syntax.Node, isOnlyChange bool) bool {
	file, block := l.target.parsed(), l.outline
	names := importedNames(block, entry)
	needed := slices.ContainsFunc(names, func(name string) bool { return m.needed[name] || file.lacks(name) })
	// Some imports work without being named in the code, as a header of C does.
	unnamed := !slices.ContainsFunc(names, func(name string) bool { return block.used[name] })
	switch onlyImports := len(block.used) == 0; {
	case l.placed, onlyImports && !isOnlyChange:
		return needed || unnamed
	case onlyImports:
		return needed
	}
	return false
}

// knowsImport reports whether the file has an import, or has been given it.
func (t *target) knowsImport(text string) bool {
	if t.imports == nil {
		t.imports = set{}
		for _, entry := range imports(t.parsed().File) {
			t.imports[importWords(entry)] = true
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

// imports returns a file's imports, with a group of them as its single entries.
func imports(f *syntax.File) []*syntax.Node {
	var all []*syntax.Node
	for _, statement := range f.Root.Kids {
		all = append(all, importEntries(f, statement)...)
	}
	return all
}

func importEntries(f *syntax.File, statement *syntax.Node) []*syntax.Node {
	switch {
	case statement.Kid(syntax.None).Is(syntax.Import):
		return statement.Kids
	case lang.Of(f.Path).IsImport(statement) && !isPreamble(f, statement):
		return []*syntax.Node{statement}
	}
	return nil
}

// importWords returns an import without its punctuation, in which models differ from files.
func importWords(entry *syntax.Node) string {
	return strings.Join(strings.FieldsFunc(entry.Text(), func(r rune) bool { return strings.ContainsRune(" \t\n;,'\"(){}", r) }), " ")
}

// extends reports whether an import is old with more names in its list.
func extends(entry, old *syntax.Node) bool {
	is := bagOf(importWords(entry))
	was := bagOf(importWords(old))
	listsMore := strings.Count(entry.Text(), ",") > strings.Count(old.Text(), ",")
	keepsAllWords := is.distance(was) == len(is)-len(was)
	if entry.Word() != old.Word() {
		return false
	}
	return listsMore && keepsAllWords
}

// isPreamble reports whether a statement must stay above the imports, as a package clause does.
func isPreamble(f *syntax.File, statement *syntax.Node) bool {
	return statement.IsBareString() || lang.Of(f.Path).Preamble.Start(statement.Text())
}

// importsOwn reports whether an import names the file's own functions. Such an import
// belongs to a test or an example in the reply.
func importsOwn(file *outline, entry *syntax.Node, block *outline) bool {
	for i := entry.Lo; i < entry.Hi; i++ {
		own := file.declared[member{name: block.At(i).Text}]
		isOwn := own != nil && !file.language.IsImport(own)
		isInPath := block.Is(i-1, ".", "::") || block.Is(i+1, ".", "::")
		if isOwn && !isInPath {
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
			isList := statement.Is(syntax.Import) && len(statement.Kids) > 0
			if isList && file.StartsLine(statement.Kids[0].Lo) {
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
