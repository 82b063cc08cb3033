package mutate

import (
	"fmt"
	"slices"
	"sort"

	"countersign/cmd/agent/internal/code/syntax"
)

// siblings offers to make each likely change of one token at similar places too,
// since a slip is often copied.
func (l *line) siblings() {
	const likely, nearLines = .1, 3
	for _, e := range l.edits {
		i := l.tokenAt(e.Start)
		if e.Prior < likely || l.bytesOf(token(i)) != e.Range {
			continue
		}
		if l.NodeAt(i).Op != i {
			continue
		}
		var same, near []int
		for _, j := range l.twinsOf(i) {
			if l.contextOf(j) == l.contextOf(i) {
				same = append(same, j)
			}
			if distance := l.At(j).Line - l.number; l.body.Has(j) && max(distance, -distance) <= nearLines {
				near = append(near, j)
			}
		}
		own := slices.DeleteFunc(slices.Clone(same), func(j int) bool { return !l.body.Has(j) })
		l.repeat(e, own, l.prior("siblings.same"))
		l.repeat(e, same, l.prior("siblings.file"))
		l.repeat(e, near, l.prior("siblings.near"))
	}
}

func (s *source) tokenAt(offset int) int {
	return min(sort.Search(s.Len(), func(i int) bool { return s.At(i).Offset >= offset }), s.Len()-1)
}

// A spelling is a token's text, and the kind of the node whose main token it is.
type spelling struct {
	text string
	kind syntax.Kind
}

// twinsOf returns the tokens that are spelled as token i is, and play the same part.
func (s *source) twinsOf(i int) []int {
	if s.twins == nil {
		s.twins = map[spelling][]int{}
		for j := range s.Len() {
			if n := s.NodeAt(j); n.Op == j {
				key := spelling{s.At(j).Text, n.Kind}
				s.twins[key] = append(s.twins[key], j)
			}
		}
	}
	return s.twins[spelling{s.At(i).Text, s.NodeAt(i).Kind}]
}

// contextOf returns the smallest expression of three or more tokens round token i.
func (s *source) contextOf(i int) string {
	n := s.NodeAt(i)
	for n.Size() < 3 && n.Parent != nil {
		n = n.Parent
	}
	return n.Text()
}

// repeat offers an edit of one token at each of these tokens, which are in order.
func (l *line) repeat(e Edit, places []int, factor float64) {
	const most = 5
	if len(places) < 2 || len(places) > most {
		return
	}
	whole := l.bytesOf(syntax.Span{Lo: places[0], Hi: places[len(places)-1] + 1})
	text := ""
	next := whole.Start
	for _, i := range places {
		text += l.Text[next:l.At(i).Offset] + e.Text
		next = l.At(i).End()
	}
	l.offer(Edit{Range: whole, Text: text, Summary: fmt.Sprintf("%s in %d places", e.Summary, len(places)), Prior: e.Prior * factor})
}
