package search

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/syntax"
)

// values offers to wrap, unwrap, extend or shorten the expression at i.
func (s *site) values(i int) {
	if left, right, ok := s.operands(i); ok && s.binds(i) >= bindsBits {
		s.strip(span{left.lo, right.hi}, s.src(left), .07*boost(s.src(right) == "2", 3))
		s.strip(span{left.lo, right.hi}, s.src(right), .04*boost(s.kind(right.lo) == syntax.Number, .1))
		if s.lang == syntax.Java && s.Is(i, "/", "*") && !s.Is(left.lo+1, "double", "long") {
			s.replace(left, "(double) "+s.src(left), .05*boost(s.clues.fraction && s.Is(i, "/"), 20))
			s.replace(left, "(long) "+s.src(left), .05*boost(s.Is(i, "/"), 0))
		}
	}
	value, term := s.value(i), s.term(i)
	if value.size() > 0 && s.condition(i).size() == 0 && s.classOf(value) != boolean {
		s.wrap(value, 1)
		s.scale(value)
		s.extend(value)
		s.fallback(value)
	}
	if term.size() == 0 || s.written(term) || s.starts(i) && value != term {
		return
	}
	if term != value {
		s.wrap(term, .4)
	}
	s.unwrap(term)
	s.otherTerm(term)
	s.missingMember(term)
	if last := term.hi - 1; !s.static && s.word(last) && s.alwaysCalled(last) {
		s.replace(term, s.src(term)+"()", .8)
	}
	if s.lang == syntax.JavaScript || s.python() {
		s.await(term)
	}
}

// wrap offers the calls that are often forgotten round a value of its class.
func (s *site) wrap(v span, weight float64) {
	if !s.word(v.lo) && v.size() <= 2 || s.Is(v.lo, "*", "**", "...", "&") || s.src(v) == s.self {
		return
	}
	have := s.classOf(v)
	if have == collection && s.misfit(v) {
		s.replace(v, fill(s.length, s.src(v), ""), 1.5)
	}
	// What is rounded already wants another rounding, not a second one.
	rounded := s.Is(v.lo-2, "floor", "ceil", "round", "trunc") && s.Partner(v.lo-1) == v.hi
	for _, c := range []class{number, text, collection, iterator} {
		if c == number && rounded {
			continue
		}
		fit := .2 * boost(s.static, .15)
		if have == c {
			fit = 1
		} else if have != unknown {
			continue
		}
		for n, format := range s.wraps[c] {
			operand := s.src(v)
			if !strings.Contains(format, "($)") {
				operand = s.tight(v, bindsPower)
			}
			if name, _, _ := strings.Cut(format, "$"); name == "" || !s.Is(v.lo-2, strings.TrimSuffix(name, "(")) {
				s.replace(v, fill(format, operand, ""), .07*weight*fit/(1+float64(n)/2)*boost(format == "Math.floor($)" && s.seek(v, "/") < v.hi, 10))
			}
		}
	}
	if have <= number && s.loosest(v) < 0 {
		s.replace(v, "-"+s.src(v), .02*affinity(have, number)*boost(s.clues.sign, 15)*boost(s.binds(v.lo-1) >= bindsSum, 0))
	}
}

// unwrap offers a term without one of its calls, members or indexes.
func (s *site) unwrap(t span) {
	typed := boost(s.static, .4)
	for j := s.Next(t.lo); j < t.hi; j = s.Next(j) {
		switch end := s.Next(j); {
		case s.member(j+1) && s.calls(j+2) && (j > t.lo+1 || s.variableAt(t.lo) != nil) && !s.Is(j-1, s.self):
			s.strip(span{t.lo, s.Next(j + 2)}, s.src(span{t.lo, j}), .06*typed)
		case s.member(j+1) && j+2 == t.hi && !s.Is(j-1, s.self):
			s.strip(t, s.src(span{t.lo, j}), .03*typed)
		case s.indexes(j):
			s.strip(span{t.lo, end}, s.src(span{t.lo, j}), .03*typed)
		case s.calls(j) && end == t.hi && s.seek(s.inside(j), "for") == end-1:
			if args := s.split(s.inside(j)); len(args) <= 2 {
				for _, arg := range args {
					s.strip(t, s.tight(arg, max(s.binds(t.lo-1), s.binds(t.hi))), .06*typed/float64(len(args)*len(args)))
				}
			}
		}
	}
}

// otherTerm offers the compound terms of the function in place of a term.
func (s *site) otherTerm(t span) {
	const longest = 8
	if !s.word(t.lo) && !s.Is(t.lo, s.self) || t.size() > longest {
		return
	}
	var choices []choice
	for j := max(s.body.lo, t.lo-300); j < min(s.body.hi, t.lo+300); j++ {
		other := s.term(j)
		if other.size() < 3 || other.size() > longest || other.has(t.lo) || s.starts(j) && !s.written(other) || !s.usableAt(other, t.lo) {
			continue
		}
		if !slices.ContainsFunc(choices, func(c choice) bool { return c.text == s.src(other) }) && s.src(other) != s.src(t) {
			related := slices.Contains(words(s.src(other)), s.text(t.lo))
			weight := affinity(s.classOf(t), s.classOf(other)) * boost(!related, .4)
			if strings.HasSuffix(s.src(other), "("+s.src(t)+")") && s.src(span{t.lo - 2, t.hi + 1}) != s.src(other) {
				weight = 3 * max(weight, .5) // elsewhere the same value goes through this call
			}
			choices = append(choices, choice{s.src(other), weight})
		}
	}
	s.share(t, choices, .12*boost(s.static, .5))
}

// missingMember offers a field of a variable in place of the variable.
func (s *site) missingMember(t span) {
	v := s.variableAt(t.lo)
	if v == nil || !s.word(t.hi-1) || v.class != object && v.class != unknown || v.name == s.self && t.size() == 1 {
		return
	}
	var choices []choice
	for _, owner := range []string{v.name, s.self} {
		for _, name := range s.membersOf(owner) {
			if s.function(name) == nil && s.alike(name, t.hi-1) > 0 {
				choices = append(choices, choice{s.src(t) + "." + name, boost(owner != v.name, .4)})
			}
		}
	}
	s.share(t, choices, .1*boost(s.static, .3)*boost(v.class == unknown || t.size() > 1, .3))
}

// usableAt reports whether each variable of e is the same one at token i.
func (u *unit) usableAt(e span, i int) bool {
	for j := e.lo; j < e.hi; j++ {
		if v := u.variableAt(j); v != nil && u.lookup(v.name, i) != v || u.frozen(j) {
			return false
		}
	}
	return true
}

// alwaysCalled reports whether the name at i is a function's, though not called there.
func (s *site) alwaysCalled(i int) bool {
	if s.variableAt(i) != nil || !s.member(i) {
		return false
	}
	if fn := s.function(s.text(i)); fn != nil {
		return !s.Is(fn.NameIndex-1, "get") && !s.Is(fn.NameIndex-2, "property", "cached_property")
	}
	return s.classOfCall(i) != unknown && !s.Is(i, "length", "size", "count", "index") || s.Is(i, "items", "keys", "values", "pop", "copy") && !s.Is(i-2, s.self)
}

func (s *site) await(t span) {
	if s.fn == nil || !s.Is(t.hi-1, ")") || s.Is(t.lo-1, "await", "new") {
		return
	}
	if signature := s.file.Text[s.fn.Start:s.At(s.fn.Body).Offset]; slices.Contains(words(signature), "async") {
		s.replace(t, "await "+s.src(t), .4)
	}
}
