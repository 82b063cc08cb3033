package fix

import (
	"context"
	"errors"
	"fmt"

	"countersign/cmd/agent/internal/cause"
	"countersign/cmd/agent/internal/engine"
	"countersign/cmd/agent/internal/progress"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial"
)

var (
	// ErrSkipped is wrapped when the goal, or a test that it names, does not run.
	ErrSkipped = errors.New("no patch can be tried")

	errAllSkipped = fmt.Errorf("%w: the goal's tests are all skipped, or are expected to fail", ErrSkipped)
)

// findFailure runs the goal, or has a test written for the report. The outcome is then
// Unfixed if there is something to mend.
func (f *Fix) findFailure(ctx context.Context) error {
	f.lab.Locator = f.Locator
	f.inquiry = cause.Inquiry{Project: f.Tester.Project, Services: f.Tester.Services, Keep: f.Keep, EditTests: f.Guard.EditTests}
	f.ending.Outcome = Unfixed
	start := f.runGoal
	if f.Bug != "" {
		start = f.reproduce
	}
	if err := start(ctx); err != nil || f.goal == nil {
		return err
	}
	f.ending.Failure = f.goal
	if f.goal.Status == testrun.Passed {
		f.ending.Outcome = NothingFails
	}
	return nil
}

func (f *Fix) runGoal(ctx context.Context) error {
	stopClock := func() {}
	// The evidence is gathered beside the control run, which as a rule finds nothing.
	gatherEvidence := func(report *testrun.Report) (explained bool) {
		stopClock()
		stopClock = f.Budget.Charge()
		f.goal = report
		needsSuspects := !f.isDone(ctx) && !f.hasRenames()
		if needsSuspects {
			_, _ = f.nextTask(ctx, f.Engines != SearchOnly) // an engine's own call meets any error again
		}
		return allAreRenames(f.current(ctx).causes)
	}
	base, err := f.Tester.RunGoal(ctx, &trial.Haste{ControlTime: f.Budget.Left(engine.LeftByControl), Meanwhile: gatherEvidence})
	stopClock()
	f.goal = nil
	if errors.Is(err, testrun.ErrNoSuite) {
		return f.goByHint()
	}
	if errors.Is(err, trial.ErrMissing) || errors.Is(err, trial.ErrWithheld) {
		f.Progress.Send(progress.Cause{Kind: string(cause.SetUp), Text: err.Error()})
	}
	if err != nil {
		return err
	}
	if why := base.Unrun(); why != "" {
		return fmt.Errorf("%w: %s", ErrSkipped, why)
	}
	if base.Failure.Status != testrun.NoTests {
		f.goal = base.Failure
		f.ending.HasBlindTests = base.HasBlindTests()
		return nil
	}
	allAreSkipped := base.Failure.Count(testrun.Skip) > 0 && f.Hint == ""
	if allAreSkipped || f.Tester.Goal.Named() {
		return errAllSkipped
	}
	return f.goByHint()
}

// goByHint is for a project with no tests. A model can still go by the user's words.
func (f *Fix) goByHint() error {
	canAskModel := f.Hint != "" && f.Engines != SearchOnly
	if f.Tester.Goal.Named() || !canAskModel {
		return testrun.ErrNoSuite
	}
	f.goal = &testrun.Report{Status: testrun.NoTests}
	return nil
}
