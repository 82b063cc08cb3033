package trial

import (
	"context"
	"slices"
	"time"

	"countersign/cmd/agent/internal/patch"
	"countersign/cmd/agent/internal/testrun"
	"countersign/proposal"
)

// A second run tells a flaky test from a fixed or broken one. Where the tests
// concerned cannot be picked out of a suite that takes longer than this, the wait
// is not worth it.
const maxRerun = 20 * time.Second

// Quick tests are run a few times more, with the draft and without. One run each
// way would credit a coin toss one time in four.
const maxRounds, roundsTime = 4, 1500 * time.Millisecond

// recheckBroken runs again the few tests that the draft seems to break, and
// returns the whole run without the failures that do not come back.
func (tr *trial) recheckBroken(ctx context.Context, before, after *testrun.Report) (*testrun.Report, error) {
	suite, broken := tr.found[All].suite, tr.compare(before, after).broken
	if len(broken) == 0 || len(broken) > maxNamed || !after.Finished() {
		return after, nil
	}
	if suite.CanPick(broken) {
		alone, err := tr.runPatched(ctx, suite, broken)
		if err != nil || alone.Keep(among(broken)).Count(testrun.Pass) == 0 {
			return after, err
		}
	} else if after.Elapsed > maxRerun {
		return after, nil
	}
	// The whole suite, since a test that fails only after others is not flaky.
	again, err := tr.runPatched(ctx, suite, nil)
	if err != nil || !again.Finished() {
		return after, err
	}
	return steadyFailures(after, again), nil
}

// steadyFailures returns a run in which a test fails only if it did not pass in a
// second one. Where a suite has several flaky tests, each run fails others.
func steadyFailures(first, second *testrun.Report) *testrun.Report {
	steady, later := new(*first), outcomesOf(first.Tests, second)
	steady.Tests = slices.Clone(first.Tests)
	for i, test := range steady.Tests {
		if test.Outcome == testrun.Fail && later[test.Name] == testrun.Pass {
			steady.Tests[i].Outcome = testrun.Pass
		}
	}
	// The second run may also have failed outside its tests.
	if steady.Count(testrun.Fail) == 0 && (second.Status == testrun.Passed || second.Count(testrun.Fail) > 0) {
		steady.Status, steady.ExitCode = testrun.Passed, 0
	}
	return steady
}

// recheckFailures sees to it that what the draft mends has failed twice without
// it. If all of that is flaky, the draft has shown nothing.
func (tr *trial) recheckFailures(ctx context.Context) error {
	if len(tr.fixed) == 0 || !tr.isGood() {
		return nil
	}
	failedOnce := func(test testrun.Test) bool { return !tr.base.confirmed[test.Name] }
	if !tr.base.rechecked && slices.ContainsFunc(tr.fixed, failedOnce) {
		if err := tr.rerunFailures(ctx); err != nil {
			return err
		}
		tr.base.rechecked = true
	}
	lucky, err := tr.repeatFixed(ctx)
	if err != nil {
		return err
	}
	steady := slices.DeleteFunc(slices.Clone(tr.fixed), func(test testrun.Test) bool { return tr.base.flaky[test.Name] })
	switch {
	case lucky != nil:
		tr.verdict, tr.reason = proposal.Improves, "with the patch, this passes only some of the time: "+List(names(lucky.Failures()))
		if tr.fixed, tr.relevant = steady, lucky; len(steady) == 0 {
			tr.verdict = proposal.NoChange
		}
	case len(steady) == 0:
		tr.verdict, tr.reason = proposal.NoChange, "what it seems to mend also passes without it: "+List(names(tr.fixed))
		tr.fixed = nil
	}
	return nil
}

// repeatFixed runs what the draft mends a few times more, if that is quick. It
// returns a run in which some of it failed with the draft, or nil.
func (tr *trial) repeatFixed(ctx context.Context) (lucky *testrun.Report, err error) {
	suite, cost := tr.goalSuite(), tr.quickest
	if tr.Goal.Command != nil && tr.Goal.Tests != nil {
		return nil, nil // the tests belong to two suites
	}
	if !suite.CanPick(tr.fixed) {
		cost = max(cost, tr.after.Elapsed)
	}
	var spent time.Duration
	for round := 0; round < maxRounds && spent+2*cost <= roundsTime; round++ {
		var with, without *testrun.Report
		if with, err = tr.runPatched(ctx, suite, tr.fixed); err == nil {
			without, err = tr.run(ctx, suite, tr.Unfixed(), tr.fixed, 0)
		}
		if err != nil {
			return nil, err
		}
		// The runs have noted what differs between them. A test that always fails
		// alone may only need the others.
		failed := with.Keep(standsFor(tr.fixed, with)).Keep(func(test testrun.Test) bool { return test.Outcome == testrun.Fail && tr.base.flaky[test.Name] })
		if len(failed.Tests) > 0 {
			return failed, nil
		}
		spent, cost = spent+with.Elapsed+without.Elapsed, (with.Elapsed+without.Elapsed)/2
	}
	return nil, nil
}

func (tr *trial) rerunFailures(ctx context.Context) error {
	whole := tr.base.whole
	if tr.Goal.Named() {
		picked := tr.target.tests.only != nil && tr.target.command == nil
		failedThereToo := picked && whole != nil && whole.Keep(among(tr.fixed)).Count(testrun.Fail) == len(tr.fixed)
		if failedThereToo || !picked && tr.base.goal.Elapsed > maxRerun {
			return nil
		}
		_, err := tr.target.run(func(suite *testrun.Suite, only []testrun.Test) (*testrun.Report, error) {
			return tr.run(ctx, suite, tr.Unfixed(), only, 0)
		})
		return err
	}
	suite := tr.found[All].suite
	switch {
	case !whole.Finished():
		return nil
	case suite.CanPick(whole.Failures()):
		alone, err := tr.failuresAlone(ctx)
		if err != nil || alone.Count(testrun.Pass) == 0 {
			return err
		}
	case whole.Elapsed > maxRerun:
		return nil
	}
	_, err := tr.run(ctx, suite, patch.Draft{}, nil, 0)
	return err
}

// failuresAlone returns a run of just the tests that failed in the whole suite,
// with no patch.
func (t *Tester) failuresAlone(ctx context.Context) (*testrun.Report, error) {
	if t.base.alone == nil {
		failing := t.base.whole.Failures()
		report, err := t.run(ctx, t.found[All].suite, patch.Draft{}, failing, 0)
		if err != nil {
			return nil, err
		}
		t.base.alone = report.Keep(among(failing))
	}
	return t.base.alone, nil
}
