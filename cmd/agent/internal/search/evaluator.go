package search

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"countersign/cmd/agent/internal/lang"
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

// evaluator tries candidates. It is safe for concurrent use.
type evaluator struct {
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

func newEvaluator(tester Tester, baseline *testrun.Report) *evaluator {
	failing := testrun.Spread(baseline.Failures(), maxFirst)
	return &evaluator{tester: tester, baseline: baseline, failing: failing, first: failing}
}

// try runs the failing tests on a candidate until the deadline at most, and the
// whole suite if they pass.
func (e *evaluator) try(ctx context.Context, c *candidate, deadline time.Time) finding {
	screening, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	text := c.apply()
	patience := time.Duration(1) << (2 * c.retries)
	only, limit := e.plan(lang.Of(c.file.Path).Startup)
	report, err := e.tester.Screen(screening, c.file.Path, text, only, limit*patience)
	if err != nil {
		return failed(screening, c, err)
	}
	e.noteTime(report)
	// A runner that fails to pick the tests out finds none.
	if report.Status != testrun.Passed && report.Status != testrun.NoTests {
		return finding{outcome: e.compare(report)}
	}
	passed, failing, err := e.tester.Confirm(ctx, c.file.Path, text)
	switch {
	case err != nil:
		return failed(ctx, c, err)
	case passed:
		return finding{outcome: passes}
	}
	e.addFastTest(failing)
	return finding{outcome: e.compare(report)}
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
func (e *evaluator) plan(startup time.Duration) ([]testrun.Test, time.Duration) {
	const enough, slack = 4, 200 * time.Millisecond
	e.mu.Lock()
	defer e.mu.Unlock()
	switch hangs := e.baseline.Status == testrun.TimedOut; {
	case len(e.times) >= enough:
		return e.first, slices.Sorted(slices.Values(e.times))[len(e.times)*3/4]*5/2 + slack
	case hangs && len(e.times) > 0:
		return e.first, 4*slices.Max(e.times) + slack
	case hangs: // while nothing ends, the limit itself may be at fault
		return e.first, startup + startup*time.Duration(e.stalls)/8
	}
	return e.first, max(startup, 2*e.baseline.Elapsed)
}

func (e *evaluator) noteTime(report *testrun.Report) {
	const window = 24
	e.mu.Lock()
	defer e.mu.Unlock()
	if report.Status == testrun.TimedOut {
		e.stalls++
	} else if report.Status != testrun.BuildError {
		e.times = append(e.times[max(0, len(e.times)+1-window):], report.Elapsed)
	}
}

// addFastTest adds a test that turned a candidate away to the first run, where it
// does so for the next one at less cost.
func (e *evaluator) addFastTest(failures []testrun.Test) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(failures) > 0 && len(e.failing) > 0 && len(e.first) < 2*maxFirst && find(e.first, failures[0].Name) == nil {
		e.first = append(slices.Clip(e.first), failures[0])
	}
}

// compare says what became of the baseline's failure in a run that did not pass.
func (e *evaluator) compare(report *testrun.Report) outcome {
	stuck := report.Status == e.baseline.Status
	switch {
	case report.Status == testrun.TimedOut:
		return slow
	case report.Status == testrun.BuildError && !stuck:
		return unbuilt
	case e.baseline.Status == testrun.BuildError && !stuck:
		return closer
	case len(e.failing) == 0:
		return different // nothing can be told, and this outcome moves no odds
	}
	result := same
	for _, before := range e.failing {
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
