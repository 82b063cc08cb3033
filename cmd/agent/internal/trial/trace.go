package trial

import (
	"context"
	"slices"
	"time"

	"countersign/cmd/agent/internal/patch"
	"countersign/cmd/agent/internal/testrun"
)

// traceLimit bounds a whole trace, with its build.
const traceLimit = 30 * time.Second

// Trace returns the report of a draft's run with the lines that its failing
// tests execute, and a sample of passing tests with theirs. It takes a fraction
// of the time that the run took. It must follow RunGoal.
func (t *Tester) Trace(ctx context.Context, draft patch.Draft, report *testrun.Report) (*testrun.Report, []testrun.Test, error) {
	suite := t.goalSuite()
	if suite == nil {
		return report, nil, nil
	}
	defer t.Console.Wait("tracing the failure").Done()
	// A partial run was mostly the failing tests, and a whole one mostly others.
	share := report.Elapsed / 2
	if !report.Partial {
		share = max(report.Elapsed/12, time.Second)
	}
	tracing := testrun.Tracing{
		FailingTime: min(max(share, 500*time.Millisecond), 5*time.Second),
		SampleTime:  min(max(share/3, 50*time.Millisecond), time.Second),
		Known:       slices.DeleteFunc(slices.Clone(report.Tests), func(test testrun.Test) bool { return test.Outcome != testrun.Pass }),
	}
	return suite.Trace(ctx, t.Box, t.request(draft, nil, traceLimit), report, tracing)
}
