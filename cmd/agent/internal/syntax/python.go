package syntax

import "strings"

func pythonSyntax() syntax {
	return syntax{
		language:  Python,
		keyword:   pythonKeyword,
		operators: "**= //= >>= <<= ... == != <= >= += -= *= /= %= &= |= ^= @= := -> ** // << >>",
		literal:   pythonLiteral,
		outline:   pythonOutline,
	}
}

func pythonKeyword(word string) bool {
	switch word {
	case "False", "None", "True", "and", "as", "assert", "async", "await", "break", "class",
		"continue", "def", "del", "elif", "else", "except", "finally", "for", "from", "global",
		"if", "import", "in", "is", "lambda", "nonlocal", "not", "or", "pass", "raise", "return",
		"try", "while", "with", "yield":
		return true
	}
	return false
}

func pythonLiteral(l *lexer) Kind {
	if l.peek(0) == '#' {
		l.skipLine()
		return Comment
	}
	n := 0
	for n < 2 && strings.IndexByte("rRbBuUfFtT", l.peek(n)) >= 0 {
		n++
	}
	if l.peek(n) != '"' && l.peek(n) != '\'' {
		return 0
	}
	prefix := l.rest()[:n]
	l.skip(n)
	quote := l.rest()[:1]
	if l.at(`"""`) || l.at("'''") {
		quote = l.rest()[:3]
	}
	if !strings.ContainsAny(prefix, "fFtT") || !formatString(l, quote) {
		l.quoted(quote, len(quote) == 3)
	}
	return String
}

// formatString consumes an f-string, whose holes may hold its own quote. At a
// malformed one it consumes nothing, and reads no later holes either.
func formatString(l *lexer, quote string) bool {
	start := l.pos
	l.skip(len(quote))
	for open := 0; !l.done() && !l.misled && (len(quote) == 3 || l.peek(0) != '\n'); {
		switch c := l.peek(0); {
		case l.at(quote):
			l.skip(len(quote))
			return true
		case c == '\\' && l.peek(1) != '{':
			l.escape()
		case l.at("{{") && open == 0:
			l.skip(2)
		case c == '{':
			l.hole("}:")
			open++
		case c == '}' && open > 0:
			open--
			l.pos++
		default:
			l.pos++
		}
	}
	l.pos, l.misled = start, true
	return false
}

func pythonOutline(o *outline) {
	for i := 0; i < o.Len(); i++ {
		if !o.Is(i, "def", "class") || o.At(i+1).Kind != Ident {
			continue
		}
		body := o.find(i+2, ":", "def", "class")
		if body < 0 {
			continue
		}
		first := i
		if o.Is(i-1, "async") {
			first--
		}
		if last := suiteEnd(o, first, body); o.Is(i, "class") {
			o.addType(o.At(i+1).Text, body, last)
		} else {
			o.addFunc(first, i+1, body, last)
		}
	}
}

// suiteEnd returns the last token of the statement that starts at first and has
// its colon at body.
func suiteEnd(o *outline, first, body int) int {
	indent := o.column(first)
	i := body + 1
	for i < o.Len() && (!o.StartsLine(i) || o.Is(i-1, `\`) || o.column(i) > indent) {
		i = o.Next(i)
	}
	return i - 1
}

// column returns the width of the white space just before token i.
func (o *outline) column(i int) int {
	before := o.text[:o.At(i).Offset]
	indent := before[len(strings.TrimRight(before, " \t")):]
	return len(indent) + 7*strings.Count(indent, "\t")
}

// doctests returns each run of lines in a string from a ">>>" to a blank line.
func doctests(f *File) []Span {
	var spans []Span
	for _, t := range f.Tokens {
		if t.Kind != String || !strings.Contains(t.Text, ">>> ") {
			continue
		}
		offset, inside := t.Offset, false
		for line := range strings.Lines(t.Text) {
			text := strings.TrimLeft(strings.TrimSpace(line), `"'`)
			if !inside && strings.HasPrefix(text, ">>> ") {
				spans, inside = append(spans, Span{Start: offset}), true
			}
			offset += len(line)
			if inside = inside && text != ""; inside {
				spans[len(spans)-1].End = offset
			}
		}
	}
	return spans
}
