package search

import (
	"strings"

	"countersign/cmd/agent/internal/syntax"
)

// span is the tokens from lo up to, but not including, hi.
type span struct{ lo, hi int }

func one(i int) span          { return span{i, i + 1} }
func (s span) size() int      { return s.hi - s.lo }
func (s span) has(i int) bool { return s.lo <= i && i < s.hi }

// unit is what is known about one file. Indexes are into its Code.
type unit struct {
	syntax.Code
	dialect
	file  *syntax.File
	lang  syntax.Language
	tests []syntax.Span
	marks []mark
	// variables holds each declaration, in order, and declared the same by name.
	variables  []*variable
	declared   map[string][]*variable
	places     map[string][]int // where each word occurs
	vocabulary []string         // the names, in the order of their first use
}

// mark is one token's place in the structure.
type mark struct {
	parent int  // the bracket that encloses it, or -1
	starts bool // it starts a statement
	frozen bool // it is no part of an expression: a type, an import, a declared name
}

func newUnit(f *syntax.File) *unit {
	u := &unit{
		Code: f.Code, dialect: dialectOf(f.Language), file: f, lang: f.Language, tests: f.TestSpans(),
		marks: make([]mark, f.Code.Len()), declared: map[string][]*variable{}, places: map[string][]int{},
	}
	parent := -1
	for i := range u.Len() {
		if u.Partner(i) < i {
			parent = u.marks[u.Partner(i)].parent
		}
		u.marks[i].parent = parent
		u.marks[i].starts = u.opensStatement(i)
		if u.Partner(i) > i {
			parent = i
		}
		if u.word(i) && u.places[u.text(i)] == nil {
			u.vocabulary = append(u.vocabulary, u.text(i))
		}
		if u.word(i) || u.kind(i) == syntax.Keyword {
			u.places[u.text(i)] = append(u.places[u.text(i)], i)
		}
	}
	for i := range u.Len() {
		u.freeze(u.inert(i))
	}
	u.declare()
	return u
}

func (u *unit) mark(i int) mark {
	if i < 0 || i >= len(u.marks) {
		return mark{parent: -1, starts: true, frozen: true}
	}
	return u.marks[i]
}

func (u *unit) parent(i int) int       { return u.mark(i).parent }
func (u *unit) starts(i int) bool      { return u.mark(i).starts }
func (u *unit) frozen(i int) bool      { return u.mark(i).frozen }
func (u *unit) text(i int) string      { return u.At(i).Text }
func (u *unit) kind(i int) syntax.Kind { return u.At(i).Kind }
func (u *unit) word(i int) bool        { return u.kind(i) == syntax.Ident }
func (u *unit) member(i int) bool      { return u.Is(i-1, ".", "?.", "::") }
func (u *unit) python() bool           { return u.lang == syntax.Python }

// joined reports whether no space precedes token i.
func (u *unit) joined(i int) bool { return u.At(i-1).End() == u.At(i).Offset }

// src returns the text of a span as it is written.
func (u *unit) src(s span) string {
	if s.lo < 0 || s.size() <= 0 || s.hi > u.Len() {
		return ""
	}
	return u.file.Text[u.At(s.lo).Offset:u.At(s.hi-1).End()]
}

func (u *unit) inside(open int) span { return span{open + 1, max(open+1, u.Partner(open))} }

// lineStart returns the offset of the line that token i starts on.
func (u *unit) lineStart(i int) int {
	return strings.LastIndexByte(u.file.Text[:u.At(i).Offset], '\n') + 1
}

// lineEnd returns the offset past the line that token i ends on.
func (u *unit) lineEnd(i int) int {
	_, rest, _ := strings.Cut(u.file.Text[u.At(i).End():], "\n")
	return len(u.file.Text) - len(rest)
}

func (u *unit) indent(i int) string {
	line := u.file.Text[u.lineStart(i):]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

func (u *unit) opensStatement(i int) bool {
	parent := u.parent(i)
	if u.python() {
		return parent < 0 && u.Partner(i) >= i && (u.StartsLine(i) && !u.Is(i-1, `\`) || u.Is(i-1, ";"))
	}
	switch {
	case parent >= 0 && !u.Is(parent, "{"):
		return false
	case u.Is(i-1, "", ";", "{", "else"), u.Is(i-1, ")") && u.Is(u.Partner(i-1)-1, "if", "while", "for") && u.parenthesises():
		return true
	case !u.StartsLine(i):
		return false
	case u.Is(i-1, ":"):
		return u.Is(u.head(i-1), "case", "default")
	case u.lang == syntax.Go || u.lang == syntax.JavaScript && u.kind(i) != syntax.Operator:
		return u.endsOperand(i-1) || u.Is(i-1, "}", "return", "break", "continue")
	}
	return u.Is(i-1, "}") && u.kind(i) != syntax.Operator
}

// parenthesises reports whether the language puts its conditions in brackets.
func (u *unit) parenthesises() bool { return u.lang == syntax.Java || u.lang == syntax.JavaScript }

// head returns the first token of the statement that holds token i.
func (u *unit) head(i int) int {
	for !u.starts(i) {
		i = min(i-1, u.Partner(i-1))
	}
	return i
}

// statement returns the tokens from i to the start of the next statement.
func (u *unit) statement(i int) span {
	end := u.Next(i)
	for !u.starts(end) && u.Partner(end) >= end {
		end = u.Next(end)
	}
	return span{i, end}
}

// seek returns the first of the texts in s, outside brackets, or else s.hi.
func (u *unit) seek(s span, texts ...string) int {
	i := s.lo
	for i < s.hi && !u.Is(i, texts...) {
		i = u.Next(i)
	}
	return min(i, s.hi)
}

// split cuts s at its commas.
func (u *unit) split(s span) []span {
	var parts []span
	for i, lo := s.lo, s.lo; lo < s.hi; i = u.Next(i) {
		if i >= s.hi || u.Is(i, ",") && !u.inAngles(lo, i) {
			if i > lo {
				parts = append(parts, span{lo, min(i, s.hi)})
			}
			lo = i + 1
		}
	}
	return parts
}

// inAngles reports whether the comma at i is within type parameters, or those
// of a closure, that open at lo or later.
func (u *unit) inAngles(lo, i int) bool {
	for ; lo < i; lo = u.Next(lo) {
		if u.Is(lo, "<", "|", "lambda") && u.inert(lo).has(i) {
			return true
		}
	}
	return false
}

func (u *unit) freeze(s span) {
	for i := max(s.lo, 0); i < min(s.hi, u.Len()); i++ {
		u.marks[i].frozen = true
	}
}

// inert returns the tokens from i on that look like code to edit but are not.
func (u *unit) inert(i int) span {
	rust := u.lang == syntax.Rust
	switch u.text(i) {
	case "import", "from", "use", "package", "global", "nonlocal", "mod", "type", "interface", "struct", "enum":
		if u.starts(u.skipVisibility(i)) && (u.kind(i) == syntax.Keyword || u.word(i+1)) && (u.lang != syntax.Java || u.Is(i, "import", "package")) {
			return u.statement(i)
		}
	case "class", "impl", "trait":
		if !u.member(i) {
			return span{i, u.seek(u.statement(i), "{")}
		}
	case "if", "for", "while", "switch", "catch":
		if u.parenthesises() && u.Is(i+1, "(") {
			return one(i + 1)
		}
	case "#":
		return span{i, u.Next(i + 1)}
	case "@":
		if u.lang == syntax.Java {
			return span{i, i + 2}
		}
	case "<":
		if u.generic(i) {
			return span{i - 1, u.SkipAngles(i)}
		}
	case "as", "instanceof":
		return one(i + 1)
	case "lambda":
		return span{i + 1, u.seek(u.statement(i), ":")}
	case "|":
		if rust && !u.endsOperand(i-1) && !u.frozen(i) {
			return span{i, u.seek(span{i + 1, u.statement(i).hi}, "|") + 1}
		}
	}
	return span{}
}

func (u *unit) skipVisibility(i int) int {
	if u.Is(i-1, "pub", "export") {
		return i - 1
	}
	return i
}

func (u *unit) generic(i int) bool {
	if u.python() || u.lang == syntax.Go || !u.joined(i) || u.SkipAngles(i) == i {
		return false
	}
	return u.member(i) || capital(u.text(i-1)) || u.Is(u.SkipAngles(i), "(")
}

func capital(word string) bool { return word != "" && 'A' <= word[0] && word[0] <= 'Z' }

// constantName reports whether a name is written as constants are.
func constantName(word string) bool {
	return len(word) > 1 && word == strings.ToUpper(word) && word != strings.ToLower(word)
}
