package fix

import (
	"context"
	"errors"
	"strings"

	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/engine"
	"countersign/cmd/agent/internal/engine/bugtest"
	"countersign/cmd/agent/internal/trial"
	"countersign/internal/safetext"
)

var (
	// ErrNoExample means that the project has no test that a new one could be modelled on.
	ErrNoExample = errors.New("no test was found, in a language that is known, for a new one to follow")
	// ErrSuiteBroken means that a new test could not be told from those that do not run.
	ErrSuiteBroken = errors.New("the tests do not run to their end as they are")
)

// reproduce has the model write a test that shows the bug, and makes it the goal. If no
// test does, the goal stays nil.
func (f *Fix) reproduce(ctx context.Context) error {
	whole, err := f.Tester.Run(ctx, trial.All, "")
	if err != nil {
		return err
	}
	if !whole.Finished() {
		return ErrSuiteBroken
	}
	task := f.newTask(ctx, f.Reported(ctx, f.Bug), nil)
	canAddTo := func(path string) bool { return f.Guard.Config.Protected(path) == "" && !f.Guard.Controls(path) }
	example, found := bugtest.FindExample(f.Tester.Project, whole, task.Suspects(), canAddTo)
	if !found {
		return ErrNoExample
	}
	if err := f.Model.Connect(ctx); err != nil {
		return err
	}
	f.ending.Outcome = NotReproduced
	f.ending.Failure = whole
	keepTest := func(ctx context.Context, d engine.Draft) (*trial.TriedPatch, error) {
		return nil, f.keepTest(ctx, task, d.Draft)
	}
	return f.noteSurrender(engine.Drive(ctx, f.Model.TestFor(f.Bug, example), task, keepTest))
}

// keepTest makes new tests the goal, if they show the bug. Else it returns a *bugtest.Objection.
func (f *Fix) keepTest(ctx context.Context, task *engine.Task, tests draft.Draft) error {
	const hintLength = 600
	f.Progress.Step("patch", tests.Summary())
	run, err := f.Tester.Reproduce(ctx, tests)
	if err != nil {
		return err
	}
	if err := bugtest.Examine(ctx, task, f.Bug, tests, run); err != nil {
		return err
	}
	f.Progress.Step("test", "it shows the bug: "+run.Report.Summary())
	f.Tester.Pin(run, f.Bug)
	f.goal = run.Report
	f.Hint = strings.TrimSpace(safetext.Cut(f.Bug, hintLength) + "\n" + f.Hint)
	f.ending.Outcome = Unfixed
	return nil
}

// fileTestAlone keeps a test that shows the bug, when no engine has written a patch for
// it. That is so even after Ctrl-C, since the test may have taken minutes.
func (f *Fix) fileTestAlone(ctx context.Context) error {
	patch := f.Tester.Unfixed().Because("Add a test that shows a bug. It has no fix yet. The report: " + f.Bug)
	_, err := f.Proposer.submit(ctx, patch, origin{name: f.Proposer.Name, modelsTests: true, fileEvenIfCutShort: true})
	return err
}
