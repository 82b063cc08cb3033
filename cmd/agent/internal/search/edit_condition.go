package search

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/syntax"
)

// conditions offers to negate, widen or narrow the condition at i.
func (s *site) conditions(i int) {
	if s.Is(i, "!", "not") && s.binds(i) == 0 && !s.Is(i-1, "is") && (s.starts(i) || !s.endsOperand(i-1)) {
		s.replace(span{i, i + 2}, s.text(i+1), .9)
	}
	if left, right, ok := s.operands(i); ok && (s.binds(i) == bindsAnd || s.binds(i) == bindsOr) {
		left = s.upTo(i, s.binds(i))
		s.strip(span{left.lo, right.hi}, s.src(left), .08)
		s.strip(span{left.lo, right.hi}, s.src(right), .08)
		s.negate(left, .4)
		s.negate(right, .4)
	}
	if left, right, ok := s.operands(i); ok && s.Is(i, s.equal) && s.src(right) == "0" {
		s.replace(span{i, right.hi}, "<= 1", .1*affinity(s.classOf(left), number))
	}
	c := s.condition(i)
	if c.size() > 0 {
		s.truthiness(c)
		s.force(c)
	} else if c = s.value(i); c.size() == 0 || s.classOf(c) != boolean && !s.returnsTruth(c) || s.Is(i, s.yes, s.no) {
		return
	}
	s.negate(c, .7)
	s.addClause(c)
}

// returnsTruth reports whether c is returned by a function declared to give a boolean.
func (s *site) returnsTruth(c span) bool {
	return s.fn != nil && (s.Is(c.lo-1, "return") || s.starts(c.lo)) && classOfType(s.resultType(*s.fn)) == boolean
}

func (s *site) negate(c span, prior float64) {
	op := s.loosest(c)
	switch {
	case c.size() == 0 || s.Is(c.lo, s.yes, s.no):
	case op < 0 && !s.Is(c.lo, "!", "not"):
		s.replace(c, s.not+s.src(c), prior)
	case s.binds(op) < bindsCompare && op >= 0, s.Is(op, "instanceof"), s.binds(op) > bindsCompare:
		s.replace(c, s.not+"("+s.src(c)+")", prior*.25)
	case s.python() && op >= 0 && s.loosest(span{c.lo, op}) >= 0 && s.binds(s.loosest(span{c.lo, op})) == bindsCompare && !s.Is(op-1, "not"):
		s.replace(c, s.not+s.src(c), prior*.5)
	}
}

// truthiness offers a test for null where zero and "" are caught too, and the reverse.
func (s *site) truthiness(c span) {
	if s.static {
		return
	}
	switch t := s.term(c.lo); {
	case t == c && !s.Is(c.hi-1, ")") && s.word(c.hi-1):
		s.replace(c, fill(s.notNull, s.src(c), ""), .2)
	case s.Is(c.lo, "!", "not") && s.term(c.lo+1).hi == c.hi && !s.Is(c.hi-1, ")"):
		s.replace(c, fill(s.isNull, s.src(span{c.lo + 1, c.hi}), ""), .2)
	case s.Is(c.hi-1, s.null, "undefined") && t.hi+3 >= c.hi && t.size() > 0:
		s.replace(c, s.not+s.src(t), .1)
		s.replace(c, s.src(t), .08)
	}
}

func (s *site) force(c span) {
	if s.Is(c.lo-1, "if", "elif") || s.Is(c.lo-2, "if") {
		s.strip(c, s.no, .002)
		s.strip(c, s.yes, .002)
	}
}

// addClause offers a check before or after a condition.
func (s *site) addClause(c span) {
	have := s.src(c)
	for _, check := range s.checks(c.lo) {
		if strings.Contains(have, check.text) && strings.Contains(check.text, " ") || have == check.text {
			continue
		}
		prior := .02 * check.prior
		s.replace(c, have+" "+s.or+" "+check.text, prior)
		s.replace(c, s.tight(c, bindsOr)+" "+s.and+" "+check.text, prior)
	}
	// A check that keeps the condition itself from failing has to come first.
	for _, h := range s.hazards(c) {
		s.replace(c, h.safe+" "+s.and+" "+s.tight(c, bindsOr), .1*h.prior)
		s.replace(c, h.unsafe+" "+s.or+" "+have, .08*h.prior)
	}
}

// checks returns conditions that could be tested at token i: the state of each
// variable, and the function's other comparisons.
func (s *site) checks(i int) []choice {
	var found []choice
	add := func(text string, prior float64) {
		if text != "" && !slices.ContainsFunc(found, func(c choice) bool { return c.text == text }) {
			found = append(found, choice{text, prior})
		}
	}
	for _, v := range s.visible(i) {
		weight := s.appeal(v)
		switch {
		case v.global:
		case v.class == number:
			add(v.name+" "+s.equal+" 0", weight*.6)
			add(v.name+" > 0", weight*.4)
			add(v.name+" < 0", weight*.4)
		case v.class == text || v.class == collection:
			add(s.sized(s.empty, v), weight)
			add(s.sized(s.filled, v), weight*.7)
		case v.class == boolean || !s.static:
			add(s.not+v.name, weight*boost(v.class != boolean, .5))
			add(v.name, weight*boost(v.class != boolean, .4))
		}
	}
	for j := max(s.body.lo, i-300); j < min(s.body.hi, i+300); j++ {
		if left, right, ok := s.operands(j); ok && s.binds(j) == bindsCompare && s.usableAt(span{left.lo, right.hi}, i) {
			add(s.src(span{left.lo, right.hi}), .3)
		}
	}
	return found
}

// sized fills in one of the formats that ask for a variable's size.
func (s *site) sized(format string, v *variable) string {
	if s.lang == syntax.Java && strings.HasSuffix(v.typ, "[]") {
		format = map[string]string{s.length: "$.length", s.empty: "$.length == 0", s.filled: "$.length > 0"}[format]
	} else if s.lang == syntax.Java && v.class == text && format == s.length {
		format = "$.length()"
	}
	return fill(format, v.name, "")
}

// hazard is a state in which an expression fails, as a test and its negation.
type hazard struct {
	unsafe, safe string
	prior        float64
}

// hazards returns the ways in which e can fail: a null, an empty collection, an
// index past the end, a divisor of zero.
func (s *site) hazards(e span) []hazard {
	var found []hazard
	for i := e.lo; i < e.hi; i++ {
		if s.Is(i, "/", "//", "%") && s.binds(i) > 0 && s.word(i+1) {
			divisor := s.src(s.term(i + 1))
			found = append(found, hazard{divisor + " " + s.equal + " 0", divisor + " " + s.unequal + " 0", boost(s.clues.empty, 5) * .5})
		}
		v := s.variableAt(i)
		if v == nil || v.global || v.name == s.self || !v.visible.has(e.lo) {
			continue
		}
		if s.member(i+2) && s.isNull != "" {
			for j := i + 1; j < s.term(i).hi && s.member(j+1); j += 2 {
				owner := s.src(span{i, j})
				found = append(found, hazard{fill(s.isNull, owner, ""), fill(s.notNull, owner, ""), boost(s.clues.null, 12) * .3})
			}
		}
		if v.class == collection || v.class == text || v.class == unknown && !s.static {
			found = append(found, hazard{s.sized(s.empty, v), s.sized(s.filled, v), boost(s.clues.empty, 8) * .3})
		}
		if index := s.inside(i + 1); s.indexes(i+1) && s.word(index.lo) && s.seek(index, ":", "..") == index.hi {
			at, length, prior := s.src(index), s.sized(s.length, v), boost(s.clues.bounds, 12)*.3
			found = append(found, hazard{at + " >= " + length, at + " < " + length, prior}, hazard{at + " < 0", at + " >= 0", prior * .5})
		}
	}
	return found
}
