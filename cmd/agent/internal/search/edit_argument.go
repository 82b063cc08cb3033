package search

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/syntax"
)

// arguments offers to swap, add or drop the arguments and operands at i.
func (s *site) arguments(i int) {
	switch {
	case s.calls(i):
		args := s.split(s.inside(i))
		if !s.Is(i-1, "min", "max", "Min", "Max") {
			s.swapAny(args, .6*boost(s.Is(i-1, "range", "isinstance", "append", "make", "getattr"), .1))
		}
		s.missingArgument(i, args)
		s.strayArgument(i, args)
	case s.Is(i, "(", "[") && s.Partner(i) > i:
		s.swapAny(s.split(s.inside(i)), .3)
		if next := s.Next(i); s.indexes(i) && s.indexes(next) {
			s.swap(s.inside(i), s.inside(next), .3)
		}
	case s.Is(i, "return", "=", ":=", "yield") && s.parent(i) == s.parent(s.head(i)):
		list := s.statement(i)
		list.hi = s.seek(list, ";")
		s.swapAny(s.split(span{i + 1, list.hi}), .4)
		if s.Is(i, "=") && s.starts(s.upTo(i, 0).lo) && !s.frozen(i-1) && s.term(i+1).hi == list.hi && s.word(list.hi-1) {
			s.swap(s.upTo(i, 0), s.term(i+1), .05)
		}
	case s.Is(i, "?") && s.parenthesises():
		if yes := s.from(i+1, 0); s.Is(yes.hi, ":") {
			s.swap(yes, s.from(yes.hi+1, 0), .3)
		}
	case s.Is(i, "for") && s.python():
		s.swapAny(s.split(span{i + 1, s.seek(s.statement(i), "in")}), .25)
	}
	s.swapOperands(i)
}

func (s *site) swapAny(parts []span, prior float64) {
	const most = 6
	if len(parts) > most || len(parts) > 0 && s.seek(span{parts[0].lo, parts[len(parts)-1].hi}, "for") < parts[len(parts)-1].hi {
		return
	}
	for n, a := range parts {
		for gap, b := range parts[n+1:] {
			switch {
			case s.Is(a.lo+1, "=") && s.Is(b.lo+1, "="):
				s.swap(span{a.lo + 2, a.hi}, span{b.lo + 2, b.hi}, prior*.2)
			case s.Is(b.lo+1, "="), s.Is(b.lo, "*", "**", "..."), s.seek(a, "=>", "->", "lambda") < a.hi, s.seek(b, "=>", "->", "func", "|") < b.hi:
			default:
				s.swap(a, b, prior*s.exchangeable(a, b)*boost(gap > 0, .4))
			}
		}
	}
}

// exchangeable weighs whether two expressions could take each other's place.
func (s *site) exchangeable(a, b span) float64 {
	first, second := s.classOf(a), s.classOf(b)
	if v := s.variableAt(b.lo); v != nil && a.size() == 1 && b.size() == 1 && s.clash(s.variableAt(a.lo), v) {
		return 0
	}
	return max(affinity(first, second), .15*boost(s.static, .1))
}

func (s *site) swapOperands(i int) {
	left, right, ok := s.operands(i)
	if !ok {
		return
	}
	literal := boost(s.kind(right.lo) == syntax.Number && right.size() == 1, .1)
	switch {
	case s.Is(i, "-", "/", "//", "%", "**", "<<", ">>", "in") && s.classOf(left) != text:
		s.replace(span{left.lo, right.hi}, s.src(right)+s.spaced(i, s.text(i))+s.tight(left, s.binds(i)), .4*literal*boost(s.clues.sign, 3))
	case s.Is(i, "+") && s.classOf(left) != number && s.classOf(right) != number:
		s.swap(s.upTo(i, bindsSum), right, .3*boost(s.lang == syntax.Rust, .1))
	case s.binds(i) == bindsAnd || s.binds(i) == bindsOr:
		s.swap(s.upTo(i, s.binds(i)), right, .03*boost(s.clues.null || s.clues.bounds, 8))
	}
}

func (s *site) missingArgument(open int, args []span) {
	end := s.Partner(open)
	if s.seek(s.inside(open), "for") < end {
		return
	}
	offer := func(at int, arg string, prior float64) {
		var with string
		switch {
		case len(args) == 0:
			with = "(" + arg + ")"
		case at == len(args):
			with = s.file.Text[s.At(open).Offset:s.At(args[at-1].hi-1).End()] + ", " + arg + s.file.Text[s.At(args[at-1].hi-1).End():s.At(end).End()]
		default:
			with = s.file.Text[s.At(open).Offset:s.At(args[at].lo).Offset] + arg + ", " + s.src(span{args[at].lo, end + 1})
		}
		s.replace(span{open - 1, end + 1}, s.text(open-1)+with, prior)
	}
	for n, option := range s.options[s.text(open-1)] {
		if name, _, _ := strings.Cut(option, "="); len(args) == 0 || !s.Is(args[len(args)-1].lo, name) {
			offer(len(args), option, .25/float64(n+1))
		}
	}
	if last := len(args) - 1; s.lang == syntax.JavaScript && last >= 0 && s.word(args[last].lo) {
		s.replace(args[last], "..."+s.src(args[last]), .03*affinity(s.classOf(args[last]), collection)*boost(s.Is(open-1, "push", "min", "max"), 10))
	}
	s.missingVariable(open, args, offer)
}

// missingVariable offers each variable as an argument, by name or by position.
func (s *site) missingVariable(open int, args []span, offer func(at int, arg string, prior float64)) {
	params := s.parametersOf(s.text(open - 1))
	prior := .012 * boost(len(params) > len(args), 12) * boost(params != nil && len(params) <= len(args), 0)
	if prior *= boost(s.clues.arity, 6); s.static && !s.clues.arity {
		prior *= .1
	}
	keywords := slices.ContainsFunc(args, func(a span) bool { return s.Is(a.lo+1, "=") })
	for _, v := range s.visible(open) {
		if v.global || slices.ContainsFunc(args, func(a span) bool { return s.src(a) == v.name }) {
			continue
		}
		weight := prior * s.appeal(v)
		at := slices.Index(params, v.name)
		if s.python() && (at > len(args) || keywords || at < 0 && params == nil && v.reads == 0) {
			offer(len(args), v.name+"="+v.name, weight*boost(at >= 0, 5))
		}
		if s.python() && v.reads == 0 {
			offer(len(args), "*"+v.name, weight*affinity(v.class, collection))
			offer(len(args), "**"+v.name, weight*boost(!s.Is(v.at-1, "**"), 0)*4)
		}
		for n := range len(args) + 1 {
			if !keywords && (n == len(args) || n == at || s.clues.arity) {
				offer(n, v.name, weight*boost(n == at, 5)*boost(n < len(args), .5))
			}
		}
	}
	if len(params) > len(args) && !keywords && !s.static {
		for _, literal := range []string{s.yes, s.no, "0", "1"} {
			offer(len(args), literal, prior*.3)
		}
	}
}

// parametersOf returns the names that a function of this file is called with,
// or nil if there is no such function.
func (u *unit) parametersOf(name string) []string {
	fn := u.function(name)
	if fn == nil {
		return nil
	}
	names, list := []string{}, u.inside(u.parameters(*fn))
	for _, v := range u.variables {
		if v.param && list.has(v.at) && v.name != u.self && v.name != "cls" {
			names = append(names, v.name)
		}
	}
	slices.Reverse(names)
	return names
}

func (s *site) strayArgument(open int, args []span) {
	prior := .05 * boost(s.clues.arity, 8) * boost(s.static && !s.clues.arity, .05)
	for n, arg := range args {
		switch {
		case n > 0:
			s.replace(span{args[n-1].lo, arg.hi}, s.src(args[n-1]), prior*boost(s.Is(arg.lo+1, "="), 4)*boost(n < len(args)-1, .3))
		case len(args) > 1:
			s.replace(span{arg.lo, args[1].hi}, s.src(args[1]), prior*.3*boost(s.Is(open-1, "range"), 12))
		default:
			s.replace(span{open - 1, s.Next(open)}, s.text(open-1)+"()", prior*.2*boost(s.options[s.text(open-1)] != nil, 10))
		}
	}
}
