package fix

import (
	"cmp"
	"context"
	"errors"

	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial"
)

// An Outside is a draft that no engine of this run wrote.
type Outside struct {
	Draft   draft.Draft
	Author  string
	ByModel bool   // a model is known to have written its new tests
	Bug     string // the report that those were written for, or ""
	// Replaces is a pending proposal that the draft takes the place of, if it passes.
	Replaces string
}

// Try gives a draft its trial, and files it whatever the verdict.
func (f *Fix) Try(ctx context.Context, o Outside) (Ending, error) {
	by := origin{name: o.Author, outside: true, modelsTests: o.ByModel}
	// A draft that is refused should not cost a run of the tests.
	if _, err := f.Proposer.check(o.Draft, by); err != nil {
		return f.ending, err
	}
	if err := f.runGoalOf(ctx, o); err != nil {
		return f.ending, err
	}
	f.ending.Outcome = Unfixed
	tried, err := f.Proposer.submit(ctx, o.Draft, by)
	if tried.Achieved() && o.Replaces != "" {
		err = cmp.Or(err, f.Proposer.supersede(o.Replaces))
	}
	if err != nil {
		return f.ending, err
	}
	return f.finish(ctx, nil)
}

// runGoalOf runs the goal without the draft. With a report, the draft's new tests
// become the goal if they still show the bug.
func (f *Fix) runGoalOf(ctx context.Context, o Outside) error {
	tests, _ := o.Draft.SplitTests()
	f.Tester.Goal.Coming = tests
	_, err := f.Tester.RunGoal(ctx, nil)
	switch {
	case errors.Is(err, trial.ErrNoConsent), errors.Is(err, testrun.ErrNoSuite) && f.Tester.Goal.Named():
		return err
	case trial.IsSetUp(err):
		return nil // the patch is still worth filing, and its verdict gives the reason
	case err != nil, o.Bug == "", tests.Files() == nil, f.Tester.NeedsConsent():
		return err
	}
	run, err := f.Tester.Reproduce(ctx, tests)
	if err == nil && run.Report.Status == testrun.Failed {
		f.Tester.Pin(run, o.Bug)
	}
	return err
}
