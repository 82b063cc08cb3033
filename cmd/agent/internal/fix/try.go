package fix

import (
	"context"
	"errors"

	"countersign/cmd/agent/internal/patch"
	"countersign/cmd/agent/internal/testrun"
)

// An Outside is a draft that no engine of this run wrote.
type Outside struct {
	Draft   patch.Draft
	Author  string
	ByModel bool // a model is known to have written its new tests
}

// Try gives a draft its trial, and files it whatever the verdict.
func (f *Fix) Try(ctx context.Context, o Outside) (Ending, error) {
	by := origin{name: o.Author, outside: true, modelsTests: o.ByModel}
	// A draft that is refused should not cost a run of the tests.
	if _, err := f.Proposer.check(o.Draft, by); err != nil {
		return f.ending, err
	}
	// With no goal, a patch for a project with no tests is still worth filing.
	if _, err := f.Tester.RunGoal(ctx, nil); err != nil && (f.Tester.Goal.Named() || !errors.Is(err, testrun.ErrNoSuite)) {
		return f.ending, err
	}
	f.ending.Outcome = Unfixed
	if _, err := f.Proposer.submit(ctx, o.Draft, by); err != nil {
		return f.ending, err
	}
	return f.finish(ctx, nil)
}
