package line

import (
	_ "embed" // the prompt
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/locate"
)

//go:embed prompt.txt
var prompt string

const (
	maxHeadBytes = 1200 // how much is shown of the file above the function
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
		spansLines := l.File.At(span.Hi-1).EndLine() > l.Line
		if spansLines || len(l.File.Source(span)) > maxLineBytes {
			return true
		}
		// A model that has not seen a signature cannot guess it.
		fn := l.File.FuncAt(l.Line)
		startsFunction := fn != nil && fn.Line == l.Line
		return startsFunction && fn.EndLine > l.Line
	})
}

// Stretches groups askable lines, which come likeliest first. The stretch with the
// likeliest line is first.
func Stretches(lines []locate.Line) (all []Stretch) {
	for _, l := range lines {
		i := slices.IndexFunc(all, func(s Stretch) bool { return s.takes(l) })
		if i < 0 {
			i = len(all)
			all = append(all, Stretch{File: l.File})
		}
		all[i].Lines = append(all[i].Lines, l.Line)
	}
	return all
}

func (s Stretch) takes(l locate.Line) bool {
	near := func(n int) bool { return max(n-l.Line, l.Line-n) <= maxRunUp }
	sameFunction := s.File == l.File && s.File.FuncAt(s.Lines[0]) == s.File.FuncAt(l.Line)
	return sameFunction && slices.ContainsFunc(s.Lines, near)
}

// lines returns the stretch's lines, each with its prompt. They are in the file's order, so that
// each prompt only adds to the last: some models' caches cannot be wound back.
func (s Stretch) lines(failure string) (all []*line) {
	head, from := s.head()
	description := strings.TrimSpace(failure + "\n" + s.Values + s.otherNames())
	fill := strings.NewReplacer("FAILURE", description, "PATH", s.File.Path, "LANGUAGE", lang.Of(s.File.Path).Name)
	for _, n := range slices.Sorted(slices.Values(s.Lines)) {
		all = append(all, lineAt(s.File, n, fill.Replace(prompt)+head, from))
	}
	return all
}

// otherNames returns a sentence that names the file's other functions, which the
// prompt leaves out. It is empty if they are many.
func (s Stretch) otherNames() string {
	const most = 12
	own := s.File.FuncAt(s.Lines[0])
	var names []string
	for _, fn := range s.File.Funcs {
		isOwn := own != nil && fn.Name == own.Name
		if isOwn || slices.Contains(names, fn.Name) {
			continue
		}
		names = append(names, fn.Name)
		if len(names) > most {
			return ""
		}
	}
	if names == nil {
		return ""
	}
	return "The file also defines " + strings.Join(names, ", ") + "."
}

// lineAt returns line n, whose prompt is the opening and then the file from an offset.
func lineAt(f *syntax.File, n int, opening string, from int) *line {
	span := f.OnLine(n)
	l := &line{file: f, number: n, above: opening + f.Text[from:f.LineStart(span.Lo)], indent: f.Indent(span.Lo), start: f.LineStart(span.Lo)}
	for i := span.Lo; i < span.Hi; i++ {
		l.tokens = append(l.tokens, f.At(i))
	}
	return l
}

// head returns the offset from which the file is shown whole, and what is shown of
// the text above that.
func (s Stretch) head() (text string, from int) {
	f := s.File
	highest := slices.Min(s.Lines)
	top := highest - maxRunUp
	if fn := f.FuncAt(highest); fn != nil && fn.Line > top {
		top = commentAbove(f, fn.Line)
	}
	from = offsetOf(f, top)
	if text = declarations(f, from); len(text) <= maxHeadBytes {
		return text, from
	}
	text = ""
	for holder := f.NodeAt(f.OnLine(highest).Lo); holder != nil; holder = holder.Parent {
		if holder.Is(syntax.Class, syntax.Function) && f.LineEnd(holder.Lo) <= from {
			text = f.Text[f.LineStart(holder.Lo):f.LineEnd(holder.Lo)] + text
		}
	}
	return text, from
}

// declarations returns the file up to an offset, without the functions that end
// before it. Constructors stay, since they name the fields.
func declarations(f *syntax.File, end int) string {
	var kept strings.Builder
	at := 0
	for _, fn := range f.Funcs {
		start := offsetOf(f, commentAbove(f, fn.Line))
		isInRange := start >= at && fn.End <= end
		if isInRange && !lang.Of(f.Path).Constructors.Has(fn.Name) {
			kept.WriteString(f.Text[at:start])
			at = end - len(strings.TrimLeft(f.Text[fn.End:end], "\n"))
		}
		if kept.Len() > maxHeadBytes || fn.Start >= end {
			break
		}
	}
	return kept.String() + f.Text[at:end]
}

func offsetOf(f *syntax.File, line int) (offset int) {
	for range line - 1 {
		offset += strings.IndexByte(f.Text[offset:], '\n') + 1
	}
	return offset
}

// commentAbove returns the first line of the comments that end just above line n,
// or else n.
func commentAbove(f *syntax.File, n int) int {
	limit := n - maxRunUp
	for _, comment := range slices.Backward(f.Comments) {
		isJustAbove := comment.EndLine() == n-1 && comment.Line > limit
		if isJustAbove && f.OnLine(comment.Line).Size() == 0 {
			n = comment.Line
		}
	}
	return n
}
