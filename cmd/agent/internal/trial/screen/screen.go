// Package screen tells quickly what many edits do to one failure. The search and
// the model's single lines both come here.
//
// It uses warm workers if the toolchain has them and they fail as a fresh run does,
// and else fresh runs. It gives no verdict: an edit that gets through still needs
// its trial.
package screen

import (
	"context"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/run/worker"
	"countersign/proposal"
)

const maxCores = 8

// A Runner runs tests on edits of one draft. It must be safe for concurrent use.
type Runner interface {
	// Fresh runs only these tests, or the whole goal if they cannot be picked, with
	// path's clean text replaced.
	Fresh(ctx context.Context, path, text string, only []testrun.Test, timeout time.Duration) (*testrun.Report, error)
	// Worker plans one for some of the tests, which it returns. The plan may be nil.
	Worker(tests []testrun.Test) (*worker.Plan, []testrun.Test)
	Run(context.Context, sandbox.Job) (sandbox.Result, error)
}

// An Edit is one file's clean text, without and with a change.
type Edit struct {
	Path, Before, After string
	Fresh               bool // no worker is to try it
	Retries             int  // how often it was Slow; each gives it more time
}

// An Outcome is what an edit did to the failure.
type Outcome uint8

// The outcomes.
const (
	Untried Outcome = iota // the time ran out first
	Same
	Different
	Closer // some of what failed now holds, or the code builds at last
	Mends  // every failing test that was run passes
	Unbuilt
	Slow
)

// A Finding is what came of screening one edit.
type Finding struct {
	Outcome Outcome
	Gain    float64 // the share of the failure that is mended
	// NeedsFresh says that a worker could not try the edit in full, so that only
	// Mends can be believed.
	NeedsFresh bool
}

// An Effect is what an edit does to tests that pass without it.
type Effect struct {
	Breaks  bool
	Changed float64 // the share of them that saw other values, as far as is known
	Retyped bool    // one of them got a value of another type
}

// A Pace says how edits are best handed over.
type Pace struct {
	Warm        bool
	Builds      bool // each call costs a build, whatever is in it
	Least, Most int  // edits at a time
}

// A Screener holds the workers for one failure. It is safe for concurrent use.
type Screener struct {
	runner  Runner
	failure *testrun.Report
	cores   int
	turn    chan struct{} // held by the one call that is at work

	fresh   *freshRuns
	pool    *pool // nil until it is needed, and if there are no workers
	cold    bool  // no workers can be used for this failure
	passing []testrun.Test
	caught  []testrun.Test // tests that have turned an edit away in its trial
	known   map[string]Finding

	// Disagreed is told why the workers are not used, if they start but the tests fail
	// differently on them than in a fresh run. It may be nil.
	Disagreed func(why string)
}

// New starts nothing yet. passing are tests to vet edits with, the best first.
func New(runner Runner, failure *testrun.Report, passing []testrun.Test) *Screener {
	return &Screener{
		runner: runner, failure: failure, passing: passing, cores: min(runtime.GOMAXPROCS(0), maxCores),
		turn: make(chan struct{}, 1), fresh: newFreshRuns(runner, failure), known: map[string]Finding{},
	}
}

// take waits for the turn, and starts the workers if that is due.
func (s *Screener) take(ctx context.Context) (release func(), ok bool) {
	select {
	case s.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, false
	}
	if s.pool == nil && !s.cold {
		var why string
		s.pool, why = startPool(ctx, s.runner, s.failure, slices.Concat(s.caught, s.passing), s.cores)
		s.cold = s.pool == nil && ctx.Err() == nil
		disagreed := s.cold && why != ""
		if disagreed && s.Disagreed != nil {
			s.Disagreed(why)
		}
	}
	return func() { <-s.turn }, true
}

// Pace returns how edits are best handed over. That depends on the workers, so it starts them.
func (s *Screener) Pace(ctx context.Context) Pace {
	release, ok := s.take(ctx)
	if ok {
		defer release()
	}
	switch {
	case !ok || s.pool == nil:
		return Pace{Least: 2, Most: 2 * s.cores}
	case s.pool.plan.Builds:
		return Pace{Warm: true, Builds: true, Least: 96, Most: 320}
	}
	return Pace{Warm: true, Least: 8, Most: 64 * s.cores}
}

// Screen runs some failing tests on each edit. When ctx ends, the rest are Untried.
func (s *Screener) Screen(ctx context.Context, edits []Edit) ([]Finding, error) {
	findings := make([]Finding, len(edits))
	release, ok := s.take(ctx)
	if !ok {
		return findings, nil
	}
	defer release()
	var warm, fresh []int
	for i, e := range edits {
		switch {
		case !e.Fresh && s.pool != nil:
			warm = append(warm, i)
		case s.known[keyOf(e)].Outcome != Untried:
			findings[i] = s.known[keyOf(e)]
		default:
			fresh = append(fresh, i)
		}
	}
	if warm != nil {
		for n, finding := range s.pool.screen(ctx, pick(edits, warm)) {
			findings[warm[n]] = finding
		}
	}
	err := s.each(ctx, fresh, func(i int) (err error) {
		findings[i], err = s.fresh.screen(ctx, edits[i])
		return err
	})
	for _, i := range fresh {
		if findings[i].Outcome != Slow { // so that a second search need not repeat the first
			s.known[keyOf(edits[i])] = findings[i]
		}
	}
	return findings, err
}

func keyOf(e Edit) string { return e.Path + "\x00" + proposal.Hash([]byte(e.After)) }

// Vet runs some passing tests on each edit. What ctx cuts short has no effect.
func (s *Screener) Vet(ctx context.Context, edits []Edit) ([]Effect, error) {
	effects := make([]Effect, len(edits))
	release, ok := s.take(ctx)
	if !ok {
		return effects, nil
	}
	defer release()
	var warm, fresh []int
	for i, e := range edits {
		if !e.Fresh && s.pool != nil {
			warm = append(warm, i)
		} else if s.caught != nil {
			fresh = append(fresh, i)
		}
	}
	if warm != nil {
		for n, effect := range s.pool.vet(ctx, pick(edits, warm)) {
			effects[warm[n]] = effect
		}
	}
	return effects, s.each(ctx, fresh, func(i int) (err error) {
		effects[i].Breaks, err = s.fresh.breaks(ctx, edits[i], s.caught)
		return err
	})
}

// Caught takes tests that turned an edit away in its trial. Vet runs them from now on, so
// that the next such edit is turned away at less cost.
func (s *Screener) Caught(tests []testrun.Test) {
	const mostAtOnce, most = 3, 12
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	tests = slices.DeleteFunc(slices.Clone(tests), func(t testrun.Test) bool { return t.Echo || find(s.caught, t.Name) != nil })
	tests = testrun.Spread(tests, mostAtOnce)
	if len(tests) == 0 || len(s.caught) >= most {
		return
	}
	s.caught = append(s.caught, tests...)
	s.closePool() // the next pool loads these tests too
}

// Close ends the workers. A later call starts them again.
func (s *Screener) Close() {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	s.closePool()
}

func (s *Screener) closePool() {
	if s.pool != nil {
		s.pool.close()
		s.pool = nil
	}
}

// each does some work for each index, on every core, until ctx ends or one fails.
func (s *Screener) each(ctx context.Context, indexes []int, work func(int) error) error {
	group, stopped := errgroup.WithContext(ctx)
	group.SetLimit(s.cores)
	for _, i := range indexes {
		group.Go(func() error {
			if stopped.Err() != nil {
				return nil //nolint:nilerr // the work is only left undone
			}
			return work(i)
		})
	}
	if err := group.Wait(); ctx.Err() == nil {
		return err
	}
	return nil
}

func pick[T any](all []T, indexes []int) []T {
	picked := make([]T, len(indexes))
	for n, i := range indexes {
		picked[n] = all[i]
	}
	return picked
}
