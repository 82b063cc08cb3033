package python

import (
	"strings"

	"countersign/cmd/agent/internal/code/syntax"
)

func token(l *syntax.Lexer) syntax.TokenKind {
	switch {
	case l.Peek(0) == '#':
		l.SkipLine()
		return syntax.Comment
	case l.Sees("\\\n"), l.Sees("\\\r\n"): // as a comment, it hides the line break
		l.SkipCharacter()
		return syntax.Comment
	}
	for _, phrase := range []string{"not in", "is not", "yield from"} {
		// White space, quotes and "(" all sort before the bytes that could go on with the word.
		if l.Sees(phrase) && l.Peek(len(phrase)) <= '(' {
			l.Skip(len(phrase))
			return syntax.Keyword
		}
	}
	n := 0 // the length of a string's prefix
	for n < 2 && strings.IndexByte("rRbBuUfFtT", l.Peek(n)) >= 0 {
		n++
	}
	if l.Peek(n) != '"' && l.Peek(n) != '\'' {
		return 0
	}
	formatted := strings.ContainsAny(l.Rest()[:n], "fFtT")
	l.Skip(n)
	quote := l.Rest()[:1]
	if l.Sees(`"""`) || l.Sees("'''") {
		quote = l.Rest()[:3]
	}
	if !formatted || !l.Try(func() bool { return formatString(l, quote) }) {
		l.Quoted(quote, len(quote) == 3)
	}
	return syntax.String
}

// formatString consumes an f-string, whose holes may hold its own quote. It
// reports whether the string has an end.
func formatString(l *syntax.Lexer, quote string) bool {
	endsHole := func() bool {
		startsConversion := l.Sees("!") && !l.Sees("!=")
		endsCode := l.Sees("}") || l.Sees(":")
		return endsCode || startsConversion
	}
	multiline := len(quote) == 3
	l.Skip(len(quote))
	for open := 0; !l.Done(); {
		switch {
		case l.Peek(0) == '\n' && !multiline:
			return false
		case l.Sees(quote):
			l.Skip(len(quote))
			return true
		case l.Sees(`\N{`):
			l.Skip(3)
		case l.Sees("{{") && open == 0:
			l.Skip(2)
		case l.Sees("{"):
			l.Hole(endsHole)
			open++
		case l.Sees("}") && open > 0:
			l.Skip(1)
			open--
		case l.Sees(`\{`):
			l.Skip(1)
		default:
			l.SkipCharacter()
		}
	}
	return false
}
