package preview

import (
	"fmt"
	"strings"

	"countersign/internal/diff"
)

const contextLines = 3

// A block is a stretch of a hunk: lines that stay, then lines that go, then
// lines that come.
type block struct{ same, removed, added string }

type hunk struct {
	header string
	blocks []block
}

// hunks groups the changes between before and after as a unified diff does.
func hunks(before, after string, changes []diff.Change) []hunk {
	var all []hunk
	for len(changes) > 0 {
		n := 1
		for n < len(changes) && changes[n].Old.Line-end(changes[n-1].Old) <= 2*contextLines {
			n++
		}
		all, changes = append(all, newHunk(before, after, changes[:n])), changes[n:]
	}
	return all
}

func newHunk(before, after string, changes []diff.Change) hunk {
	first, last := changes[0], changes[len(changes)-1]
	start, lead := first.Old.Start, 0
	for ; lead < contextLines && start > 0; lead++ {
		start = strings.LastIndexByte(before[:start-1], '\n') + 1
	}
	stop, trail := last.Old.End, 0
	for line := range strings.Lines(before[stop:]) {
		if stop, trail = stop+len(line), trail+1; trail == contextLines {
			break
		}
	}
	h := hunk{header: fmt.Sprintf("@@ -%s +%s @@",
		lineRange(first.Old.Line-lead, end(last.Old)+trail), lineRange(first.New.Line-lead, end(last.New)+trail))}
	for _, c := range changes {
		h.blocks = append(h.blocks, block{before[start:c.Old.Start], before[c.Old.Start:c.Old.End], after[c.New.Start:c.New.End]})
		start = c.Old.End
	}
	h.blocks = append(h.blocks, block{same: before[start:stop]})
	return h
}

func end(s diff.Span) int { return s.Line + s.Count }

func lineRange(from, to int) string {
	switch to - from {
	case 0:
		return fmt.Sprintf("%d,0", from-1)
	case 1:
		return fmt.Sprint(from)
	}
	return fmt.Sprintf("%d,%d", from, to-from)
}
