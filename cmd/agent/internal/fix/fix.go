// Package fix goes from a goal to a pending proposal.
//
//	goal ─▶ run ─▶ locate ─▶ engine ─▶ draft ─▶ trial ─▶ proposal
//	                 ▲                            │
//	                 └──── the best draft so far ◀┘
//
// It orders the engines, and is the only code that files a proposal: a model's
// tool calls come here too. It writes nothing to the workspace.
package fix

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"countersign/cmd/agent/internal/engine/culprit"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial"
	"countersign/proposal"
)

// An Engine says what writes the drafts.
type Engine string

// The engines.
const (
	Auto       Engine = "auto" // the model, with the search beside it and after it
	ModelOnly  Engine = "model"
	SearchOnly Engine = "search"
)

// An Outcome is how a fix ended.
type Outcome string

// The outcomes.
const (
	Proposed     Outcome = "proposed"
	NothingFails Outcome = "nothing-fails"
	Unfixed      Outcome = "unfixed"
	GaveUp       Outcome = "gave-up"
	TestIsWrong  Outcome = "test-is-wrong"
	Explained    Outcome = "explained"
	// NotReproduced means that no test was found that shows a reported bug.
	NotReproduced Outcome = "not-reproduced"
)

var (
	// ErrOutdated means that the code to fix is no longer what the evidence shows.
	ErrOutdated = errors.New("a file changed while the fix was being made; run it again")
	// ErrSkipped is wrapped when the goal, or a test that it names, does not run.
	ErrSkipped = errors.New("no patch can be tried")

	errAllSkipped = fmt.Errorf("%w: the goal's tests are all skipped, or are expected to fail", ErrSkipped)
)

// A Fix is one go at the tester's goal.
type Fix struct {
	*Locator
	Proposer *Proposer
	Engine   Engine
	Hint     string // the user's own words about the fault
	Bug      string // a report, for which the goal's test has to be written first
	Model    Model
	Budget   *Budget
	Patience Patience

	failure   *testrun.Report // of the goal, with no patch
	evidence  *evidence       // for the best draft, once an engine has needed it
	ending    Ending
	culprit   *culprit.Culprit // or nil
	overran   bool             // the one trial that may end after the budget has been made
	screeners screeners
}

// An Ending is what came of a fix.
type Ending struct {
	Outcome Outcome
	Failure *testrun.Report   // of the goal, with no patch
	Best    *trial.TriedPatch // the proposal that is left pending, or nil
	Reason  string            // the model's, if it gave up or blamed the test
	Tried   int               // edits of the search's
	// HasBlindTests says that some test fails only in the sandbox.
	HasBlindTests bool
}

// Run runs the goal, lets the engines mend what fails, and leaves the best
// proposal pending. The ending holds even beside an error.
func (f *Fix) Run(ctx context.Context) (Ending, error) {
	f.ending.Outcome = Unfixed
	start := f.runGoal
	if f.Bug != "" {
		start = f.reproduce
	}
	if err := start(ctx); err != nil || f.failure == nil {
		return f.ending, err
	}
	if f.ending.Failure = f.failure; f.failure.Status == testrun.Passed {
		f.ending.Outcome = NothingFails
		return f.ending, nil
	}
	faulted, err := f.Proposer.UntilFault(ctx, f.runEngines)
	if faulted {
		return f.ending, err
	}
	if errors.Is(err, trial.ErrChanged) {
		err = ErrOutdated
	}
	if f.Bug != "" && f.Proposer.Best() == nil && f.ending.Outcome != TestIsWrong {
		err = cmp.Or(err, f.fileTestAlone(ctx))
		f.ending.Best = f.Proposer.Best()
		return f.ending, err
	}
	return f.finish(ctx, err)
}

// finish leaves the best patch pending. err is what the engines ended with.
func (f *Fix) finish(ctx context.Context, err error) (Ending, error) {
	if err == nil {
		err = f.tryBestInFull(ctx)
	}
	if err := f.Proposer.keepBest(); err != nil {
		return f.ending, err
	}
	if f.ending.Best = f.Proposer.Best(); f.ending.Best.Achieved() {
		f.ending.Outcome, err = Proposed, nil
	}
	return f.ending, err
}

// tryBestInFull gives the patch that a person will read the verdict of the whole
// suite. One that mends nothing has been spared that so far, and may do harm.
func (f *Fix) tryBestInFull(ctx context.Context) error {
	best := f.Proposer.best()
	if best == nil || !best.Abridged || best.Verdict != proposal.NoChange {
		return nil
	}
	result, err := f.Tester.TryInFull(ctx, best.Draft)
	if err == nil {
		f.Proposer.settle(best, result)
	}
	return err
}

func (f *Fix) runGoal(ctx context.Context) error {
	// The evidence is gathered while the control run goes on. As a rule that finds nothing.
	stopClock := func() {}
	base, err := f.Tester.RunGoal(ctx, &trial.Haste{ControlTime: f.Budget.left(leftByControl), Meanwhile: func(failure *testrun.Report) {
		stopClock()
		stopClock, f.failure = f.Budget.charge(), failure
		_, _ = f.locate(ctx, f.Engine != SearchOnly) // an engine's own call meets any error again
	}})
	stopClock()
	f.failure = nil
	if errors.Is(err, testrun.ErrNoSuite) {
		return f.goByHint()
	}
	if err != nil {
		return err
	}
	noTestRan := base.Failure.Status == testrun.NoTests
	hasSkipped := base.Failure.Count(testrun.Skip) > 0
	switch {
	case base.Unrun() != "":
		return fmt.Errorf("%w: %s", ErrSkipped, base.Unrun())
	case noTestRan && f.Tester.Goal.Named():
		return errAllSkipped
	case noTestRan && hasSkipped && f.Hint == "":
		return errAllSkipped
	case noTestRan:
		return f.goByHint()
	}
	f.failure, f.ending.HasBlindTests = base.Failure, base.HasBlindTests()
	return nil
}

// goByHint is for a project with no tests. A model can still go by the user's words.
func (f *Fix) goByHint() error {
	canAskModel := f.Hint != "" && f.Engine != SearchOnly
	if f.Tester.Goal.Named() || !canAskModel {
		return testrun.ErrNoSuite
	}
	f.failure = &testrun.Report{Status: testrun.NoTests}
	return nil
}

func (f *Fix) runEngines(ctx context.Context) error {
	defer f.screeners.close()
	if err := f.findCulprit(ctx); err != nil {
		return err
	}
	search := f.Engine == SearchOnly
	var err error
	if !search {
		search, err = f.askModel(ctx)
	}
	if !search || f.failure.Status == testrun.NoTests || ctx.Err() != nil {
		return err
	}
	if searchErr := f.search(ctx); searchErr != nil {
		return searchErr
	}
	return cmp.Or(f.proposeUndo(ctx), err)
}
