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
	case c == '#' && (syntax.IsLetter(l.Peek(1)) || l.Peek(1) == '$'):
		l.Skip(1)
		l.Word()
		return syntax.Ident
	case c == '`':
		template(l)
	case c == '/' && wantsOperand(l, l.Last()) && regexLiteral(l):
	case c == '<' && wantsOperand(l, l.Last()) && opensElement(l) && l.Try(func() bool { return element(l) }):
	default:
		return 0
	}
	return syntax.String
}

// wantsOperand reports whether a value may follow token i, as opposed to an operator.
func wantsOperand(l *syntax.Lexer, i int) bool {
	if l.Is(i, "!") && l.Joined(i) { // TypeScript's x! / 2
		i--
	}
	switch t := l.At(i); t.Text {
	case ")":
		return l.Is(l.Partner(i)-1, "if", "while", "for")
	case "]", "++", "--":
		return false
	default:
		return t.Kind != syntax.Ident && t.Kind != syntax.Number && t.Kind != syntax.String && !constants.Has(t.Text)
	}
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

func regexLiteral(l *syntax.Lexer) bool {
	const longest = 1 << 14
	class := false
	for n := 1; n < min(longest, len(l.Rest())) && l.Peek(n) != '\n'; n++ {
		switch c := l.Peek(n); {
		case c == '\\':
			n++
		case c == '[' || c == ']':
			class = c == '['
		case c == '/' && !class:
			l.Skip(n + 1)
			l.Word()
			return true
		}
	}
	return false
}

// opensElement tells JSX from type parameters, and from the cast "<T>x" of plain TypeScript.
func opensElement(l *syntax.Lexer) bool {
	if syntax.Words(".ts .mts .cts").Has(strings.ToLower(path.Ext(l.Path))) {
		return false
	}
	afterName := strings.TrimLeftFunc(l.Rest()[1:], func(r rune) bool { return r < 0x80 && syntax.IsLetter(byte(r)) })
	generic := strings.HasPrefix(afterName, ",") || strings.HasPrefix(afterName, " extends ")
	return !generic && (syntax.IsLetter(l.Peek(1)) || l.Peek(1) == '>')
}

// element consumes a JSX element with its children, and reports whether it has an end.
func element(l *syntax.Lexer) bool {
	for depth, inTag := 0, false; !l.Done(); {
		switch c := l.Peek(0); {
		case c == '{':
			hole(l)
		case inTag && (c == '"' || c == '\''):
			l.Skip(1)
			l.SkipPast(string(c))
		case inTag && l.Sees("/>"), !inTag && l.Sees("</"):
			l.SkipPast(">")
			depth, inTag = depth-1, false
			if depth == 0 {
				return true
			}
		case c == '<' && !inTag:
			l.Skip(1)
			depth, inTag = depth+1, true
		default:
			l.Skip(1)
			inTag = inTag && c != '>'
		}
	}
	return false
}
