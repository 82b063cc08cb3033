package search

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/syntax"
)

// insertions offers a statement that is missing before or after the one at i.
func (s *site) insertions(i int) {
	if s.fn == nil || i <= s.fn.Body || !s.StartsLine(i) || s.kind(i) == syntax.String ||
		s.Is(i, "}", "{", "else", "elif", "except", "finally", "case", "default") || s.parenthesises() && s.Is(i-1, ")", "else") {
		return
	}
	s.guards(i)
	st, ok := s.simple(i)
	s.updates(s.lineStart(i), i, i)
	if !ok || s.Is(i, "return", "break", "continue", "raise", "throw") || s.lang == syntax.Rust && !s.Is(st.hi-1, ";") {
		if s.python() && s.Is(i, "for", "while", "if") && s.outer(i) == s.head(s.fn.NameIndex) {
			if _, body := s.block(i); body.hi == s.fn.Last+1 {
				s.returns(s.lineEnd(s.fn.Last), i, s.fn.Last)
			}
		}
		return
	}
	after := s.lineEnd(st.hi - 1)
	s.updates(after, i, st.hi-1)
	if !s.last(st) {
		return
	}
	if s.inLoop(i) && !s.Is(s.outer(i), "for", "while", "loop") {
		s.insert(after, i, "break"+s.end, .08)
		s.insert(after, i, "continue"+s.end, .06)
	}
	s.returns(after, i, st.hi-1)
}

// insert offers new lines at an offset, indented like token i. A tab in them
// stands for one more level.
func (s *site) insert(offset, i int, code string, prior float64) {
	indent := s.indent(i)
	text := indent + strings.ReplaceAll(strings.ReplaceAll(code, "\t", s.step(i)), "\n", "\n"+indent) + "\n"
	if !strings.HasSuffix(s.file.Text[:offset], "\n") {
		text = "\n" + strings.TrimSuffix(text, "\n")
	}
	s.splice(offset, offset, text, "insert "+quote(code), prior)
}

// returns offers a return at the end of a block, where token at is.
func (s *site) returns(offset, i, at int) {
	final := at >= s.fn.Last-1
	if result := s.resultType(*s.fn); s.static && (result == "" || result == "void") || !s.static && !final {
		s.insert(offset, i, "return"+s.end, .03*boost(final, 0))
	}
	if s.static && !s.clues.unbuilt {
		return
	}
	prior := .01 * boost(final, 4) * boost(s.clues.null || s.clues.unbuilt, 8)
	for _, v := range s.scope {
		if !v.global && v.visible.has(at) {
			s.insert(offset, i, "return "+v.name+s.end, prior*s.appeal(v)*boost(v.param, .3))
		}
	}
	for _, v := range s.declared[s.text(i)] {
		if v.at == i {
			s.insert(offset, i, "return "+v.name+s.end, prior*s.appeal(v))
		}
	}
	for _, literal := range []string{s.yes, s.no, s.self, "-1"} {
		s.insert(offset, i, "return "+literal+s.end, prior*.4)
	}
}

// updates offers the step that a variable lacks: a count, a move of a cursor, an
// addition to a collection, or a statement that the function has elsewhere.
func (s *site) updates(offset, i, at int) {
	vars := slices.DeleteFunc(s.visible(at), func(v *variable) bool { return v.global })
	for _, v := range vars {
		// A variable that is given a first value and never another is a strong sign.
		stale := boost(!v.param && !s.changes(v), 12)
		if v.class == number && s.inLoop(i) {
			prior := .008 * stale * boost(s.clues.endless, 4)
			s.insert(offset, i, v.name+" += 1"+s.end, prior)
			s.insert(offset, i, v.name+" -= 1"+s.end, prior*.4)
		}
		for _, other := range vars {
			if other == v || v.param {
				continue
			}
			if format := s.adder(v); format != "" {
				s.insert(offset, i, fill(format, v.name, other.name)+s.end, .003*stale*s.appeal(other))
			} else if stale > 1 && s.inLoop(i) && !s.clash(v, other) {
				s.insert(offset, i, v.name+" = "+other.name+s.end, .03*affinity(v.class, other.class)*s.appeal(other))
			}
		}
	}
	for j := max(s.body.lo, i-300); j < min(s.body.hi, i+300); j++ {
		if st, ok := s.simple(j); ok && j != i && s.variableAt(j) != nil && s.At(j).Line == s.At(st.hi-1).Line && s.usableAt(st, at) {
			s.insert(offset, i, s.src(st), .006)
		}
	}
}

// changes reports whether a variable is a loop's own, is computed, or is
// changed after its declaration.
func (s *site) changes(v *variable) bool {
	first := s.from(s.seek(s.statement(v.at), "=", ":=")+1, 0)
	if s.Is(s.head(v.at), "for") || first.size() == 0 || first.size() > 1 && v.class != collection {
		return true
	}
	return slices.ContainsFunc(s.places[v.name], func(at int) bool {
		return v.visible.has(at) && !s.member(at) && (s.written(s.term(at)) || s.starts(at))
	})
}

// adder returns the statement that adds # to a collection, or "".
func (s *site) adder(v *variable) string {
	if v.class != collection {
		return ""
	}
	set := mentions(s.src(s.statement(s.head(v.at))), "set(", "Set", "= {")
	switch {
	case s.lang == syntax.Go:
		return "$ = append($, #)"
	case s.lang == syntax.Rust && set:
		return "$.insert(#)"
	case s.lang == syntax.Java || set:
		return "$.add(#)"
	case s.python():
		return "$.append(#)"
	}
	return "$.push(#)"
}

// guards offers an early way out before a statement that can fail. One that
// tests only parameters also goes at the top of the function, which is more natural.
func (s *site) guards(i int) {
	header := s.statement(i)
	header.hi = s.seek(header, "{")
	hazards := s.hazards(header)
	top := s.fn.Body + 1
	if s.python() && s.kind(top) == syntax.String {
		top = s.statement(top).hi
	}
	if i == top || s.clues.empty || s.clues.endless {
		for _, v := range s.visible(i) {
			if v.param && v.class == number {
				hazards = append(hazards, hazard{unsafe: v.name + " " + s.equal + " 0", prior: .3 * boost(s.clues.endless, 4)}, hazard{unsafe: v.name + " < 0", prior: .2})
			} else if v.param && (v.class == collection || v.class == text || !s.static) {
				hazards = append(hazards, hazard{unsafe: s.sized(s.empty, v), prior: .5 * boost(s.clues.endless || s.clues.empty, 4)})
			}
		}
	}
	exits := s.exits()
	if s.inLoop(i) {
		exits = append(exits, choice{"continue", .6})
	}
	for _, h := range hazards {
		for _, exit := range exits {
			at := i
			if v := s.lookup(subject(h.unsafe, s.scope), top); v != nil && v.param && exit.text != "continue" && s.StartsLine(top) && !mentions(h.unsafe, ">=", "< 0") {
				at = top
			}
			s.insert(s.lineStart(at), at, fill(s.guard, h.unsafe, exit.text), .1*h.prior*exit.prior)
		}
	}
}

// subject returns the first of the variables that a check names.
func subject(check string, vars []*variable) string {
	for _, word := range words(check) {
		if slices.ContainsFunc(vars, func(v *variable) bool { return v.name == word }) {
			return word
		}
	}
	return ""
}

// exits returns the statements with which the function could leave early.
func (s *site) exits() []choice {
	var found []choice
	add := func(prior float64, values ...string) {
		for _, value := range values {
			found = append(found, choice{strings.TrimSpace("return " + value), prior})
		}
	}
	for j := s.fn.Body; j < s.fn.Last; j++ {
		if st := s.statement(j); s.Is(j, "return") && st.size() > 1 && st.size() <= 6 && s.usableAt(st, s.fn.Body+1) {
			add(.5, s.src(span{j + 1, s.seek(st, ";")}))
		}
	}
	result := s.resultType(*s.fn)
	switch c := classOfType(result); {
	case s.static && (result == "" || result == "void"):
		add(1, "")
	case strings.HasPrefix(result, "Option"):
		add(1, map[bool]string{true: "Optional.empty()", false: s.null}[s.lang == syntax.Java])
	case c == number:
		zero := map[bool]string{true: "0.0", false: "0"}[mentions(result, "f32", "f64") || s.python() && result == "float"]
		add(1, zero)
		add(.25, strings.Replace(zero, "0", "1", 1), strings.Replace(zero, "0", "-1", 1))
	case c == boolean:
		add(.8, s.no, s.yes)
	case c == text:
		add(1, map[bool]string{true: "String::new()", false: `""`}[s.lang == syntax.Rust && result == "String"])
	case c == collection && s.lang != syntax.Go:
		add(1, map[syntax.Language]string{syntax.Python: "[]", syntax.JavaScript: "[]", syntax.Rust: "Vec::new()", syntax.Java: "List.of()"}[s.lang])
	case s.static:
		add(1, s.null)
	default:
		add(.7, "0", s.null)
		add(.4, "[]", `""`, s.no, s.yes)
		add(.15, "1", "-1")
	}
	return found
}
