package fix

import (
	"context"

	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/engine"
	"countersign/cmd/agent/internal/locate/failure"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/proposal"
)

// located are the failures whose suspects have been ranked.
type located struct {
	latest *failure.Failure // of the best draft, once an engine has needed it
	rough  bool             // that was traced in a hurry, and has no executed lines
	blamed *failure.Failure // the goal's own, with the change that broke it
}

// nextTask returns what the best draft so far leaves to mend. A first request is made in a hurry.
func (f *Fix) nextTask(ctx context.Context, hurry bool) (*engine.Task, error) {
	patch, report := f.Tester.Unfixed(), f.goal
	if best := f.Proposer.Best(); best != nil && best.Verdict == proposal.Improves {
		patch, report = best.Draft, best.Report
	}
	isKnown := f.located.latest != nil && f.located.latest.Report == report
	wantsLines := f.located.rough && !hurry
	if isKnown && !wantsLines {
		return f.newTask(ctx, f.located.latest), nil
	}
	traced, err := f.trace(ctx, patch, report, hurry)
	if err != nil {
		return nil, err
	}
	f.located.rough = hurry && !traced.HasLines()
	if !isKnown || traced.HasLines() { // else more time has not helped
		f.rank(ctx, traced)
	}
	return f.newTask(ctx, f.located.latest), nil
}

func (f *Fix) newTask(ctx context.Context, of *failure.Failure) *engine.Task {
	return &engine.Task{Failure: of, Hint: f.Hint, Helped: of.Report != f.goal, Asking: ctx, Lab: &f.lab, Budget: f.Budget, Progress: f.Progress}
}

// trace finds the lines that the failing tests run. If that is not done in a hurry, it
// may take up to half of what is left of the budget, and else finds none.
func (f *Fix) trace(ctx context.Context, patch draft.Draft, report *testrun.Report, hurry bool) (failure.Failure, error) {
	if hurry {
		return f.Trace(ctx, patch, report, true)
	}
	defer f.Budget.Charge()()
	bounded, cancel := context.WithTimeout(ctx, f.Budget.Left(0)/2)
	defer cancel()
	traced, err := f.Trace(bounded, patch, report, false)
	if bounded.Err() != nil && ctx.Err() == nil {
		return failure.Untraced(patch, report), nil
	}
	return traced, err
}

func (f *Fix) rank(ctx context.Context, traced failure.Failure) {
	if traced.Report == f.goal { // an engine's draft may have moved the culprit's lines
		traced.Changes = f.culprit.Changes()
	}
	f.located.latest = f.Rank(ctx, traced, f.Hint)
	f.MarkSeen(f.located.latest)
}

// rankAgain has the culprit lead the suspects of the goal.
func (f *Fix) rankAgain(ctx context.Context) {
	f.rank(ctx, *f.located.latest)
	f.located.blamed = f.located.latest
}
