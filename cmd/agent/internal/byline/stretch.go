package byline

import (
	_ "embed" // the prompt
	"slices"
	"strings"

	"countersign/cmd/agent/internal/lang"
	"countersign/cmd/agent/internal/locate"
	"countersign/cmd/agent/internal/syntax"
)

//go:embed prompt.txt
var prompt string

const (
	maxHeadBytes = 1200 // of a file, above the function, for all of it to be shown
	maxRunUp     = 25   // lines that are shown above a suspect one
	maxLineBytes = 200
)

// A Stretch is suspect lines that lie close together in one function.
type Stretch struct {
	File  *syntax.File
	Lines []int // likeliest first
	// Values is what the function was given and gave back, and may be empty.
	Values string
}

// Askable returns those of the lines that a model can be asked for.
func Askable(lines []locate.Line) []locate.Line {
	return slices.DeleteFunc(slices.Clone(lines), func(l locate.Line) bool {
		span := l.File.OnLine(l.Line)
		if span.Size() == 0 || !l.File.StartsLine(span.Lo) {
			return true
		}
		// A model that has not seen a signature cannot guess it.
		fn := l.File.FuncAt(l.Line)
		isSignature := fn != nil && fn.Line == l.Line && fn.EndLine > l.Line
		return isSignature || l.File.At(span.Hi-1).EndLine() > l.Line || len(l.File.Source(span)) > maxLineBytes
	})
}

// Stretches groups askable lines, which come likeliest first. The stretch with the
// likeliest line is first.
func Stretches(lines []locate.Line) (all []Stretch) {
	for _, l := range lines {
		i := slices.IndexFunc(all, func(s Stretch) bool { return s.takes(l) })
		if i < 0 {
			all, i = append(all, Stretch{File: l.File}), len(all)
		}
		all[i].Lines = append(all[i].Lines, l.Line)
	}
	return all
}

func (s Stretch) takes(l locate.Line) bool {
	near := func(n int) bool { return max(n-l.Line, l.Line-n) <= maxRunUp }
	return s.File == l.File && s.File.FuncAt(s.Lines[0]) == s.File.FuncAt(l.Line) && slices.ContainsFunc(s.Lines, near)
}

// at returns one of the stretch's lines.
func (s Stretch) at(n int, failure string) *line {
	f, span := s.File, s.File.OnLine(n)
	l := &line{file: f, number: n, indent: f.Indent(span.Lo), start: f.LineStart(span.Lo)}
	for i := span.Lo; i < span.Hi; i++ {
		l.tokens = append(l.tokens, f.At(i))
	}
	head, from := s.head()
	fill := strings.NewReplacer("FAILURE", strings.TrimSpace(failure+"\n"+s.Values), "PATH", f.Path, "LANGUAGE", lang.Of(f.Path).Name)
	l.above = fill.Replace(prompt) + head + f.Text[from:l.start]
	return l
}

// head returns the offset from which the file is shown, and the lines above it that
// say where that is: the first of each class and function that holds it.
func (s Stretch) head() (text string, from int) {
	f, highest := s.File, slices.Min(s.Lines)
	first, top := f.OnLine(highest).Lo, highest-maxRunUp
	if fn := f.FuncAt(highest); fn != nil && fn.Line > top {
		top = commentAbove(f, fn.Line)
	}
	for n := 1; n < top; n++ {
		from += strings.IndexByte(f.Text[from:], '\n') + 1
	}
	if from <= maxHeadBytes {
		return "", 0
	}
	for holder := f.NodeAt(first); holder != nil; holder = holder.Parent {
		if holder.Is(syntax.Class, syntax.Function) && f.LineEnd(holder.Lo) <= from {
			text = f.Text[f.LineStart(holder.Lo):f.LineEnd(holder.Lo)] + text
		}
	}
	return text, from
}

// commentAbove returns the first line of the comments that end just above line n,
// or else n.
func commentAbove(f *syntax.File, n int) int {
	limit := n - maxRunUp
	for _, comment := range slices.Backward(f.Comments) {
		if comment.EndLine() == n-1 && comment.Line > limit && f.OnLine(comment.Line).Size() == 0 {
			n = comment.Line
		}
	}
	return n
}
