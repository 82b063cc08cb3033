package repair

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"countersign/cmd/agent/internal/runner"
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
	report  *runner.Report
	err     error
}

// bench tries candidates. It is safe for concurrent use.
type bench struct {
	tester   Tester
	baseline *runner.Report
	failing  []runner.Test // a sample of the baseline's failures

	mu     sync.Mutex
	first  []runner.Test   // failing, and tests that have since caught a candidate
	times  []time.Duration // of the latest first runs that reached their end
	stalls int             // how many did not
}

// maxFirst bounds the first run: a few tests turn away nearly all that many would.
const maxFirst = 8

func newBench(tester Tester, baseline *runner.Report) *bench {
	b := &bench{tester: tester, baseline: baseline}
	failures := baseline.Failures()
	for i, n := 0, min(len(failures), maxFirst); i < n; i++ {
		b.failing = append(b.failing, failures[i*len(failures)/n])
	}
	b.first = slices.Clip(b.failing)
	return b
}

// try runs the failing tests on a candidate, and the whole suite if they pass.
func (b *bench) try(ctx context.Context, c *candidate) finding {
	text, startup := c.apply(), dialectOf(c.file.Language).startup
	patience := time.Duration(1) << (2 * c.retries)
	only, limit := b.plan(startup)
	report, err := b.tester.Run(ctx, c.file.Path, text, only, limit*patience)
	if err == nil {
		b.clock(report)
	}
	// A runner that fails to pick the tests out finds none.
	if err == nil && only != nil && (report.Status == runner.Passed || report.Status == runner.NoTests) {
		report, err = b.tester.Run(ctx, c.file.Path, text, nil, b.wholeLimit(limit, startup)*patience)
		if err == nil {
			b.recruit(report)
		}
		only = nil
	}
	switch {
	case err == nil && only == nil && b.tester.Passes(report):
		return finding{outcome: passes, report: report}
	case ctx.Err() != nil:
		return finding{outcome: abandoned}
	case err != nil:
		return finding{err: fmt.Errorf("trying an edit of %s: %w", c.file.Path, err)}
	}
	return finding{outcome: b.compare(report)}
}

// plan returns the tests to run first, and how long they may take. The baseline
// may have been cold, cut short or endless, so it serves only until a few trials
// have been timed.
func (b *bench) plan(startup time.Duration) ([]runner.Test, time.Duration) {
	const enough, slack = 4, 200 * time.Millisecond
	b.mu.Lock()
	defer b.mu.Unlock()
	switch hangs := b.baseline.Status == runner.TimedOut; {
	case len(b.times) >= enough:
		return b.first, slices.Sorted(slices.Values(b.times))[len(b.times)*3/4]*5/2 + slack
	case hangs && len(b.times) > 0:
		return b.first, 4*slices.Max(b.times) + slack
	case hangs: // while nothing ends, the limit itself may be at fault
		return b.first, startup + startup*time.Duration(b.stalls)/8
	}
	return b.first, max(startup, 2*b.baseline.Elapsed)
}

func (b *bench) wholeLimit(first, startup time.Duration) time.Duration {
	if b.baseline.Status == runner.Failed {
		return first + 3*b.baseline.Elapsed + startup
	}
	return 4 * (first + startup) // the whole suite has never been timed
}

func (b *bench) clock(report *runner.Report) {
	const window = 24
	b.mu.Lock()
	defer b.mu.Unlock()
	if report.Status == runner.TimedOut {
		b.stalls++
	} else if report.Status != runner.BuildError {
		b.times = append(b.times[max(0, len(b.times)+1-window):], report.Elapsed)
	}
}

// recruit adds a test that turned a candidate away to the first run, where it
// does so for the next one at less cost.
func (b *bench) recruit(report *runner.Report) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if failures := report.Failures(); len(failures) > 0 && len(b.first) < 2*maxFirst && report.Status == runner.Failed && find(b.first, failures[0].Name) == nil {
		b.first = append(slices.Clip(b.first), failures[0])
	}
}

// compare says what became of the baseline's failure in a run that did not pass.
func (b *bench) compare(report *runner.Report) outcome {
	stuck := report.Status == b.baseline.Status
	switch {
	case report.Status == runner.TimedOut:
		return slow
	case report.Status == runner.BuildError && !stuck:
		return unbuilt
	case b.baseline.Status == runner.BuildError && !stuck:
		return closer
	case len(b.failing) == 0:
		return different // nothing can be told, and this outcome moves no odds
	}
	result := same
	for _, before := range b.failing {
		switch after := find(report.Tests, before.Name); {
		case after != nil && after.Outcome == runner.Pass:
			return closer
		case after == nil || after.Message != before.Message:
			result = different
		}
	}
	return result
}

func find(tests []runner.Test, name string) *runner.Test {
	if i := slices.IndexFunc(tests, func(t runner.Test) bool { return t.Name == name }); i >= 0 {
		return &tests[i]
	}
	return nil
}
