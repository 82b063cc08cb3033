package syntax

import "go/token"

func goSyntax() syntax {
	return syntax{
		language:  Go,
		keyword:   token.IsKeyword,
		operators: "<<= >>= &^= ... == != <= >= += -= *= /= %= &= |= ^= := && || <- ++ -- << >> &^",
		literal:   goLiteral,
		outline:   goOutline,
	}
}

func goLiteral(l *lexer) Kind {
	switch c := l.peek(0); {
	case l.slashComment():
		return Comment
	case c == '`':
		l.skip(1)
		l.skipPast("`")
	case c == '"' || c == '\'':
		l.quoted(l.rest()[:1], false)
	default:
		return 0
	}
	return String
}

// goOutline finds declarations, and the literals that package-level variables
// are bound to. A closure counts as part of the function round it.
func goOutline(o *outline) {
	for i := 0; i < o.Len(); i++ {
		if !o.Is(i, "func") {
			continue
		}
		first, name, receiver := i, i+1, ""
		switch {
		case o.Is(i-1, "=") && o.At(i-2).Kind == Ident && (o.Is(i-3, "var") || o.StartsLine(i-2)):
			first, name = i-2, i-2
		case !o.StartsLine(i) && !o.Is(i-1, ";"):
			continue
		case o.Is(i+1, "("):
			name, receiver = o.Next(i+1), goReceiver(o.Code, i+1)
		}
		if o.At(name).Kind != Ident || name > i && !o.Is(name+1, "(", "[") {
			continue
		}
		if body := goBody(o.Code, max(i, name)+1); body >= 0 {
			o.addFunc(first, name, body, o.closer(body)).Owner = receiver
			i = max(body, o.Partner(body))
		}
	}
}

func goReceiver(c Code, open int) string {
	name := ""
	for i := open + 1; i < c.Partner(open) && !c.Is(i, "["); i++ {
		if c.At(i).Kind == Ident {
			name = c.At(i).Text
		}
	}
	return name
}

func goBody(c Code, i int) int {
	for n := 0; n < maxHeader && i < c.Len() && !c.StartsLine(i); n, i = n+1, c.Next(i) {
		if c.Is(i, "{") && !c.Is(i-1, "struct", "interface") {
			return i
		}
	}
	return -1
}
