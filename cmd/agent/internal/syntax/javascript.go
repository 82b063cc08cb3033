package syntax

import "strings"

// javaScriptSyntax also serves TypeScript, where "<T>x" is a cast and not JSX.
func javaScriptSyntax(jsx bool) syntax {
	return syntax{
		language: JavaScript,
		keyword:  javaScriptKeyword,
		operators: ">>>= === !== **= <<= >>= >>> &&= ||= ??= ... == != <= >= += -= *= /= %= &= |= ^= " +
			"&& || ?? ?. ++ -- << >> ** =>",
		literal: func(l *lexer) Kind { return javaScriptLiteral(l, jsx) },
		outline: javaScriptOutline,
	}
}

func javaScriptKeyword(word string) bool {
	switch word {
	case "async", "await", "break", "case", "catch", "class", "const", "continue", "debugger",
		"default", "delete", "do", "else", "export", "extends", "false", "finally", "for",
		"function", "if", "import", "in", "instanceof", "let", "new", "null", "of", "return",
		"static", "super", "switch", "this", "throw", "true", "try", "typeof", "undefined", "var",
		"void", "while", "with", "yield":
		return true
	}
	return false
}

func javaScriptLiteral(l *lexer, jsx bool) Kind {
	switch c := l.peek(0); {
	case l.slashComment():
		return Comment
	case l.pos == 0 && l.at("#!"):
		l.skipLine()
		return Comment
	case c == '#' && (isLetter(l.peek(1)) || l.peek(1) == '$'):
		l.skip(1)
		l.word()
		return Ident
	case c == '"' || c == '\'':
		l.quoted(l.rest()[:1], false)
	case c == '`':
		template(l)
	case c == '/' && wantsOperand(l) && regexLiteral(l):
	case c == '<' && jsx && wantsOperand(l) && jsxElement(l):
	default:
		return 0
	}
	return String
}

// wantsOperand reports whether a value may start here, as opposed to an operator.
func wantsOperand(l *lexer) bool {
	switch l.last.Text {
	case ")":
		return l.afterHead
	case "]", "++", "--", "this", "super", "true", "false", "null", "undefined":
		return false
	case "!": // TypeScript's x! / 2
		before := strings.TrimRight(l.text[:l.last.Offset], "!")
		return before == "" || !isLetter(before[len(before)-1]) && !strings.HasSuffix(before, ")") && !strings.HasSuffix(before, "]") ||
			strings.HasSuffix(before, "return")
	}
	return l.last.Kind != Ident && l.last.Kind != Number && l.last.Kind != String
}

func template(l *lexer) {
	l.skip(1)
	for !l.done() && l.peek(0) != '`' {
		switch {
		case l.peek(0) == '\\':
			l.escape()
		case l.at("${"):
			l.skip(1)
			l.hole("}")
		default:
			l.pos++
		}
	}
	l.skip(1)
}

func regexLiteral(l *lexer) bool {
	const longest = 1 << 14
	class := false
	for n := 1; n < longest && l.pos+n < len(l.text) && l.peek(n) != '\n'; n++ {
		switch c := l.peek(n); {
		case c == '\\':
			n++
		case c == '[' || c == ']':
			class = c == '['
		case c == '/' && !class:
			l.skip(n + 1)
			l.skipWhile(isLetter)
			return true
		}
	}
	return false
}

// jsxElement consumes an element with its children, or nothing if it has no end.
func jsxElement(l *lexer) bool {
	name := strings.TrimLeftFunc(l.rest()[1:], func(r rune) bool { return r < 0x80 && isLetter(byte(r)) })
	if !isLetter(l.peek(1)) && l.peek(1) != '>' || strings.HasPrefix(name, ",") || strings.HasPrefix(name, " extends ") {
		return false
	}
	start, last := l.pos, l.last
	for depth, inTag := 0, false; !l.done() && !l.misled; {
		switch c := l.peek(0); {
		case c == '{':
			l.hole("}")
		case inTag && (c == '"' || c == '\''):
			l.skip(1)
			l.skipPast(string(c))
		case inTag && l.at("/>"), !inTag && l.at("</"):
			l.skipPast(">")
			if depth, inTag = depth-1, false; depth == 0 {
				return true
			}
		case c == '<' && !inTag:
			depth, inTag = depth+1, true
			l.pos++
		default:
			inTag = inTag && c != '>'
			l.pos++
		}
	}
	l.pos, l.last, l.misled = start, last, true
	return false
}

func javaScriptOutline(o *outline) {
	for i := 0; i < o.Len(); i++ {
		if kind := o.At(i).Kind; kind != Ident && kind != Keyword {
			continue
		}
		if o.Is(i, "class") {
			javaScriptClass(o, i)
			continue
		}
		body := declaredBody(o.Code, i)
		if body < 0 {
			body = boundBody(o.Code, i)
		}
		if body < 0 {
			continue
		}
		if o.Is(body, "{") {
			o.addFunc(i, i, body, o.closer(body))
		} else {
			o.addFunc(i, i, body, expressionEnd(o.Code, body+1))
		}
		i = body - 1
	}
}

func javaScriptClass(o *outline, i int) {
	name := o.At(i + 1)
	if name.Kind != Ident && o.Is(i-1, "=") {
		name = o.At(i - 2)
	}
	if open := o.find(o.SkipAngles(i+2)-1, "{", ";", ":"); open >= 0 && name.Kind == Ident {
		o.addType(name.Text, open, o.closer(open))
	}
}

// declaredBody returns the brace of the function or method named at i, or -1.
func declaredBody(c Code, i int) int {
	if !c.Is(i+1, "(", "<") || c.Is(i, "function", "async") || c.Is(i-1, ".", "?.", "extends", "?", "case") {
		return -1
	}
	if c.Is(i, "if", "for", "while", "switch", "with", "await") || c.Is(c.Partner(i-1)-1, "try") {
		return -1
	}
	if body := afterParameters(c, i+1); c.Is(body, "{") {
		return body
	}
	return -1
}

// boundBody returns the brace or arrow of the function that is assigned to the
// name at i, or -1.
func boundBody(c Code, i int) int {
	value := i + 2
	switch {
	case c.Is(i+1, ":") && c.Is(i-1, "const", "let", "var"):
		if value = c.find(i+2, "=", ";", "const", "let", "var") + 1; value == 0 {
			return -1
		}
	case c.Is(i+1, "="), c.Is(i+1, ":") && c.Is(i-1, "{", ","):
	default:
		return -1
	}
	if c.Is(value, "async") {
		value++
	}
	body := value + 1
	switch {
	case c.Is(i-1, "type"):
		return -1
	case c.Is(value, "function"):
		if body = afterParameters(c, c.find(value, "(", ";")); c.Is(body, "{") {
			return body
		}
	case c.At(value).Kind != Ident:
		body = afterParameters(c, value)
	}
	switch {
	case !c.Is(body, "=>") || body+1 == c.Len():
		return -1
	case c.Is(body+1, "{"):
		return body + 1
	case c.Is(i+1, ":") && c.Is(body+1, "void", "string", "number", "boolean", "any", "unknown", "Promise") && !c.Is(body+2, "."):
		return -1 // the type of a member or parameter
	}
	return body
}

// afterParameters returns the index after the parameters at i and their return
// type, or -1 if there are no parameters.
func afterParameters(c Code, i int) int {
	if i = c.SkipAngles(i); !c.Is(i, "(") {
		return -1
	}
	if i = c.Next(i); !c.Is(i, ":") {
		return i
	}
	for range maxHeader {
		functionType := c.Is(i, "(") && (c.Is(i+1, ")", "...") || c.Is(i+2, ":", "?"))
		i = max(c.Next(i), c.SkipAngles(i))
		operand := c.Is(i-1, ":", "|", "&", "is", "=>") || functionType && c.Is(i, "=>")
		if !operand && (c.Is(i, "{", "=>", ";", ",", "=", "") || c.Partner(i) < i || c.StartsLine(i)) {
			break
		}
	}
	return i
}

// expressionEnd returns the last token of the expression that starts at i.
func expressionEnd(c Code, i int) int {
	for i = c.Next(i); i < c.Len() && !c.Is(i, ",") && c.Partner(i) >= i; i = c.Next(i) {
		if c.Is(i, ";") {
			return i
		}
		dangling := c.At(i-1).Kind == Operator && !c.Is(i-1, ")", "]", "}", "++", "--")
		if c.StartsLine(i) && !dangling && (c.At(i).Kind != Operator || c.Is(i, "@")) {
			break
		}
	}
	return i - 1
}
