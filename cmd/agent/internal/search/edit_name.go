package search

import (
	"maps"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/syntax"
)

// names offers another variable, member or function in place of the one at i.
func (s *site) names(i int) {
	label := s.Is(i+1, "=") && s.python() && s.parent(i) >= 0 || s.Is(i+1, ":") && !s.python() && s.Is(i-1, "{", ",")
	if !s.word(i) || s.text(i) == s.self && !s.Is(i+1, ".") || s.Is(i+1, "!") && s.lang == syntax.Rust {
		return
	}
	blamed := boost(s.clues.blamed[s.text(i)], 8)
	s.standardSiblings(i, blamed)
	switch v := s.variableAt(i); {
	case label:
	case s.member(i):
		s.otherMember(i, blamed)
	case s.Is(i+1, "(") && v == nil:
		s.otherFunction(i, blamed)
	case v != nil || !s.member(i+2) || blamed > 1:
		s.otherVariable(i, v, blamed)
	}
}

// appeal weighs a variable as the one that an edit brings in.
func (s *site) appeal(v *variable) float64 {
	switch {
	case v.global:
		return .15 * boost(v.reads == 0, 4)
	case v.reads == 0 && !strings.HasPrefix(v.name, "_"):
		return 5
	}
	return 1 / (1 + float64(max(0, s.At(s.lo).Line-s.At(s.previousUse(v)).Line))/25)
}

func (s *site) previousUse(v *variable) int {
	places := s.places[v.name]
	n, _ := slices.BinarySearch(places, s.hi)
	return places[max(n-1, 0)]
}

// share offers the choices at one place. They divide mass between them by their
// weights, except that a weight above 1 is a sign that raises the whole.
func (s *site) share(at span, choices []choice, mass float64) {
	const most = 12
	slices.SortStableFunc(choices, func(a, b choice) int { return descending(a.prior, b.prior) })
	total := 1.0
	for _, c := range choices {
		total += min(c.prior, 1)
	}
	for _, c := range choices[:min(len(choices), most)] {
		s.replace(at, c.text, mass*c.prior/total)
	}
}

// doubt weighs the name at i as the wrong one. It means old, if that is known.
func (s *site) doubt(i int, old *variable) float64 {
	written := s.written(one(i))
	weight := boost(written, .5) * boost(s.beside(i, s.text(i)), 5)
	if old != nil {
		leftUnused := old.reads == 1 && !written && !old.global
		return weight * boost(leftUnused, .25) * boost(s.misfit(one(i)), 4)
	}
	for _, v := range s.declared[s.text(i)] {
		if v.at == i && v.reads == 0 {
			return weight * 5
		} else if v.at == i {
			return weight * .01 // what reads it would fail
		}
	}
	return weight * .25
}

// admits reports whether the way that v is declared lets it stand at token i.
func (s *site) admits(i int, v *variable) bool {
	switch rust := s.lang == syntax.Rust; {
	case s.written(one(i)) && !s.Is(i-1, "*"):
		return !s.Is(v.at-1, "const") && (!rust || s.Is(v.at-1, "mut"))
	case rust && s.indexes(s.parent(i)) && v.class == number && v.typ != "" && !s.Is(i+1, "as"):
		return v.typ == "usize"
	}
	return true
}

func (s *site) otherVariable(i int, old *variable, blamed float64) {
	want := s.demanded(one(i))
	if want == unknown && old != nil {
		want = old.class
	}
	var choices []choice
	for _, v := range s.visible(i) {
		if v != old && s.admits(i, v) && (!s.clash(old, v) || blamed > 1) {
			weight := affinity(want, v.class) * s.appeal(v) * kinship(s.text(i), v.name) * s.supports(v.name, i) * boost(s.beside(i, v.name), .1)
			if old != nil {
				weight *= boost(old.typ != "" && old.typ == v.typ, 1.5) * boost(old.global && v.global, 5) * boost(s.derives(v, old), 4)
			}
			choices = append(choices, choice{v.name, weight * boost(s.clues.blamed[v.name], 3)})
		}
	}
	for _, field := range s.membersOf(s.self) {
		if k := kinship(s.text(i), strings.TrimLeft(field, "_")); k > 2 && !s.Is(i-2, field) {
			choices = append(choices, choice{s.self + "." + field, k * .1})
		}
	}
	if old == nil && (constantName(s.text(i)) || blamed > 1) {
		choices = append(choices, s.lookalikes(i, .1)...)
	}
	s.share(one(i), choices, blamed*s.doubt(i, old))
	if want == number && !s.written(one(i)) {
		s.replace(one(i), "1", .015)
		s.replace(one(i), "0", .015)
	}
}

// derives reports whether v is worked out from old. Going on with the earlier
// value is a common slip.
func (s *site) derives(v, old *variable) bool {
	return !v.param && !v.global && s.Is(v.at+1, "=", ":=") && slices.ContainsFunc(s.places[old.name], s.from(v.at+2, 0).has)
}

// mirrors reports whether name, as the member at i, would match the member on the
// other side of an operator or a comma, as in a.x < b.x.
func (s *site) mirrors(i int, name string) bool {
	for _, other := range []int{i - 4, i + 4} {
		between := min(i, other) + 1
		if s.member(other) && s.Is(other, name) && s.text(other-2) != s.text(i-2) && (s.Is(between, ",") || s.binds(between) >= bindsCompare) {
			return true
		}
	}
	return false
}

// beside reports whether a name at i would stand beside itself, as in f(a, a),
// a < a or a = a.
func (s *site) beside(i int, name string) bool {
	for _, other := range []int{i - 2, i + 2} {
		op := (i + other) / 2
		copies := s.Is(op, "=") && s.starts(op-1) && s.from(op+1, 0).size() == 1
		if s.Is(other, name) && s.term(other).size() == 1 && s.term(i).size() == 1 && !s.Is(op, "*") &&
			(s.Is(op, ",") || s.binds(op) >= bindsCompare || copies) {
			return true
		}
	}
	return false
}

// supports weighs a name as the owner of the member that follows token i.
func (s *site) supports(name string, i int) float64 {
	if !s.member(i + 2) {
		return 1
	}
	for _, at := range s.places[name] {
		if s.member(at+2) && s.text(at+2) == s.text(i+2) {
			return 2
		}
	}
	return .4
}

// variableFor offers a variable in place of a literal.
func (s *site) variableFor(at span, want class, mass float64) {
	var choices []choice
	for _, v := range s.visible(at.lo) {
		if !s.static || v.class == unknown || want == unknown || v.class == want {
			choices = append(choices, choice{v.name, affinity(want, v.class) * s.appeal(v)})
		}
	}
	s.share(at, choices, mass)
}

// membersOf lists the members that the file takes from a name.
func (u *unit) membersOf(owner string) []string {
	var members []string
	for _, at := range u.places[owner] {
		if u.member(at+2) && u.word(at+2) && !slices.Contains(members, u.text(at+2)) {
			members = append(members, u.text(at+2))
		}
	}
	return members
}

// arity returns how many arguments follow the name at i, or -1 if it is not called.
func (u *unit) arity(i int) int {
	if !u.Is(i+1, "(") {
		return -1
	}
	n := len(u.split(u.inside(i + 1)))
	if u.frozen(i) && u.seek(span{i + 2, u.from(i+2, 0).hi}, "self", "cls") < u.from(i+2, 0).hi {
		n--
	}
	return n
}

// alike weighs a name by whether it is used anywhere in the way that token i is.
func (s *site) alike(name string, i int) float64 {
	best, arity := 0.0, s.arity(i)
	for _, at := range s.places[name] {
		switch other := s.arity(at); {
		case other == arity && arity >= 0:
			a, b := s.classOfCall(at), s.classOfCall(i)
			return boost(a != b, .4) * boost(a != b && min(a, b) != unknown, .1)
		case other == arity && s.demanded(one(at)) == s.demanded(one(i)):
			return 1
		case other < 0 == (arity < 0):
			best = .3 * boost(arity >= 0 && s.static, .05)
		}
	}
	return best
}

func (s *site) otherMember(i int, blamed float64) {
	mass := blamed * boost(s.Is(i+1, "("), .5) * .8
	var choices []choice
	own := s.membersOf(s.text(i - 2))
	if s.fn != nil && s.Is(i+1, "(") && (s.Is(i-2, s.self, "Self") || s.function(s.text(i)) != nil) {
		for _, fn := range s.file.Funcs {
			if fn.Owner == s.fn.Owner && !slices.Contains(own, fn.Name) && fn.Name != s.fn.Name {
				own = append(own, fn.Name)
			}
		}
	}
	for _, name := range own {
		if name != s.text(i) {
			weight := .5 * kinship(s.text(i), name) * s.alike(name, i) * boost(len(s.places[name]) == 1, 1.5)
			choices = append(choices, choice{name, weight * boost(s.usedInBody(name), 2) * boost(s.clues.blamed[name], 3) * boost(s.mirrors(i, name), 6)})
		}
	}
	for _, c := range s.lookalikes(i, .2) {
		if !slices.Contains(own, c.text) {
			choices = append(choices, c)
		}
	}
	s.share(one(i), choices, mass)
	if v := s.lookup(strings.TrimLeft(s.text(i), "_"), i); v != nil && s.Is(i-2, s.self) && !s.written(one(i)) {
		s.replace(span{i - 2, i + 1}, v.name, .15*s.appeal(v))
	}
}

func (s *site) usedInBody(name string) bool { return slices.ContainsFunc(s.places[name], s.body.has) }

func (s *site) otherFunction(i int, blamed float64) {
	var choices []choice
	local := s.function(s.text(i))
	for _, fn := range s.file.Funcs {
		reachable := fn.Owner == "" || s.fn != nil && (fn.Owner == s.fn.Name || fn.Owner == s.fn.Owner && s.lang == syntax.Java)
		if fn.Name != s.text(i) && reachable {
			weight := kinship(s.text(i), fn.Name) * s.alike(fn.Name, i) * boost(len(s.places[fn.Name]) == 1, 2)
			if local != nil && s.static && s.resultType(*local) != s.resultType(fn) {
				weight *= .05
			}
			choices = append(choices, choice{fn.Name, .5 * weight * boost(s.fn != nil && fn.Name == s.fn.Name, .2)})
		}
	}
	s.share(one(i), append(choices, s.lookalikes(i, .15)...), blamed*.6*boost(local == nil, .2))
}

// lookalikes returns the file's names, and those of a complaint, that resemble
// the one at i and play the same part.
func (s *site) lookalikes(i int, weight float64) []choice {
	var choices []choice
	old := s.text(i)
	for _, name := range s.vocabulary {
		if name == old || capital(name) != capital(old) && !s.clues.blamed[old] || constantName(name) != constantName(old) {
			continue
		}
		k := kinship(old, name)
		if k < 1.8 || !slices.ContainsFunc(s.places[name], func(at int) bool { return s.member(at) == s.member(i) || s.frozen(at) }) {
			continue
		}
		choices = append(choices, choice{name, weight * k * s.alike(name, i)})
	}
	if s.clues.blamed[old] {
		for _, name := range slices.Sorted(maps.Keys(s.clues.blamed)) {
			if k := kinship(old, name); name != old && k > 2 {
				choices = append(choices, choice{name, k})
			}
		}
	}
	return choices
}

func (s *site) standardSiblings(i int, blamed float64) {
	old := s.text(i)
	if s.variableAt(i) != nil || !strings.Contains(s.siblings, old) {
		return
	}
	for group := range strings.SplitSeq(s.siblings, "|") {
		if names := strings.Fields(group); slices.Contains(names, old) {
			for _, name := range names {
				// Of the many names that have a sibling, opposites are mixed up most.
				prior := .3 / float64(len(names)-1)
				if opposed(old, name) {
					prior = 1.2
				}
				s.replace(one(i), name, blamed*prior*boost(old == "len", .15))
			}
		}
	}
}
