package diff

import (
	"fmt"
	"io"
	"strings"
)

const contextLines = 3

// NoNewline follows a line of a unified diff that has no line end.
const NoNewline = `\ No newline at end of file`

// A Block is a stretch of a hunk: lines that stay, then lines that go, then
// lines that come.
type Block struct{ Same, Removed, Added string }

// A Hunk is changes that lie close together, with the lines round them.
type Hunk struct {
	Header  string
	Blocks  []Block
	Changes []Change
}

// Hunks groups the changes between before and after as a unified diff does.
func Hunks(before, after string, changes []Change) []Hunk {
	var all []Hunk
	for len(changes) > 0 {
		n := 1
		for n < len(changes) && changes[n].Old.Line-lineAfter(changes[n-1].Old) <= 2*contextLines {
			n++
		}
		all = append(all, newHunk(before, after, changes[:n]))
		changes = changes[n:]
	}
	return all
}

// WriteNames writes the two lines that start the diff of a file.
func WriteNames(out io.Writer, path string, existed, exists bool) {
	from, to := "/dev/null", "/dev/null"
	if existed {
		from = "a/" + path
	}
	if exists {
		to = "b/" + path
	}
	fmt.Fprintf(out, "--- %s\n+++ %s\n", from, to)
}

// WriteHunks writes the unified diff of two texts, without the names of a file.
func WriteHunks(out io.Writer, before, after string) {
	for _, h := range Hunks(before, after, Lines(before, after)) {
		fmt.Fprintln(out, h.Header)
		for _, b := range h.Blocks {
			writeLines(out, " ", b.Same)
			writeLines(out, "-", b.Removed)
			writeLines(out, "+", b.Added)
		}
	}
}

func writeLines(out io.Writer, sign, lines string) {
	for line := range strings.Lines(lines) {
		if !strings.HasSuffix(line, "\n") {
			line += "\n" + NoNewline + "\n"
		}
		fmt.Fprint(out, sign, line)
	}
}

func newHunk(before, after string, changes []Change) Hunk {
	first, last := changes[0], changes[len(changes)-1]
	// lead and trail count the unchanged lines that are shown before and after.
	var lead, trail int
	start := first.Old.Start
	for ; lead < contextLines && start > 0; lead++ {
		start = strings.LastIndexByte(before[:start-1], '\n') + 1
	}
	stop := last.Old.End
	for line := range strings.Lines(before[stop:]) {
		stop += len(line)
		trail++
		if trail == contextLines {
			break
		}
	}
	oldRange := lineRange(first.Old.Line-lead, lineAfter(last.Old)+trail)
	newRange := lineRange(first.New.Line-lead, lineAfter(last.New)+trail)
	h := Hunk{Changes: changes, Header: fmt.Sprintf("@@ -%s +%s @@", oldRange, newRange)}
	for _, c := range changes {
		h.Blocks = append(h.Blocks, Block{before[start:c.Old.Start], before[c.Old.Start:c.Old.End], after[c.New.Start:c.New.End]})
		start = c.Old.End
	}
	h.Blocks = append(h.Blocks, Block{Same: before[start:stop]})
	return h
}

func lineAfter(s Span) int { return s.Line + s.Count }

func lineRange(from, to int) string {
	switch to - from {
	case 0:
		return fmt.Sprintf("%d,0", from-1)
	case 1:
		return fmt.Sprint(from)
	}
	return fmt.Sprintf("%d,%d", from, to-from)
}
