package search

import (
	"slices"

	"countersign/cmd/agent/internal/syntax"
)

// prominence weighs a value as one that lacks a part: results do more often than arguments.
func (s *site) prominence(v span) float64 {
	return boost(!s.Is(v.lo-1, "return", "=", ":=", "+=") && !s.starts(v.lo), .6)
}

// scale offers a limit or a factor that a number lacks.
func (s *site) scale(v span) {
	have := s.classOf(v)
	if have <= number && s.kind(v.lo) != syntax.Number {
		fit := affinity(have, number) * s.prominence(v)
		limit := func(format, other string, prior float64) {
			if s.lang == syntax.Rust {
				s.replace(v, fill(format, s.tight(v, bindsPower), other), prior)
			} else {
				s.replace(v, fill(format, other, s.src(v)), prior)
			}
		}
		limit(s.larger, "0", .04*fit)
		if target := s.upTo(v.lo-1, 0); s.Is(v.lo-1, "=") && s.starts(target.lo) && s.inLoop(v.lo) && (target.size() > 1 || s.variableAt(target.lo) != nil) {
			limit(s.larger, s.src(target), .1*fit)
			limit(s.smaller, s.src(target), .06*fit)
		}
		s.replace(v, s.tight(v, bindsSum)+s.spaced(v.lo, "*")+"2", .012*fit)
		s.replace(v, s.tight(v, bindsSum)+s.spaced(v.lo, "/")+"2", .012*fit)
	}
}

// extend offers a variable as an operand that a whole value lacks.
func (s *site) extend(v span) {
	have, named := s.classOf(v), words(s.src(v))
	for _, other := range append(s.visible(v.lo), s.fields()...) {
		if s.src(v) == other.name || other.class == object || other.class == boolean || v.size() == 1 && !s.word(v.lo) {
			continue
		}
		prior := .025 * s.prominence(v) * s.appeal(other) * affinity(have, other.class) * boost(other.reads == 0, 3) * boost(slices.Contains(named, other.name), .3)
		if c := max(have, other.class); c == unknown || c == text || c == collection && s.python() {
			s.replace(v, other.name+" + "+s.tight(v, bindsShift), prior*.7)
		}
		s.replace(v, s.tight(v, bindsShift)+s.spaced(v.lo, "+")+other.name, prior)
		if max(have, other.class) <= number {
			s.replace(v, s.tight(v, bindsShift)+s.spaced(v.lo, "-")+other.name, prior)
			s.replace(v, s.tight(v, bindsSum)+s.spaced(v.lo, "*")+other.name, prior*.7)
			s.replace(v, s.tight(v, bindsSum)+s.spaced(v.lo, "%")+other.name, prior*.3)
			s.replace(v, s.tight(v, bindsSum)+s.spaced(v.lo, "/")+other.name, prior*.3)
		}
		if have == collection && other.class == number && s.python() && v.size() == 1 {
			s.replace(v, s.src(v)+"["+other.name+":]", .012*s.appeal(other))
			s.replace(v, s.src(v)+"[:"+other.name+"]", .012*s.appeal(other))
		}
	}
}

// fields returns the first few data members of the method's own object, as if
// they were variables of the file.
func (s *site) fields() []*variable {
	const most = 8
	var found []*variable
	for _, name := range s.membersOf(s.self) {
		if len(found) < most && s.usedInBody(s.self) && s.function(name) == nil {
			found = append(found, &variable{name: s.self + "." + name, global: true, reads: len(s.places[name]) - 1})
		}
	}
	return found
}

// fallback offers what to use when a value is missing.
func (s *site) fallback(v span) {
	if s.static || s.term(v.lo) != v || !s.word(v.lo) && !s.Is(v.lo, s.self) || !s.Is(v.lo-1, "=", "return", "in", "of") {
		return
	}
	prior := .01 * boost(s.clues.null, 10)
	for _, literal := range []string{"0", "[]", `""`} {
		s.replace(v, s.src(v)+" "+s.or+" "+literal, prior)
	}
	for _, other := range s.visible(v.lo) {
		if other.name != s.src(v) {
			s.replace(v, s.src(v)+" "+s.or+" "+other.name, prior*.3*s.appeal(other))
		}
	}
}
