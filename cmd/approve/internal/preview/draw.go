package preview

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"countersign/internal/diff"
	"countersign/internal/safetext"
)

// file draws a whole file. With numbered, several hunks each get the number that --only takes.
func (p pen) file(f file, numbered bool) {
	p.heading(f)
	for i := range f.hunks {
		p.hunk(f, i, numbered)
	}
}

func (p pen) heading(f file) {
	if len(f.notes) > 0 {
		p.say(cyan, safetext.Line("File "+f.Path+": "+strings.Join(f.notes, "; ")))
	}
	from, to := names(f.File, safetext.Line)
	p.code(piece{bold, "--- " + from})
	p.code(piece{bold, "+++ " + to})
}

func (p pen) hunk(f file, i int, numbered bool) {
	header := f.hunks[i].Header
	if numbered && len(f.hunks) > 1 {
		header += fmt.Sprintf(" hunk %d", i+1)
	}
	p.code(piece{cyan, header})
	for _, b := range f.hunks[i].Blocks {
		removed, added := f.lines(b.Removed), f.lines(b.Added)
		for _, line := range f.lines(b.Same) {
			p.code(piece{plain, " " + line})
		}
		p.ending(b.Same)
		p.changed(showBlanks(removed, added), showBlanks(added, removed), b)
	}
}

// lines splits text into lines without their ends. A carriage return stays,
// unless every line of the file ends in one.
func (f file) lines(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		line, ended := strings.CutSuffix(line, "\n")
		if ended && f.allCRLF() {
			line = strings.TrimSuffix(line, "\r")
		}
		lines = append(lines, line)
	}
	return lines
}

// ending draws the "No newline" line after text that lacks its last line end.
func (p pen) ending(text string) {
	if text != "" && !strings.HasSuffix(text, "\n") {
		p.code(piece{plain, diff.NoNewline})
	}
}

func (p pen) changed(removed, added []string, b diff.Block) {
	olds, news := make([][]piece, len(removed)), make([][]piece, len(added))
	for i, line := range removed {
		olds[i] = []piece{{red, line}}
	}
	for i, line := range added {
		news[i] = []piece{{green, line}}
		if p.Colour && i < len(removed) {
			olds[i], news[i] = highlight(removed[i], line)
		}
	}
	for _, pieces := range olds {
		p.code(slices.Insert(pieces, 0, piece{red, "-"})...)
	}
	p.ending(b.Removed)
	for _, pieces := range news {
		p.code(slices.Insert(pieces, 0, piece{green, "+"})...)
	}
	p.ending(b.Added)
}

// highlight marks the words that differ between two lines, unless most do.
func highlight(removed, added string) (olds, news []piece) {
	a, b := wordPerLine(removed), wordPerLine(added)
	join := func(style, words string) piece { return piece{style, strings.ReplaceAll(words, "\n", "")} }
	var doneA, doneB, differing int
	for _, c := range diff.Lines(a, b) {
		olds = append(olds, join(red, a[doneA:c.Old.Start]), join(red+inverse, a[c.Old.Start:c.Old.End]))
		news = append(news, join(green, b[doneB:c.New.Start]), join(green+inverse, b[c.New.Start:c.New.End]))
		doneA, doneB = c.Old.End, c.New.End
		differing += min(c.Old.End-c.Old.Start, c.New.End-c.New.Start)
	}
	if 3*differing > 2*min(len(a), len(b)) {
		return []piece{{red, removed}}, []piece{{green, added}}
	}
	return append(olds, join(red, a[doneA:])), append(news, join(green, b[doneB:]))
}

// wordPerLine puts each word, and each other character, on a line of its own.
func wordPerLine(line string) string {
	var out strings.Builder
	start := 0
	inWord := false
	for i, r := range line {
		word := isWordCharacter(r)
		continuesWord := word && inWord
		if i > 0 && !continuesWord {
			out.WriteString(line[start:i] + "\n")
			start = i
		}
		inWord = word
	}
	return out.String() + line[start:] + "\n"
}

func isWordCharacter(r rune) bool { return r == '_' || unicode.In(r, unicode.Letter, unicode.Digit) }

// showBlanks returns lines with spaces and tabs drawn wherever they could be
// missed: at the end, and where they are all that sets a line apart from one
// of others.
func showBlanks(lines, others []string) []string {
	const blanks = " \t"
	squeeze := strings.NewReplacer(" ", "", "\t", "")
	draw := strings.NewReplacer(" ", "·", "\t", "→").Replace
	lookalikes := make(map[string]string, len(others))
	for _, line := range others {
		lookalikes[squeeze.Replace(line)] = line
	}
	shown := make([]string, len(lines))
	for i, line := range lines {
		body, hasReturn := strings.CutSuffix(line, "\r")
		inner := strings.Trim(body, blanks)
		indent, trail, _ := strings.Cut(body, inner)
		if lookalike, ok := lookalikes[squeeze.Replace(line)]; ok && lookalike != line {
			if !strings.HasPrefix(lookalike, indent+inner) {
				indent = draw(indent)
			}
			if !strings.Contains(lookalike, inner) {
				inner = draw(inner)
			}
		}
		shown[i] = indent + inner + draw(trail)
		if hasReturn {
			shown[i] += "\r"
		}
	}
	return shown
}
