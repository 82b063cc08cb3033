package fix

import (
	"cmp"
	"context"
	"errors"

	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial"
	"countersign/proposal"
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

// ErrOutdated means that the code to fix is no longer what the evidence shows.
var ErrOutdated = errors.New("a file changed while the fix was being made; run it again")

// An Ending is what came of a fix.
type Ending struct {
	Outcome Outcome
	Failure *testrun.Report   // of the goal, with no patch
	Best    *trial.TriedPatch // the proposal that is left pending, or nil
	Reason  string            // the model's, if it gave up or blamed the test
	Tried   int               // edits of the search's
	// HasBlindTests says that some test fails only in the sandbox.
	HasBlindTests bool
	// HasNextStep says that the user has been told what to do about what is left.
	HasNextStep bool
}

// finish leaves the best patch pending. err is what the engines ended with.
func (f *Fix) finish(ctx context.Context, err error) (Ending, error) {
	hasTestWorthKeeping := f.Bug != "" && f.ending.Outcome != TestIsWrong
	if hasTestWorthKeeping && f.Proposer.Best() == nil {
		err = cmp.Or(err, f.fileTestAlone(ctx))
		f.ending.Best = f.Proposer.Best()
		return f.ending, err
	}
	if err == nil {
		err = f.tryBestInFull(ctx)
	}
	if err := f.Proposer.keepBest(); err != nil {
		return f.ending, err
	}
	f.ending.Best = f.Proposer.Best()
	if f.ending.Best.Achieved() {
		f.ending.Outcome = Proposed
		return f.ending, nil
	}
	return f.ending, err
}

// tryBestInFull gives the patch that a person will read the verdict of the whole
// suite. One that mends nothing has been spared that so far, and may do harm.
func (f *Fix) tryBestInFull(ctx context.Context) error {
	best := f.Proposer.best()
	if best == nil {
		return nil
	}
	if !best.Abridged || best.Verdict != proposal.NoChange {
		return nil
	}
	result, err := f.Tester.TryInFull(ctx, best.Draft)
	if err == nil {
		f.Proposer.settle(best, result)
	}
	return err
}
