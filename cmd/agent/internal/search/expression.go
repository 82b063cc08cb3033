package search

import (
	"strings"

	"countersign/cmd/agent/internal/syntax"
)

// How tightly operators bind. The languages differ on the bitwise ones, which
// costs no more than an odd candidate.
const (
	bindsRange = iota + 1
	bindsOr
	bindsAnd
	bindsNot
	bindsCompare
	bindsBits
	bindsShift
	bindsSum
	bindsProduct
	bindsPower
)

// binds returns how tightly the binary operator at i binds, or 0 if it is none.
func (u *unit) binds(i int) int {
	if u.frozen(i) || u.starts(i) || !u.endsOperand(i-1) && (!u.Is(i, "in") || !u.Is(i-1, "not")) {
		return 0
	}
	switch u.text(i) {
	case "..", "..=":
		return bindsRange
	case "||", "or", "??":
		return bindsOr
	case "&&", "and":
		return bindsAnd
	case "<", "<=", ">", ">=", "==", "!=", "===", "!==", "is", "in", "not", "instanceof":
		return bindsCompare
	case "&", "|", "^", "&^":
		return bindsBits
	case "<<", ">>", ">>>":
		return bindsShift
	case "+", "-":
		return bindsSum
	case "*", "/", "//", "%":
		return bindsProduct
	case "**":
		return bindsPower
	}
	return 0
}

func (u *unit) atom(i int) bool {
	if u.kind(i) == syntax.Keyword {
		return u.Is(i, u.yes, u.no, u.null, "undefined", "self", "Self", "this", "super")
	}
	return u.word(i) || u.kind(i) == syntax.Number || u.kind(i) == syntax.String
}

func (u *unit) endsOperand(i int) bool {
	return u.atom(i) || u.Is(i, ")", "]", "++", "--") || u.python() && u.Is(i, "}") || u.lang == syntax.Rust && u.Is(i, "?")
}

func (u *unit) assigns(i int) bool {
	return u.kind(i) == syntax.Operator && strings.HasSuffix(u.text(i), "=") && !u.Is(i, "==", "!=", "===", "!==", "<=", ">=", "..=")
}

// divides reports whether token i cannot be part of an operand.
func (u *unit) divides(i int) bool {
	switch u.kind(i) {
	case syntax.Keyword:
		return !u.atom(i) && u.binds(i) == 0 && !u.Is(i, "not", "new", "await", "typeof", "mut", "int", "long", "double", "char") &&
			(u.python() || !u.Is(i, "as"))
	case syntax.Operator:
		return u.Is(i, ",", ";", ":", "=>", "->", `\`) || u.assigns(i) || u.Is(i, "{", "}") && !u.python() ||
			u.Is(i, "?") && u.lang != syntax.Rust || u.Is(i, "|") && u.frozen(i) || u.Is(i, "..", "..=") && u.binds(i) == 0
	}
	return u.kind(i) == 0
}

// from returns the expression that starts at i and ends before any operator
// that binds no tighter than limit.
func (u *unit) from(i, limit int) span {
	j := i
	for !u.divides(j) && u.Partner(j) >= j && (j == i || !u.starts(j)) {
		if b := u.binds(j); j > i && b > 0 && b <= limit {
			break
		}
		j = u.Next(j)
	}
	return span{i, j}
}

// upTo is from's mirror: the expression that ends just before token i.
func (u *unit) upTo(i, limit int) span {
	j := i
	for !u.divides(j-1) && u.Partner(j-1) < j && (j == i || !u.starts(j)) {
		if b := u.binds(j - 1); b > 0 && b <= limit || u.Is(j-1, "not") && limit >= bindsNot {
			break
		}
		j = u.Partner(j - 1)
	}
	return span{j, i}
}

// operands returns the two sides of the binary operator at i.
func (u *unit) operands(i int) (left, right span, ok bool) {
	b := u.binds(i)
	if b == 0 || u.Is(i, "not") || u.Is(i-1, "not") || u.Is(i+1, "not") && b == bindsCompare {
		return span{}, span{}, false
	}
	left, right = u.upTo(i, b-1), u.from(i+1, b)
	return left, right, left.size() > 0 && right.size() > 0
}

// loosest returns the operator of s that binds least, or -1 if it has none.
func (u *unit) loosest(s span) int {
	at := -1
	for i := u.Next(s.lo); i < s.hi; i = u.Next(i) {
		if b := u.binds(i); b > 0 && (at < 0 || b <= u.binds(at)) {
			at = i
		}
	}
	return at
}

// tight returns the text of s, in brackets unless it binds tighter than limit.
func (u *unit) tight(s span, limit int) string {
	if op := u.loosest(s); op >= 0 && u.binds(op) <= limit {
		return "(" + u.src(s) + ")"
	}
	return u.src(s)
}

// term returns the name or literal at i with its members, indexes and calls. It
// is empty if none starts there.
func (u *unit) term(i int) span {
	bracket := u.Is(i, "(", "[") && (u.starts(i) || !u.endsOperand(i-1) && !u.Is(i-1, "!", ">"))
	if u.frozen(i) || u.member(i) || !u.atom(i) && !bracket {
		return span{i, i}
	}
	j := u.Next(i)
	for !u.starts(j) {
		switch {
		case u.Is(j, "(", "["), u.lang == syntax.Rust && (u.Is(j, "?") || u.Is(j, "!") && u.joined(j)):
			j = u.Next(j)
		case u.member(j+1) && j+1 < u.Len():
			j = max(u.Next(j+1), u.SkipAngles(j+1))
		default:
			return span{i, j}
		}
	}
	return span{i, j}
}

// calls reports whether the bracket at i opens the arguments of a call.
func (u *unit) calls(i int) bool {
	return u.Is(i, "(") && !u.frozen(i) && !u.starts(i) && u.Partner(i) > i && u.endsOperand(i-1)
}

// indexes reports whether the bracket at i opens an index or a slice.
func (u *unit) indexes(i int) bool {
	return u.Is(i, "[") && !u.frozen(i) && !u.starts(i) && u.Partner(i) > i && u.endsOperand(i-1)
}

// written reports whether s is being assigned to.
func (u *unit) written(s span) bool {
	if u.assigns(s.hi) || u.Is(s.hi, "++", "--") || u.Is(s.lo-1, "++", "--") && !u.starts(s.lo) {
		return true
	}
	if !u.Is(s.hi, ",") || u.parent(s.lo) != u.parent(u.head(s.lo)) {
		return false
	}
	rest := u.statement(s.lo)
	return u.seek(rest, "=", ":=") < rest.hi
}

// value returns the whole expression that starts at i and is read, such as an
// argument, an index or what is assigned. It is empty if none starts there.
func (u *unit) value(i int) span {
	opens := u.Partner(i-1) >= i || u.divides(i-1) || u.starts(i) && u.lang == syntax.Rust
	s := u.from(i, 0)
	if !opens || u.frozen(i) || s.size() == 0 || u.frozen(s.hi-1) && !u.Is(s.hi-2, "as") || u.written(s) ||
		u.starts(i) && (u.lang != syntax.Rust || !u.Is(s.hi, "}")) {
		return span{i, i}
	}
	return s
}

// condition returns the expression that starts at i and decides a branch or a
// loop. It is empty if none starts there.
func (u *unit) condition(i int) span {
	s := u.from(i, 0)
	switch {
	case s.size() == 0 || u.frozen(i):
	case u.parenthesises() && u.Is(i-1, "(") && u.Is(i-2, "if", "while"),
		u.parenthesises() && u.Is(s.hi, "?") && u.value(i) == s,
		u.Is(i-1, ";") && u.Is(s.hi, ";") && (u.Is(u.parent(i)-1, "for") || u.lang == syntax.Go),
		u.lang == syntax.Go && u.Is(i-1, "for", ";") && u.Is(s.hi, "{") && !u.Is(s.hi-1, "++", "--"),
		!u.parenthesises() && u.Is(i-1, "if", "elif", "while") && !u.written(s):
		return s
	}
	return span{i, i}
}

// spaced returns op with the spaces that the code at token i would give it.
func (u *unit) spaced(i int, op string) string {
	if u.lang == syntax.Go && u.Is(u.parent(i), "[") {
		return op
	}
	return " " + op + " "
}

// fill puts the expressions into one of a dialect's formats.
func fill(format, first, second string) string {
	head, tail, two := strings.Cut(format, "#")
	if !two {
		second = ""
	}
	return strings.ReplaceAll(head, "$", first) + second + strings.ReplaceAll(tail, "$", first)
}
