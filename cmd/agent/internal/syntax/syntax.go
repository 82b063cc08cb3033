// Package syntax splits Python, Go, JavaScript, TypeScript, Rust and Java into
// tokens and finds their named functions.
//
// It accepts any text: broken or partial code gives a best effort, never an
// error. The tokens are in order, and only white space lies between them. It
// builds no syntax tree and resolves no name.
package syntax

import (
	"path"
	"slices"
	"strings"
)

// Language names a family of syntax.
type Language string

// The languages. JavaScript includes TypeScript and JSX.
const (
	Python     Language = "python"
	Go         Language = "go"
	JavaScript Language = "javascript"
	Rust       Language = "rust"
	Java       Language = "java"
)

// Kind is the class of a token.
type Kind uint8

// The kinds of token. A String is a whole literal, with whatever it
// interpolates: also a character, a regular expression or a JSX element. A Rust
// lifetime is a Keyword. Brackets and stray bytes are Operators.
const (
	Ident Kind = iota + 1
	Keyword
	Number
	String
	Comment
	Operator
)

// Token is one word or sign of a file.
type Token struct {
	Kind   Kind
	Text   string
	Offset int
	Line   int // where it starts, from 1
}

// End returns the offset just past the token.
func (t Token) End() int { return t.Offset + len(t.Text) }

// EndLine returns the line on which the token ends.
func (t Token) EndLine() int {
	return t.Line + strings.Count(strings.TrimSuffix(t.Text, "\n"), "\n")
}

// Func is a named function that has a body.
type Func struct {
	Name  string
	Owner string // the type that it is a method of, or the function that it is nested in
	// Start and End are the offsets of whole lines, from the line of the
	// signature. Decorators, annotations and comments above it are left out.
	Start, End    int
	Line, EndLine int
	// NameIndex, Body and Last are indexes into the file's Code: of the name, of
	// the token that opens the body ("{", ":" or "=>"), and of the last token.
	NameIndex, Body, Last int
}

// Span is a range of byte offsets.
type Span struct{ Start, End int }

// File is a parsed text.
type File struct {
	Path, Text string
	Language   Language
	Tokens     []Token
	Funcs      []Func // by position, so an outer function precedes those in it
	Code       Code
}

// syntax is what one language adds to the common lexer.
type syntax struct {
	language Language
	keyword  func(word string) bool
	// operators lists those of more than one byte, the longest first.
	operators string
	// literal consumes a comment or string at the lexer's position and returns
	// its kind, or consumes nothing and returns 0.
	literal func(*lexer) Kind
	outline func(*outline)
}

func syntaxOf(name string) (syntax, bool) {
	switch strings.ToLower(path.Ext(name)) {
	case ".py", ".pyi", ".pyw":
		return pythonSyntax(), true
	case ".go":
		return goSyntax(), true
	case ".js", ".mjs", ".cjs", ".jsx", ".tsx":
		return javaScriptSyntax(true), true
	case ".ts", ".mts", ".cts":
		return javaScriptSyntax(false), true
	case ".rs":
		return rustSyntax(), true
	case ".java":
		return javaSyntax(), true
	}
	return syntax{}, false
}

// Parse reads text in the language that path's extension names. It returns nil
// for any other language.
func Parse(path, text string) *File {
	syn, ok := syntaxOf(path)
	if !ok {
		return nil
	}
	f := &File{Path: path, Text: text, Language: syn.language, Tokens: tokenize(text, syn)}
	f.Code = newCode(f.Tokens)
	o := outline{Code: f.Code, text: text}
	syn.outline(&o)
	f.Funcs = o.funcs
	return f
}

// FuncAt returns the innermost named function that holds the line, or nil.
func (f *File) FuncAt(line int) *Func {
	for i, fn := range slices.Backward(f.Funcs) {
		if fn.Line <= line && line <= fn.EndLine {
			return &f.Funcs[i]
		}
	}
	return nil
}

// TestSpans returns, in order, the tests that live inside a source file: Rust's
// test items and doc tests, and Python's doctests.
func (f *File) TestSpans() []Span {
	var spans []Span
	switch f.Language {
	case Python:
		spans = doctests(f)
	case Rust:
		spans = append(rustTestItems(f.Code), rustDocTests(f)...)
		slices.SortFunc(spans, func(a, b Span) int { return a.Start - b.Start })
	}
	return spans
}
