package hunk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/draft/linetext"
)

// A run is lines that go and lines that come, with those that stay on either side.
// Each line has its end.
type Run struct{ Above, Removed, Added, Below []string }

// An Hunk is some runs. The lines between two belong to both.
type Hunk struct {
	Runs []Run

	// The rest is what the patch says of its place.
	IsNumbered bool
	Line       int      // where it started in the file that it was made for; with no old lines, the line above it
	EndsFile   bool     // it was at the end of that file
	InOrder    bool     // it lies below the hunk before it
	Headings   []string // lines that stand somewhere above it, the outermost first
}

func (h Hunk) side(of func(Run) []string) []string {
	all := slices.Clone(h.Runs[0].Above)
	for _, r := range h.Runs {
		all = append(append(all, of(r)...), r.Below...)
	}
	return all
}

func (h Hunk) Before() []string { return h.side(func(r Run) []string { return r.Removed }) }
func (h Hunk) After() []string  { return h.side(func(r Run) []string { return r.Added }) }

// cleaned returns the hunk as it would be for the file's clean text.
func (h Hunk) Cleaned() Hunk {
	clean := func(lines []string) (all []string) {
		for _, line := range lines {
			all = append(all, strings.ReplaceAll(strings.TrimPrefix(line, "\ufeff"), "\r\n", "\n"))
		}
		return all
	}
	out := h
	out.Runs = nil
	for _, r := range h.Runs {
		out.Runs = append(out.Runs, Run{clean(r.Above), clean(r.Removed), clean(r.Added), clean(r.Below)})
	}
	return out
}

// A Fitter places hunks in one text.
type Fitter struct {
	lineIndex
	shift   int // how far the last hunk was from its stated line
	reached int // the index of the line after the last change
	placed  []placedRun
	Present int   // hunks that the text has already
	Loose   []int // the lines of runs that were placed by less than their whole hunk
}

type placedRun struct {
	at int // the index of the first line that goes
	Run
}

// Fit returns the text with the hunks applied. Its error has a line for each
// conflict. It stops at more than are shown, since each costs a pass over the text.
func Fit(ctx context.Context, text string, hunks []Hunk) (string, *Fitter, error) {
	// An envelope has no way to say that a last line lacks its end.
	original, isEnvelope := text, len(hunks) > 0 && hunks[0].InOrder
	if isEnvelope {
		text = linetext.Terminated(text)
	}
	f := &Fitter{lineIndex: newLineIndex(ctx, text)}
	var conflicts []error
	for _, h := range hunks {
		err := f.place(h)
		if ctx.Err() != nil {
			return "", f, ctx.Err()
		}
		if err != nil {
			conflicts = append(conflicts, err)
		}
		if len(conflicts) > MaxListed {
			break
		}
	}
	if conflicts != nil {
		return "", f, errors.Join(conflicts...)
	}
	text, err := f.patchedText()
	if isEnvelope && original != "" {
		text = linetext.EndedAs(original, text)
	}
	return text, f, err
}

func (f *Fitter) patchedText() (string, error) {
	slices.SortStableFunc(f.placed, func(a, b placedRun) int { return cmp.Compare(a.at, b.at) })
	var lines []string
	done := 0
	for _, p := range f.placed {
		if p.at < done {
			return "", fmt.Errorf("two hunks change line %d", p.at+1)
		}
		lines = append(append(lines, f.lines[done:p.at]...), p.Added...)
		done = p.at + len(p.Removed)
	}
	lines = append(lines, f.lines[done:]...)
	for _, line := range lines[:max(len(lines)-1, 0)] {
		if !strings.HasSuffix(line, "\n") {
			return "", fmt.Errorf("%s has no line end, and would be joined to the next line", linetext.Quote(line))
		}
	}
	return strings.Join(lines, ""), nil
}

// place looks for the whole hunk. Failing that, each run must have just one place.
func (f *Fitter) place(h Hunk) error {
	before, after := h.Before(), h.After()
	if len(before) == 0 {
		return f.insert(h)
	}
	at, err := f.locate(h, before)
	switch {
	case err != nil:
		return err
	case at < 0 && f.hasResultOf(h, after):
		f.Present++
		return nil
	case at < 0:
		return f.placeRuns(h)
	}
	if f.liesIn(after, at, len(before)) {
		if f.hasEdgeLinesOf(h, at, len(before)) {
			f.Present++
			return nil
		}
		if !h.IsNumbered && h.hasBothEdges() {
			return fmt.Errorf("nothing says whether the lines added near line %d are there already", at+1)
		}
	}
	if h.Line > 0 {
		f.shift = at - (h.Line - 1)
	}
	at += len(h.Runs[0].Above)
	for _, r := range h.Runs {
		f.placed = append(f.placed, placedRun{at, r})
		f.reached = at + len(r.Removed)
		at = f.reached + len(r.Below)
	}
	return nil
}

func (f *Fitter) expected(h Hunk) int { return h.Line - 1 + f.shift }

// locate returns where the old lines of a hunk start, or -1.
func (f *Fitter) locate(h Hunk, before []string) (int, error) {
	atEnd := len(f.lines) - len(before)
	switch {
	case h.Line > 0 && f.hasAt(f.expected(h), before):
		return f.expected(h), nil
	case h.EndsFile && f.hasAt(atEnd, before):
		return atEnd, nil
	case h.Line > 0:
		return f.nearest(before, f.expected(h)), nil
	}
	from := f.earliest(h)
	if h.InOrder {
		if at := f.belowHeadings(h, before); at >= 0 {
			return at, nil
		}
		if f.reached > from && f.find(before, f.reached, 1) != nil {
			from = f.reached
		}
	}
	switch found := f.find(before, from, 2); len(found) {
	case 0:
		return -1, nil
	case 1:
		return found[0], nil
	}
	return -1, f.ambiguity(before)
}

// earliest returns the first line at which a hunk may start. Its heading may be one of its own lines.
func (f *Fitter) earliest(h Hunk) int { return max(f.lastHeading(h, 0)-len(h.Runs[0].Above), 0) }

// lastHeading follows a hunk's headings down from a line, and returns that of the last, or -1.
func (f *Fitter) lastHeading(h Hunk, from int) int {
	line := -1
	for _, heading := range h.Headings {
		if line = f.heading(heading, max(from, line+1)); line < 0 {
			break
		}
	}
	return line
}

// belowHeadings returns the first place of before under a hunk's headings. It
// returns -1 if there is none, or if later headings have one too.
func (f *Fitter) belowHeadings(h Hunk, before []string) int {
	firstFrom := func(from int) int {
		heading := f.lastHeading(h, from)
		if heading < 0 {
			return -1
		}
		// The hunk's own lines may start with its heading.
		if found := f.find(before, heading, 1); found != nil {
			return found[0]
		}
		return -1
	}
	at := firstFrom(f.reached)
	if at >= 0 && firstFrom(at+1) >= 0 {
		return -1
	}
	return at
}

// hasResultOf reports whether the text has a hunk's new lines, in a way that shows
// that the change was made.
func (f *Fitter) hasResultOf(h Hunk, after []string) bool {
	first, last := h.Runs[0], h.Runs[len(h.Runs)-1]
	switch {
	case len(after) == 0:
		return false
	// What is left of a removal at the hunk's edge is there too if the removed lines have only changed.
	case last.Added == nil && last.Below == nil:
		return f.hasAt(len(f.lines)-len(after), after)
	case first.Added == nil && first.Above == nil:
		return f.hasAt(0, after)
	case h.Line > 0 && f.hasAt(f.expected(h), after):
		return true
	}
	return isTelling(after) && f.has(after)
}

// liesIn reports whether some lines of the text are part of a copy of want.
func (f *Fitter) liesIn(want []string, at, size int) bool {
	from, to := max(at+size-len(want), 0), min(at+len(want), len(f.lines))
	return len(want) >= size && linetext.Occurrences(f.lines[from:to], want, 1) != nil
}

func (h Hunk) hasBothEdges() bool {
	return h.Runs[0].Above != nil && h.Runs[len(h.Runs)-1].Below != nil
}

// hasEdgeLinesOf is for a hunk whose old lines lie in a copy of its new ones. Lines
// that were added at a hunk's edge leave its old side to be found. It reports whether
// that is so here: the text goes on where the hunk has no context.
func (f *Fitter) hasEdgeLinesOf(h Hunk, at, size int) bool {
	goesOnBelow := h.Runs[len(h.Runs)-1].Below == nil && at+size < len(f.lines)
	goesOnAbove := h.Runs[0].Above == nil && at > 0 && at != f.expected(h)
	return goesOnBelow || goesOnAbove
}

// insert places a hunk that has no old lines to go by.
func (f *Fitter) insert(h Hunk) error {
	at := -1
	switch {
	case h.InOrder && h.Headings != nil && !h.EndsFile:
		if heading := f.lastHeading(h, f.reached); heading >= 0 && f.lastHeading(h, heading+1) < 0 {
			at = heading + 1
		}
	case h.InOrder:
		at = len(f.lines)
	case h.Line > 0:
		at = h.Line + f.shift
	case len(f.lines) == 0, h.IsNumbered && !f.hasAt(0, h.After()):
		at = 0
	}
	if at < 0 || at > len(f.lines) {
		return fmt.Errorf("nothing says where the added lines from %s on now go", linetext.Quote(h.After()[0]))
	}
	if len(f.lines) > 0 {
		f.Loose = append(f.Loose, at+1)
	}
	f.placed = append(f.placed, placedRun{at, h.Runs[0]})
	return nil
}

func (f *Fitter) placeRuns(h Hunk) error {
	for _, r := range h.Runs {
		if err := f.placeRun(r, f.earliest(h)); errors.Is(err, errNowhere) {
			return f.conflict(h, r)
		} else if err != nil {
			return err
		}
	}
	return nil
}

var errNowhere = errors.New("it fits nowhere")

// placeRun goes by less and less of the lines round a run. Those that go must all be there.
func (f *Fitter) placeRun(r Run, from int) error {
	const mostContext = 6
	r.Above, r.Below = r.Above[max(len(r.Above)-mostContext, 0):], r.Below[:min(len(r.Below), mostContext)]
	for total := len(r.Above) + len(r.Below); total >= 0; total-- {
		for n := min(total, len(r.Above)); n >= 0 && total-n <= len(r.Below); n-- {
			above, below := r.Above[len(r.Above)-n:], r.Below[:total-n]
			before, after := slices.Concat(above, r.Removed, below), slices.Concat(above, r.Added, below)
			found := f.find(before, from, 2)
			showsChange := r.Added != nil && total > 0 || len(above) > 0 && len(below) > 0
			mayBeDone := showsChange && (found == nil || r.Removed == nil)
			switch {
			case mayBeDone && isTelling(after) && f.has(after):
				f.Present++
				return nil
			case found == nil, !isTelling(before):
			case len(found) > 1:
				return f.ambiguity(before)
			default:
				f.placed, f.Loose = append(f.placed, placedRun{found[0] + n, r}), append(f.Loose, found[0]+n+1)
				return nil
			}
		}
	}
	return errNowhere
}

// isTelling reports whether lines are more than brackets and blanks, which any place has.
func isTelling(lines []string) bool {
	const least = 8
	return len(strings.Join(strings.Fields(strings.Join(lines, "")), "")) >= least
}

func (f *Fitter) ambiguity(want []string) error {
	found := linetext.Occurrences(f.lines, want, len(f.lines))
	var starts []string
	for _, at := range found[:min(len(found), 5)] {
		starts = append(starts, fmt.Sprint(at+1))
	}
	return fmt.Errorf("the lines from %s on fit in %d places: at lines %s", linetext.Quote(want[0]), len(found), strings.Join(starts, ", "))
}

// conflict names the file's lines that are most like those of a run, and the first that differs.
func (f *Fitter) conflict(h Hunk, r Run) error {
	const alike, context = 0.3, 2
	above := r.Above[max(len(r.Above)-context, 0):]
	want := slices.Concat(above, r.Removed, r.Below[:min(len(r.Below), context)])
	at, score := linetext.Closest(f.lines, want)
	if score < alike {
		what := linetext.Quote(slices.Concat(r.Removed, want)[0])
		if h.Line == 0 {
			return fmt.Errorf("nothing is like %s, which the patch expects", what)
		}
		return fmt.Errorf("nothing is like %s, which the patch expects in lines %d-%d", what, h.Line, h.Line+len(h.Before())-1)
	}
	if r.Removed != nil {
		at, want = min(at+len(above), len(f.lines)-1), r.Removed
	}
	i := 0
	for i+1 < len(want) && at+i+1 < len(f.lines) && f.lines[at+i] == want[i] {
		i++
	}
	return fmt.Errorf("line %d is %s, where the patch expects %s", at+i+1, linetext.Quote(f.lines[at+i]), linetext.Quote(want[i]))
}

// MaxListed is how many faults of a patch an error shows.
const MaxListed = 8
