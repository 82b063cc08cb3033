// Package search looks for one small edit that makes failing tests pass, with
// no model.
//
// It tries the edits of package mutate in the order of their prior times the
// score of their line, and learns from each trial which lines matter. Given the
// same test results it finds the same edit, however many cores it has. An edit
// that passes the tests may still be wrong.
package search

import (
	"cmp"
	"context"
	"runtime"
	"time"

	"countersign/cmd/agent/internal/locate"
	"countersign/cmd/agent/internal/testrun"
)

const (
	defaultBudget = time.Minute
	maxWorkers    = 8
)

// Tester runs the tests on a candidate. It must be safe for concurrent use, and
// return soon after its context ends.
type Tester interface {
	// Screen runs only these tests, or the whole goal if there are none, with
	// path's clean text replaced.
	Screen(ctx context.Context, path, text string, only []testrun.Test, timeout time.Duration) (*testrun.Report, error)
	// Confirm gives a whole trial to an edit that got through Screen. It reports
	// whether the verdict is "passes", and else the tests that turned it away.
	Confirm(ctx context.Context, path, text string) (passes bool, failing []testrun.Test, err error)
}

// Options say where to search, and for how long.
type Options struct {
	Lines    []locate.Line          // likeliest first
	Baseline *testrun.Report        // the run that failed
	Budget   time.Duration          // 0 is a minute
	Progress func(tried, total int) // may be nil; it is called on Search's goroutine
}

// Candidate is one edit.
type Candidate struct {
	Path    string
	Line    int
	Text    string // the whole new clean text
	Summary string // such as "replace `//` with `/`"
}

// Result is what a search found.
type Result struct {
	Fix    *Candidate  // nil if none
	Rivals []Candidate // other edits of the same line that passed too; only a few are tried
	// Total counts the edits of the lines that the search has come to, so it grows
	// as the search goes on. Tried reaches it only if nothing was left to try.
	Tried, Total int
}

// Search tries edits of the lines until one passes the whole suite, none is
// left or the budget is spent. An edit that has got through its screening by
// then still gets its whole trial. Search fails only if ctx ends or the Tester fails.
func Search(ctx context.Context, tester Tester, opts Options) (*Result, error) {
	return searchWith(ctx, tester, opts, min(runtime.GOMAXPROCS(0), maxWorkers))
}

func searchWith(ctx context.Context, tester Tester, opts Options, workers int) (*Result, error) {
	bounded, cancel := context.WithTimeout(ctx, cmp.Or(opts.Budget, defaultBudget))
	defer cancel()
	s := &scheduler{
		unbounded: ctx,
		queue:     newQueue(opts.Lines, opts.Baseline), evaluator: newEvaluator(tester, opts.Baseline),
		workers: workers, progress: opts.Progress, finished: make(chan *trial),
	}
	var passed []*trial
	if hit := s.findFirst(bounded); hit != nil {
		passed = s.tryAlternatives(bounded, hit)
	}
	for _, t := range s.trials {
		t.cancel()
	}
	for s.running > 0 {
		s.await()
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if passed == nil && s.err != nil {
		return nil, s.err
	}
	result := &Result{Tried: s.tried, Total: s.queue.total}
	for i, t := range passed {
		if c := t.export(); i == 0 {
			result.Fix = &c
		} else {
			result.Rivals = append(result.Rivals, c)
		}
	}
	return result, nil
}
