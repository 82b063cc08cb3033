package mutate

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"countersign/cmd/agent/internal/code/syntax"
)

// A line is one suspect line. Each family of edits is a method that adds to edits.
type line struct {
	*source
	number int
	tokens syntax.Span
	fn     syntax.Func // the innermost named function round the line, if there is one
	body   syntax.Span // the body of the outermost function; outside a function, just the line
	scope  []*variable // the variables that can be named on the line
	donors *donors
	edits  []Edit
}

// A choice is a text that the author may have meant, with its weight.
type choice struct {
	text  string
	prior float64
}

func newLine(s *source, number int) *line {
	l := &line{source: s, number: number, tokens: s.OnLine(number)}
	l.tokens.Hi = min(l.tokens.Hi, l.tokens.Lo+maxLineTokens)
	if fn := s.FuncAt(number); fn != nil {
		l.fn = *fn
	}
	l.body = l.tokens
	for n := s.NodeAt(l.tokens.Hi - 1); n != nil; n = n.Parent {
		if n.Is(syntax.Function) && n.Kid(syntax.Body) != nil {
			l.body = n.Kid(syntax.Body).Span
		}
	}
	for _, v := range s.variables {
		reachesLine := v.visible.Lo < l.tokens.Hi && l.tokens.Lo < v.visible.Hi
		if reachesLine && v.name != s.Self {
			l.scope = append(l.scope, v)
		}
	}
	return l
}

// nearby yields the nodes of the function that start not far from the line.
func (l *line) nearby(yield func(*node) bool) {
	const reach = 300
	for i := max(l.body.Lo, l.tokens.Lo-reach); i < min(l.body.Hi, l.tokens.Hi+reach); i++ {
		for n := l.NodeAt(i); n != nil && n.Lo == i; n = n.Parent {
			if !yield(n) {
				return
			}
		}
	}
}

// repeatsTest reports whether the line tests just what a branch beside it does.
func (l *line) repeatsTest() bool {
	branch := l.NodeAt(l.tokens.Lo)
	if l.Is(l.tokens.Lo, "}") {
		branch = l.NodeAt(l.tokens.Lo + 1)
	}
	if !branch.Is(syntax.If, syntax.Case) {
		return false
	}
	test := func(n *node) string { return cmp.Or(n.Kid(syntax.Condition), n.Kid(syntax.Value)).Text() }
	others := []*node{branch.Parent, branch.Sibling(-1), branch.Sibling(1), branch.Kid(syntax.Sequel)}
	return test(branch) != "" && slices.ContainsFunc(others, func(other *node) bool { return test(other) == test(branch) })
}

func token(i int) syntax.Span { return syntax.Span{Lo: i, Hi: i + 1} }

func between(first, last *node) syntax.Span { return syntax.Span{Lo: first.Lo, Hi: last.Hi} }

func (l *line) bytesOf(at syntax.Span) syntax.Range {
	return syntax.Range{Start: l.At(at.Lo).Offset, End: l.At(at.Hi - 1).End()}
}

// replace offers to put text in place of a node.
func (l *line) replace(n *node, text string, prior float64) { l.rewrite(n.Span, text, prior) }

// rewrite offers to put text in place of some tokens.
func (l *line) rewrite(at syntax.Span, text string, prior float64) {
	old := l.Source(at)
	if old == "" || text == "" {
		return
	}
	if old != text {
		l.offer(Edit{Range: l.bytesOf(at), Text: text, Summary: "replace " + quote(old) + " with " + quote(text), Prior: prior})
	}
}

// strip is replace for an edit that takes behaviour away.
func (l *line) strip(n *node, text string, prior float64) {
	count := len(l.edits)
	l.replace(n, text, prior)
	if len(l.edits) > count {
		l.edits[count].RemovesBehaviour = true
	}
}

// swap offers to exchange a with b, which comes later.
func (l *line) swap(a, b *node, prior float64) {
	if a == nil || b == nil {
		return
	}
	if a.Text() == b.Text() {
		return
	}
	gap := l.Text[l.bytesOf(a.Span).End:l.bytesOf(b.Span).Start]
	summary := "swap " + quote(a.Text()) + " and " + quote(b.Text())
	l.offer(Edit{Range: l.bytesOf(between(a, b)), Text: b.Text() + gap + a.Text(), Summary: summary, Prior: prior})
}

// share offers the choices at one place. They divide the prior mass between them by
// their weights. A weight above 1 is strong evidence, and may take more than that.
func (l *line) share(at syntax.Span, choices []choice, mass float64) {
	const most = 40
	slices.SortStableFunc(choices, func(a, b choice) int { return cmp.Compare(b.prior, a.prior) })
	total := 1.0
	for _, c := range choices {
		total += min(c.prior, 1)
	}
	for _, c := range choices[:min(len(choices), most)] {
		l.rewrite(at, c.text, mass*c.prior/total)
	}
}

// offer is the way in for every edit. It refuses one that touches a test or
// loses a comment.
func (l *line) offer(e Edit) {
	for _, test := range l.tests {
		if e.Start < test.End && test.Start < e.End {
			return
		}
	}
	first := sort.Search(len(l.Comments), func(i int) bool { return l.Comments[i].End() > e.Start })
	for _, comment := range l.Comments[first:] {
		if comment.Offset >= e.End {
			break
		}
		if !strings.Contains(e.Text, comment.Text) {
			return
		}
	}
	if e.Prior > 0 {
		l.edits = append(l.edits, e)
	}
}

func hasChoice(choices []choice, text string) bool {
	return slices.ContainsFunc(choices, func(c choice) bool { return c.text == text })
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
