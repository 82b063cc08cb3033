package patch

import (
	"cmp"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/syntax"
)

// declarations returns the splices for the block's one-line imports that file
// lacks, and for its one-line constants that file has with another value.
func declarations(file, block *syntax.File) []splice {
	var splices []splice
	theirs := outerLines(file)
	for _, line := range outerLines(block) {
		code := strings.TrimSpace(line.text)
		if slices.ContainsFunc(theirs, func(their outerLine) bool { return sameCode(their.text, code) }) {
			continue
		}
		if block.Language == syntax.Go && strings.HasPrefix(code, `"`) && strings.HasSuffix(code, `"`) {
			code = "import " + code // a line of an import group
		}
		if isImport(code) {
			if !importsKnown(file, code) {
				splices = append(splices, addImport(file, code))
			}
			continue
		}
		name, _, assigns := strings.Cut(code, " = ")
		for _, their := range theirs {
			if assigns && !opens(code) && !opens(their.text) && strings.HasPrefix(strings.TrimSpace(their.text), name+" = ") {
				splices = append(splices, splice{their.start, their.start + len(their.text), indentOf(their.text) + code})
				break
			}
		}
	}
	return splices
}

type outerLine struct {
	text  string
	start int
}

// outerLines returns the lines of code that are in no function.
func outerLines(f *syntax.File) []outerLine {
	var lines []outerLine
	for i := range f.Code.Len() {
		if t := f.Code.At(i); f.Code.StartsLine(i) && f.FuncAt(t.Line) == nil {
			start := strings.LastIndexByte(f.Text[:t.Offset], '\n') + 1
			text, _, _ := strings.Cut(f.Text[start:], "\n")
			lines = append(lines, outerLine{text, start})
		}
	}
	return lines
}

// opens reports whether a statement goes on past this line.
func opens(line string) bool {
	line = strings.TrimSpace(line)
	return line != "" && strings.Contains(`([{,\`, line[len(line)-1:])
}

func isImport(code string) bool {
	first, _, _ := strings.Cut(code, " ")
	return !opens(code) && (first == "import" || first == "use" || first == "from" && strings.Contains(code, " import ") || strings.Contains(code, "= require("))
}

// importsKnown reports whether the file needs no such import: it has it in a
// group, or the line imports the file's own functions, as an echoed test does.
func importsKnown(file *syntax.File, code string) bool {
	if _, quoted, ok := strings.Cut(code, `"`); ok && file.Language == syntax.Go {
		return strings.Contains(file.Text, `"`+quoted)
	}
	words := strings.FieldsFunc(code, func(r rune) bool { return strings.ContainsRune(" ,{}();", r) })
	return slices.ContainsFunc(file.Funcs, func(fn syntax.Func) bool {
		return slices.Contains(words, cmp.Or(fn.Owner, fn.Name))
	})
}

// addImport puts code before the file's first import, or else before its first
// statement that an import may precede.
func addImport(file *syntax.File, code string) splice {
	if before, group, ok := strings.Cut(file.Text, "\nimport (\n"); ok && file.Language == syntax.Go {
		at, entry := len(before)+len("\nimport (\n"), "\t"+strings.TrimPrefix(code, "import ")+"\n"
		for line := range strings.Lines(group) {
			if !strings.HasPrefix(line, "\t") || line > entry {
				break
			}
			at += len(line)
		}
		return splice{at, at, entry}
	}
	at := len(file.Text)
	for i := range file.Code.Len() {
		t := file.Code.At(i)
		line, _, _ := strings.Cut(file.Text[t.Offset:], "\n")
		header := t.Kind == syntax.String || t.Text == "package" || strings.HasPrefix(line, "from __future__") || strings.HasPrefix(line, "#![")
		if file.Code.StartsLine(i) && !header {
			at = t.Offset
			if !isImport(line) && t.Text != "import" {
				at, code = aboveComments(file.Text, at), code+"\n"
			}
			break
		}
	}
	return splice{at, at, code + "\n"}
}

// aboveComments returns the start of the paragraph that the offset is in, so
// that a declaration keeps its comment.
func aboveComments(text string, at int) int {
	if i := strings.LastIndex(text[:at], "\n\n"); i >= 0 {
		return i + 2
	}
	return at
}
