package rust

import (
	"strings"
	"unicode/utf8"

	"countersign/cmd/agent/internal/code/syntax"
)

func token(l *syntax.Lexer) syntax.TokenKind {
	n := 0 // the length of a string's prefix
	if l.Peek(0) == 'b' || l.Peek(0) == 'c' {
		n = 1
	}
	switch {
	case l.Sees("//"):
		l.SkipLine()
		return syntax.Comment
	case l.Sees("/*"):
		nestedComment(l)
		return syntax.Comment
	case l.Peek(n) == '"':
		l.Skip(n)
		l.Quoted(`"`, true)
		return syntax.String
	case l.Peek(n) == 'r':
		return raw(l, n+1)
	case l.Peek(n) == '\'':
		l.Skip(n)
		_, size := utf8.DecodeRuneInString(l.Rest()[1:])
		if l.Peek(1) == '\\' || l.Peek(1+size) == '\'' {
			l.Quoted("'", false)
			return syntax.String
		}
		l.Skip(1)
		l.Word()
		return syntax.Keyword // a lifetime or a label
	}
	return 0
}

// raw consumes a raw string or raw identifier whose prefix has n bytes.
func raw(l *syntax.Lexer, n int) syntax.TokenKind {
	hashes := 0
	for l.Peek(n+hashes) == '#' {
		hashes++
	}
	hasNamePrefix := n == 1 && hashes == 1 // as r#type has
	switch c := l.Peek(n + hashes); {
	case c == '"':
		l.Skip(n + hashes + 1)
		l.SkipPast(`"` + strings.Repeat("#", hashes))
		return syntax.String
	case hasNamePrefix && syntax.IsLetter(c):
		l.Skip(2)
		l.Word()
		return syntax.Ident
	}
	return 0
}

func nestedComment(l *syntax.Lexer) {
	l.Skip(2)
	for depth := 1; depth > 0 && !l.Done(); {
		switch {
		case l.Sees("/*"):
			depth++
			l.Skip(2)
		case l.Sees("*/"):
			depth--
			l.Skip(2)
		default:
			l.Skip(1)
		}
	}
}
