package rename

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

// A Described is a function or a class, as its user needs to know it.
type Described struct {
	Owner, Name    string
	Signature, Doc string
}

// Describe returns the functions and classes that a file of a known language has for others to use.
func Describe(name, text string) (all []Described) {
	for _, d := range parse(name, text).definitions {
		if d.sort == spec.Local || !d.node.Is(syntax.Function, syntax.Class) {
			continue
		}
		owner := d.Owner
		if d.isExport() {
			owner = ""
		}
		all = append(all, Described{owner, d.Name, oneLine(d.in.Source(d.header())), d.doc()})
	}
	return all
}

// doc returns the string that starts a definition's body, or else the comments just above it.
func (d *definition) doc() string {
	if body := d.node.Kid(syntax.Body); body != nil && len(body.Kids) > 0 {
		if body.Kids[0].IsBareString() && d.in.language.Docstrings {
			return strings.Trim(body.Kids[0].Text(), `r"'`)
		}
	}
	line := d.in.At(d.code.Lo).Line
	end, _ := slices.BinarySearchFunc(d.in.Comments, line, func(c syntax.Token, line int) int { return c.Line - line })
	text := ""
	for _, comment := range slices.Backward(d.in.Comments[:end]) {
		if comment.EndLine() != line-1 {
			break
		}
		line = comment.Line
		text = strings.Trim(strings.ReplaceAll(comment.Text, "\n *", "\n"), "/*#") + " " + text
	}
	return text
}
