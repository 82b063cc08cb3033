// Package search looks for small edits that make failing tests pass, with no model.
//
// It screens the edits of package mutate in the order of their prior times the score
// of their line, and learns from each which lines matter. It gathers those that pass,
// and has the most natural tried. From an edit that mends a part of the failure, it
// goes on. An edit that passes is a fix only if there is reason to believe it, and
// else a lead. A fix may still be wrong.
package search

import (
	"context"
	"time"

	"countersign/cmd/agent/internal/draft/mutate"
	"countersign/cmd/agent/internal/locate"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial"
	"countersign/cmd/agent/internal/trial/effects"
	"countersign/cmd/agent/internal/trial/screen"
	"countersign/proposal"
)

// A Subject is a draft with its failure, and the means to try edits of it.
type Subject interface {
	Lines() []locate.Line // likeliest first
	Failure() *testrun.Report
	// Passing returns a sample of the tests that pass, with the lines that they ran.
	Passing() []testrun.Test
	// UnsetVariable returns a variable of the environment that some code needs, and that the failing tests do not set.
	UnsetVariable(code string) string
	// Culprit returns the change that broke it, if that is known.
	Culprit() []locate.Change

	Pace(context.Context) screen.Pace
	Screen(context.Context, []screen.Edit) ([]screen.Finding, error)
	Vet(context.Context, []screen.Edit) ([]screen.Effect, error)
	// Confirm gives an edit a whole trial, and returns it if it passes.
	// If not, Vet knows more from then on.
	Confirm(ctx context.Context, path, text string) (*trial.TriedPatch, error)
	// Compare returns the calls on which an edit differs from one that has passed, or nil if that is not known.
	Compare(ctx context.Context, path, text string, tried *trial.TriedPatch) *effects.Finding
	// With returns the draft with an edit that mends a part of the failure. It is nil
	// if a fresh run shows that nothing is left to mend, or nothing to go on from.
	With(ctx context.Context, path, text string) (Subject, error)
	// Close ends its workers.
	Close()
}

// Options say for how long to search.
type Options struct {
	Budget time.Duration
	// TrialBudget is how long whole trials may go on, if that is longer. One may end after it.
	TrialBudget time.Duration
	Progress    func(tried, total int) // may be nil
}

// An Edit is one that has been screened.
type Edit struct {
	Path    string
	Line    int
	Text    string // the whole new clean text
	Summary string // such as "replace `//` with `/`"
	Undoes  bool   // it takes back a whole hunk of the culprit

	change mutate.Edit
}

// A Lead is an edit that passes, and is not believed.
type Lead struct {
	Edit
	Why    string
	Effect *proposal.Effect // one other thing that it changes, if any is known
}

// A Rival is an edit that mends the failing tests as the fix does.
type Rival struct {
	Edit
	Compared *effects.Finding // with the fix as the later version; nil if they were not
}

// A Result is what a search found.
type Result struct {
	Fix    []Edit  // each builds on those before it; nil if there is none
	Rivals []Rival // to the last of those
	Leads  []Lead
	// Total counts the edits of the lines that the search has come to, so it grows
	// as the search goes on. Tried reaches it only if nothing was left to try.
	Tried, Total int
	// Overran says that a trial ended after the budget.
	Overran bool
}

// Search tries edits until it has a fix, none is left or the budget is spent.
// Search fails only if ctx ends or the Subject fails.
func Search(ctx context.Context, subject Subject, opts Options) (*Result, error) {
	result := &Result{}
	trials := &trials{deadline: time.Now().Add(max(opts.Budget, opts.TrialBudget))}
	err := newLevel(subject, result, trials, opts, 1).run(ctx)
	result.Overran = trials.overran
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return result, err
}

// trials keep the whole trials of a search within its budget.
type trials struct {
	deadline time.Time
	overran  bool          // a trial has ended after the deadline, and no other may
	took     time.Duration // the latest that was needed
}

func (t *trials) hasTimeToSpare() bool {
	return t.took < quickTrial && time.Until(t.deadline) > quickTrial
}

// run gives an edit its trial, if there is time for it, and returns it if it passes. One that is cut short does not.
func (t *trials) run(ctx context.Context, subject Subject, path, text string) (passed *trial.TriedPatch, err error) {
	if !t.overran {
		start := time.Now()
		passed, err = subject.Confirm(ctx, path, text)
		t.took = time.Since(start)
		t.overran = time.Now().After(t.deadline)
		return passed, err
	}
	return t.runInTime(ctx, subject, path, text)
}

// runInTime is like run, but never passes the deadline. It is for a trial that the search can do without.
func (t *trials) runInTime(ctx context.Context, subject Subject, path, text string) (passed *trial.TriedPatch, err error) {
	bounded, cancel := context.WithDeadline(ctx, t.deadline)
	defer cancel()
	if bounded.Err() == nil {
		passed, err = subject.Confirm(bounded, path, text)
	}
	if passed == nil && bounded.Err() != nil {
		return nil, ctx.Err()
	}
	return passed, err
}
