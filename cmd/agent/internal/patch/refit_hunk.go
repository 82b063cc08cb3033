package patch

import (
	"cmp"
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
	line int // where it started in the file that it was made for, or 0 if that is not known
	runs []run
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
	out := exactHunk{line: h.line}
	for _, r := range h.runs {
		out.runs = append(out.runs, run{clean(r.above), clean(r.removed), clean(r.added), clean(r.below)})
	}
	return out
}

// A fitter places hunks in one text.
type fitter struct {
	lines   []string
	shift   int // how far the last hunk was from its stated line
	placed  []placedRun
	present int   // hunks that the text has already
	loose   []int // the lines of runs that were placed by less than their whole hunk
}

type placedRun struct {
	at int // the index of the first line that goes
	run
}

// fitHunks returns the text with the hunks applied. Its error has a line for each conflict.
func fitHunks(text string, hunks []exactHunk) (string, *fitter, error) {
	f := &fitter{lines: slices.Collect(strings.Lines(text))}
	var conflicts []error
	for _, h := range hunks {
		conflicts = append(conflicts, f.place(h))
	}
	slices.SortStableFunc(f.placed, func(a, b placedRun) int { return cmp.Compare(a.at, b.at) })
	var out strings.Builder
	done := 0
	for _, p := range f.placed {
		if p.at < done {
			conflicts = append(conflicts, fmt.Errorf("two hunks change line %d", p.at+1))
			continue
		}
		out.WriteString(strings.Join(f.lines[done:p.at], "") + strings.Join(p.added, ""))
		done = p.at + len(p.removed)
	}
	return out.String() + strings.Join(f.lines[done:], ""), f, errors.Join(conflicts...)
}

func (f *fitter) find(want []string) []int { return occurrences(f.lines, want, len(f.lines)) }

// place looks for the whole hunk, nearest to its stated line. Failing that, each run
// must have just one place.
func (f *fitter) place(h exactHunk) error {
	before, after := h.before(), h.after()
	if len(before) == 0 { // it has no context, so its number is all there is to go by
		return f.insert(h)
	}
	found, expected := f.find(before), h.line-1+f.shift
	switch {
	case found == nil && f.find(after) != nil:
		f.present++
		return nil
	case found == nil:
		return f.placeRuns(h)
	case len(found) > 1 && h.line == 0:
		return ambiguity(found, before)
	}
	distance := func(at int) int { return max(at-expected, expected-at) }
	at := slices.MinFunc(found, func(a, b int) int { return distance(a) - distance(b) })
	// Lines that were added at a hunk's edge leave its old side to be found.
	undisturbed := at == expected && (h.runs[len(h.runs)-1].below != nil || at+len(before) == len(f.lines))
	covers := func(start int) bool { return start <= at && at+len(before) <= start+len(after) }
	if !undisturbed && slices.ContainsFunc(f.find(after), covers) {
		f.present++
		return nil
	}
	if h.line > 0 {
		f.shift = at - (h.line - 1)
	}
	at += len(h.runs[0].above)
	for _, r := range h.runs {
		f.placed = append(f.placed, placedRun{at, r})
		at += len(r.removed) + len(r.below)
	}
	return nil
}

func (f *fitter) insert(h exactHunk) error {
	at := h.line + f.shift
	if at < 0 || at > len(f.lines) || h.line == 0 && len(f.lines) > 0 && f.find(h.after()) != nil {
		return fmt.Errorf("nothing says where the lines that are added after line %d now go", h.line)
	}
	if len(f.lines) > 0 {
		f.loose = append(f.loose, at+1)
	}
	f.placed = append(f.placed, placedRun{at, h.runs[0]})
	return nil
}

func (f *fitter) placeRuns(h exactHunk) error {
	for _, r := range h.runs {
		if err := f.placeRun(r); errors.Is(err, errNowhere) {
			return f.conflict(h, r)
		} else if err != nil {
			return err
		}
	}
	return nil
}

var errNowhere = errors.New("it fits nowhere")

// placeRun goes by less and less of the lines round a run. Those that go must all be there.
func (f *fitter) placeRun(r run) error {
	const mostContext = 6
	r.above, r.below = r.above[max(len(r.above)-mostContext, 0):], r.below[:min(len(r.below), mostContext)]
	for total := len(r.above) + len(r.below); total >= 0; total-- {
		for n := min(total, len(r.above)); n >= 0 && total-n <= len(r.below); n-- {
			above, below := r.above[len(r.above)-n:], r.below[:total-n]
			before, after := slices.Concat(above, r.removed, below), slices.Concat(above, r.added, below)
			found := f.find(before)
			showsChange := r.added != nil && total > 0 || len(above) > 0 && len(below) > 0
			switch {
			case showsChange && isTelling(after) && (found == nil || r.removed == nil) && f.find(after) != nil:
				f.present++
				return nil
			case found == nil, !isTelling(before):
			case len(found) > 1:
				return ambiguity(found, before)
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

func ambiguity(found []int, want []string) error {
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
