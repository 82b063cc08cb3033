// Package syntaxtest compares what a grammar finds with what a test expects.
package syntaxtest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"countersign/cmd/agent/internal/code/syntax"
)

// A Checker fails T unless Grammar reads the text of a file as wanted.
type Checker struct {
	T       testing.TB
	Grammar syntax.Grammar
}

// Tokens checks the tokens. In want they are joined with "·", with a string in «» and a comment in ‹›.
func (c Checker) Tokens(path, text, want string) {
	f := syntax.Parse(&c.Grammar, path, text)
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
	c.compare(text, strings.Join(texts, "·"), want)
}

// Funcs checks the named functions. In want each is owner.name:line-endline.
func (c Checker) Funcs(path, text, want string) {
	var funcs []string
	for _, fn := range syntax.Parse(&c.Grammar, path, text).Funcs {
		funcs = append(funcs, fmt.Sprintf("%s.%s:%d-%d", fn.Owner, fn.Name, fn.Line, fn.EndLine))
	}
	c.compare(text, strings.Join(funcs, " "), want)
}

// Nodes checks the nodes of one kind. In want their texts are joined with " | ", outer ones first.
func (c Checker) Nodes(path, text string, kind syntax.Kind, want string) {
	var texts []string
	for n := range syntax.Parse(&c.Grammar, path, text).Root.Walk {
		if n.Kind == kind {
			texts = append(texts, n.Text())
		}
	}
	c.compare(text, strings.Join(texts, " | "), want)
}

func (c Checker) compare(text, got, want string) {
	if got != want {
		c.T.Errorf("%s\n got %q\nwant %q", text, got, want)
	}
}
