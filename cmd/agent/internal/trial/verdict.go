package trial

import (
	"fmt"

	"countersign/cmd/agent/internal/testrun"
	"countersign/proposal"
)

// A comparison is two runs set side by side, test by test.
type comparison struct {
	before, after *testrun.Report
	fixed, broken []testrun.Test
	dropped       []string
	spare         []string // cases that are gone from a function that still has others
}

func compare(before, after *testrun.Report, editsTests bool) comparison {
	c := comparison{before: before, after: after}
	m := match(before, after, editsTests)
	was, now := matching{}.outcomes(before), m.outcomes(after)
	for _, t := range before.Tests {
		// What fails in a run that does not build may be a file, not a test.
		standIn := before.Status == testrun.BuildError && t.Outcome == testrun.Fail
		switch outcome := now[t.Name]; {
		case t.Outcome == testrun.Skip, standIn && outcome == "":
		case m.spare[t.Name]:
			c.spare = append(c.spare, t.Name)
		case outcome == "" || outcome == testrun.Skip:
			c.dropped = append(c.dropped, t.Name)
		case t.Outcome == testrun.Fail && outcome == testrun.Pass:
			c.fixed = append(c.fixed, t)
		}
	}
	for _, t := range after.Failures() {
		// A test that the earlier run never reached is no new failure.
		if earlier := was[m.name(t)]; earlier == testrun.Pass || earlier != testrun.Fail && before.Finished() {
			c.broken = append(c.broken, t)
		}
	}
	return c
}

// judge returns the verdict on a patch that turned the run before into the run
// after, and the reason where the counts would not show it.
func (c comparison) judge() (proposal.Verdict, string) {
	before, after := c.before, c.after
	switch {
	case after.Status == testrun.NoTests && before.Status == testrun.NoTests:
		return proposal.NotTested, "no tests were found"
	case after.Status == testrun.Incomplete && after.ExitCode == 0 && (before.Status != testrun.Incomplete || before.ExitCode != 0):
		return proposal.DropsTests, "the run now exits with status 0 before its tests have ended"
	case !after.Finished() && after.Status != before.Status && (before.Finished() || after.Status == testrun.BuildError):
		return proposal.Breaks, describeEnd(after)
	case len(c.dropped) > 0 && after.Finished():
		return proposal.DropsTests, "vanished or now skipped: " + List(c.dropped)
	case len(c.dropped) > 0 && after.Status == testrun.BuildError:
		return proposal.Breaks, "no longer built or loaded: " + List(c.dropped)
	case after.Status == testrun.NoTests:
		return proposal.DropsTests, "no test runs"
	case len(c.broken) > 0:
		return proposal.Breaks, "now failing: " + List(names(c.broken))
	case after.Status == testrun.Passed:
		return proposal.Passes, ""
	case before.Status == testrun.Passed:
		return proposal.Breaks, fmt.Sprintf("the run now exits with status %d", after.ExitCode)
	case len(c.fixed) > 0 && len(c.dropped) == 0, after.Finished() && !before.Finished():
		return proposal.Improves, ""
	}
	return proposal.NoChange, describeEnd(after)
}

// describeEnd adds to describe the first line of a build's error.
func describeEnd(r *testrun.Report) string {
	if r.Status == testrun.BuildError {
		return describe(r.Status) + ": " + r.FirstError()
	}
	return describe(r.Status)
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
