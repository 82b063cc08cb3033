// Package syntax reads source code into one tree of functions, statements and
// expressions. It knows no language: a Grammar describes one.
//
// It accepts any text. Broken or partial code gives a best effort, never an
// error, in linear time and on a bounded stack. It resolves no name, and does
// not look inside a type.
package syntax

import (
	"slices"
	"strings"
)

// A File is a parsed text.
type File struct {
	Code
	Path, Text string
	Grammar    *Grammar
	Comments   []Token
	Root       *Node
	Funcs      []Func // by position, so an outer function precedes those in it

	holders []*Node // for each token, the innermost node
}

// A Func is a function that has a name and a body.
type Func struct {
	Node  *Node
	Name  string
	Owner string // the type that it is a method of, or the function that it is nested in
	// Range is whole lines, from that of the signature. Attributes and comments
	// above it are left out.
	Range
	Line, EndLine int
}

// A Range is the bytes from Start up to End.
type Range struct{ Start, End int }

// Parse reads the text of the file at path.
func Parse(g *Grammar, path, text string) *File {
	f := &File{Path: path, Text: text, Grammar: g}
	f.Code, f.Comments = Tokenize(g, path, text)
	p := &Parser{File: f, end: f.Len()}
	f.Root = p.Open(Block)
	p.fill(f.Root, None, p.Statement)
	f.Root.Hi = f.Len()
	f.holders = make([]*Node, f.Len())
	f.index(f.Root, "")
	return f
}

// index notes the holder of each token of n, and the named functions.
func (f *File) index(n *Node, owner string) {
	if name := n.name(); name != nil && name.Word() != "[" { // a computed name, as in [key]() {}, is not known
		if n.Kind == Function {
			f.addFunc(n, name, owner)
		}
		owner = name.Word()
	}
	i := n.Lo
	for _, kid := range n.Kids {
		for ; i < kid.Lo; i++ {
			f.holders[i] = n
		}
		f.index(kid, owner)
		i = kid.Hi
	}
	for ; i < n.Hi; i++ {
		f.holders[i] = n
	}
}

// name returns the node that names a class, or a function with a body.
func (n *Node) name() *Node {
	if !n.Is(Class, Function) || n.Kid(Body) == nil {
		return nil
	}
	isBound := n.Role == Value && n.Parent.Is(Declaration, Assign, Pair)
	takesName := n.file.Grammar.TakesName
	mayTakeName := isBound && takesName != nil
	if mayTakeName && takesName(n) {
		for _, role := range []Role{Target, Key} {
			if bound := n.Parent.Kid(role); bound.Is(Name, Binding, Label, Member) {
				return bound
			}
		}
	}
	return n.Kid(Key)
}

func (f *File) addFunc(n, name *Node, owner string) {
	if receiver := n.Kid(Receiver).Kid(Annotation); receiver != nil {
		owner, _, _ = strings.Cut(strings.TrimLeft(receiver.Text(), "*( "), "[")
	}
	first := min(n.Lo, name.Op)
	f.Funcs = append(f.Funcs, Func{
		Node: n, Name: name.Word(), Owner: owner,
		Range: Range{f.LineStart(first), f.LineEnd(n.Hi - 1)},
		Line:  f.At(first).Line, EndLine: n.EndLine(),
	})
}

// NodeAt returns the innermost node that holds token i, or nil.
func (f *File) NodeAt(i int) *Node {
	if i < 0 || i >= len(f.holders) {
		return nil
	}
	return f.holders[i]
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

// Source returns the tokens of s as they are written.
func (f *File) Source(s Span) string {
	inFile := s.Lo >= 0 && s.Hi <= f.Len()
	if !inFile || s.Size() <= 0 {
		return ""
	}
	return f.Text[f.At(s.Lo).Offset:f.At(s.Hi-1).End()]
}

// LineStart returns the offset of the line that token i starts on.
func (f *File) LineStart(i int) int { return f.lineOffsets[f.At(i).Line-1] }

// LineEnd returns the offset past the line that token i ends on.
func (f *File) LineEnd(i int) int { return f.lineOffsets[f.At(i).EndLine()] }

// Indent returns the white space that leads the line of token i.
func (f *File) Indent(i int) string {
	line := f.Text[f.LineStart(i):]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}
