package javascript

import (
	"path"
	"strings"

	"countersign/cmd/agent/internal/code/syntax"
)

func token(l *syntax.Lexer) syntax.TokenKind {
	switch c := l.Peek(0); {
	case l.Sees("//"), l.Sees("/*"), c == '"', c == '\'':
		return l.CommentOrQuote()
	case l.Len() == 0 && l.Sees("#!"):
		l.SkipLine()
		return syntax.Comment
	case c == '#' && startsName(l.Peek(1)): // a private member
		l.Skip(1)
		l.Word()
		return syntax.Ident
	case c == '`':
		template(l)
	case c == '/' && regexLiteral(l):
	case c == '<' && jsx(l):
	default:
		return 0
	}
	return syntax.String
}

func startsName(c byte) bool { return syntax.IsLetter(c) || c == '$' }

// wantsOperand reports whether a value may come next, as opposed to an operator.
func wantsOperand(l *syntax.Lexer) bool {
	i := l.Last()
	if l.Is(i, "!") && l.Joined(i) { // TypeScript's x! / 2
		i--
	}
	t := l.At(i)
	switch t.Text {
	case ")":
		return l.Is(l.Partner(i)-1, "if", "while", "for")
	case "]", "++", "--":
		return false
	}
	switch t.Kind {
	case syntax.Ident, syntax.Number, syntax.String:
		return false
	}
	return !constants.Has(t.Text)
}

func hole(l *syntax.Lexer) { l.Hole(func() bool { return l.Sees("}") }) }

func template(l *syntax.Lexer) {
	l.Skip(1)
	for !l.Done() && l.Peek(0) != '`' {
		if l.Sees("${") {
			l.Skip(1)
			hole(l)
		} else {
			l.SkipCharacter()
		}
	}
	l.Skip(1)
}

// regexLiteral consumes a regular expression, and reports whether there was one.
func regexLiteral(l *syntax.Lexer) bool {
	if !wantsOperand(l) {
		return false
	}
	const longest = 1 << 14
	inClass := false
	for n := 1; n < min(longest, len(l.Rest())) && l.Peek(n) != '\n'; n++ {
		switch c := l.Peek(n); {
		case c == '\\':
			n++
		case c == '[' || c == ']':
			inClass = c == '['
		case c == '/' && !inClass:
			l.Skip(n + 1)
			l.Word()
			return true
		}
	}
	return false
}

// jsx consumes a JSX element, and reports whether there was one.
func jsx(l *syntax.Lexer) bool {
	if !wantsOperand(l) || !opensElement(l) {
		return false
	}
	return l.Try(func() bool { return element(l) })
}

// opensElement tells JSX from type parameters, and from the cast "<T>x" of plain TypeScript.
func opensElement(l *syntax.Lexer) bool {
	if syntax.Words(".ts .mts .cts").Has(strings.ToLower(path.Ext(l.Path))) {
		return false
	}
	afterName := strings.TrimLeftFunc(l.Rest()[1:], func(r rune) bool { return r < 0x80 && syntax.IsLetter(byte(r)) })
	generic := strings.HasPrefix(afterName, ",") || strings.HasPrefix(afterName, " extends ")
	isTag := syntax.IsLetter(l.Peek(1)) || l.Peek(1) == '>'
	return isTag && !generic
}

// element consumes a JSX element with its children, and reports whether it has an end.
func element(l *syntax.Lexer) bool {
	depth := 0
	inTag := false
	for !l.Done() {
		c := l.Peek(0)
		isQuote := c == '"' || c == '\''
		switch {
		case c == '{':
			hole(l)
		case inTag && isQuote:
			l.Skip(1)
			l.SkipPast(string(c))
		case inTag && l.Sees("/>"), !inTag && l.Sees("</"):
			l.SkipPast(">")
			depth--
			inTag = false
			if depth == 0 {
				return true
			}
		case c == '<' && !inTag:
			l.Skip(1)
			depth++
			inTag = true
		default:
			l.Skip(1)
			inTag = inTag && c != '>'
		}
	}
	return false
}
