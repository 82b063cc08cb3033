package fix

import (
	"context"
	"errors"

	"countersign/cmd/agent/internal/locate/failure"
	"countersign/cmd/agent/internal/progress"
	"countersign/cmd/agent/internal/run/testrun"
)

// Explain runs the goal, and tells what is known of its failure. It files nothing.
func (f *Fix) Explain(ctx context.Context) (Ending, error) {
	if err := f.findFailure(ctx); err != nil || f.ending.Outcome != Unfixed {
		return f.ending, err
	}
	if f.goal.Status == testrun.NoTests {
		return Ending{}, testrun.ErrNoSuite
	}
	f.ending.Outcome = Explained
	if err := f.findCauses(ctx); err != nil {
		return f.ending, err
	}
	defer f.lab.Close()
	f.noteIntent(ctx)
	f.located.wantsAll = true
	task, err := f.nextTask(ctx, false)
	if err != nil {
		return f.ending, err
	}
	if err := f.showLeads(ctx, task); err != nil {
		return f.ending, err
	}
	if task, err = f.nextTask(ctx, false); err != nil { // the leads are suspects now
		return f.ending, err
	}
	failure.ShowPlaces(f.Progress, task.Likeliest())
	f.Progress.Send(progress.Text{Text: "\n" + task.Diagnosis()})
	if f.Engines == SearchOnly {
		return f.ending, nil
	}
	if err = f.Model.Connect(ctx); err == nil {
		err = f.Model.Explain(ctx, task.Evidence, f.Hint)
	}
	// The diagnosis stands without a model's words.
	if err != nil && !errors.Is(err, context.Canceled) {
		f.Progress.Notice("%v; so no model has looked at this", err)
		return f.ending, nil
	}
	return f.ending, err
}
