package fix

import (
	"context"
	"errors"
	"fmt"
	"time"

	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/engine/culprit"
	"countersign/cmd/agent/internal/locate"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial"
	"countersign/internal/phrase"
)

// findCulprit looks for the change that broke the goal, and has it lead the evidence.
func (f *Fix) findCulprit(ctx context.Context) error {
	if f.failure.Status == testrun.NoTests {
		return nil
	}
	e, err := f.locate(ctx, f.Engine != SearchOnly)
	if err != nil {
		return err
	}
	wait := f.Console.Wait("looking for the change that broke it")
	bounded, stop := f.Budget.spend(ctx, leftByCulprit)
	f.culprit, err = culprit.Find(bounded, culprit.Options{
		Workspace: f.Proposer.Workspace, Suspects: e.Suspects(), Lines: e.Lines(), Try: f.goalRunner(),
		Editable: func(path string) bool { return f.Guard.Editable(path) && !f.Guard.IsTest(path) },
	})
	stop()
	wait.Done()
	if errors.Is(err, culprit.ErrOutOfTime) {
		f.Console.Notice("%v, within its share of the budget of %s (--budget)", err, f.Budget.Total)
		return nil
	}
	if errors.Is(err, culprit.ErrIncomplete) {
		f.Console.Notice("%v", err)
		return nil
	}
	if f.culprit == nil {
		return err
	}
	f.Console.Step("culprit", fmt.Sprintf("%s, found in %s", f.culprit, runs(f.culprit.Runs)))
	e.culprit = f.culprit.Changes()
	e.Evidence = f.rank(ctx, e, f.Hint)
	f.noteSeen(e)
	return nil
}

func runs(n int) string {
	if n == 1 {
		return "1 run"
	}
	return fmt.Sprintf("%d runs", n)
}

// goalRunner runs the failing tests on the user's own older code.
func (f *Fix) goalRunner() func(context.Context, draft.Draft) (culprit.Outcome, error) {
	const most, slack = 50, 20 * time.Second
	run, failing := f.Tester.Screener(), testrun.Spread(f.failure.Failures(), most)
	return func(ctx context.Context, patch draft.Draft) (culprit.Outcome, error) {
		limit := 3*f.failure.Elapsed + slack
		if f.failure.Status == testrun.TimedOut {
			limit = f.Budget.Total / 8
		}
		switch report, err := run(ctx, patch.Over(f.Tester.Unfixed()), failing, limit); {
		case err != nil:
			return 0, err
		case report.Status == testrun.Passed:
			return culprit.Passes, nil
		case trial.FailsAlike(f.failure, report):
			return culprit.FailsAlike, nil
		}
		return culprit.FailsOtherwise, nil
	}
}

// proposeUndo files the undoing of the culprit, if that passes.
func (f *Fix) proposeUndo(ctx context.Context) error {
	if f.culprit == nil || f.Proposer.Best().Achieved() {
		return nil
	}
	if f.overran {
		f.Console.Notice("the budget of %s (--budget) leaves no time to try undoing that change", f.Budget.Total)
		return nil
	}
	undo := f.culprit.Undo.Over(f.Tester.Unfixed())
	for _, file := range undo.Files() {
		if f.Guard.Check(file) != nil {
			return nil //nolint:nilerr // it is only no fix
		}
	}
	result, err := f.Tester.TryEdit(ctx, undo)
	if err != nil {
		return err
	}
	if !result.Met {
		f.Console.Notice("to undo that change is no fix: %s", result)
		return nil
	}
	reason := "Nothing better was found, so this undoes your change at " + f.culprit.String() + ". " + phrase.CheckLoss
	_, err = f.Proposer.submit(ctx, undo.Because(reason), origin{name: "search", searched: true, caveats: []string{undoCaveat(f.culprit.Changes())}})
	return err
}

func undoCaveat(changes []locate.Change) string {
	var places []string
	for _, c := range changes {
		places = append(places, c.Place())
	}
	return "the patch undoes your change at " + phrase.List(places)
}
