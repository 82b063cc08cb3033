package search

import "countersign/cmd/agent/internal/syntax"

// bounds offers the off-by-one edits of what starts at i.
func (s *site) bounds(i int) {
	clued := boost(s.clues.offByOne || s.clues.bounds || s.clues.endless, 2)
	if left, right, ok := s.operands(i); ok {
		switch b := s.binds(i); {
		case b == bindsSum && s.src(right) == "1":
			s.replace(span{left.lo, right.hi}, s.src(left), .6*clued)
		case b == bindsSum && s.src(left) == "1" && s.Is(i, "+"):
			s.replace(span{left.lo, right.hi}, s.src(right), .5*clued)
		case b == bindsRange:
			s.nudge(left, .15*clued)
			s.nudge(right, .2*clued)
		case b == bindsCompare && !s.Is(i, "is", "in", "instanceof") && min(s.classOf(left), s.classOf(right)) <= number && s.kind(right.lo) != syntax.Number:
			// At "<" and its kin, one of the two directions is another operator's job.
			s.nudge(right, .13*clued*affinity(s.classOf(left), number))
		case b == bindsProduct:
			s.nudge(right, .05*clued)
			s.nudge(left, .03*clued)
		}
	}
	if v := s.value(i); v.size() > 0 && s.condition(i).size() == 0 {
		open := s.parent(i)
		switch {
		case s.indexes(open), s.calls(open) && s.Is(open-1, "range", "slice", "substring", "splice", "charAt", "subList", "take", "skip", "make", "Array"):
			s.nudge(v, .25*clued)
		case s.Is(i-1, "="):
			s.nudge(v, .16*clued)
		default:
			s.nudge(v, .1*clued)
		}
	}
	if s.indexes(i) {
		s.slice(i)
	}
	if s.calls(i) && s.python() && s.Is(i-1, "range") {
		s.rangeStart(i)
	}
}

// nudge offers to add one to a value, and to take one from it.
func (s *site) nudge(v span, prior float64) {
	c := s.classOf(v)
	switch {
	case c > number, s.kind(v.hi-1) == syntax.Number && (v.size() <= 2 || s.binds(v.hi-2) == bindsSum), s.Is(v.lo, s.null, s.self, "&", "new") && s.Is(v.lo, s.self) == (v.size() == 1):
		return
	case c == unknown && !s.indexes(s.parent(v.lo)):
		prior *= .3
	}
	for _, op := range []string{"+", "-"} {
		nudged := s.tight(v, bindsShift) + s.spaced(v.lo, op) + "1"
		if s.binds(v.lo-1) > bindsSum || s.binds(v.hi) > bindsSum {
			nudged = "(" + nudged + ")"
		}
		s.replace(v, nudged, prior*boost(op == "+" && s.Is(v.lo, "len") && !s.Is(v.lo-2, "range"), .4))
	}
}

// slice offers to add, drop or move a bound of the slice that opens at i.
func (s *site) slice(i int) {
	all := s.inside(i)
	colon := s.seek(all, ":", "..")
	if colon == all.hi {
		return
	}
	whole, mark := span{i, all.hi + 1}, s.text(colon)
	low, high := s.src(span{all.lo, colon}), s.src(span{colon + 1, all.hi})
	offer := func(low, high string, prior float64) { s.replace(whole, "["+low+mark+high+"]", prior) }
	switch {
	case s.seek(span{colon + 1, all.hi}, ":") < all.hi:
	case low != "" && high != "":
		offer(low, "", .06)
		offer("", high, .06)
		offer(low, low+s.spaced(all.lo, "+")+high, .1*boost(s.text(colon+1) == low, 0))
	default:
		offer(high, low, .3)
		if low == "" {
			offer("1", high, .1)
		}
		if high == "" && s.python() {
			offer(low, "-1", .08)
		}
	}
}

// rangeStart offers a first value for a range that has none.
func (s *site) rangeStart(open int) {
	if args := s.split(s.inside(open)); len(args) == 1 {
		end := s.src(args[0])
		s.replace(args[0], "1, "+end, .25)
		s.replace(args[0], "1, "+end+" + 1", .15)
		for _, v := range s.visible(open) {
			if v.class == number && v.name != end {
				s.replace(args[0], v.name+", "+end, .05*s.appeal(v))
				s.replace(args[0], v.name+" + 1, "+end, .05*s.appeal(v))
			}
		}
	}
}
