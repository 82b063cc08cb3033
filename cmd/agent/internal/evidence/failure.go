package evidence

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/runner"
	"countersign/cmd/agent/internal/source"
)

const maxShownFailures = 3

// A failure is a failing test, or a place in a test that the output names.
type failure struct {
	name, message string
	test          *unit   // nil if its code was not found
	line          int     // the line of test that failed, or 0
	tables        []*unit // that the test takes its rows from
}

// An account is what went wrong, as it is told to the model.
type account struct {
	report *runner.Report
	listed []failure      // a few that differ
	shown  failure        // the one whose code is shown
	places []runner.Place // where that one, or the build, went wrong
}

// newAccount picks the clearest failures. A test that ran little code says most about the fault.
func (p *project) newAccount(ctx context.Context) *account {
	a := &account{report: p.report, places: p.report.Places}
	tests := slices.Clone(p.failures)
	slices.SortStableFunc(tests, func(a, b runner.Test) int { return cmp.Compare(linesRun(a), linesRun(b)) })
	if len(tests) == 0 || p.report.Status == runner.BuildError {
		for _, place := range slices.Backward(p.report.Places) {
			if f := p.at(ctx, place); f != nil && f.lines[place.Line].test {
				a.shown = failure{test: f.unitAt(place.Line), line: place.Line}
			}
		}
		return a
	}
	for _, t := range tests {
		f := failure{name: t.Name, message: strings.TrimSpace(t.Message)}
		if len(a.listed) < maxShownFailures && !slices.ContainsFunc(a.listed, func(o failure) bool { return gist(o.message) == gist(f.message) }) {
			a.listed = append(a.listed, f)
		}
	}
	a.shown, a.places = a.listed[0], slices.Concat(tests[0].Frames, a.places)
	if a.shown.test, a.shown.line = p.testCode(ctx, tests[0]); a.shown.test != nil {
		a.shown.tables = p.tablesOf(a.shown.test)
	}
	return a
}

func linesRun(t runner.Test) int {
	n := 0
	for _, lines := range t.Lines {
		n += len(lines)
	}
	return cmp.Or(n, 1<<30)
}

func gist(message string) string {
	first, _, _ := strings.Cut(message, "\n")
	return first
}

// text tells what failed, and shows the failing test, at a cost of at most budget.
func (a *account) text(budget int) string {
	text := a.summary(budget)
	return text + a.shown.code(budget-cost(text))
}

func (a *account) summary(budget int) string {
	if len(a.listed) == 0 {
		// Text keeps both ends of the output, but counts plain bytes.
		for limit := budget * 2 / 3; ; limit = limit * 4 / 5 {
			if text := strings.TrimSpace(a.report.Text(limit)) + "\n"; cost(text) <= budget*3/4 || limit <= 0 {
				return clip(text, budget)
			}
		}
	}
	failing := a.report.Count(runner.Fail)
	text := fmt.Sprintf("%d of %d tests fail.\n", failing, failing+a.report.Count(runner.Pass))
	if a.report.Status != runner.Failed {
		text = gist(a.report.Text(budget)) + "\n"
	}
	for i, f := range a.listed {
		entry := strings.TrimSpace("FAIL " + clip(f.name, 100) + "\n" + f.message)
		if i > 0 {
			entry = clip(strings.Replace(entry, "\n", ": ", 1), budget/14)
		}
		text += clip(entry, budget/5) + "\n"
	}
	return clip(text, budget)
}

// code shows the failing test and its tables, at a cost of at most budget.
func (f failure) code(budget int) string {
	if f.test == nil {
		return ""
	}
	heading := "\nThe test, in " + f.test.file.path
	if f.line > f.test.line || f.line > 0 && !f.test.function && f.test.endLine > f.line {
		heading += ", fails at " + f.test.file.quote(f.line)
	}
	text := heading + ":\n"
	budget -= cost(text)
	var tables string
	for _, table := range f.tables {
		if rows := f.rows(table); len(rows) > 0 || table.endLine-table.line < 10 {
			tables += table.around(rows, budget/3-cost(tables), 0)
		}
	}
	hot := f.rows(f.test)
	if f.line > 0 {
		hot = slices.Concat([]int{f.line}, hot, f.test.file.feeders(f.line))
	}
	if test := f.test.around(hot, budget-cost(tables), 8); test != "" {
		return text + tables + test
	}
	return ""
}

// rows returns the lines of u whose literals the failure repeats, best first.
func (f failure) rows(u *unit) []int {
	const maxRows = 2
	said := strings.ReplaceAll(f.name, "_", " ") + " " + f.name + " " + gist(f.message)
	matches, uses := map[int][]string{}, map[string]int{}
	for _, t := range u.file.tokens(u.line, u.endLine) {
		text := strings.Trim(t.Text, "\"'`")
		if (t.Kind == source.String || t.Kind == source.Number) && len(text) > 1 && strings.Contains(said, text) {
			matches[t.Line] = append(matches[t.Line], text)
			uses[text]++
		}
	}
	score := map[int]float64{}
	for n, texts := range matches {
		for _, text := range texts {
			score[n] += float64(len(text)) / float64(uses[text])
		}
	}
	rows := slices.SortedFunc(maps.Keys(score), func(a, b int) int { return cmp.Or(cmp.Compare(score[b], score[a]), a-b) })
	rows = slices.DeleteFunc(rows, func(n int) bool { return score[n] < 1 })
	return rows[:min(len(rows), maxRows)]
}

// around shows a unit whole if it is short. Else it shows its first line, the
// hot ones in order, and up to reach lines round the hottest, as far as budget allows.
func (u *unit) around(hot []int, budget, reach int) string {
	const short = 900
	lines := selection{}
	lines.add(u.line, u.endLine)
	if text := u.fenced(lines); cost(text) <= min(budget, short) {
		return text
	}
	lines, text := selection{}, ""
	try := func(first, last int) bool {
		more := maps.Clone(lines)
		more.add(max(first, u.line), min(last, u.endLine))
		longer := u.fenced(more)
		if cost(longer) > budget {
			return false
		}
		lines, text = more, longer
		return true
	}
	try(u.line, u.line)
	for _, n := range hot[:min(len(hot), 6)] {
		if !try(u.file.row(n)) {
			try(n, n)
		}
	}
	centre := u.line
	if len(hot) > 0 {
		centre = hot[0]
	}
	budget = min(budget, short)
	for d := 1; d <= reach && try(centre-d, centre+d/3); d++ {
	}
	return text
}

// row returns the lines of the statement or short table row that holds line n.
func (f *file) row(n int) (first, last int) {
	const longest = 12
	first, last = f.statement(n)
	if last-first > longest {
		return n, n
	}
	if parent := f.lines[n].parent; parent > 0 && strings.HasSuffix(f.trimmed(n), ",") {
		if end := f.code.At(f.code.Partner(f.lines[parent].end - 1)).Line; end >= n && end-parent <= longest {
			return parent, end
		}
	}
	return first, last
}
