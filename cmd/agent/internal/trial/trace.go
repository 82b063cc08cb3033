package trial

import (
	"context"
	"sync"
	"time"

	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/run/testrun"
)

const (
	traceLimit = 30 * time.Second // for a whole trace, with its build
	// slowSuite is how long a run must have kept the user waiting for a trace to be
	// cut short.
	slowSuite = 5 * time.Second
	// hurriedTrace is the least time that failing tests get, once they are loaded.
	hurriedTrace = 500 * time.Millisecond
	// sampleShare lets a hurried trace end before the control run beside it does.
	sampleShare = 0.4
	// sharedSample is how many passing tests are traced where tests share a service.
	sharedSample = 8
)

// Trace returns the report of a draft's run with the lines that its failing
// tests execute, and a sample of passing tests with theirs. In a hurry it adds
// little to the time that the run took, even if it then has no lines. It must
// follow RunGoal.
func (t *Tester) Trace(ctx context.Context, patch draft.Draft, report *testrun.Report, hurry bool) (*testrun.Report, []testrun.Test, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	suite, _ := t.Suite(t.Goal.scope())
	if suite == nil {
		return report, nil, nil
	}
	if hurry && len(patch.Files()) == 0 {
		if early := t.baseline.earlyTrace(report); early != nil {
			traced, sample := early.AddTo(report)
			return traced, sample, nil
		}
	}
	defer t.Progress.Wait("tracing the failure").Done()
	tracing := testrun.Tracing{BuildTime: traceLimit, FailingTime: 5 * time.Second, SampleTime: time.Second}
	switch {
	case hurry && report.Partial: // that run was mostly the failing tests
		tracing.BuildTime = 0
		tracing.SampleShare = sampleShare
		tracing.FailingTime = min(tracing.FailingTime, max(report.Elapsed/2, hurriedTrace))
		tracing.SampleTime = min(tracing.SampleTime, report.Elapsed/6)
	case hurry && report.Elapsed > slowSuite:
		tracing.BuildTime = report.Elapsed / 5
		tracing.FailingTime = min(tracing.FailingTime, report.Elapsed/10)
		tracing.SampleTime = min(tracing.SampleTime, report.Elapsed/25)
	}
	tracing.Known = report.With(testrun.Pass)
	if t.Box.Shared() { // a test that is cut short would leave its rows in the service, so the sample is small instead
		tracing.FailingTime, tracing.SampleTime = traceLimit, traceLimit
		tracing.SampleSize = sharedSample
		tracing.Known = testrun.Spread(tracing.Known, sharedSample)
	}
	return suite.Trace(ctx, t.Box, t.runs.request(job{patch: patch, limit: traceLimit}), report, tracing)
}

// traceEarly starts to trace a named goal while it first runs, since starting the tests
// is most of the time of both. It returns a function that waits for the trace.
func (r *runs) traceEarly(ctx context.Context, suite *testrun.Suite, only []testrun.Test) func() testrun.Traced {
	wait := sync.OnceValue(func() testrun.Traced {
		limits := testrun.Tracing{FailingTime: hurriedTrace, SampleTime: hurriedTrace / 10, SampleShare: sampleShare}
		traced, _ := suite.TraceOnly(ctx, r.box, r.request(job{only: only, limit: traceLimit}), limits) // Trace tries again, and reports an error
		return traced
	})
	go wait()
	return wait
}

// earlyTrace returns the trace that began beside the goal's first run, if it serves the report.
func (b *Baseline) earlyTrace(report *testrun.Report) testrun.Traced {
	if b == nil || b.traced == nil {
		return nil
	}
	traced := b.traced()
	if len(traced) == 0 {
		return nil
	}
	// After a quick run, a second trace would have no more time than that one had.
	if traced.Reproduces(report) || report.Elapsed <= 2*hurriedTrace {
		return traced
	}
	return nil
}
