package syntax

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxNesting bounds strings within strings, so that no text exhausts the stack.
const maxNesting = 64

type lexer struct {
	syntax
	text    string
	pos     int
	nesting int
	// last is the latest token that is no comment; its Line is not set.
	last Token
	// heads records, for each open parenthesis, whether it follows "if", "while"
	// or "for"; afterHead, whether the latest one to close did.
	heads     []bool
	afterHead bool
	// misled is set once an f-string or JSX element has proved to have no end.
	// None is tried after that, which keeps the work linear.
	misled bool
}

func tokenize(text string, syn syntax) []Token {
	l := lexer{syntax: syn, text: text}
	tokens := make([]Token, 0, len(text)/6)
	line, counted := 1, 0
	for t, ok := l.next(); ok; t, ok = l.next() {
		line += strings.Count(text[counted:t.Offset], "\n")
		t.Line, counted = line, t.Offset
		tokens = append(tokens, t)
	}
	return tokens
}

func (l *lexer) next() (Token, bool) {
	l.skipWhile(isSpace)
	if l.done() {
		return Token{}, false
	}
	start := l.pos
	kind := l.literal(l)
	if kind == 0 {
		kind = l.plain()
	}
	t := Token{Kind: kind, Text: l.text[start:l.pos], Offset: start}
	if kind != Comment {
		l.remember(t)
	}
	return t, true
}

func (l *lexer) remember(t Token) {
	switch n := len(l.heads); {
	case t.Text == "(":
		l.heads = append(l.heads, l.last.Text == "if" || l.last.Text == "while" || l.last.Text == "for")
	case t.Text == ")" && n > 0:
		l.afterHead, l.heads = l.heads[n-1], l.heads[:n-1]
	}
	l.last = t
}

// plain consumes a number, a word or an operator.
func (l *lexer) plain() Kind {
	start := l.pos
	if isDigit(l.peek(0)) || l.peek(0) == '.' && isDigit(l.peek(1)) && l.language != Rust {
		l.number()
		return Number
	}
	if l.word() {
		// A member may bear a keyword's name, as in promise.catch.
		member := l.language == JavaScript && (l.last.Text == "." || l.last.Text == "?.")
		if !member && l.keyword(l.text[start:l.pos]) {
			return Keyword
		}
		return Ident
	}
	l.operator()
	return Operator
}

func (l *lexer) word() bool {
	start := l.pos
	for !l.done() {
		r, size := utf8.DecodeRuneInString(l.rest())
		dollar := r == '$' && (l.language == JavaScript || l.language == Java)
		if r != '_' && !dollar && !unicode.IsLetter(r) && !unicode.IsDigit(r) && (r < utf8.RuneSelf || !unicode.IsMark(r)) {
			break
		}
		l.pos += size
	}
	return l.pos > start
}

func (l *lexer) number() {
	exponent := byte('e')
	if l.at("0x") || l.at("0X") {
		exponent = 'p'
	}
	for dotted := false; ; l.pos++ {
		switch c := l.peek(0); {
		case isDigit(c) || isLetter(c):
		case c == '.' && !dotted && l.fraction():
			dotted = true
		case (c == '+' || c == '-') && l.text[l.pos-1]|0x20 == exponent && isDigit(l.peek(1)) && !strings.HasSuffix(l.text[:l.pos], "size"):
		default:
			return
		}
	}
}

// fraction tells the point in 1.5 from those in Rust's 1..5, 1.max(2) and t.0.1.
func (l *lexer) fraction() bool {
	return l.language != Rust || l.last.Text != "." && l.peek(1) != '.' && !isLetter(l.peek(1))
}

func (l *lexer) operator() {
	if strings.IndexByte("()[]{},;", l.peek(0)) < 0 && strings.IndexByte("=<>&|+-*/.:?^", l.peek(1)) >= 0 {
		for op := range strings.SplitSeq(l.operators, " ") {
			if l.at(op) && (op != "?." || !isDigit(l.peek(2))) {
				l.pos += len(op)
				return
			}
		}
	}
	_, size := utf8.DecodeRuneInString(l.rest())
	l.pos += size
}

// slashComment consumes a comment in the style of C.
func (l *lexer) slashComment() bool {
	switch {
	case l.at("//"):
		l.skipLine()
	case l.at("/*"):
		l.skip(2)
		l.skipPast("*/")
	default:
		return false
	}
	return true
}

// quoted consumes a string with backslash escapes. One that may not span lines
// ends with its line at the latest, so a lost quote spoils no more than that.
func (l *lexer) quoted(quote string, multiline bool) {
	l.skip(len(quote))
	for !l.done() && (multiline || l.peek(0) != '\n') {
		switch {
		case l.at(quote):
			l.skip(len(quote))
			return
		case l.peek(0) == '\\':
			l.escape()
		default:
			l.pos++
		}
	}
}

func (l *lexer) escape() {
	if l.at("\\\r\n") {
		l.pos++
	}
	l.skip(2)
}

// hole consumes the code inside a string, from its "{" to the first of the
// stop bytes outside brackets, which it leaves.
func (l *lexer) hole(stops string) {
	l.skip(1)
	if l.nesting == maxNesting {
		return
	}
	l.nesting++
	defer func() { l.nesting-- }()
	l.last = Token{}
	for depth := 0; ; {
		l.skipWhile(isSpace)
		if l.done() || depth <= 0 && strings.IndexByte(stops, l.peek(0)) >= 0 {
			return
		}
		switch t, _ := l.next(); t.Text {
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			depth--
		}
	}
}

func (l *lexer) done() bool       { return l.pos >= len(l.text) }
func (l *lexer) rest() string     { return l.text[l.pos:] }
func (l *lexer) at(s string) bool { return strings.HasPrefix(l.rest(), s) }
func (l *lexer) skip(n int)       { l.pos = min(l.pos+n, len(l.text)) }

func (l *lexer) skipLine() {
	l.skipWhile(func(c byte) bool { return c != '\n' && c != '\r' })
}

func (l *lexer) peek(n int) byte {
	if l.pos+n < len(l.text) {
		return l.text[l.pos+n]
	}
	return 0
}

func (l *lexer) skipWhile(ok func(byte) bool) {
	for !l.done() && ok(l.text[l.pos]) {
		l.pos++
	}
}

func (l *lexer) skipPast(end string) {
	_, after, _ := strings.Cut(l.rest(), end)
	l.pos = len(l.text) - len(after)
}

func isSpace(c byte) bool  { return c == ' ' || '\t' <= c && c <= '\r' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return c == '_' || 'a' <= c|0x20 && c|0x20 <= 'z' }
