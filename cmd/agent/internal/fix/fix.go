// Package fix goes from a goal to a pending proposal.
//
//	goal ─▶ baseline ─▶ locate ─▶ engine ─▶ draft ─▶ trial ─▶ proposal
//	                      ▲                            │
//	                      └──── the best draft so far ◀┘
//
// It is the only package that orders these steps, and the only one that files a proposal.
// Nothing below it calls back up. It writes nothing to the workspace.
package fix

import (
	"cmp"
	"context"
	"errors"

	"countersign/cmd/agent/internal/engine"
	"countersign/cmd/agent/internal/engine/culprit"
	"countersign/cmd/agent/internal/locate/failure"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial"
)

// A Fix is one go at the tester's goal.
type Fix struct {
	*failure.Locator
	Proposer *Proposer
	Engines  Engines
	Hint     string // the user's own words about the fault
	Bug      string // a report, for which the goal's test has to be written first
	Model    Model
	Budget   *engine.Budget
	Patience Patience

	goal    *testrun.Report // its run, with no patch
	lab     engine.Lab
	located located
	culprit *culprit.Culprit // or nil
	ending  Ending
}

// Run runs the goal, lets the engines mend what fails, and leaves the best
// proposal pending. The ending holds even beside an error.
func (f *Fix) Run(ctx context.Context) (Ending, error) {
	if err := f.findFailure(ctx); err != nil || f.ending.Outcome != Unfixed {
		return f.ending, err
	}
	faulted, err := f.Proposer.UntilFault(ctx, f.runEngines)
	if faulted {
		return f.ending, err
	}
	if errors.Is(err, trial.ErrChanged) {
		err = ErrOutdated
	}
	return f.finish(ctx, err)
}

// runEngines gives each engine its turn, until a draft meets the goal.
func (f *Fix) runEngines(ctx context.Context) error {
	defer f.lab.Close()
	if err := f.findCulprit(ctx); err != nil {
		return err
	}
	var modelErr error
	if f.Engines != SearchOnly {
		var searchNext bool
		if searchNext, modelErr = f.askModel(ctx); !searchNext || ctx.Err() != nil {
			return modelErr
		}
	}
	if f.goal.Status == testrun.NoTests { // nothing could tell a right edit from a wrong one
		return modelErr
	}
	overran, err := f.search(ctx)
	if err != nil {
		return err
	}
	return cmp.Or(f.undoCulprit(ctx, overran), modelErr)
}

// drive has each draft of an engine tried, and files all but the tentative ones.
func (f *Fix) drive(ctx context.Context, e engine.Engine, task *engine.Task) error {
	return engine.Drive(ctx, e, task, f.Proposer.Take)
}

// findCulprit looks for the change that broke the goal, and has it lead the evidence.
func (f *Fix) findCulprit(ctx context.Context) error {
	if f.goal.Status == testrun.NoTests {
		return nil
	}
	task, err := f.nextTask(ctx, f.Engines != SearchOnly)
	if err != nil {
		return err
	}
	if f.culprit, err = culprit.Look(ctx, task); f.culprit != nil {
		f.rankAgain(ctx)
	}
	return err
}

// search looks for small edits of the best draft. It reports whether a trial ended after the budget.
func (f *Fix) search(ctx context.Context) (overran bool, err error) {
	task, err := f.nextTask(ctx, false)
	if err != nil {
		return false, err
	}
	share := f.Budget.Left(0)
	if f.culprit != nil { // the place is known, and there is a patch to fall back on
		share = min(share, f.Budget.Total/3)
	}
	e := f.newSearch(share)
	err = f.drive(ctx, e, task)
	f.ending.Tried = e.Tried
	return e.Overran, err
}

// undoCulprit is the last resort: it takes back the change that broke the goal.
func (f *Fix) undoCulprit(ctx context.Context, outOfTime bool) error {
	switch {
	case f.culprit == nil, f.Proposer.Best().Achieved():
		return nil
	case outOfTime:
		f.Progress.Notice("the budget of %s (--budget) leaves no time to try undoing that change", f.Budget.Total)
		return nil
	}
	return f.drive(ctx, f.culprit, f.newTask(ctx, f.located.blamed))
}
