package syntax

import (
	"slices"
	"strings"
)

// A TokenKind is the class of a token.
type TokenKind uint8

// The kinds of token. A String is any literal text: also a character, a regular
// expression or markup. A String with code in it, such as an f-string, comes in
// pieces, and its first and last pieces pair as brackets do. Brackets and stray
// bytes are Operators.
const (
	Ident TokenKind = iota + 1
	Keyword
	Number
	String
	Comment
	Operator
)

// A Token is one word or sign of a file.
type Token struct {
	Text   string
	Offset int
	Line   int // where it starts, from 1
	Kind   TokenKind

	startsLine bool
	toPartner  int32 // how many tokens away its partner is
}

// End returns the offset just past the token.
func (t Token) End() int { return t.Offset + len(t.Text) }

// EndLine returns the line on which the token ends.
func (t Token) EndLine() int {
	return t.Line + strings.Count(strings.TrimSuffix(t.Text, "\n"), "\n")
}

// A Span is the tokens from Lo up to Hi.
type Span struct{ Lo, Hi int }

// Size returns the number of tokens.
func (s Span) Size() int { return s.Hi - s.Lo }

// Has reports whether token i is in the span.
func (s Span) Has(i int) bool { return s.Lo <= i && i < s.Hi }

// Code is a file's tokens without its comments, with the brackets paired. Its
// methods accept any index, so a caller can look around without checking.
type Code struct {
	tokens      []Token
	lineOffsets []int // where each line starts, and then the length of the text
	markup      []Range
}

// Markup returns, in order, the parts of the text that are not in its language.
func (c *Code) Markup() []Range { return c.markup }

// Len returns the number of tokens.
func (c *Code) Len() int { return len(c.tokens) }

// At returns token i, or the zero Token if there is none.
func (c *Code) At(i int) Token {
	if i < 0 || i >= len(c.tokens) {
		return Token{}
	}
	return c.tokens[i]
}

// Is reports whether token i is one of the texts.
func (c *Code) Is(i int, texts ...string) bool { return slices.Contains(texts, c.At(i).Text) }

// IsIdent reports whether token i is a name that is not a keyword.
func (c *Code) IsIdent(i int) bool { return c.At(i).Kind == Ident }

// Partner returns the index of the bracket that pairs with token i, or else i.
func (c *Code) Partner(i int) int { return i + int(c.At(i).toPartner) }

// Next returns the index after token i, and after all that it encloses.
func (c *Code) Next(i int) int { return max(i, c.Partner(i)) + 1 }

// EndsBracket reports whether token i is a closing bracket, or lies past the end of
// the file. A search ahead stops there.
func (c *Code) EndsBracket(i int) bool { return i >= c.Len() || c.Partner(i) < i }

// StartsLine reports whether token i is the first on its line.
func (c *Code) StartsLine(i int) bool { return c.At(i).startsLine }

// Joined reports whether no space precedes token i.
func (c *Code) Joined(i int) bool { return c.At(i-1).End() == c.At(i).Offset }

// OnLine returns the tokens that start on a line.
func (c *Code) OnLine(line int) Span {
	byLine := func(t Token, line int) int { return t.Line - line }
	lo, _ := slices.BinarySearchFunc(c.tokens, line, byLine)
	hi, _ := slices.BinarySearchFunc(c.tokens, line+1, byLine)
	return Span{lo, hi}
}

// Inside returns the tokens that the bracket at i encloses.
func (c *Code) Inside(i int) Span { return Span{i + 1, c.Partner(i)} }

// Items splits tokens at the commas that are outside brackets. It stops at a semicolon.
func (c *Code) Items(list Span) (items []Span) {
	start := list.Lo
	for i := list.Lo; i <= list.Hi; i = c.Next(i) {
		if i < list.Hi && !c.Is(i, ",", ";") {
			continue
		}
		if i > start {
			items = append(items, Span{start, i})
		}
		if c.Is(i, ";") {
			break
		}
		start = i + 1
	}
	return items
}

// Bytes returns where some tokens lie in the text.
func (c *Code) Bytes(s Span) Range { return Range{c.At(s.Lo).Offset, c.At(s.Hi - 1).End()} }

// maxLookahead bounds a search ahead, in tokens outside brackets, which keeps
// the work linear on text that is not code.
const maxLookahead = 200

// Find returns the first of the texts from i on, outside brackets. It returns -1
// if the enclosing bracket closes first.
func (c *Code) Find(i int, texts ...string) int {
	for n := 0; n < maxLookahead && !c.EndsBracket(i); n++ {
		if c.Is(i, texts...) {
			return i
		}
		i = c.Next(i)
	}
	return -1
}

// SkipAngles returns the index after the type parameters that open at i, or i
// if none do.
func (c *Code) SkipAngles(i int) int {
	if !c.Is(i, "<") {
		return i
	}
	depth := 0
	j := i
	for n := 0; n < maxLookahead && !c.EndsBracket(j); n++ {
		switch text := c.At(j).Text; text {
		case "<", "<<":
			depth += len(text)
		case ">", ">>", ">>>":
			depth -= len(text)
		case ";", "&&", "||":
			return i
		}
		if depth <= 0 {
			return j + 1
		}
		j = c.Next(j)
	}
	return i
}
