package hunk

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"countersign/cmd/agent/internal/draft/linetext"
)

// ambiguity names the first few places of lines that fit in several.
func (p *placer) ambiguity(want []string) error {
	const listed = 5
	found := linetext.Occurrences(p.lines, want, len(p.lines))
	var starts []string
	for _, at := range found[:min(len(found), listed)] {
		starts = append(starts, strconv.Itoa(at+1))
	}
	return fmt.Errorf("the lines from %s on fit in %d places: at lines %s", linetext.Quote(want[0]), len(found), strings.Join(starts, ", "))
}

// conflict finds the text's lines that are most like those of a run, and names the first that differs.
func (p *placer) conflict(h Hunk, run Run) error {
	const context = 2 // lines on each side
	run = run.withContext(context, context)
	want := slices.Concat(run.Above, run.Removed, run.Below)
	at, likeness := linetext.Closest(p.lines, want)
	if likeness < linetext.Unlike {
		what := linetext.Quote(slices.Concat(run.Removed, want)[0])
		if h.Line == 0 {
			return fmt.Errorf("nothing is like %s, which the patch expects", what)
		}
		return fmt.Errorf("nothing is like %s, which the patch expects in lines %d-%d", what, h.Line, h.Line+len(h.Before())-1)
	}
	if run.Removed != nil {
		at = min(at+len(run.Above), len(p.lines)-1)
		want = run.Removed
	}
	last := min(len(want), len(p.lines)-at) - 1
	i := 0
	for i < last && p.lines[at+i] == want[i] {
		i++
	}
	return fmt.Errorf("line %d is %s, where the patch expects %s", at+i+1, linetext.Quote(p.lines[at+i]), linetext.Quote(want[i]))
}
