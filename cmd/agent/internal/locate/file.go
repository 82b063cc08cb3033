package locate

import (
	"iter"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

// A file is a text with its structure, and the clues that have been found in it.
type file struct {
	path, text string
	src        *syntax.File   // nil in a language that is not known
	language   *spec.Language // nil if src is
	lines      []line         // from 1, and one past the last to mark the end of the text
	sections   []*section
	test       bool
	editable   bool
	neverRuns  bool
}

// A line is one line of a file. It refers to other lines by number, and 0 means none.
type line struct {
	offset    int
	code      syntax.Span  // the tokens that start on it
	statement *syntax.Node // the statement that starts on it, or nil
	head      int          // the first line of its statement
	parent    int          // the head of the statement that it is nested in
	section   *section
	test      bool
	meant     bool    // the user means it as it is
	ochiai    float64 // the sum of the logarithms that coverage.suspicion returns
	clues     clues
	score     float64
}

// A section is what is shown as a whole: a function, or a statement outside any.
type section struct {
	file          *file
	name, owner   string
	defines       []string
	line, endLine int
	function      bool
	doc           *syntax.Node // a function's documentation, if that is in its body
	stub          bool         // a function with no code of its own
	clues         clues        // these hold for each of its lines
	implicated    bool         // something ties it to the failure
	score, share  float64
}

// parse finds the file's lines and, in a language that is known, its structure.
func (f *file) parse() {
	f.lines = make([]line, 1, strings.Count(f.text, "\n")+3)
	offset := 0
	for s := range strings.Lines(f.text) {
		f.lines = append(f.lines, line{offset: offset, test: f.test})
		offset += len(s)
	}
	f.lines = append(f.lines, line{offset: offset})
	if f.language == nil {
		return
	}
	f.src = syntax.Parse(&f.language.Grammar, f.path, f.text)
	f.neverRuns = f.language.NeverRuns != nil && f.language.NeverRuns(f.src)
	for _, span := range f.language.TestsIn(f.src) {
		for n := f.lineAt(span.Start); f.has(n) && f.lines[n].offset < span.End; n++ {
			f.lines[n].test = true
		}
	}
	f.divide()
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

// tokens returns the code that starts on the lines from first to last, each
// token with the node that holds it.
func (f *file) tokens(first, last int) iter.Seq2[*syntax.Node, syntax.Token] {
	return func(yield func(*syntax.Node, syntax.Token) bool) {
		for n := first; n <= last; n++ {
			for i := f.lines[n].code.Lo; i < f.lines[n].code.Hi; i++ {
				if !yield(f.src.NodeAt(i), f.src.At(i)) {
					return
				}
			}
		}
	}
}

func (l *line) hasCode() bool { return l.code.Size() > 0 }

// mayHoldCode reports whether line n has code. In an unknown language, any line may.
func (f *file) mayHoldCode(n int) bool {
	if !f.has(n) {
		return false
	}
	return f.src == nil || f.lines[n].hasCode()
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

// shortStatement is like statement, but of a long one it returns just line n.
func (f *file) shortStatement(n int) (first, last int) {
	const longest = 12
	if first, last = f.statement(n); last-first > longest {
		return n, n
	}
	return first, last
}

// sectionAt returns the section that holds line n. Where there is none, as in an
// unknown language, it makes a section of the lines nearby.
func (f *file) sectionAt(n int) *section {
	const reach = 6
	if f.lines[n].section == nil {
		sec := &section{file: f, line: n, endLine: n}
		free := func(m int) bool {
			unclaimed := f.has(m) && f.lines[m].section == nil
			return unclaimed && f.lines[m].test == f.lines[n].test
		}
		for sec.line > n-reach && free(sec.line-1) {
			sec.line--
		}
		for sec.endLine < n+reach && free(sec.endLine+1) {
			sec.endLine++
		}
		f.add(sec)
	}
	return f.lines[n].section
}

func (f *file) add(sec *section) {
	f.sections = append(f.sections, sec)
	for n := sec.line; n <= sec.endLine; n++ {
		f.lines[n].section = sec
	}
}

func (sec *section) isTest() bool { return sec.file.lines[sec.line].test }

func (sec *section) isTestFunction() bool { return sec.function && sec.isTest() }

// own yields the section's lines, less those of the sections nested in it.
func (sec *section) own(yield func(int, *line) bool) {
	for n := sec.line; n <= sec.endLine; n++ {
		if l := &sec.file.lines[n]; l.section == sec && !yield(n, l) {
			return
		}
	}
}
