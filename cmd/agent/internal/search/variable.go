package search

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/syntax"
)

// variable is one declaration of a name.
type variable struct {
	name    string
	at      int
	visible span
	typ     string // as declared, if it is
	class   class
	param   bool
	global  bool // it is declared outside any function
	reads   int
}

// lookup returns the variable that the name means at token i, or nil.
func (u *unit) lookup(name string, i int) *variable {
	var found *variable
	for _, v := range u.declared[name] {
		if v.visible.has(i) && (found == nil || v.visible.lo >= found.visible.lo) {
			found = v
		}
	}
	return found
}

// variableAt returns the variable that token i names, or nil.
func (u *unit) variableAt(i int) *variable {
	if !u.word(i) || u.member(i) {
		return nil
	}
	return u.lookup(u.text(i), i)
}

// declare finds the file's variables and how they are used.
func (u *unit) declare() {
	for _, fn := range u.file.Funcs {
		u.declareSignature(fn)
	}
	for i := range u.Len() {
		switch u.lang {
		case syntax.Python:
			u.declarePython(i)
		case syntax.Go:
			u.declareGo(i)
		case syntax.Java:
			u.declareJava(i)
		default:
			u.declareLet(i)
		}
	}
	for i := range u.Len() {
		if v := u.variableAt(i); v != nil && i != v.at && !u.Is(i+1, "=") {
			v.reads++
			if v.class == unknown {
				v.class = u.demanded(one(i))
			}
		} else if u.kind(i) == syntax.String && strings.Contains(u.text(i), "{") {
			u.readInString(i)
		}
	}
}

// readInString counts the names that a string may interpolate.
func (u *unit) readInString(i int) {
	for _, name := range words(u.text(i)) {
		if v := u.lookup(name, i); v != nil {
			v.reads++
		}
	}
}

func (u *unit) add(at int, visible span, typ string) *variable {
	v := &variable{name: u.text(at), at: at, visible: visible, typ: typ, class: classOfType(typ)}
	if v.global = u.file.FuncAt(u.At(at).Line) == nil && visible.size() > 0 && !u.Is(u.parent(at), "(", "["); v.global && u.parent(at) < 0 {
		v.visible.lo = 0
	}
	if u.word(at) && v.name != "_" {
		u.variables, u.declared[v.name] = append(u.variables, v), append(u.declared[v.name], v)
	}
	return v
}

// parameters returns the bracket that opens a function's parameters, or -1.
func (u *unit) parameters(fn syntax.Func) int {
	if open := u.seek(span{u.SkipAngles(fn.NameIndex + 1), fn.Body}, "("); open < fn.Body {
		return open
	}
	return -1
}

func (u *unit) declareSignature(fn syntax.Func) {
	first, body := fn.NameIndex, span{fn.Body, fn.Last + 1}
	for u.At(first-1).Line >= fn.Line && !u.starts(first) {
		first--
	}
	u.freeze(span{first, fn.Body + 1})
	for i := first; i < fn.Body; i = u.Next(i) {
		// Go also names its receiver and its results.
		if u.Is(i, "(") && (i == u.parameters(fn) || u.lang == syntax.Go) {
			u.declareParameters(u.inside(i), body)
		}
	}
}

func (u *unit) declareParameters(list, body span) {
	typ := ""
	for _, p := range slices.Backward(u.split(list)) {
		end := u.seek(p, "=")
		for i := end + 1; i < p.hi; i++ {
			u.marks[i].frozen = false
		}
		u.freeze(span{p.lo, end})
		names := span{p.lo, u.seek(span{p.lo, end}, ":")}
		switch {
		case u.lang == syntax.Java:
			names, typ = one(p.hi-1), u.src(span{p.lo, p.hi - 1})
		case u.lang != syntax.Go:
			typ = u.src(span{names.hi + 1, end})
		case p.size() > 1:
			names, typ = one(p.lo), u.src(span{p.lo + 1, p.hi})
		case typ == "":
			continue
		}
		for _, v := range u.declarePattern(names, body, typ, span{end + 1, p.hi}) {
			v.param, v.global, v.visible = true, false, body
		}
	}
}

// declarePattern declares the names in s. One alone takes its class from value.
func (u *unit) declarePattern(s, visible span, typ string, value span) []*variable {
	var added []*variable
	for i := s.lo; i < s.hi; i++ {
		variant := u.lang == syntax.Rust && capital(u.text(i)) && !u.Is(s.lo-1, "const", "static")
		if u.word(i) && !u.member(i) && (i+1 == s.hi || !u.Is(i+1, ".", "::", "(", "[")) && !variant {
			added = append(added, u.add(i, visible, typ))
		}
	}
	if len(added) == 1 && added[0].class == unknown && value.size() > 0 {
		added[0].class = u.classOf(value)
	} else if len(added) > 1 {
		for _, v := range added {
			v.typ, v.class = "", unknown
		}
	}
	return added
}

// reach returns where a name that is declared at i can be used, from token lo.
func (u *unit) reach(i, lo int) span {
	for u.Is(u.parent(i), "(", "[") {
		i = u.parent(i)
	}
	head := u.head(i)
	for u.lang == syntax.Go && u.Is(head-1, ";") {
		head = u.head(head - 1)
	}
	end := u.Len()
	if open := u.parent(i); open >= 0 {
		end = u.Partner(open)
	}
	if u.Is(head, "for", "if", "while", "switch") && u.parent(head) == u.parent(i) {
		if u.parenthesises() {
			return span{lo, u.statement(u.Next(head + 1)).hi}
		}
		end = u.Next(u.seek(span{i, end}, "{"))
		for u.lang == syntax.Go && u.Is(end, "else") {
			end = u.Next(u.seek(span{end, u.Len()}, "{"))
		}
	}
	return span{lo, end}
}
