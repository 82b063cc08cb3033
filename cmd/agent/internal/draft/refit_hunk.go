package draft

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"countersign/internal/safetext"
)

// A run is lines that go and lines that come, with those that stay on either side.
// Each line has its end.
type run struct{ above, removed, added, below []string }

// An exactHunk is some runs. The lines between two belong to both.
type exactHunk struct {
	runs []run

	// The rest is what the patch says of its place.
	isNumbered bool
	line       int      // where it started in the file that it was made for; with no old lines, the line above it
	endsFile   bool     // it was at the end of that file
	inOrder    bool     // it lies below the hunk before it
	headings   []string // lines that stand somewhere above it, the outermost first
}

func (h exactHunk) side(of func(run) []string) []string {
	all := slices.Clone(h.runs[0].above)
	for _, r := range h.runs {
		all = append(append(all, of(r)...), r.below...)
	}
	return all
}

func (h exactHunk) before() []string { return h.side(func(r run) []string { return r.removed }) }
func (h exactHunk) after() []string  { return h.side(func(r run) []string { return r.added }) }

// cleaned returns the hunk as it would be for the file's clean text.
func (h exactHunk) cleaned() exactHunk {
	clean := func(lines []string) (all []string) {
		for _, line := range lines {
			all = append(all, strings.ReplaceAll(strings.TrimPrefix(line, "\ufeff"), "\r\n", "\n"))
		}
		return all
	}
	out := h
	out.runs = nil
	for _, r := range h.runs {
		out.runs = append(out.runs, run{clean(r.above), clean(r.removed), clean(r.added), clean(r.below)})
	}
	return out
}

// A fitter places hunks in one text.
type fitter struct {
	lineIndex
	shift   int // how far the last hunk was from its stated line
	reached int // the index of the line after the last change
	placed  []placedRun
	present int   // hunks that the text has already
	loose   []int // the lines of runs that were placed by less than their whole hunk
}

type placedRun struct {
	at int // the index of the first line that goes
	run
}

// fitHunks returns the text with the hunks applied. Its error has a line for each
// conflict. It stops at more than are shown, since each costs a pass over the text.
func fitHunks(ctx context.Context, text string, hunks []exactHunk) (string, *fitter, error) {
	// An envelope has no way to say that a last line lacks its end.
	original, isEnvelope := text, len(hunks) > 0 && hunks[0].inOrder
	if isEnvelope {
		text = terminated(text)
	}
	f := &fitter{lineIndex: newLineIndex(ctx, text)}
	var conflicts []error
	for _, h := range hunks {
		err := f.place(h)
		if ctx.Err() != nil {
			return "", f, ctx.Err()
		}
		if err != nil {
			conflicts = append(conflicts, err)
		}
		if len(conflicts) > maxListed {
			break
		}
	}
	if conflicts != nil {
		return "", f, errors.Join(conflicts...)
	}
	text, err := f.patchedText()
	if isEnvelope && original != "" {
		text = endedAs(original, text)
	}
	return text, f, err
}

func (f *fitter) patchedText() (string, error) {
	slices.SortStableFunc(f.placed, func(a, b placedRun) int { return cmp.Compare(a.at, b.at) })
	var lines []string
	done := 0
	for _, p := range f.placed {
		if p.at < done {
			return "", fmt.Errorf("two hunks change line %d", p.at+1)
		}
		lines = append(append(lines, f.lines[done:p.at]...), p.added...)
		done = p.at + len(p.removed)
	}
	lines = append(lines, f.lines[done:]...)
	for _, line := range lines[:max(len(lines)-1, 0)] {
		if !strings.HasSuffix(line, "\n") {
			return "", fmt.Errorf("%s has no line end, and would be joined to the next line", quoteLine(line))
		}
	}
	return strings.Join(lines, ""), nil
}

// place looks for the whole hunk. Failing that, each run must have just one place.
func (f *fitter) place(h exactHunk) error {
	before, after := h.before(), h.after()
	if len(before) == 0 {
		return f.insert(h)
	}
	at, err := f.locate(h, before)
	switch {
	case err != nil:
		return err
	case at < 0 && f.hasResultOf(h, after):
		f.present++
		return nil
	case at < 0:
		return f.placeRuns(h)
	}
	if f.liesIn(after, at, len(before)) {
		if f.hasEdgeLinesOf(h, at, len(before)) {
			f.present++
			return nil
		}
		if !h.isNumbered && h.hasBothEdges() {
			return fmt.Errorf("nothing says whether the lines added near line %d are there already", at+1)
		}
	}
	if h.line > 0 {
		f.shift = at - (h.line - 1)
	}
	at += len(h.runs[0].above)
	for _, r := range h.runs {
		f.placed = append(f.placed, placedRun{at, r})
		f.reached = at + len(r.removed)
		at = f.reached + len(r.below)
	}
	return nil
}

func (f *fitter) expected(h exactHunk) int { return h.line - 1 + f.shift }

// locate returns where the old lines of a hunk start, or -1.
func (f *fitter) locate(h exactHunk, before []string) (int, error) {
	atEnd := len(f.lines) - len(before)
	switch {
	case h.line > 0 && f.hasAt(f.expected(h), before):
		return f.expected(h), nil
	case h.endsFile && f.hasAt(atEnd, before):
		return atEnd, nil
	case h.line > 0:
		return f.nearest(before, f.expected(h)), nil
	}
	from := f.earliest(h)
	if h.inOrder {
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
func (f *fitter) earliest(h exactHunk) int { return max(f.lastHeading(h, 0)-len(h.runs[0].above), 0) }

// lastHeading follows a hunk's headings down from a line, and returns that of the last, or -1.
func (f *fitter) lastHeading(h exactHunk, from int) int {
	line := -1
	for _, heading := range h.headings {
		if line = f.heading(heading, max(from, line+1)); line < 0 {
			break
		}
	}
	return line
}

// belowHeadings returns the first place of before under a hunk's headings. It
// returns -1 if there is none, or if later headings have one too.
func (f *fitter) belowHeadings(h exactHunk, before []string) int {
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
func (f *fitter) hasResultOf(h exactHunk, after []string) bool {
	first, last := h.runs[0], h.runs[len(h.runs)-1]
	switch {
	case len(after) == 0:
		return false
	// What is left of a removal at the hunk's edge is there too if the removed lines have only changed.
	case last.added == nil && last.below == nil:
		return f.hasAt(len(f.lines)-len(after), after)
	case first.added == nil && first.above == nil:
		return f.hasAt(0, after)
	case h.line > 0 && f.hasAt(f.expected(h), after):
		return true
	}
	return isTelling(after) && f.has(after)
}

// liesIn reports whether some lines of the text are part of a copy of want.
func (f *fitter) liesIn(want []string, at, size int) bool {
	from, to := max(at+size-len(want), 0), min(at+len(want), len(f.lines))
	return len(want) >= size && occurrences(f.lines[from:to], want, 1) != nil
}

func (h exactHunk) hasBothEdges() bool {
	return h.runs[0].above != nil && h.runs[len(h.runs)-1].below != nil
}

// hasEdgeLinesOf is for a hunk whose old lines lie in a copy of its new ones. Lines
// that were added at a hunk's edge leave its old side to be found. It reports whether
// that is so here: the text goes on where the hunk has no context.
func (f *fitter) hasEdgeLinesOf(h exactHunk, at, size int) bool {
	goesOnBelow := h.runs[len(h.runs)-1].below == nil && at+size < len(f.lines)
	goesOnAbove := h.runs[0].above == nil && at > 0 && at != f.expected(h)
	return goesOnBelow || goesOnAbove
}

// insert places a hunk that has no old lines to go by.
func (f *fitter) insert(h exactHunk) error {
	at := -1
	switch {
	case h.inOrder && h.headings != nil && !h.endsFile:
		if heading := f.lastHeading(h, f.reached); heading >= 0 && f.lastHeading(h, heading+1) < 0 {
			at = heading + 1
		}
	case h.inOrder:
		at = len(f.lines)
	case h.line > 0:
		at = h.line + f.shift
	case len(f.lines) == 0, h.isNumbered && !f.hasAt(0, h.after()):
		at = 0
	}
	if at < 0 || at > len(f.lines) {
		return fmt.Errorf("nothing says where the added lines from %s on now go", quoteLine(h.after()[0]))
	}
	if len(f.lines) > 0 {
		f.loose = append(f.loose, at+1)
	}
	f.placed = append(f.placed, placedRun{at, h.runs[0]})
	return nil
}

func (f *fitter) placeRuns(h exactHunk) error {
	for _, r := range h.runs {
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
func (f *fitter) placeRun(r run, from int) error {
	const mostContext = 6
	r.above, r.below = r.above[max(len(r.above)-mostContext, 0):], r.below[:min(len(r.below), mostContext)]
	for total := len(r.above) + len(r.below); total >= 0; total-- {
		for n := min(total, len(r.above)); n >= 0 && total-n <= len(r.below); n-- {
			above, below := r.above[len(r.above)-n:], r.below[:total-n]
			before, after := slices.Concat(above, r.removed, below), slices.Concat(above, r.added, below)
			found := f.find(before, from, 2)
			showsChange := r.added != nil && total > 0 || len(above) > 0 && len(below) > 0
			mayBeDone := showsChange && (found == nil || r.removed == nil)
			switch {
			case mayBeDone && isTelling(after) && f.has(after):
				f.present++
				return nil
			case found == nil, !isTelling(before):
			case len(found) > 1:
				return f.ambiguity(before)
			default:
				f.placed, f.loose = append(f.placed, placedRun{found[0] + n, r}), append(f.loose, found[0]+n+1)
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

func (f *fitter) ambiguity(want []string) error {
	found := occurrences(f.lines, want, len(f.lines))
	var starts []string
	for _, at := range found[:min(len(found), 5)] {
		starts = append(starts, fmt.Sprint(at+1))
	}
	return fmt.Errorf("the lines from %s on fit in %d places: at lines %s", quoteLine(want[0]), len(found), strings.Join(starts, ", "))
}

// conflict names the file's lines that are most like those of a run, and the first that differs.
func (f *fitter) conflict(h exactHunk, r run) error {
	const alike, context = 0.3, 2
	above := r.above[max(len(r.above)-context, 0):]
	want := slices.Concat(above, r.removed, r.below[:min(len(r.below), context)])
	at, score := closest(f.lines, want)
	if score < alike {
		what := quoteLine(slices.Concat(r.removed, want)[0])
		if h.line == 0 {
			return fmt.Errorf("nothing is like %s, which the patch expects", what)
		}
		return fmt.Errorf("nothing is like %s, which the patch expects in lines %d-%d", what, h.line, h.line+len(h.before())-1)
	}
	if r.removed != nil {
		at, want = min(at+len(above), len(f.lines)-1), r.removed
	}
	i := 0
	for i+1 < len(want) && at+i+1 < len(f.lines) && f.lines[at+i] == want[i] {
		i++
	}
	return fmt.Errorf("line %d is %s, where the patch expects %s", at+i+1, quoteLine(f.lines[at+i]), quoteLine(want[i]))
}

func quoteLine(line string) string {
	return fmt.Sprintf("%q", safetext.Cut(strings.TrimSuffix(line, "\n"), 100))
}
