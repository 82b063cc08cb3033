package syntax

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxNesting bounds strings within strings, so that no text exhausts the stack.
const maxNesting = 32

// A Lexer splits a text into tokens. Its Code holds the tokens that it has so far.
//
// A hole is a place in a string that holds code, such as the {x} of an f-string.
type Lexer struct {
	Code
	Path string

	grammar    *Grammar
	text       string
	start, pos int // of the token at hand
	line       int
	lineBroken bool // a line has ended since the latest token
	comments   []Token
	open       []int // the brackets that are not closed yet
	first      int   // the first token of the innermost hole
	nesting    int   // how many holes are open
	tryFailed  bool
}

// Tokenize returns the code and the comments of a text. Only white space lies
// between them.
func Tokenize(g *Grammar, path, text string) (Code, []Token) {
	l := &Lexer{Path: path, grammar: g, text: text, line: 1, lineBroken: true}
	l.tokens = make([]Token, 0, len(text)/6)
	l.lineOffsets = make([]int, 1, strings.Count(text, "\n")+2)
	for line := range strings.Lines(text) {
		l.lineOffsets = append(l.lineOffsets, l.lineOffsets[len(l.lineOffsets)-1]+len(line))
	}
	if g.Markup != nil {
		l.markup = g.Markup(path, text)
	}
	for _, markup := range l.markup {
		l.readAll(text[:markup.Start])
		l.passOver(text[:markup.End])
	}
	l.readAll(text)
	return l.Code, l.comments
}

// readAll reads the rest of text as code. No token goes past its end.
func (l *Lexer) readAll(text string) {
	l.text = text
	for l.skipSpace(); !l.Done(); l.skipSpace() {
		l.next()
	}
}

// passOver makes one comment of the rest of text.
func (l *Lexer) passOver(text string) {
	l.text = text
	l.skipSpace()
	l.Skip(len(strings.TrimRight(l.Rest(), " \t\r\n")))
	if l.pos > l.start {
		l.emit(Comment)
	}
	l.open = nil
	l.lineBroken = true
}

func (l *Lexer) skipSpace() {
	for l.pos < len(l.text) && isSpace(l.text[l.pos]) {
		if l.text[l.pos] == '\n' {
			l.lineBroken = true
		}
		l.pos++
	}
	l.start = l.pos
}

// next reads one token, or all the pieces of a string with holes.
func (l *Lexer) next() {
	first := l.Len()
	kind := l.grammar.Token(l)
	if kind == 0 {
		kind = l.plain()
	}
	if l.start == l.pos { // the text ends in a hole
		return
	}
	l.emit(kind)
	if last := l.Len() - 1; last > first {
		l.pair(first, last)
	} else if kind == Operator {
		l.pairBracket(last)
	}
}

func (l *Lexer) emit(kind TokenKind) {
	for l.lineOffsets[l.line] <= l.start {
		l.line++
	}
	t := Token{Kind: kind, Text: l.text[l.start:l.pos], Offset: l.start, Line: l.line, startsLine: l.lineBroken}
	if kind == Comment {
		l.comments = append(l.comments, t)
		return
	}
	l.tokens = append(l.tokens, t)
	l.lineBroken = false
}

func (l *Lexer) pair(first, last int) {
	l.tokens[first].toPartner = int32(last - first)
	l.tokens[last].toPartner = int32(first - last)
}

func (l *Lexer) pairBracket(i int) {
	switch text := l.At(i).Text; text {
	case "(", "[", "{":
		l.open = append(l.open, i)
	case ")", "]", "}":
		// Looking a few brackets down gets past one that was never closed.
		opener := string("([{"[strings.Index(")]}", text)])
		for n := len(l.open) - 1; n >= max(0, len(l.open)-3); n-- {
			if l.Is(l.open[n], opener) {
				l.pair(l.open[n], i)
				l.open = l.open[:n]
				return
			}
			if l.Is(l.open[n], "{") {
				return
			}
		}
	}
}

// plain consumes a number, a word or an operator.
func (l *Lexer) plain() TokenKind {
	c := l.Peek(0)
	isFraction := c == '.' && IsDigit(l.Peek(1)) && !l.grammar.NumberMembers
	if IsDigit(c) || isFraction {
		l.number()
		return Number
	}
	if !l.Word() {
		l.operator()
		return Operator
	}
	// A member may bear a keyword's name.
	member := l.Is(l.Last(), ".", "?.") && !l.lineBroken
	if !member && l.grammar.Keywords.Has(l.text[l.start:l.pos]) {
		return Keyword
	}
	return Ident
}

func (l *Lexer) number() {
	exponent := byte('e')
	if l.Sees("0x") || l.Sees("0X") {
		exponent = 'p'
	}
	for hasPoint := false; ; l.pos++ {
		switch c := l.Peek(0); {
		case IsDigit(c), IsLetter(c):
		case c == '.':
			if hasPoint || !l.pointIsDecimal() {
				return
			}
			hasPoint = true
		case c == '+', c == '-':
			if !l.signIsOfExponent(exponent) {
				return
			}
		default:
			return
		}
	}
}

// pointIsDecimal reports whether the point at hand belongs to the number before it.
// It does not in pair.0.1, 1..2 and 1.max(2).
func (l *Lexer) pointIsDecimal() bool {
	if !l.grammar.NumberMembers {
		return true
	}
	isMember := l.Is(l.Last(), ".")
	startsRangeOrMember := l.Peek(1) == '.' || IsLetter(l.Peek(1))
	return !isMember && !startsRangeOrMember
}

// signIsOfExponent reports whether the sign at hand belongs to the number, as in 1e-9.
// In 1usize-9 the "e" only ends a word.
func (l *Lexer) signIsOfExponent(exponent byte) bool {
	if l.text[l.pos-1]|lowerCaseBit != exponent {
		return false
	}
	return IsDigit(l.Peek(1)) && !IsLetter(l.text[l.pos-2])
}

func (l *Lexer) operator() {
	const longest = 4
	_, size := utf8.DecodeRuneInString(l.Rest())
	for n := 1; n < longest && strings.IndexByte("=<>&|+-*/.:?^", l.Peek(n)) >= 0; n++ {
		isSinglePoint := l.Peek(n) == '.' && l.Peek(n-1) != '.'
		startsFraction := isSinglePoint && IsDigit(l.Peek(n+1))
		if !startsFraction && l.grammar.Signs.Has(l.Rest()[:n+1]) {
			size = n + 1
		}
	}
	l.pos += size
}

// Word consumes a name, and reports whether there was one.
func (l *Lexer) Word() bool {
	start := l.pos
	for !l.Done() {
		if c := l.text[l.pos]; IsLetter(c) || IsDigit(c) {
			l.pos++
			continue
		}
		r, size := utf8.DecodeRuneInString(l.Rest())
		isWideLetter := r >= utf8.RuneSelf && unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
		if !isWideLetter && !strings.ContainsRune(l.grammar.NameSigns, r) {
			break
		}
		l.pos += size
	}
	return l.pos > start
}

// CommentOrQuote is a Token hook for the forms that many languages share: a comment
// that starts with // or /*, and a string of one line in either kind of quote.
func (l *Lexer) CommentOrQuote() TokenKind {
	switch {
	case l.Sees("//"):
		l.SkipLine()
		return Comment
	case l.Sees("/*"):
		l.Skip(2)
		l.SkipPast("*/")
		return Comment
	case l.Sees(`"`), l.Sees("'"):
		l.Quoted(l.Rest()[:1], false)
		return String
	}
	return 0
}

// Quoted consumes a string with backslash escapes. One that may not span lines
// ends with its line at the latest, so a lost quote spoils no more than that.
func (l *Lexer) Quoted(quote string, multiline bool) {
	l.Skip(len(quote))
	for !l.Done() {
		if l.Peek(0) == '\n' && !multiline {
			return
		}
		if l.Peek(0) == quote[0] && l.Sees(quote) {
			l.Skip(len(quote))
			return
		}
		l.SkipCharacter()
	}
}

// SkipCharacter consumes one byte of a string, or a backslash and what it escapes.
func (l *Lexer) SkipCharacter() {
	switch {
	case l.Peek(0) != '\\':
		l.Skip(1)
	case l.Sees("\\\r\n"):
		l.Skip(3)
	default:
		l.Skip(2)
	}
}

// Hole ends a piece of a string with the bracket at hand, and reads the code
// after it until ends reports true outside brackets.
func (l *Lexer) Hole(ends func() bool) {
	l.Skip(1)
	if l.nesting == maxNesting {
		return
	}
	l.emit(String)
	outerOpen := l.open
	outerFirst := l.first
	l.open = nil
	l.first = l.Len()
	l.nesting++
	for l.skipSpace(); !l.Done(); l.skipSpace() {
		if len(l.open) == 0 && ends() {
			break
		}
		l.next()
	}
	l.nesting--
	l.open = outerOpen
	l.first = outerFirst
}

// Try takes back all that scan consumed if it reports false. After one failure
// nothing is tried again, which keeps the work linear.
func (l *Lexer) Try(scan func() bool) bool {
	before := *l
	if !l.tryFailed && scan() {
		return true
	}
	*l = before
	l.tryFailed = true
	return false
}

// Last returns the index of the latest token, or -1 at the start of the text or of a hole.
func (l *Lexer) Last() int {
	if l.Len() == l.first {
		return -1
	}
	return l.Len() - 1
}

// Done reports whether the text is used up.
func (l *Lexer) Done() bool { return l.pos >= len(l.text) }

// Rest returns the text that is left.
func (l *Lexer) Rest() string { return l.text[l.pos:] }

// Sees reports whether s comes next.
func (l *Lexer) Sees(s string) bool { return strings.HasPrefix(l.Rest(), s) }

// Peek returns the byte n ahead, or 0.
func (l *Lexer) Peek(n int) byte {
	if l.pos+n < len(l.text) {
		return l.text[l.pos+n]
	}
	return 0
}

// Skip consumes n bytes.
func (l *Lexer) Skip(n int) { l.pos = min(l.pos+n, len(l.text)) }

// SkipLine consumes all up to the line break.
func (l *Lexer) SkipLine() {
	for !l.Done() && !IsLineBreak(l.text[l.pos]) {
		l.pos++
	}
}

// SkipPast consumes all up to and including end.
func (l *Lexer) SkipPast(end string) {
	_, after, _ := strings.Cut(l.Rest(), end)
	l.pos = len(l.text) - len(after)
}

// lowerCaseBit turns an ASCII capital into its small letter.
const lowerCaseBit = 0x20

// IsDigit reports whether c is an ASCII digit.
func IsDigit(c byte) bool { return '0' <= c && c <= '9' }

// IsLetter reports whether c is an ASCII letter or "_".
func IsLetter(c byte) bool { return c == '_' || isBetween(c|lowerCaseBit, 'a', 'z') }

// IsLineBreak reports whether c is a line feed or a carriage return.
func IsLineBreak(c byte) bool { return c == '\n' || c == '\r' }

// Capitalised reports whether a word starts with an ASCII capital.
func Capitalised(word string) bool { return word != "" && isBetween(word[0], 'A', 'Z') }

func isSpace(c byte) bool { return c == ' ' || isBetween(c, '\t', '\r') }

func isBetween(c, first, last byte) bool { return first <= c && c <= last }
