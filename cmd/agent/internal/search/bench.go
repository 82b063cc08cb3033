package search

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"countersign/cmd/agent/internal/testrun"
)

// outcome is what a candidate did to the failure.
type outcome uint8

const (
	abandoned outcome = iota
	same
	different
	closer // a failing test passes, or the code builds at last
	unbuilt
	slow
	passes
)

type finding struct {
	outcome outcome
	err     error
}

// bench tries candidates. It is safe for concurrent use.
type bench struct {
	tester   Tester
	baseline *testrun.Report
	failing  []testrun.Test // a sample of the baseline's failures

	mu     sync.Mutex
	first  []testrun.Test  // failing, and tests that have since caught a candidate
	times  []time.Duration // of the latest first runs that reached their end
	stalls int             // how many did not
}

// maxFirst bounds the first run: a few tests turn away nearly all that many would.
const maxFirst = 8

func newBench(tester Tester, baseline *testrun.Report) *bench {
	b := &bench{tester: tester, baseline: baseline}
	failures := baseline.Failures()
	for i, n := 0, min(len(failures), maxFirst); i < n; i++ {
		b.failing = append(b.failing, failures[i*len(failures)/n])
	}
	b.first = slices.Clip(b.failing)
	return b
}

// try runs the failing tests on a candidate until the deadline at most, and the
// whole suite if they pass.
func (b *bench) try(ctx context.Context, c *candidate, deadline time.Time) finding {
	screening, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	text := c.apply()
	patience := time.Duration(1) << (2 * c.retries)
	only, limit := b.plan(dialectOf(c.file.Language).startup)
	report, err := b.tester.Screen(screening, c.file.Path, text, only, limit*patience)
	if err != nil {
		return failed(screening, c, err)
	}
	b.clock(report)
	// A runner that fails to pick the tests out finds none.
	if report.Status != testrun.Passed && report.Status != testrun.NoTests {
		return finding{outcome: b.compare(report)}
	}
	passed, failing, err := b.tester.Confirm(ctx, c.file.Path, text)
	switch {
	case err != nil:
		return failed(ctx, c, err)
	case passed:
		return finding{outcome: passes}
	}
	b.recruit(failing)
	return finding{outcome: b.compare(report)}
}

func failed(ctx context.Context, c *candidate, err error) finding {
	if ctx.Err() != nil {
		return finding{outcome: abandoned}
	}
	return finding{err: fmt.Errorf("trying an edit of %s: %w", c.file.Path, err)}
}

// plan returns the tests to run first, and how long they may take. The baseline
// may have been cold, cut short or endless, so it serves only until a few trials
// have been timed.
func (b *bench) plan(startup time.Duration) ([]testrun.Test, time.Duration) {
	const enough, slack = 4, 200 * time.Millisecond
	b.mu.Lock()
	defer b.mu.Unlock()
	switch hangs := b.baseline.Status == testrun.TimedOut; {
	case len(b.times) >= enough:
		return b.first, slices.Sorted(slices.Values(b.times))[len(b.times)*3/4]*5/2 + slack
	case hangs && len(b.times) > 0:
		return b.first, 4*slices.Max(b.times) + slack
	case hangs: // while nothing ends, the limit itself may be at fault
		return b.first, startup + startup*time.Duration(b.stalls)/8
	}
	return b.first, max(startup, 2*b.baseline.Elapsed)
}

func (b *bench) clock(report *testrun.Report) {
	const window = 24
	b.mu.Lock()
	defer b.mu.Unlock()
	if report.Status == testrun.TimedOut {
		b.stalls++
	} else if report.Status != testrun.BuildError {
		b.times = append(b.times[max(0, len(b.times)+1-window):], report.Elapsed)
	}
}

// recruit adds a test that turned a candidate away to the first run, where it
// does so for the next one at less cost.
func (b *bench) recruit(failures []testrun.Test) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(failures) > 0 && len(b.failing) > 0 && len(b.first) < 2*maxFirst && find(b.first, failures[0].Name) == nil {
		b.first = append(slices.Clip(b.first), failures[0])
	}
}

// compare says what became of the baseline's failure in a run that did not pass.
func (b *bench) compare(report *testrun.Report) outcome {
	stuck := report.Status == b.baseline.Status
	switch {
	case report.Status == testrun.TimedOut:
		return slow
	case report.Status == testrun.BuildError && !stuck:
		return unbuilt
	case b.baseline.Status == testrun.BuildError && !stuck:
		return closer
	case len(b.failing) == 0:
		return different // nothing can be told, and this outcome moves no odds
	}
	result := same
	for _, before := range b.failing {
		switch after := find(report.Tests, before.Name); {
		case after != nil && after.Outcome == testrun.Pass:
			return closer
		case after == nil || after.Message != before.Message:
			result = different
		}
	}
	return result
}

func find(tests []testrun.Test, name string) *testrun.Test {
	if i := slices.IndexFunc(tests, func(t testrun.Test) bool { return t.Name == name }); i >= 0 {
		return &tests[i]
	}
	return nil
}
