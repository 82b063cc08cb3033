package syntax

func javaSyntax() syntax {
	return syntax{
		language:  Java,
		keyword:   javaKeyword,
		operators: ">>>= <<= >>= >>> ... == != <= >= += -= *= /= %= &= |= ^= && || ++ -- << >> -> ::",
		literal:   javaLiteral,
		outline:   javaOutline,
	}
}

func javaKeyword(word string) bool {
	switch word {
	case "abstract", "assert", "boolean", "break", "byte", "case", "catch", "char", "class",
		"continue", "default", "do", "double", "else", "enum", "extends", "false", "final",
		"finally", "float", "for", "if", "implements", "import", "instanceof", "int", "interface",
		"long", "native", "new", "null", "package", "private", "protected", "public", "return",
		"short", "static", "strictfp", "super", "switch", "synchronized", "this", "throw",
		"throws", "transient", "true", "try", "void", "volatile", "while":
		return true
	}
	return false
}

func javaLiteral(l *lexer) Kind {
	switch c := l.peek(0); {
	case l.slashComment():
		return Comment
	case l.at(`"""`):
		l.quoted(`"""`, true)
	case c == '"' || c == '\'':
		l.quoted(l.rest()[:1], false)
	default:
		return 0
	}
	return String
}

func javaOutline(o *outline) {
	first := 0 // of the declaration at hand, after its leading annotations
	for i := 0; i < o.Len(); i++ {
		switch {
		case o.Is(i, ";", "{", "}"):
			first = i + 1
		case o.Is(i, "@") && !o.Is(i+1, "interface"):
			end := skipAnnotation(o.Code, i)
			if first == i {
				first = end
			}
			i = end - 1
		case o.At(i).Kind != Ident:
		case o.Is(i-1, "class", "interface", "enum", "record"):
			if open := o.find(i, "{", ";"); open >= 0 {
				o.addType(o.At(i).Text, open, o.closer(open))
			}
		default:
			if body := javaBody(o, i); body >= 0 {
				o.addFunc(first, i, body, o.closer(body))
			}
		}
	}
}

func skipAnnotation(c Code, i int) int {
	i += 2
	for c.Is(i, ".") {
		i += 2
	}
	if c.Is(i, "(") {
		return c.Next(i)
	}
	return i
}

// javaBody returns the brace of the method or constructor named at i, or -1.
func javaBody(o *outline, i int) int {
	if !o.Is(i+1, "(", "{") || o.Is(i-1, "new", ".") {
		return -1
	}
	constructor := o.ownerAt(i).name == o.At(i).Text
	if o.Is(i+1, "{") { // a record's compact constructor
		if constructor && o.Is(i-1, "public", "protected", "private", "{", "}", ";") {
			return i + 1
		}
		return -1
	}
	if o.Is(i-1, "{", ",") && !constructor { // an enum's constant
		return -1
	}
	switch after := o.Next(i + 1); {
	case o.Is(after, "{"):
		return after
	case o.Is(after, "throws"):
		return o.find(after, "{", ";")
	}
	return -1
}
