// Package search looks for small edits that make failing tests pass, with no model.
//
// It screens the edits of package mutate in the order of their prior times the score
// of their line, and learns from each which lines matter. It gathers those that pass,
// and has the most natural tried. From an edit that mends a part of the failure, it
// goes on. An edit that passes the tests may still be wrong.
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
)

// A Subject is a draft with its failure, and the means to try edits of it.
type Subject interface {
	Lines() []locate.Line // likeliest first
	Failure() *testrun.Report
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

// A Result is what a search found.
type Result struct {
	Fix    []Edit // each builds on those before it; nil if there is none
	Rivals []Edit // others that mend the failing tests too, in place of the last
	// Refused is the best edit that mends them and is not fit to propose, and why.
	Refused *Edit
	Why     string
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
	overran  bool // a trial has ended after the deadline, and no other may
}

// run gives an edit its trial, if there is time for it, and returns it if it passes. One that is cut short does not.
func (t *trials) run(ctx context.Context, subject Subject, path, text string) (passed *trial.TriedPatch, err error) {
	if !t.overran {
		passed, err = subject.Confirm(ctx, path, text)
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
