package locate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/internal/safetext"
)

const maxShownFailures = 3

// A failure is a failing test, or a place in a test that the output names.
type failure struct {
	name, message string
	printed       string
	test          *section   // nil if its code was not found
	line          int        // the line of test that failed, or 0
	tables        []*section // the tables that the test takes its rows from
	setUp         []*section // the functions that the test relies on
	helper        *section   // the helper that the test failed in, or nil
	helperLine    int
	steps         []testrun.Step
	locals        []testrun.Locals
}

// An account is what went wrong, as it is told to the model.
type account struct {
	report *testrun.Report
	listed []failure       // a few failures with different messages
	shown  failure         // the one whose code is shown
	places []testrun.Place // where the shown failure, or the build, went wrong
}

// newAccount picks the clearest failures. A test that ran little code says most about the fault.
func (p *project) newAccount(ctx context.Context) *account {
	a := &account{report: p.report, places: p.report.Places}
	tests := slices.Clone(p.failures)
	slices.SortStableFunc(tests, func(a, b testrun.Test) int { return cmp.Compare(linesRun(a), linesRun(b)) })
	if len(tests) == 0 || p.report.Status == testrun.BuildError {
		for _, place := range slices.Backward(p.report.Places) {
			if f := p.at(ctx, place); f != nil && f.lines[place.Line].test {
				a.shown = failure{test: f.sectionAt(place.Line), line: place.Line}
			}
		}
		return a
	}
	// A failure whose test can be shown teaches more than one whose test cannot.
	if i := slices.IndexFunc(tests[:min(len(tests), maxFollowedTests)], func(t testrun.Test) bool {
		code, _ := p.testCode(ctx, t)
		return code != nil
	}); i > 0 {
		tests[0], tests[i] = tests[i], tests[0]
	}
	for _, t := range tests {
		f := failure{name: t.Name, message: strings.TrimSpace(t.Message), printed: strings.TrimSpace(t.Printed), steps: t.Steps, locals: t.Locals}
		alike := func(other failure) bool { return firstLine(other.message) == firstLine(f.message) }
		if len(a.listed) < maxShownFailures && !slices.ContainsFunc(a.listed, alike) {
			a.listed = append(a.listed, f)
		}
	}
	a.shown = a.listed[0]
	a.places = slices.Concat(tests[0].Frames, a.places)
	a.shown.test, a.shown.line = p.testCode(ctx, tests[0])
	if a.shown.test != nil {
		a.shown.tables = p.tablesOf(a.shown.test)
		a.shown.setUp = p.setUpOf(ctx, tests[0], a.shown.test, a.shown.line)
		a.shown.helper, a.shown.helperLine = p.helperOf(ctx, tests[0], a.shown.test)
	}
	return a
}

func linesRun(t testrun.Test) int {
	n := 0
	for _, lines := range t.Lines {
		n += len(lines)
	}
	return cmp.Or(n, 1<<30)
}

func firstLine(message string) string {
	first, _, _ := strings.Cut(message, "\n")
	return first
}

// text tells what failed, and shows the failing test, at a cost of at most budget.
func (a *account) text(budget int) string {
	text := a.summary(budget)
	return text + a.shown.code(budget-cost(text))
}

// Failure returns the failure, and the failing test with its set-up, at a cost of
// at most budget. It has no line of a suspect, even where a message quotes one.
func (e *Evidence) Failure(budget int) string {
	var quoted []string
	for _, sec := range e.suspects {
		for _, place := range e.account.places {
			if sec.holds(place) && sec.file.trimmed(place.Line) != "" {
				quoted = append(quoted, sec.file.trimmed(place.Line))
			}
		}
	}
	text := ""
	for line := range strings.Lines(e.account.summary(budget)) {
		if !slices.ContainsFunc(quoted, func(code string) bool { return strings.HasSuffix(strings.TrimSpace(line), code) }) {
			text += line
		}
	}
	return text + e.account.shown.code(budget-cost(text))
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
	failing := a.report.Count(testrun.Fail)
	text := fmt.Sprintf("%d of %d tests fail.\n", failing, failing+a.report.Count(testrun.Pass))
	if a.report.Status != testrun.Failed {
		text = firstLine(a.report.Text(budget)) + "\n"
	}
	for i, f := range a.listed {
		name := "FAIL " + clip(f.name, 100)
		if i == 0 {
			text += clip(strings.TrimSpace(name+"\n"+fromDifference(complaints(f.message, 2))), budget/4) + "\n"
			if f.printed != "" {
				text += "It printed:\n" + clip(f.printed, budget/5) + "\n"
			}
		} else {
			text += clip(name+": "+complaints(f.message, 1), budget/14) + "\n"
		}
	}
	return clip(text, budget)
}

// complaints returns the first n complaints of a message. Some tests go on after a
// failed check, and the later complaints mostly follow from the first.
func complaints(message string, n int) string {
	end := 0
	for line := range strings.Lines(message) {
		if place, _, _ := strings.Cut(line, " "); end > 0 && startsComplaint(place) {
			n--
			if n == 0 {
				return message[:end] + "[more cut]"
			}
		}
		end += len(line)
	}
	return message
}

func startsComplaint(place string) bool {
	return slices.ContainsFunc(lang.All(), func(l *spec.Language) bool { return l.Messages.Complaint.In(place) })
}

// fromDifference shortens a comparison of two long values that start alike, which would
// else be cut before they differ.
func fromDifference(message string) string {
	const lead, longest = 40, 200
	for _, sign := range []string{" != ", " == "} {
		left, right, found := strings.Cut(firstLine(message), sign)
		if !found || min(len(left), len(right)) < 2*lead {
			continue
		}
		start := strings.Index(left, right[:lead])
		if start < 0 {
			continue
		}
		same := safetext.SharedStart(left[start:], right)
		if same < 2*lead {
			continue
		}
		rest := func(value string) string { return "[cut] " + clip(strings.ToValidUTF8(value[same-lead:], ""), longest) }
		return left[:start] + rest(left[start:]) + sign + rest(right) + strings.TrimPrefix(message, firstLine(message))
	}
	return message
}
