package locate

import (
	"iter"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/syntax"
	"countersign/internal/pathkind"
)

// A file is a text with its structure, and the clues that have been found in it.
type file struct {
	path, text string
	src        *syntax.File // nil in a language that source does not know
	code       syntax.Code
	lines      []line // from 1, and one past the last to mark the end of the text
	units      []*unit
	test       bool
	editable   bool
}

// A line knows the lines that it belongs to by their numbers; 0 is none.
type line struct {
	offset     int
	first, end int // the tokens of code that start on it
	head       int // the first line of its statement
	parent     int // the head of the statement that it is indented under
	unit       *unit
	test       bool
	clues      clues
	score      float64
}

// A unit is what is shown as a whole: a function, or a statement outside any.
type unit struct {
	file          *file
	name, owner   string
	defines       []string
	line, endLine int
	function      bool
	clues         clues // these hold for each of its lines
	implicated    bool  // something ties it to the failure
	score         float64
}

func newFile(path, text string) *file {
	f := &file{path: path, text: text, src: syntax.Parse(path, text), test: pathkind.IsTest(path)}
	f.lines = make([]line, 1, strings.Count(text, "\n")+3)
	offset := 0
	for s := range strings.Lines(text) {
		f.lines = append(f.lines, line{offset: offset, test: f.test})
		offset += len(s)
	}
	f.lines = append(f.lines, line{offset: offset})
	if f.src == nil {
		return f
	}
	f.code = f.src.Code
	for _, span := range f.src.TestSpans() {
		for n := f.lineAt(span.Start); f.has(n) && f.lines[n].offset < span.End; n++ {
			f.lines[n].test = true
		}
	}
	f.outline()
	return f
}

func (f *file) has(n int) bool { return n >= 1 && n < len(f.lines)-1 }

func (f *file) lineAt(offset int) int {
	n, _ := slices.BinarySearchFunc(f.lines[1:], offset+1, func(l line, offset int) int { return l.offset - offset })
	return n
}

// slice returns the lines from first to last, with their line ends.
func (f *file) slice(first, last int) string {
	return f.text[f.lines[first].offset:f.lines[last+1].offset]
}

func (f *file) trimmed(n int) string { return strings.TrimSpace(f.slice(n, n)) }

// tokens returns the code that starts on the lines from first to last.
func (f *file) tokens(first, last int) iter.Seq2[int, syntax.Token] {
	return func(yield func(int, syntax.Token) bool) {
		for _, l := range f.lines[first : last+1] {
			for i := range l.end - l.first {
				if !yield(l.first+i, f.code.At(l.first+i)) {
					return
				}
			}
		}
	}
}

// statement returns the first and last line of the statement that holds line n.
func (f *file) statement(n int) (first, last int) {
	if first = f.lines[n].head; first == 0 {
		return n, n
	}
	for last = n; f.lines[last+1].head == first; {
		last++
	}
	return first, last
}

// unitAt returns the unit that holds line n. Where there is none, as in an
// unknown language, it makes one of the lines round about.
func (f *file) unitAt(n int) *unit {
	const reach = 6
	if f.lines[n].unit == nil {
		u := &unit{file: f, line: n, endLine: n}
		free := func(m int) bool { return f.has(m) && f.lines[m].unit == nil && f.lines[m].test == f.lines[n].test }
		for u.line > n-reach && free(u.line-1) {
			u.line--
		}
		for u.endLine < n+reach && free(u.endLine+1) {
			u.endLine++
		}
		f.add(u)
	}
	return f.lines[n].unit
}

func (f *file) add(u *unit) {
	f.units = append(f.units, u)
	for n := u.line; n <= u.endLine; n++ {
		f.lines[n].unit = u
	}
}

func (u *unit) isTest() bool { return u.file.lines[u.line].test }

// own yields the unit's lines, less those of the units nested in it.
func (u *unit) own(yield func(int, *line) bool) {
	for n := u.line; n <= u.endLine; n++ {
		if l := &u.file.lines[n]; l.unit == u && !yield(n, l) {
			return
		}
	}
}
