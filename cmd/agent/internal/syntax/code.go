package syntax

import (
	"slices"
	"strings"
)

// Code is a file's tokens without its comments, with the brackets paired. Its
// methods accept any index, so a caller can look around without checking.
type Code struct {
	tokens  []Token
	partner []int32
}

func newCode(all []Token) Code {
	c := Code{tokens: slices.DeleteFunc(slices.Clone(all), func(t Token) bool { return t.Kind == Comment })}
	c.partner = make([]int32, len(c.tokens))
	var open []int
	for i, t := range c.tokens {
		c.partner[i] = int32(i)
		switch t.Text {
		case "(", "[", "{":
			open = append(open, i)
		case ")", "]", "}":
			// Looking a few brackets down gets past one that was never closed.
			opener := "([{"[strings.Index(")]}", t.Text)]
			for n := len(open) - 1; n >= max(0, len(open)-3); n-- {
				if j := open[n]; c.tokens[j].Text[0] == opener {
					c.partner[i], c.partner[j], open = int32(j), int32(i), open[:n]
					break
				} else if c.tokens[j].Text == "{" {
					break
				}
			}
		}
	}
	return c
}

// Len returns the number of tokens.
func (c Code) Len() int { return len(c.tokens) }

// At returns token i, or the zero Token if there is none.
func (c Code) At(i int) Token {
	if i < 0 || i >= len(c.tokens) {
		return Token{}
	}
	return c.tokens[i]
}

// Is reports whether token i is one of the texts.
func (c Code) Is(i int, texts ...string) bool { return slices.Contains(texts, c.At(i).Text) }

// Partner returns the index of the bracket that pairs with token i, or else i.
func (c Code) Partner(i int) int {
	if i < 0 || i >= len(c.tokens) {
		return i
	}
	return int(c.partner[i])
}

// Next returns the index after token i, and after all that it encloses.
func (c Code) Next(i int) int { return max(i, c.Partner(i)) + 1 }

// StartsLine reports whether token i is the first on its line.
func (c Code) StartsLine(i int) bool { return c.At(i).Line != c.At(i-1).EndLine() }

// maxHeader bounds, in tokens outside brackets, the search for the end of a
// signature, which keeps the work linear on text that is not code.
const maxHeader = 400

// find returns the first of the texts from i on, outside brackets. It returns
// -1 if the enclosing bracket, or one of the stops, comes first.
func (c Code) find(i int, text string, stops ...string) int {
	for n := 0; n < maxHeader && i < c.Len(); n, i = n+1, c.Next(i) {
		if c.Is(i, text) {
			return i
		}
		if c.Is(i, stops...) || c.Partner(i) < i {
			break
		}
	}
	return -1
}

// SkipAngles returns the index after the type parameters that open at i, or i
// if none do.
func (c Code) SkipAngles(i int) int {
	if !c.Is(i, "<") {
		return i
	}
	for n, j, depth := 0, i, 0; n < maxHeader && j < c.Len(); n, j = n+1, c.Next(j) {
		switch text := c.At(j).Text; text {
		case "<", "<<":
			depth += len(text)
		case ">", ">>", ">>>":
			if depth -= len(text); depth <= 0 {
				return j + 1
			}
		case ";", ")", "]", "}", "&&", "||":
			return i
		}
	}
	return i
}

// closer returns the last token of the block that opens at i. A block that is
// never closed runs to the end of the file.
func (c Code) closer(i int) int {
	if j := c.Partner(i); j > i {
		return j
	}
	return c.Len() - 1
}

// outline collects functions during one pass from the first token to the last.
type outline struct {
	Code
	text   string
	funcs  []Func
	owners []owner
}

// owner is a type or function that holds the tokens from open to last.
type owner struct {
	name       string
	open, last int
}

// ownerAt returns the innermost owner of token i, which must not decrease from
// one call to the next.
func (o *outline) ownerAt(i int) owner {
	for len(o.owners) > 0 && o.owners[len(o.owners)-1].last < i {
		o.owners = o.owners[:len(o.owners)-1]
	}
	for _, w := range slices.Backward(o.owners) {
		if w.open < i && i <= w.last {
			return w
		}
	}
	return owner{}
}

func (o *outline) addType(name string, open, last int) {
	o.owners = append(o.owners, owner{name, open, last})
}

// addFunc takes the indexes of a function's first token, name, body and end.
func (o *outline) addFunc(first, name, body, last int) *Func {
	head, tail := o.At(first), o.At(last)
	end := len(o.text)
	if n := strings.IndexByte(o.text[tail.End()-1:], '\n'); n >= 0 {
		end = tail.End() + n
	}
	fn := Func{
		Name: o.At(name).Text, Owner: o.ownerAt(name).name,
		Start: strings.LastIndexByte(o.text[:head.Offset], '\n') + 1, End: end,
		Line: head.Line, EndLine: tail.EndLine(),
		NameIndex: name, Body: body, Last: last,
	}
	o.funcs = append(o.funcs, fn)
	o.owners = append(o.owners, owner{fn.Name, body, last})
	return &o.funcs[len(o.funcs)-1]
}
