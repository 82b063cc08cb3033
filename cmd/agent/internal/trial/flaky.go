package trial

import (
	"context"
	"slices"
	"time"

	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial/verdict"
)

// maxRerun is the longest suite that is run again to tell a flaky test from a fixed or
// broken one. It applies only where the tests in doubt cannot be run by themselves.
const maxRerun = 20 * time.Second

// Quick tests are run a few times more, with the draft and without. One run each
// way would credit a coin toss one time in four.
const maxRounds, roundsTime = 4, 1500 * time.Millisecond

// rerunBroken gives a second chance to the few tests that the draft seems to break.
func (tr *trial) rerunBroken(ctx context.Context, j verdict.Judgement) (err error) {
	wholeSuiteRan := j.OnSuite && j.After.Finished()
	areFew := 0 < len(j.Broken) && len(j.Broken) <= maxNamed
	if !wholeSuiteRan || !areFew {
		return nil
	}
	suite := tr.base.suite
	if suite.CanPick(j.Broken) {
		alone, err := tr.runPatched(ctx, job{suite: suite, only: j.Broken})
		if err != nil || alone.Keep(testrun.Among(j.Broken)).Count(testrun.Pass) == 0 {
			return err
		}
	} else if j.After.Elapsed > maxRerun {
		return nil
	}
	// The second chance is a run of the whole suite, since a test that fails only after others is not flaky.
	tr.run.SuiteAgain, err = tr.runPatched(ctx, job{suite: suite})
	return err
}

// rerunFixed makes sure that the tests which the draft mends have failed twice without it.
// Any test whose outcome differs between the two runs is noted as flaky.
func (tr *trial) rerunFixed(ctx context.Context, j verdict.Judgement) error {
	if j.Fixed == nil || !j.Promising() {
		return nil
	}
	if tr.manner == asCure {
		return nil
	}
	failedOnce := func(test testrun.Test) bool { return !tr.controls.confirmed[test.Name] }
	rerun := tr.rerunSuite
	if tr.facts.Goal.Named() {
		rerun = tr.rerunNamedGoal
	}
	if slices.ContainsFunc(j.Fixed, failedOnce) {
		if err := rerun(ctx, j.Fixed); err != nil {
			return err
		}
	}
	return tr.repeatFixed(ctx, j)
}

// twice makes a run, unless it has been made twice.
func (tr *trial) twice(ctx context.Context, j job) (*testrun.Report, error) {
	return tr.runs.atLeast(ctx, 2, j)
}

func (tr *trial) rerunNamedGoal(ctx context.Context, fixed []testrun.Test) error {
	picked := tr.base.command == nil && tr.base.suite.CanPick(tr.base.named.only)
	if whole := tr.facts.Suite.Report; picked && whole != nil {
		if failedThereToo := testrun.Filter(whole.Failures(), testrun.Among(fixed)); len(failedThereToo) == len(fixed) {
			return nil
		}
	}
	if !picked && tr.base.Failure.Elapsed > maxRerun {
		return nil
	}
	_, err := tr.base.runNamed(ctx, tr.twice, tr.base.unfixed)
	return err
}

func (tr *trial) rerunSuite(ctx context.Context, _ []testrun.Test) error {
	suite := tr.base.suite
	whole := tr.base.Failure
	switch failing := whole.Failures(); {
	case !whole.Finished():
		return nil
	case suite.CanPick(failing):
		alone, err := tr.runs.once(ctx, job{suite: suite, only: failing})
		if err != nil || alone.Keep(testrun.Among(failing)).Count(testrun.Pass) == 0 {
			return err
		}
	case whole.Elapsed > maxRerun:
		return nil
	}
	_, err := tr.twice(ctx, job{suite: suite})
	return err
}

// repeatFixed runs what the draft mends a few times more, if that is quick.
func (tr *trial) repeatFixed(ctx context.Context, j verdict.Judgement) error {
	if tr.base.command != nil && tr.base.named.names != nil {
		return nil // the tests belong to two suites
	}
	suite := tr.base.goalSuite()
	cost := tr.quickest
	if !suite.CanPick(j.Fixed) {
		cost = max(cost, j.After.Elapsed)
	}
	var spent time.Duration
	for round := 0; round < maxRounds && spent+2*cost <= roundsTime; round++ {
		with, err := tr.runPatched(ctx, job{suite: suite, only: j.Fixed})
		if err != nil {
			return err
		}
		without, err := tr.runs.again(ctx, job{suite: suite, patch: tr.base.unfixed, only: j.Fixed})
		if err != nil {
			return err
		}
		// A test that always fails alone may only need the others.
		flaky := tr.runs.flakyTests()
		failed := with.Keep(verdict.StandsFor(j.Fixed, with)).Keep(func(test testrun.Test) bool {
			return test.Outcome == testrun.Fail && slices.Contains(flaky, test.Name)
		})
		if len(failed.Tests) > 0 {
			tr.run.Unsteady = failed
			return nil
		}
		cost = (with.Elapsed + without.Elapsed) / 2
		spent += 2 * cost
	}
	return nil
}
