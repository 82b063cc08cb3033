// Package syntaxtest writes what the parser found in forms that a test can compare.
package syntaxtest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/syntax"
)

// Tokens joins a file's tokens with "·". It shows a string in «», and a comment in ‹›.
func Tokens(f *syntax.File) string {
	all := slices.Clone(f.Comments)
	for i := range f.Len() {
		all = append(all, f.At(i))
	}
	slices.SortFunc(all, func(a, b syntax.Token) int { return a.Offset - b.Offset })
	formats := map[syntax.TokenKind]string{syntax.String: "«%s»", syntax.Comment: "‹%s›"}
	var texts []string
	for _, t := range all {
		texts = append(texts, fmt.Sprintf(cmp.Or(formats[t.Kind], "%s"), t.Text))
	}
	return strings.Join(texts, "·")
}

// Funcs lists a file's functions as owner.name:line-endline.
func Funcs(f *syntax.File) string {
	var funcs []string
	for _, fn := range f.Funcs {
		funcs = append(funcs, fmt.Sprintf("%s.%s:%d-%d", fn.Owner, fn.Name, fn.Line, fn.EndLine))
	}
	return strings.Join(funcs, " ")
}

// Nodes joins the texts of the nodes of one kind with " | ", outer ones first.
func Nodes(f *syntax.File, kind syntax.Kind) string {
	var texts []string
	for n := range f.Root.Walk {
		if n.Kind == kind {
			texts = append(texts, n.Text())
		}
	}
	return strings.Join(texts, " | ")
}
