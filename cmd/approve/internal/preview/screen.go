package preview

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"countersign/internal/safetext"
)

// A Screen is where a preview is drawn.
type Screen struct {
	Out    io.Writer
	Width  int // columns, or 0 to leave lines whole
	Colour bool
}

// Styles, as the parameters of an escape sequence.
const (
	plain   = ""
	bold    = "1"
	red     = "31"
	green   = "32"
	yellow  = "33"
	cyan    = "36"
	alarm   = "1;31"
	inverse = ";7"
)

// A line that is too long for one row goes on after one of these gutters. No line of
// approve's own, and no line of a diff, starts with one.
const (
	proseGutter = "  | "
	diffGutter  = "> "
)

// A piece is text in one style.
type piece struct{ style, text string }

// A pen draws rows. All that it is given goes through safetext, and it breaks
// long lines itself, so that only approve chooses what starts a row.
type pen struct {
	Screen
	buf *bufio.Writer
}

func (s Screen) pen() pen { return pen{s, bufio.NewWriter(s.Out)} }

// Line draws one line that may hold untrusted text after its start.
func (s Screen) Line(text string) {
	p := s.pen()
	p.say(plain, safetext.Line(text))
	p.buf.Flush()
}

// say draws prose, breaking it at spaces where it can.
func (p pen) say(style, text string) {
	text = strings.ReplaceAll(safetext.Block(text), "\t", "    ")
	gutter := ""
	for line := range strings.SplitSeq(text, "\n") {
		for more := true; more; gutter = proseGutter {
			n, _ := p.fit(line, len(gutter))
			row, rest := line[:n], line[n:]
			if space := strings.LastIndexByte(row, ' '); rest != "" && space > n/2 {
				row, rest = line[:space], line[space+1:]
			}
			fmt.Fprintln(p.buf, gutter+p.paint(style, row))
			line = rest
			more = rest != ""
		}
	}
}

// code draws one line of a diff, and keeps every character of it.
func (p pen) code(pieces ...piece) {
	column := 0
	for _, piece := range pieces {
		for text := safetext.Block(piece.text); text != ""; {
			n, reached := p.fit(text, column)
			fmt.Fprint(p.buf, p.paint(piece.style, text[:n]))
			text = text[n:]
			column = reached
			if text != "" {
				fmt.Fprint(p.buf, "\n", diffGutter)
				column = len(diffGutter)
			}
		}
	}
	fmt.Fprintln(p.buf)
}

// fit returns how many bytes of text fit in a row from column on, and the column
// that they reach. It takes any character past ASCII to be wide, since terminals
// disagree on which are, and it leaves the last column free.
func (p pen) fit(text string, column int) (n, reached int) {
	if p.Width == 0 {
		return len(text), column
	}
	for i, r := range text {
		next := column + 1
		if r == '\t' {
			next = (column/8 + 1) * 8
		} else if r >= utf8.RuneSelf {
			next++
		}
		if next >= max(p.Width, 12) {
			return i, column
		}
		column = next
	}
	return len(text), column
}

func (p pen) paint(style, text string) string {
	styled := p.Colour && style != plain
	if !styled || text == "" {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}
