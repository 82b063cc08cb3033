package screen

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/run/testrun"
)

// freshRuns gives each edit a run of its own. It is safe for concurrent use.
type freshRuns struct {
	runner  Runner
	failure *testrun.Report
	failing []testrun.Test // a few tests turn away nearly all that many would

	mu     sync.Mutex
	times  []time.Duration // of the latest runs that reached their end
	stalls int             // how many runs timed out
}

func newFreshRuns(runner Runner, failure *testrun.Report) *freshRuns {
	const most = 8
	return &freshRuns{runner: runner, failure: failure, failing: testrun.Spread(failure.Failures(), most)}
}

func (f *freshRuns) run(ctx context.Context, e Edit, tests []testrun.Test, patience time.Duration) (*testrun.Report, error) {
	report, err := f.runner.Fresh(ctx, e.Path, e.After, tests, patience*f.limit(lang.Of(e.Path).Startup))
	if err != nil {
		return nil, fmt.Errorf("trying an edit of %s: %w", e.Path, err)
	}
	return report, nil
}

func (f *freshRuns) screen(ctx context.Context, e Edit) (Finding, error) {
	report, err := f.run(ctx, e, f.failing, 1<<(2*e.Retries))
	if err != nil {
		return Finding{}, err
	}
	f.noteTime(report)
	wasUnbuilt := f.failure.Status == testrun.BuildError
	switch {
	case report.Status == testrun.Passed, report.Status == testrun.NoTests: // a runner that fails to pick the tests out finds none
		return Finding{Outcome: Mends, Gain: 1}, nil
	case report.Status == testrun.TimedOut:
		return Finding{Outcome: Slow}, nil
	case report.Status == testrun.BuildError && !wasUnbuilt:
		return Finding{Outcome: Unbuilt}, nil
	case report.Status != testrun.BuildError && wasUnbuilt:
		return Finding{Outcome: Closer, Gain: .5}, nil
	case len(f.failing) == 0:
		return Finding{Outcome: Different}, nil // nothing can be told, and this outcome moves no odds
	}
	finding := compare(checksIn(f.failure, f.failing), checksIn(report, f.failing))
	if finding.Outcome == Mends { // others ran too, and fail
		finding = Finding{Outcome: Closer, Gain: .5}
	}
	return finding, nil
}

// breaks reports whether one of the tests fails with the edit.
func (f *freshRuns) breaks(ctx context.Context, e Edit, tests []testrun.Test) (bool, error) {
	const patience = 4
	report, err := f.run(ctx, e, tests, patience)
	return err == nil && slices.ContainsFunc(report.Failures(), func(t testrun.Test) bool { return find(tests, t.Name) != nil }), err
}

// limit returns how long a run may take. The first run may have been cold, cut
// short or endless, so it serves only until a few others have been timed.
func (f *freshRuns) limit(startup time.Duration) time.Duration {
	const enough, slack = 4, 200 * time.Millisecond
	f.mu.Lock()
	defer f.mu.Unlock()
	switch hangs := f.failure.Status == testrun.TimedOut; {
	case len(f.times) >= enough:
		return slices.Sorted(slices.Values(f.times))[len(f.times)*3/4]*5/2 + slack
	case hangs && len(f.times) > 0:
		return 4*slices.Max(f.times) + slack
	case hangs: // while nothing ends, the limit itself may be at fault
		return startup + startup*time.Duration(f.stalls)/8
	}
	return max(startup, 2*f.failure.Elapsed)
}

func (f *freshRuns) noteTime(report *testrun.Report) {
	const window = 24
	f.mu.Lock()
	defer f.mu.Unlock()
	if report.Status == testrun.TimedOut {
		f.stalls++
	} else if report.Status != testrun.BuildError {
		f.times = append(f.times[max(0, len(f.times)+1-window):], report.Elapsed)
	}
}
