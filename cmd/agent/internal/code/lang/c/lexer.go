package c

import (
	"regexp"
	"strings"
	"sync"

	"countersign/cmd/agent/internal/code/syntax"
)

// pattern compiles expr when it is first used, so that the program starts quickly.
func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

var (
	directiveStart = pattern(`^#[ \t]*(\w*)`)
	neverTrue      = pattern(`^#[ \t]*if[ \t]+0\b`)
	// valueMacro matches a macro that fits a line, and gives a value that is computed or written out.
	valueMacro = pattern(`^#[ \t]*define[ \t]+\w+(?:\([\w, ]*\))?[ \t]+(?:"[^"\\]*"|[^{};#\\"]*[\w)']|[^{};#\\"]*\])[ \t]*(?:/\*.*\*/|//.*)?\r?$`)
	rawString  = pattern(`^(?:u8|[uUL])?R"([^ ()\\\t\n]{0,16})\(`)
	wideString = pattern(`^(?:u8|[uUL])["']`)
	// separated matches a number such as 1'000'000.
	separated = pattern(`^\d\w*(?:'\w+)+(?:\.[\w']+)?`)
)

func token(l *syntax.Lexer) syntax.TokenKind {
	const longestStart = 64
	start := l.Rest()[:min(len(l.Rest()), longestStart)]
	switch c := l.Peek(0); {
	case c == '#':
		return directive(l)
	case c == '\\' && syntax.IsLineBreak(l.Peek(1)):
		l.Skip(1)
		return syntax.Comment
	case strings.IndexByte("uULR", c) >= 0 && prefixedString(l, start):
		return syntax.String
	case syntax.IsDigit(c) && startsSeparatedNumber(start):
		l.Skip(len(separated().FindString(start)))
		return syntax.Number
	case syntax.IsLetter(c) && strings.HasSuffix(l.Path, ".c"):
		return nameInC(l)
	}
	return l.CommentOrQuote()
}

func startsSeparatedNumber(text string) bool {
	return strings.Contains(text, "'") && separated().MatchString(text)
}

// prefixedString consumes a string such as L"a" or R"(a)", and reports whether there was one.
func prefixedString(l *syntax.Lexer, start string) bool {
	if m := rawString().FindStringSubmatch(start); m != nil {
		l.Skip(len(m[0]))
		l.SkipPast(")" + m[1] + `"`)
		return true
	}
	prefix := wideString().FindString(start)
	if prefix != "" {
		l.Skip(len(prefix) - 1)
		l.Quoted(prefix[len(prefix)-1:], false)
	}
	return prefix != ""
}

// nameInC consumes a word that only C++ reserves. In a C file it is a plain name.
func nameInC(l *syntax.Lexer) syntax.TokenKind {
	n := 0
	for c := l.Peek(0); syntax.IsLetter(c) || syntax.IsDigit(c); c = l.Peek(n) {
		n++
	}
	if !cppKeywords.Has(l.Rest()[:n]) {
		return 0
	}
	l.Word()
	return syntax.Ident
}

// directive reads a line of the preprocessor. An include is one token, and a macro
// with a plain value is code. The others count as comments, so that the code round
// them parses as if they were not there.
func directive(l *syntax.Lexer) syntax.TokenKind {
	m := directiveStart().FindStringSubmatch(l.Rest())
	line := logicalLine(l.Rest())
	switch name := m[1]; {
	case name == "include":
		code, _, _ := strings.Cut(line, "/*")
		code, _, _ = strings.Cut(code, " //")
		l.Skip(len(strings.TrimRight(code, " \t\r")))
		return syntax.Keyword
	case name == "define" && isValueMacro(line):
		l.Skip(len(m[0]))
		return syntax.Keyword
	case neverTrue().MatchString(line):
		line = branch(l.Rest(), len(l.Rest()))
	case strings.HasPrefix(name, "el"):
		// Each branch may open the same bracket, of which only one is closed.
		if text := branch(l.Rest(), longestBranch); len(text) < longestBranch && !isBalanced(text) {
			line = text
		}
	}
	l.Skip(len(strings.TrimRight(line, "\r\n")))
	return syntax.Comment
}

func isValueMacro(line string) bool {
	if len(line) >= longestMacro {
		return false
	}
	return valueMacro().MatchString(line) && isBalanced(line)
}

// Bounds on what is looked at without being consumed, in bytes.
const (
	longestMacro  = 300
	longestBranch = 2000
)

// logicalLine returns the first line, with those that a backslash or a comment joins to it.
func logicalLine(text string) string {
	quoted := false
	for i := 0; i < len(text); i++ {
		switch rest := text[i:]; {
		case rest[0] == '\n':
			return text[:i]
		case strings.HasPrefix(rest, "\\\r\n"):
			i += 2
		case rest[0] == '\\':
			i++
		case rest[0] == '"':
			quoted = !quoted
		case strings.HasPrefix(rest, "/*") && !quoted:
			comment, _, _ := strings.Cut(rest[2:], "*/")
			i += len(comment) + 3
		}
	}
	return text
}

// branch returns the text from a conditional directive up to its #else, #elif or #endif,
// or up to the first line past the limit.
func branch(text string, limit int) string {
	var size, depth int
	for line := range strings.Lines(text) {
		if m := directiveStart().FindStringSubmatch(strings.TrimLeft(line, " \t")); m != nil && size > 0 {
			switch name := m[1]; {
			case strings.HasPrefix(name, "if"):
				depth++
			case name == "endif" && depth > 0:
				depth--
			case name == "endif", strings.HasPrefix(name, "el") && depth == 0:
				return text[:size]
			}
		}
		size += len(line)
		if size >= limit {
			break
		}
	}
	return text[:size]
}

var commentOrString = pattern(`(?s)/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'`)

func isBalanced(text string) bool {
	text = commentOrString().ReplaceAllString(text, "")
	return strings.Count(text, "{") == strings.Count(text, "}") && strings.Count(text, "(") == strings.Count(text, ")")
}
