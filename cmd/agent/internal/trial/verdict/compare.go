package verdict

import (
	"fmt"
	"slices"

	"countersign/cmd/agent/internal/run/testrun"
	"countersign/internal/config"
	"countersign/internal/phrase"
	"countersign/proposal"
)

// A comparison is two runs set side by side, test by test. It leaves their steps aside.
type comparison struct {
	before, after *testrun.Report
	fixed, broken []testrun.Test
	dropped       []testrun.Test
	spare         []testrun.Test    // cases that are gone from a function that still has others
	earlier       map[string]string // the old name of each test that has a new one
}

func compare(before, after *testrun.Report, patch Patch) comparison {
	before, after = withoutSteps(before), withoutSteps(after)
	c := comparison{before: before, after: after}
	m := match(before, after, patch)
	c.earlier = m.earlier
	was, now := matching{}.outcomes(before), m.outcomes(after)
	for _, t := range before.Tests {
		// What fails in a run that does not build may be a file, not a test.
		mayBeFile := before.Status == testrun.BuildError && t.Outcome == testrun.Fail
		switch outcome := now[t.Name]; {
		case t.Outcome == testrun.Skip, mayBeFile && outcome == "":
		case t.Outcome == testrun.Fail && slices.Contains(after.Bare, t.Name): // it was only there to run without an error
		case m.spare[t.Name]:
			c.spare = append(c.spare, t)
		case outcome == "", outcome == testrun.Skip:
			c.dropped = append(c.dropped, t)
		case t.Outcome == testrun.Fail && outcome == testrun.Pass:
			c.fixed = append(c.fixed, t)
		}
	}
	for _, t := range after.Failures() {
		earlier := was[m.name(t)]
		// A test that the earlier run never reached is no new failure.
		isNew := earlier != testrun.Fail && reachedAll(before)
		if earlier == testrun.Pass || isNew {
			c.broken = append(c.broken, t)
		}
	}
	return c
}

func withoutSteps(r *testrun.Report) *testrun.Report {
	if r.ScriptSteps == nil {
		return r
	}
	return r.Without(testrun.Among(r.ScriptSteps))
}

func reachedAll(r *testrun.Report) bool { return r.Finished() && !r.Stopped }

// judge returns what the tests alone say of a patch, and the reason where the counts
// would not show it.
func (c comparison) judge() (proposal.Verdict, string) {
	before, after := c.before, c.after
	endsDifferently := !after.Finished() && after.Status != before.Status
	wasBetter := before.Finished() || after.Status == testrun.BuildError
	mendsSome := len(c.fixed) > 0 && len(c.dropped) == 0
	nowFinishes := after.Finished() && !before.Finished()
	switch {
	case after.Status == testrun.NoTests && before.Status == testrun.NoTests:
		return proposal.NotTested, noTestRuns(after)
	case exitsEarly(after) && !exitsEarly(before):
		return proposal.DropsTests, "the run now exits with status 0 before its tests have ended"
	case endsDifferently && wasBetter:
		return proposal.Breaks, describeEnd(after)
	case after.Stopped && len(c.broken) > 0: // the run stopped at a failure, so later tests have not vanished
		return proposal.Breaks, "now failing: " + list(c.broken)
	case len(c.dropped) > 0 && after.Finished():
		return proposal.DropsTests, "vanished or now skipped: " + list(c.dropped)
	case len(c.dropped) > 0 && after.Status == testrun.BuildError:
		return proposal.Breaks, "no longer built or loaded: " + list(c.dropped)
	case after.Status == testrun.NoTests:
		return proposal.DropsTests, "no test runs"
	case len(c.broken) > 0:
		return proposal.Breaks, "now failing: " + list(c.broken)
	case after.Status == testrun.Passed:
		return proposal.Passes, ""
	case before.Status == testrun.Passed:
		return proposal.Breaks, fmt.Sprintf("the run now exits with status %d: %s", after.ExitCode, after.FirstError())
	case mendsSome, nowFinishes:
		return proposal.Improves, ""
	}
	return proposal.NoChange, describeEnd(after)
}

func exitsEarly(r *testrun.Report) bool { return r.Status == testrun.Incomplete && r.ExitCode == 0 }

func noTestRuns(r *testrun.Report) string {
	if skipped := r.With(testrun.Skip); skipped != nil {
		return "every test is skipped, or is expected to fail: " + list(skipped) + "; take that mark off"
	}
	return "no tests were found; name the test command under test.command in " + config.FileName
}

// describeEnd says how a run ended, if not by running its tests, with the first error of a build.
func describeEnd(r *testrun.Report) string {
	if r.Status == testrun.BuildError {
		return r.Status.Describe() + ": " + r.FirstError()
	}
	return r.Status.Describe()
}

func list(tests []testrun.Test) string { return phrase.List(testrun.Names(tests)) }
