package search

import (
	"strings"

	"countersign/cmd/agent/internal/syntax"
)

// class is a guess at the sort of a value, from a declared type or from use.
type class uint8

const (
	unknown class = iota
	number
	boolean
	text
	collection
	iterator
	object
)

func classOfType(typ string) class {
	typ = bareType(typ)
	name := ""
	if all := words(typ); len(all) > 0 {
		name = all[0]
	}
	if strings.HasPrefix(typ, "[") || strings.HasSuffix(typ, "[]") || strings.Contains(typ, "...") {
		return collection
	}
	switch strings.ToLower(strings.TrimRight(name, "0123456789")) {
	case "", "var", "any", "optional", "union", "object":
		return unknown
	case "int", "uint", "float", "i", "u", "f", "usize", "isize", "long", "short", "double", "byte", "rune", "char", "integer", "number":
		return number
	case "bool", "boolean":
		return boolean
	case "str", "string", "bytes":
		return text
	case "list", "dict", "set", "tuple", "map", "vec", "vecdeque", "array", "arraylist", "hashmap", "hashset", "btreemap",
		"deque", "queue", "sequence", "iterable", "collection":
		return collection
	}
	return object
}

// bareType strips what does not change which values a type holds.
func bareType(typ string) string {
	typ = strings.TrimLeft(typ, "& ")
	if strings.HasPrefix(typ, "'") {
		_, typ, _ = strings.Cut(typ, " ")
	}
	return strings.TrimPrefix(strings.TrimPrefix(typ, "mut "), "final ")
}

// classOf guesses the class of an expression from its form.
func (u *unit) classOf(s span) class {
	if s.hi = u.seek(s, "if", "for"); u.Is(s.lo, "!", "not") {
		return boolean
	}
	if ask := u.seek(s, "?"); u.parenthesises() && ask < s.hi {
		return u.classOf(span{ask + 1, u.seek(span{ask + 1, s.hi}, ":")})
	}
	if op := u.loosest(s); op >= 0 {
		return u.classOfOperation(span{s.lo, op}, op, span{op + 1, s.hi})
	}
	last := s.hi - 1
	switch {
	case s.size() <= 0:
		return unknown
	case u.Is(s.lo, "-"), u.kind(last) == syntax.Number && s.size() == 1, u.Is(last, "length", "size") && u.member(last):
		return number
	case s.size() == 1 && u.kind(last) == syntax.String:
		if u.static && strings.HasSuffix(u.text(last), "'") {
			return number
		}
		return text
	case s.size() == 1 && u.Is(last, u.yes, u.no):
		return boolean
	case u.Is(s.lo, "[", "{") && u.Partner(s.lo) == last, u.Is(s.lo, "vec"), u.Is(s.lo, "[") && u.Is(s.lo+1, "]"):
		return collection
	case u.Is(s.lo, "(") && u.Partner(s.lo) == last && u.seek(u.inside(s.lo), ",", "for") == last:
		return u.classOf(u.inside(s.lo))
	case u.Is(last, ")"):
		return u.classOfCall(u.Partner(last) - 1)
	case u.Is(last, "]") && u.seek(u.inside(u.Partner(last)), ":", "..") < last:
		return u.classOf(span{s.lo, u.Partner(last)})
	}
	if v := u.variableAt(last); v != nil {
		return v.class
	}
	return unknown
}

func (u *unit) classOfOperation(left span, op int, right span) class {
	switch b := u.binds(op); {
	case b == bindsRange:
		return iterator
	case b == bindsCompare, b < bindsCompare && u.static:
		return boolean
	case b < bindsCompare, u.Is(op, "+"):
		return max(u.classOf(left), u.classOf(right))
	case u.Is(op, "*", "%") && u.python():
		return max(u.classOf(left), number)
	}
	return number
}

// classOfCall guesses what the function named at i returns.
func (u *unit) classOfCall(i int) class {
	switch u.text(i) {
	case "len", "length", "size", "count", "abs", "int", "float", "float64", "sum", "round", "floor", "ceil", "ord", "index", "indexOf", "Index":
		return number
	case "min", "max":
		return min(u.classOf(u.from(i+2, 0)), number)
	case "str", "string", "join", "strip", "trim", "lower", "upper", "toLowerCase", "toString", "to_string", "format", "substring":
		return text
	case "list", "dict", "set", "sorted", "split", "make", "deque", "Counter", "defaultdict", "Map", "Set", "Array", "collect", "range":
		return collection
	case "iter", "into_iter", "chars", "bytes", "lines", "enumerate":
		return iterator
	case "any", "all", "some", "every", "equals", "includes", "isinstance":
		return boolean
	}
	for _, prefix := range []string{"is", "has", "contains", "starts", "ends"} {
		if parts := nameParts(u.text(i)); len(parts) > 0 && (parts[0] == prefix || parts[0] == prefix+"with") {
			return boolean
		}
	}
	if fn := u.function(u.text(i)); fn != nil {
		return classOfType(u.resultType(*fn))
	}
	return unknown
}

// demanded guesses the class of an expression from the code round it.
func (u *unit) demanded(s span) class {
	before, after := s.lo-1, s.hi
	switch {
	case u.member(after + 1):
		return u.classWithMember(after + 1)
	case u.indexes(after), u.Is(before-1, "len", "enumerate", "sorted", "sum") && u.Is(after, ")"), u.Is(before, "in", "of", "range") && u.divides(after):
		return collection
	case u.calls(after):
		return object
	case u.Is(after, "++", "--", "-=", "*="), u.Is(before, "-="), u.Is(u.parent(s.lo)-1, "range") && u.python():
		return number
	}
	for _, side := range [][2]int{{after, after + 1}, {before, before - 1}} {
		op, other := side[0], side[1]
		switch {
		case u.binds(op) == 0 && !u.Is(op, "+="):
		case u.Is(op, "-", "/", "//", "**", "<<", ">>", "<", "<=", ">", ">="), u.kind(other) == syntax.Number && u.binds(op) >= bindsCompare:
			return number
		case u.Is(op, "*", "%") && u.kind(other) != syntax.String && !u.Is(other, "]"):
			return number
		}
	}
	return unknown
}

func (u *unit) classWithMember(i int) class {
	switch u.text(i) {
	case "strip", "trim", "split", "lower", "upper", "toLowerCase", "toUpperCase", "startswith", "endswith", "startsWith", "charAt", "chars", "replace":
		return text
	case "append", "push", "pop", "add", "items", "keys", "values", "length", "len", "size", "iter", "map", "filter", "slice", "sort", "extend":
		return collection
	case "min", "max", "abs", "pow", "sqrt", "toFixed", "clone":
		return unknown
	}
	return object
}

// misfit reports whether a collection stands where a number is needed, or the reverse.
func (u *unit) misfit(s span) bool {
	have, want := u.classOf(s), u.demanded(s)
	return min(have, want) == number && max(have, want) == collection
}

// affinity weighs putting a value of one class where the other is.
func affinity(a, b class) float64 {
	switch {
	case a == unknown || b == unknown:
		return 0.5
	case a == b:
		return 1
	case min(a, b) >= text:
		return 0.25
	}
	return 0.04
}

// function returns the file's first function of that name, or nil.
func (u *unit) function(name string) *syntax.Func {
	for i := range u.file.Funcs {
		if u.file.Funcs[i].Name == name {
			return &u.file.Funcs[i]
		}
	}
	return nil
}

// resultType returns what a function is declared to return, or "".
func (u *unit) resultType(fn syntax.Func) string {
	if u.lang == syntax.Java {
		first := fn.NameIndex
		for !u.starts(first) && u.At(first-1).Line >= fn.Line && !u.Is(first-1, "public", "private", "protected", "static", "final") {
			first--
		}
		return u.src(span{first, fn.NameIndex})
	}
	open := u.parameters(fn)
	if open < 0 {
		return ""
	}
	return strings.TrimLeft(u.src(span{u.Next(open), u.seek(span{open, fn.Body}, "where", "=>")}), "->: ")
}

// clash reports whether declared types rule out putting b where a is.
func (u *unit) clash(a, b *variable) bool {
	if !u.static || a == nil || a.typ == "" || b.typ == "" || a.class == unknown || b.class == unknown || u.lang == syntax.Go {
		return false
	}
	return a.class != b.class && min(a.class, b.class) < collection ||
		u.lang == syntax.Java && strings.HasSuffix(a.typ, "[]") != strings.HasSuffix(b.typ, "[]") && !mentions(a.typ+b.typ, "...") ||
		u.lang == syntax.Rust && a.class == number && bareType(a.typ) != bareType(b.typ)
}
