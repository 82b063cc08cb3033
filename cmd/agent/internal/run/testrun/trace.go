package testrun

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"
)

// How many tests one trace takes at most.
const (
	maxTracedFailures = 16
	MaxSample         = 32 // where each costs a process
	MaxCheapSample    = 96
)

// A Tracing says how a trace spends its time.
type Tracing struct {
	BuildTime   time.Duration // the limit for a trace that needs a build, the build included; 0 skips such a trace
	FailingTime time.Duration // for the failing tests, once they are loaded
	SampleTime  time.Duration // for the others
	SampleShare float64       // the sample may instead take this share of the run's time so far, if that is more
	Known       []Test        // tests that are known to pass, to choose the sample from
	SampleSize  int           // the most tests in the sample; 0 is MaxCheapSample
}

// Setting returns the variable that gives a helper script its limits.
func (t Tracing) Setting() string {
	return fmt.Sprintf("COUNTERSIGN_TRACE=%f %f %f %d", t.FailingTime.Seconds(), t.SampleTime.Seconds(), t.SampleShare, cmp.Or(t.SampleSize, MaxCheapSample))
}

// Trace finds the lines that the report's failing tests execute, and returns the
// report with them. It also returns a sample of passing tests with their lines.
// This takes a run of its own, which has no say in any outcome.
func (s *Suite) Trace(ctx context.Context, executor Executor, req Request, report *Report, tracing Tracing) (traced *Report, sample []Test, err error) {
	req.Only = Spread(report.OwnFailures(), maxTracedFailures)
	ran, err := s.TraceOnly(ctx, executor, req, tracing)
	traced, sample = ran.AddTo(report)
	return traced, sample, err
}

// Traced are the tests of a trace, by name.
type Traced map[string]Test

// TraceOnly traces req.Only, if those are few, and a sample of other tests.
func (s *Suite) TraceOnly(ctx context.Context, executor Executor, req Request, tracing Tracing) (Traced, error) {
	ran := Traced{}
	if len(req.Only) > maxTracedFailures {
		return ran, nil
	}
	for _, r := range s.runners {
		run := s.newRun(r, executor, req)
		tracesEveryTest := run.Only != nil && r.Select == nil
		findsThem := s.CanPick(run.Only) || tracesEveryTest
		if r.Trace == nil || !findsThem {
			continue
		}
		if r.TraceBuilds && tracing.BuildTime == 0 {
			continue
		}
		if r.TraceBuilds {
			run.Timeout = min(run.Timeout, tracing.BuildTime)
		}
		run.Tracing = tracing
		run.Tracing.Known = r.testsAmong(tracing.Known)
		if err := r.Trace(ctx, run); err != nil {
			return nil, fmt.Errorf("tracing %s: %w", r.Name, err)
		}
		for _, t := range run.report(r.Name).Tests {
			ran[t.Name] = t
		}
	}
	return ran, nil
}

// Reproduces reports whether each failure of a report was traced to its end.
func (ran Traced) Reproduces(report *Report) bool {
	return !slices.ContainsFunc(report.OwnFailures(), func(t Test) bool { return ran[t.Name].Outcome != Fail })
}

// AddTo returns the report with what was traced of its failing tests, and the
// sample of passing ones.
func (ran Traced) AddTo(report *Report) (traced *Report, sample []Test) {
	ran = maps.Clone(ran)
	traced = new(*report)
	traced.Tests = slices.Clone(report.Tests)
	for i, t := range traced.Tests {
		if t.Outcome == Fail {
			run := ran[t.Name]
			traced.Tests[i].Lines = run.Lines
			if run.Outcome == Fail { // if the traced test passed, these do not show the failure
				traced.Tests[i].Again = run.Again
				traced.Tests[i].Steps = run.Steps
				traced.Tests[i].Locals = run.Locals
			}
			delete(ran, t.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(ran)) {
		if ran[name].Outcome == Pass {
			sample = append(sample, ran[name])
		}
	}
	return traced, sample
}

// Spread picks at most n items, evenly.
func Spread[T any](items []T, n int) []T {
	picked := make([]T, min(n, len(items)))
	for i := range picked {
		picked[i] = items[i*len(items)/len(picked)]
	}
	return picked
}
