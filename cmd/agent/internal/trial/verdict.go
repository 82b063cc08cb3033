package trial

import (
	"fmt"
	"strings"

	"countersign/cmd/agent/internal/testrun"
	"countersign/proposal"
)

// A comparison is two runs set side by side, test by test.
type comparison struct {
	fixed, broken []testrun.Test
	dropped       []string
}

func compare(before, after *testrun.Report) comparison {
	var c comparison
	was, now := outcomes(before), outcomes(after)
	for _, t := range before.Tests {
		// What fails in a run that does not build may be a file, not a test.
		standIn := before.Status == testrun.BuildError && t.Outcome == testrun.Fail
		switch outcome := now[t.Name]; {
		case t.Outcome == testrun.Skip, standIn && outcome == "":
		case outcome == "" || outcome == testrun.Skip:
			c.dropped = append(c.dropped, t.Name)
		case t.Outcome == testrun.Fail && outcome == testrun.Pass:
			c.fixed = append(c.fixed, t)
		}
	}
	for _, t := range after.Failures() {
		// A test that the earlier run never reached is no new failure.
		if was[t.Name] == testrun.Pass || was[t.Name] != testrun.Fail && finished(before) {
			c.broken = append(c.broken, t)
		}
	}
	return c
}

// unseenSkips returns the skipped tests that an unfinished run before never reached.
func unseenSkips(before, after *testrun.Report) (skipped []string) {
	was := outcomes(before)
	for _, t := range after.Tests {
		if t.Outcome == testrun.Skip && was[t.Name] == "" && !finished(before) {
			skipped = append(skipped, t.Name)
		}
	}
	return skipped
}

func outcomes(r *testrun.Report) map[string]testrun.Outcome {
	byName := make(map[string]testrun.Outcome, len(r.Tests))
	for _, t := range r.Tests {
		byName[t.Name] = t.Outcome
	}
	return byName
}

func finished(r *testrun.Report) bool {
	return r.Status == testrun.Passed || r.Status == testrun.Failed || r.Status == testrun.NoTests
}

// Judge returns the verdict on a patch that turned the run before into the run
// after, and the reason where the counts would not show it.
func Judge(before, after *testrun.Report) (proposal.Verdict, string) {
	c := compare(before, after)
	switch {
	case after.Status == testrun.NoTests && before.Status == testrun.NoTests:
		return proposal.NotTested, "no tests were found"
	case after.Status == testrun.Incomplete && after.ExitCode == 0 && (before.Status != testrun.Incomplete || before.ExitCode != 0):
		return proposal.DropsTests, "the run now exits with status 0 before its tests have ended"
	case !finished(after) && after.Status != before.Status && (finished(before) || after.Status == testrun.BuildError):
		return proposal.Breaks, describe(after.Status)
	case len(c.dropped) > 0 && finished(after):
		return proposal.DropsTests, "vanished or now skipped: " + list(c.dropped)
	case after.Status == testrun.NoTests:
		return proposal.DropsTests, "no test runs"
	case len(c.broken) > 0:
		return proposal.Breaks, "now failing: " + list(names(c.broken))
	case after.Status == testrun.Passed:
		return proposal.Passes, ""
	case before.Status == testrun.Passed:
		return proposal.Breaks, fmt.Sprintf("the run now exits with status %d", after.ExitCode)
	case len(c.fixed) > 0 && len(c.dropped) == 0, finished(after) && !finished(before):
		return proposal.Improves, ""
	}
	return proposal.NoChange, describe(after.Status)
}

// describe says how a run ended, if that was not by running its tests.
func describe(status testrun.Status) string {
	switch status {
	case testrun.BuildError:
		return "the code does not build"
	case testrun.TimedOut:
		return "the run does not end within its time limit"
	case testrun.Incomplete:
		return "the run stops before its tests have ended"
	case testrun.MissingProgram:
		return "the test program is missing"
	case testrun.NoTests:
		return "no tests were found"
	}
	return ""
}

func count(r *testrun.Report) proposal.Count {
	passed := r.Count(testrun.Pass)
	return proposal.Count{Passed: passed, Total: passed + r.Count(testrun.Fail)}
}

// Summary returns one line on a run, such as "2 of 3 pass: test_x fails with
// 2 != 2.5".
func Summary(r *testrun.Report) string {
	n := count(r)
	line := describe(r.Status)
	if line == "" {
		line = fmt.Sprintf("%d of %d pass", n.Passed, n.Total)
	}
	if failures := r.Failures(); len(failures) > 0 {
		line += ": " + failures[0].Short + " fails"
		if gist, _, _ := strings.Cut(failures[0].Message, "\n"); gist != "" {
			line += " with " + gist
		}
	} else if len(r.Places) > 0 && r.Status != testrun.Passed {
		line += ", at " + r.Places[0].String()
	}
	return line
}

const maxNamed = 20 // tests named in a proposal's record

func names(tests []testrun.Test) []string {
	var all []string
	for _, t := range tests {
		all = append(all, t.Name)
	}
	return all
}

func list(names []string) string {
	const shown = 3
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
