package fix

import (
	"context"
	"slices"

	"countersign/cmd/agent/internal/cause"
	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/engine"
	"countersign/cmd/agent/internal/locate/failure"
	"countersign/cmd/agent/internal/run/testrun"
)

// located are the failures whose suspects have been ranked.
type located struct {
	latest *failure.Failure // of the best draft, once an engine has needed it
	rough  bool             // that was traced in a hurry, and has no executed lines
	// wantsAll says that a task is to have even the causes that no engine may mend.
	wantsAll bool
}

// nextTask returns what the best draft so far leaves for the engines to mend. A first request is made in a hurry.
func (f *Fix) nextTask(ctx context.Context, hurry bool) (*engine.Task, error) {
	now := f.current(ctx)
	if f.located.wantsAll {
		return f.taskOf(ctx, now.focusOn(now.causes), hurry)
	}
	return f.taskOf(ctx, now.focusOn(f.mendable(ctx)), hurry)
}

func (f *Fix) taskOf(ctx context.Context, part *focus, hurry bool) (*engine.Task, error) {
	isKnown := f.located.latest != nil && f.located.latest.Report == part.report
	wantsLines := f.located.rough && !hurry
	switch {
	case !isKnown || wantsLines:
		traced, err := f.trace(ctx, part.patch, part.report, hurry)
		if err != nil {
			return nil, err
		}
		f.located.rough = hurry && !traced.HasLines()
		if isKnown && !traced.HasLines() { // more time has not helped
			traced = *f.located.latest
		}
		f.rank(ctx, traced, part)
	default:
		f.rank(ctx, *f.located.latest, part)
	}
	task := f.newTask(ctx, f.located.latest, part.others)
	task.UpdatesTests = len(part.causes) > 0 && len(cause.Of(part.causes, cause.Outdated)) == len(part.causes)
	return task, nil
}

// plainTask returns a task with no suspects, for an engine that needs none.
func (f *Fix) plainTask(ctx context.Context, part *focus) *engine.Task {
	return f.newTask(ctx, new(failure.Untraced(part.patch, part.report)), part.others)
}

func (f *Fix) newTask(ctx context.Context, of *failure.Failure, others []testrun.Test) *engine.Task {
	task := &engine.Task{Failure: of, Others: others, Hint: f.Hint, EditTests: f.Guard.EditTests, Asking: ctx, Lab: &f.lab, Budget: f.Budget, Progress: f.Progress}
	if best := f.Proposer.best(); best != nil && best.Draft.Key() == of.Draft.Key() {
		task.Helped = best.proposal.Proposer != searchName
	}
	task.HasModelsCode = task.Helped || f.Tester.Unfixed().Files() != nil
	return task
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

// rank ranks the suspects of a failure, unless that has been done with all that is now known.
func (f *Fix) rank(ctx context.Context, traced failure.Failure, part *focus) {
	traced.Changes, traced.Meant = f.change.placesIn(part.patch)
	lines, account := f.leads.take(part.patch)
	traced.LeadLines = lines
	traced.Causes = accountOf(part.causes) + account
	if last := f.located.latest; last != nil && last.Traced == traced.Traced {
		sameChanges := slices.Equal(last.Changes, traced.Changes) && slices.Equal(last.Meant, traced.Meant)
		if sameChanges && last.Causes == traced.Causes {
			return
		}
	}
	f.located.latest = f.Rank(ctx, traced, f.Hint)
	f.MarkSeen(f.located.latest)
}

// accountOf tells a model the causes. A lone fault is left to the failure's own account.
func accountOf(causes []cause.Cause) (text string) {
	if len(causes) == 1 && causes[0].Kind == cause.Fault {
		return ""
	}
	for _, c := range causes {
		text += "Cause of " + c.String() + "\n"
	}
	for _, c := range causes {
		text += c.Advice
	}
	return text
}
