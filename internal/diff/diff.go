// Package diff finds the lines that differ between two texts.
//
// The result is always exact: applying it to the one text gives the other, byte
// for byte. On texts of thousands of lines it may not be the shortest.
package diff

import "strings"

// A Span is a run of whole lines in a text. An empty one is the place before
// line Line.
type Span struct {
	Line, Count int // the first line, counted from 1, and how many
	Start, End  int // byte offsets
}

// A Change replaces the lines Old of one text by the lines New of the other.
type Change struct{ Old, New Span }

// Lines returns the changes that turn before into after, in order. A line
// includes its newline.
func Lines(before, after string) []Change {
	if before == after {
		return nil
	}
	head, tail := commonEnds(before, after)
	a := split(before[head : len(before)-tail])
	b := split(after[head : len(after)-tail])
	keepA, keepB := match(a, b)

	line := strings.Count(before[:head], "\n") + 1
	from := cursor{lines: a, keep: keepA, line: line, offset: head}
	to := cursor{lines: b, keep: keepB, line: line, offset: head}
	var changes []Change
	for {
		if c := (Change{from.changed(), to.changed()}); c.Old.Count+c.New.Count > 0 {
			changes = append(changes, c)
		}
		if len(from.lines) == 0 {
			return changes
		}
		from.next()
		to.next()
	}
}

// Count returns how many lines the changes add and remove.
func Count(changes []Change) (added, removed int) {
	for _, c := range changes {
		added += c.New.Count
		removed += c.Old.Count
	}
	return added, removed
}

// A cursor steps through the lines of one text, and knows its line number and offset.
type cursor struct {
	lines        []string
	keep         []bool
	line, offset int
}

func (c *cursor) next() {
	c.line++
	c.offset += len(c.lines[0])
	c.lines = c.lines[1:]
	c.keep = c.keep[1:]
}

// changed consumes the lines up to the next one that is kept.
func (c *cursor) changed() Span {
	s := Span{Line: c.line, Start: c.offset}
	for len(c.lines) > 0 && !c.keep[0] {
		c.next()
	}
	s.Count = c.line - s.Line
	s.End = c.offset
	return s
}

// commonEnds returns the lengths of the whole lines that a and b start and end
// with. Cutting them off is what makes one change in a large file quick.
func commonEnds(a, b string) (head, tail int) {
	const block = 1024
	n := min(len(a), len(b))
	for head+block <= n && a[head:head+block] == b[head:head+block] {
		head += block
	}
	for head < n && a[head] == b[head] {
		head++
	}
	head = strings.LastIndexByte(a[:head], '\n') + 1
	a, b = a[head:], b[head:]
	n -= head

	for tail+block <= n && a[len(a)-tail-block:len(a)-tail] == b[len(b)-tail-block:len(b)-tail] {
		tail += block
	}
	for tail < n && a[len(a)-tail-1] == b[len(b)-tail-1] {
		tail++
	}
	startsLine := func(s string) bool { return len(s) == tail || s[len(s)-tail-1] == '\n' }
	if startsLine(a) && startsLine(b) {
		return head, tail
	}
	_, whole, _ := strings.Cut(a[len(a)-tail:], "\n")
	return head, len(whole)
}

func split(text string) []string {
	lines := make([]string, 0, strings.Count(text, "\n")+1)
	for line := range strings.Lines(text) {
		lines = append(lines, line)
	}
	return lines
}
