package search

import (
	"strings"

	"countersign/cmd/agent/internal/syntax"
)

// statements offers to delete, move or complete the statement at i.
func (s *site) statements(i int) {
	st, ok := s.simple(i)
	if !ok || s.fn == nil || i <= s.fn.Body {
		return
	}
	s.remove(st)
	s.move(st)
	body := span{i, s.seek(st, ";")}
	if s.from(i, 0) == body && !s.frozen(i) {
		s.useResult(st, body)
	}
	if s.Is(i, "return") && s.inLoop(i) {
		s.strip(body, "continue", .04)
		s.strip(body, "break", .03)
	}
	if s.Is(i, "return") && body.size() == 1 && !s.static {
		for _, v := range s.visible(i) {
			s.replace(body, "return "+v.name, .15*s.appeal(v))
		}
	}
}

func (s *site) remove(st span) {
	declares := s.frozen(st.lo) || s.frozen(st.lo+1) && !s.python()
	for _, v := range s.declared[s.text(st.lo)] {
		declares = declares || v.at == st.lo && v.reads > 0
	}
	if declares || s.static && s.Is(st.lo, "return") && s.outer(s.outer(st.lo)) < 0 || s.lang == syntax.Rust && !s.Is(st.hi-1, ";") {
		return
	}
	defer s.markBlunt(len(s.edits))
	prior := .1 * boost(s.Is(st.lo, "break", "continue"), 2) * boost(s.Is(st.lo, "return", "raise", "throw"), .3) *
		boost(s.Is(st.lo+1, "+=", "-=", "++", "--"), 2)
	if previous := s.sibling(st.lo); previous >= 0 && s.src(s.statement(previous)) == s.src(st) {
		prior = 1
	}
	start, end, text := s.lineStart(st.lo), s.lineEnd(st.hi-1), ""
	switch comment := strings.TrimLeft(s.file.Text[s.At(st.hi-1).End():end], " \t"); {
	case s.python() && s.sibling(st.lo) < 0 && s.last(st):
		start, end, text, prior = s.At(st.lo).Offset, s.At(st.hi-1).End(), "pass", prior*.2
	case !s.python() && !s.Is(st.lo-1, "{", "}", ";", ":") && s.end != "" && s.Is(st.hi-1, ";"):
		return // the only body of an "if" without braces
	case strings.TrimSpace(comment) != "":
		text = s.indent(st.lo) + comment
	}
	s.splice(start, end, text, "delete "+quote(s.src(st)), prior)
}

// move offers a statement after the next one, or on the other side of a block's end.
func (s *site) move(st span) {
	leaves := s.Is(st.lo, "return", "break", "continue", "raise", "throw")
	if next, ok := s.simple(st.hi); ok && !s.last(st) && !leaves && !s.Is(next.lo, "return", "break", "continue", "raise", "throw") &&
		s.usableAt(span{next.lo + 1, next.hi}, st.lo) && s.related(st, next) {
		s.swap(st, next, .1)
	}
	if s.At(st.lo).Line != s.At(st.hi-1).Line || s.lang == syntax.Rust && !s.Is(st.hi-1, ";") {
		return
	}
	start, end, step := s.lineStart(st.lo), s.lineEnd(st.hi-1), s.step(st.lo)
	line, code := s.file.Text[start:end], quote(s.src(st))
	if outer := s.outer(st.lo); s.last(st) && s.sibling(st.lo) >= 0 && s.Is(outer, "for", "while", "if", "else") {
		prior, out := .08*boost(leaves && s.Is(outer, "for", "while"), 8), strings.TrimPrefix(line, step)
		if s.python() && (!s.Is(st.hi, "else", "elif") || s.indent(st.hi) != s.indent(outer)) {
			s.splice(start, end, out, "move "+code+" out of its block", prior)
		} else if !s.python() && s.StartsLine(st.hi+1) && !s.Is(st.hi+1, "else") && s.usableAt(st, st.hi+1) {
			s.splice(start, s.lineEnd(st.hi), s.file.Text[end:s.lineEnd(st.hi)]+out, "move "+code+" out of its block", prior)
		}
	}
	if previous := s.sibling(st.lo); s.Is(previous, "for", "while", "if", "else") && !leaves && !s.frozen(st.lo+1) {
		if s.python() {
			s.splice(start, end, step+line, "move "+code+" into the block above", .06)
		} else if brace := s.lineStart(st.lo - 1); s.Is(st.lo-1, "}") && s.StartsLine(st.lo-1) && strings.HasSuffix(line, "\n") {
			s.splice(brace, end, step+line+s.file.Text[brace:start], "move "+code+" into the block above", .05)
		}
	}
}

// related reports whether one statement names what the other starts with.
func (s *site) related(a, b span) bool {
	subject := func(st span) string { return s.src(span{st.lo, s.seek(s.term(st.lo), "(", "[")}) }
	return subject(a) != "" && strings.Contains(s.src(b), subject(a)) || subject(b) != "" && strings.Contains(s.src(a), subject(b))
}

// useResult offers to return or keep the value of an expression that is dropped.
func (s *site) useResult(st, e span) {
	if s.Is(e.hi-1, "++", "--") || s.lang == syntax.Rust && st == e {
		return
	}
	result := s.resultType(*s.fn)
	if !s.static || result != "" && result != "void" {
		idle := !s.Is(e.hi-1, ")") || s.loosest(e) >= 0 || s.Is(s.Partner(e.hi-1)-1, s.fn.Name)
		prior := .1 * boost(s.last(st), 3) * boost(s.clues.null, 3) * boost(idle, 5) * boost(s.static && !s.last(st), .1)
		s.replace(e, "return "+s.src(e), prior)
		if s.lang == syntax.Rust && s.last(st) {
			s.replace(st, s.src(e), prior)
		}
	}
	if !s.Is(e.hi-1, ")") {
		return
	}
	open := s.Partner(e.hi - 1)
	pure := s.classOfCall(open-1) != unknown || s.Is(open-1, "replace", "concat", "filter", "map", "slice", "toUpperCase")
	for _, at := range []int{e.lo, open + 1} {
		if v := s.variableAt(at); v != nil && v.name != s.self {
			s.replace(e, v.name+" = "+s.src(e), .03*boost(pure, 30)*boost(at != e.lo, .5))
		}
	}
}
