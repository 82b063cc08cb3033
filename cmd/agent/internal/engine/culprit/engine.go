package culprit

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/engine"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial"
	"countersign/internal/phrase"
)

// Look finds the change behind a task's failure, and tells the user how that went. It
// returns nil if there is none, or if there is no time to find it.
func Look(ctx context.Context, task *engine.Task) (*Culprit, error) {
	guard := task.Lab.Guard
	wait := task.Progress.Wait("looking for the change that broke it")
	ctx, stop := task.Budget.Spend(ctx, engine.LeftByCulprit)
	found, err := Find(ctx, Options{
		Workspace: guard.Workspace, Suspects: task.Suspects(), Lines: task.Lines(), Try: runnerOf(task),
		Editable: func(path string) bool { return guard.Editable(path) && !guard.IsTest(path) },
	})
	stop()
	wait.Done()
	switch {
	case errors.Is(err, ErrOutOfTime):
		task.Progress.Notice("%v, within its share of the budget of %s (--budget)", err, task.Budget.Total)
	case errors.Is(err, ErrIncomplete):
		task.Progress.Notice("%v", err)
	case found == nil:
		return nil, err
	case found.Runs == 1:
		task.Progress.Step("culprit", fmt.Sprintf("%s, found in 1 run", found))
	default:
		task.Progress.Step("culprit", fmt.Sprintf("%s, found in %d runs", found, found.Runs))
	}
	return found, nil
}

// runnerOf returns what runs the task's failing tests on the user's own older code.
func runnerOf(task *engine.Task) func(context.Context, draft.Draft) (Outcome, error) {
	const mostTests, slack = 50, 20 * time.Second
	run := task.Lab.Tester.Screener()
	failing := testrun.Spread(task.Report.Failures(), mostTests)
	limit := 3*task.Report.Elapsed + slack
	if task.Report.Status == testrun.TimedOut {
		limit = task.Budget.Total / 8
	}
	return func(ctx context.Context, older draft.Draft) (Outcome, error) {
		switch report, err := run(ctx, older.Over(task.Draft), failing, limit); {
		case err != nil:
			return 0, err
		case report.Status == testrun.Passed:
			return Passes, nil
		case trial.FailsAlike(task.Report, report):
			return FailsAlike, nil
		}
		return FailsDifferently, nil
	}
}

// Drafts implements engine.Engine. It offers the undoing of the change, if that meets the
// goal. The task must be the one that Look was given, with the change in its failure.
func (c *Culprit) Drafts(_ context.Context, task *engine.Task) iter.Seq2[engine.Draft, error] {
	return task.Offering(func(offer engine.Offer) error {
		undo := c.Undo.Over(task.Draft)
		for _, file := range undo.Files() {
			if task.Lab.Guard.Check(file) != nil {
				return nil //nolint:nilerr // an undo that is refused is simply no fix
			}
		}
		tried, err := offer(engine.Draft{Draft: undo, Tentative: true})
		if err != nil {
			return err
		}
		if !tried.Met {
			task.Progress.Notice("to undo that change is no fix: %s", tried.Result)
			return nil
		}
		reason := "Nothing better was found, so this undoes your change at " + c.String() + ". " + phrase.CheckLoss
		_, err = offer(engine.Draft{Draft: undo.Because(reason), Author: engine.Search, Caveats: []string{task.UndoCaveat()}})
		return err
	})
}
