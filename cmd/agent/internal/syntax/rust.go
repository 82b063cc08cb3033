package syntax

import (
	"strings"
	"unicode/utf8"
)

func rustSyntax() syntax {
	return syntax{
		language:  Rust,
		keyword:   rustKeyword,
		operators: "<<= >>= ... ..= == != <= >= += -= *= /= %= &= |= ^= && || << >> -> => :: ..",
		literal:   rustLiteral,
		outline:   rustOutline,
	}
}

func rustKeyword(word string) bool {
	switch word {
	case "as", "async", "await", "break", "const", "continue", "crate", "dyn", "else", "enum",
		"extern", "false", "fn", "for", "if", "impl", "in", "let", "loop", "match", "mod", "move",
		"mut", "pub", "ref", "return", "self", "Self", "static", "struct", "super", "trait",
		"true", "type", "unsafe", "use", "where", "while":
		return true
	}
	return false
}

func rustLiteral(l *lexer) Kind {
	n := 0
	if l.peek(0) == 'b' || l.peek(0) == 'c' {
		n = 1
	}
	switch {
	case l.at("//"):
		l.skipLine()
		return Comment
	case l.at("/*"):
		nestedComment(l)
		return Comment
	case l.peek(n) == '"':
		l.skip(n)
		l.quoted(`"`, true)
		return String
	case l.peek(n) == 'r':
		return rustRaw(l, n+1)
	case l.peek(n) == '\'':
		l.skip(n)
		_, size := utf8.DecodeRuneInString(l.rest()[1:])
		if l.peek(1) == '\\' || l.peek(1+size) == '\'' {
			l.quoted("'", false)
			return String
		}
		l.skip(1)
		l.word()
		return Keyword
	}
	return 0
}

// rustRaw consumes a raw string or raw identifier whose prefix has n bytes.
func rustRaw(l *lexer, n int) Kind {
	hashes := 0
	for l.peek(n+hashes) == '#' {
		hashes++
	}
	switch c := l.peek(n + hashes); {
	case c == '"':
		l.skip(n + hashes + 1)
		l.skipPast(`"` + strings.Repeat("#", hashes))
		return String
	case n == 1 && hashes == 1 && isLetter(c):
		l.skip(2)
		l.word()
		return Ident
	}
	return 0
}

func nestedComment(l *lexer) {
	l.skip(2)
	for depth := 1; depth > 0 && !l.done(); {
		switch {
		case l.at("/*"):
			depth++
			l.skip(2)
		case l.at("*/"):
			depth--
			l.skip(2)
		default:
			l.pos++
		}
	}
}

func rustOutline(o *outline) {
	for i := 0; i < o.Len(); i++ {
		switch {
		case o.Is(i, "fn") && o.At(i+1).Kind == Ident:
			if body := o.find(o.SkipAngles(i+2), "{", ";"); body >= 0 {
				o.addFunc(rustModifiers(o.Code, i), i+1, body, o.closer(body))
			}
		case o.Is(i, "trait"), o.Is(i, "impl") && o.Is(i-1, "", "{", "}", ";", "]", "unsafe"):
			if open := o.find(i, "{", ";"); open >= 0 {
				o.addType(rustSubject(o.Code, i+1, open), open, o.closer(open))
			}
		}
	}
}

// rustModifiers returns the first of the words that qualify the "fn" at i.
func rustModifiers(c Code, i int) int {
	for {
		switch {
		case c.Is(i-1, "pub", "const", "async", "unsafe", "extern", "default"), c.At(i-1).Kind == String:
			i--
		case c.Is(i-1, ")") && c.Is(c.Partner(i-1)-1, "pub"):
			i = c.Partner(i - 1)
		default:
			return i
		}
	}
}

// rustSubject names the trait, or the type that an impl is for.
func rustSubject(c Code, i, open int) string {
	name := ""
	for i < open && !c.Is(i, "where", ":") {
		if c.At(i).Kind == Ident {
			name = c.At(i).Text
		}
		i = max(c.Next(i), c.SkipAngles(i))
	}
	return name
}

// rustTestItems returns the items that only a test build has, each with all
// of its attributes.
func rustTestItems(c Code) []Span {
	var spans []Span
	for i := 0; i < c.Len(); i++ {
		if c.Is(i, "#") && c.Is(i+1, "!") && testAttribute(c, i+2) {
			end := i
			for end < c.Len()-1 && c.Partner(end) >= end {
				end = c.Next(end)
			}
			return append(spans, Span{c.At(i).Offset, c.At(min(end, c.Len()-1)).End()})
		}
		item, test := i, false
		for ; c.Is(item, "#") && c.Is(item+1, "["); item = c.Next(item + 1) {
			test = test || testAttribute(c, item+1)
		}
		if test {
			item = rustItemEnd(c, item)
			spans = append(spans, Span{c.At(i).Offset, c.At(item).End()})
			i = item
		}
		i = max(i, item-1)
	}
	return spans
}

func rustItemEnd(c Code, i int) int {
	for ; i < c.Len(); i = c.Next(i) {
		switch {
		case c.Is(i, "{"):
			return c.closer(i)
		case c.Is(i, ";"):
			return i
		case c.Partner(i) < i:
			return i - 1
		}
	}
	return c.Len() - 1
}

// testAttribute reports whether the attribute whose bracket opens at i marks a
// test: #[test], #[tokio::test], #[cfg(all(test, unix))], but not #[cfg(not(test))].
func testAttribute(c Code, open int) bool {
	cfg := c.Is(open+1, "cfg")
	for i := open + 1; i < c.Partner(open); i++ {
		switch {
		case c.Is(i, "test", "rstest", "test_case", "bench"):
			return true
		case c.Is(i, "(") && (!cfg || c.Is(i-1, "not")):
			i = c.Partner(i)
		}
	}
	return false
}

// rustDocTests returns the fenced blocks of doc comments, but for those in
// another language.
func rustDocTests(f *File) []Span {
	var spans []Span
	start, fenced, rust := 0, false, false
	for _, t := range f.Tokens {
		if t.Kind != Comment || len(t.Text) < 3 || !strings.Contains("/// //! /** /*!", t.Text[:3]) {
			fenced = false
			continue
		}
		offset := t.Offset
		for line := range strings.Lines(t.Text) {
			if info, ok := strings.CutPrefix(strings.TrimLeft(line, "/*! \t"), "```"); ok {
				if fenced = !fenced; fenced {
					start, rust = offset, rustFence(info)
				} else if rust {
					spans = append(spans, Span{start, offset + len(line)})
				}
			}
			offset += len(line)
		}
	}
	return spans
}

func rustFence(info string) bool {
	word, _, _ := strings.Cut(strings.TrimSpace(info), ",")
	switch word {
	case "", "rust", "should_panic", "no_run", "compile_fail", "ignore":
		return true
	}
	return strings.HasPrefix(word, "edition")
}
