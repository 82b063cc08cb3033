package patch

import (
	"cmp"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/lang"
	"countersign/cmd/agent/internal/syntax"
)

// newImports returns the splices for the block's imports that file lacks.
func newImports(file, block *syntax.File) []splice {
	var splices []splice
	known := imports(file)
	for _, entry := range imports(block) {
		same := func(other *syntax.Node) bool { return bare(other) == bare(entry) }
		if !slices.ContainsFunc(known, same) && !importsOwn(file, block, entry) {
			splices = append(splices, addImport(file, block, entry))
			known = append(known, entry)
		}
	}
	return splices
}

// imports returns a file's imports. One that lists others gives way to them.
func imports(f *syntax.File) []*syntax.Node {
	var all []*syntax.Node
	for _, statement := range f.Root.Kids {
		if statement.Kid(syntax.None).Is(syntax.Import) {
			all = append(all, statement.Kids...)
		} else if lang.Of(f.Path).IsImport(statement) && !isPreamble(f, statement) {
			all = append(all, statement)
		}
	}
	return all
}

func bare(entry *syntax.Node) string { return strings.TrimSuffix(entry.Text(), ";") }

func isPreamble(f *syntax.File, statement *syntax.Node) bool {
	return statement.IsBareString() || lang.Of(f.Path).Preamble.Start(statement.Text())
}

// importsOwn reports whether an import names the file's own functions, as that
// of an echoed test does.
func importsOwn(file, block *syntax.File, entry *syntax.Node) bool {
	for i := entry.Lo; i < entry.Hi; i++ {
		named := func(fn syntax.Func) bool { return block.Is(i, cmp.Or(fn.Owner, fn.Name)) }
		if slices.ContainsFunc(file.Funcs, named) && !block.Is(i-1, ".", "::") && !block.Is(i+1, ".", "::") {
			return true
		}
	}
	return false
}

// addImport puts an import in its place in the file's first list of them. With
// no list, it goes before the first statement that an import may precede.
func addImport(file, block *syntax.File, entry *syntax.Node) splice {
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
			return splice{at, at, code + "\n"}
		default:
			at = paragraphStart(file.Text, at)
			return splice{at, at, code + "\n\n"}
		}
	}
	return splice{len(file.Text), len(file.Text), code + "\n"}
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
	return splice{at, at, file.Indent(list.Kids[0].Lo) + code + "\n"}
}
