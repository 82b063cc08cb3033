package search

import (
	"sort"
	"strings"

	"countersign/cmd/agent/internal/syntax"
)

// edit replaces the bytes from start to end.
type edit struct {
	start, end int
	text       string
	summary    string
	// prior is how likely the edit is to be the fix, if its line is at fault. The
	// commonest slip at an operator, such as "<" for "<=", has 1.
	prior float64
	// blunt marks an edit that takes behaviour away, and so passes by accident.
	blunt bool
}

// site is one suspect line. Each family of edits is a method that adds to edits.
type site struct {
	*unit
	span  // the line's tokens
	clues *clues
	fn    *syntax.Func // nil outside a function
	body  span         // of the outermost function; outside one, the line
	scope []*variable  // those that can be named on the line
	edits []edit
}

// These keep minified code, long tables and generated files from flooding the search.
const (
	maxLineTokens = 120
	maxFileTokens = 200_000
)

// editsOf returns every edit of one line.
func editsOf(u *unit, line int, c *clues) []edit {
	first := func(line int) int { return sort.Search(u.Len(), func(i int) bool { return u.At(i).Line >= line }) }
	s := &site{unit: u, span: span{first(line), first(line + 1)}, clues: c, fn: u.file.FuncAt(line)}
	s.hi = min(s.hi, s.lo+maxLineTokens)
	s.body = s.span
	for _, fn := range u.file.Funcs {
		if fn.Line <= line && line <= fn.EndLine {
			s.body = span{fn.Body + 1, fn.Last + 1}
			break
		}
	}
	for _, v := range u.variables {
		if v.visible.lo < s.hi && s.lo < v.visible.hi && v.name != u.self {
			s.scope = append(s.scope, v)
		}
	}
	for i := s.lo; i < s.hi; i++ {
		if u.starts(i) {
			s.statements(i)
			s.insertions(i)
		}
		if !u.frozen(i) || u.Is(i, "in", "of") {
			s.operators(i)
		}
		if !u.frozen(i) {
			s.constants(i)
			s.names(i)
			s.bounds(i)
			s.arguments(i)
			s.values(i)
			s.conditions(i)
		}
	}
	if s.repeatsTest() {
		for i := range s.edits {
			s.edits[i].prior *= 4
		}
	}
	return s.edits
}

// repeatsTest reports whether the line tests just what the branch before or after it does.
func (s *site) repeatsTest() bool {
	if s.seek(s.span, "if", "elif", "case") > s.lo+2 || s.size() < 3 {
		return false
	}
	const reach = 3
	line := strings.TrimSpace(s.file.Text[s.lineStart(s.lo):s.lineEnd(s.lo)])
	near := span{s.lo, s.hi}
	for s.At(near.lo-1).Line >= max(1, s.At(s.lo).Line-reach) {
		near.lo--
	}
	for near.hi < s.Len() && s.At(near.hi).Line <= s.At(s.lo).Line+reach {
		near.hi++
	}
	return strings.Count(s.src(near), line) > 1
}

// replace offers to put text in place of the tokens.
func (s *site) replace(at span, text string, prior float64) {
	if old := s.src(at); old != "" && old != text {
		s.splice(s.At(at.lo).Offset, s.At(at.hi-1).End(), text, "replace "+quote(old)+" with "+quote(text), prior)
	}
}

// strip is replace for an edit that takes behaviour away.
func (s *site) strip(at span, text string, prior float64) {
	defer s.markBlunt(len(s.edits))
	s.replace(at, text, prior)
}

func (s *site) markBlunt(from int) {
	for i := from; i < len(s.edits); i++ {
		s.edits[i].blunt = true
	}
}

// swap offers to exchange a with b, which comes later.
func (s *site) swap(a, b span, prior float64) {
	if a.size() > 0 && b.size() > 0 && s.src(a) != s.src(b) {
		between := s.file.Text[s.At(a.hi-1).End():s.At(b.lo).Offset]
		s.splice(s.At(a.lo).Offset, s.At(b.hi-1).End(), s.src(b)+between+s.src(a), "swap "+quote(s.src(a))+" and "+quote(s.src(b)), prior)
	}
}

// splice is the way in for every edit. It refuses one that touches a test or
// loses a comment.
func (s *site) splice(start, end int, text, summary string, prior float64) {
	for _, test := range s.tests {
		if start < test.End && test.Start < end || test.Start < start && start < test.End {
			return
		}
	}
	tokens := s.file.Tokens
	for i := sort.Search(len(tokens), func(i int) bool { return tokens[i].End() > start }); i < len(tokens) && tokens[i].Offset < end; i++ {
		if tokens[i].Kind == syntax.Comment && !strings.Contains(text, tokens[i].Text) {
			return
		}
	}
	if prior > 0 {
		s.edits = append(s.edits, edit{start: start, end: end, text: text, summary: summary, prior: prior})
	}
}

// visible returns the variables that can be named at token i.
func (s *site) visible(i int) []*variable {
	var found []*variable
	for _, v := range s.scope {
		if v.visible.has(i) && s.lookup(v.name, i) == v {
			found = append(found, v)
		}
	}
	return found
}

// quote shows code on one short line.
func quote(code string) string {
	const longest = 70
	runes := []rune(strings.Join(strings.Fields(code), " "))
	if len(runes) > longest {
		runes = append(runes[:longest], '…')
	}
	return "`" + string(runes) + "`"
}

// boost returns factor if a sign is present, and else 1.
func boost(sign bool, factor float64) float64 {
	if sign {
		return factor
	}
	return 1
}
