package trial

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"countersign/cmd/agent/internal/patch"
	"countersign/cmd/agent/internal/sandbox"
	"countersign/cmd/agent/internal/testrun"
	"countersign/internal/snapshot"
	"countersign/proposal"
)

// A second run tells a flaky test from a fixed or broken one. After a run that
// took longer than this, the wait is not worth it.
const maxRerun = 20 * time.Second

// A Result is a trial's record, with the run behind it if there was one.
type Result struct {
	proposal.Trial
	Report *testrun.Report
}

// Try runs the tests with a model's draft in place. Whatever keeps it from
// doing so gives the verdict not-tested. It fails only if ctx ends.
func (l *Lab) Try(ctx context.Context, draft patch.Draft) (Result, error) {
	result, err := l.try(ctx, draft)
	if err == nil || errors.Is(err, context.Canceled) {
		return result, err
	}
	// The reason travels with the proposal, which holds no absolute path.
	reason := strings.ReplaceAll(err.Error(), l.Workspace.Dir(), ".")
	return Result{Trial: proposal.Trial{Verdict: proposal.NotTested, Reason: reason}}, nil
}

func (l *Lab) try(ctx context.Context, draft patch.Draft) (Result, error) {
	if _, err := l.Suite(All); err != nil {
		return Result{}, err
	}
	if err := l.agreeToPatch(ctx, draft); err != nil {
		return Result{}, err
	}
	current := false
	if l.base != nil {
		taken, err := snapshot.Take(ctx, l.Workspace)
		if err != nil {
			return Result{}, err
		}
		current = l.base.snapshot == taken
	}
	if !current {
		if _, err := l.Run(ctx, All, false); err != nil {
			return Result{}, err
		}
	}
	report, err := l.Sample(ctx, draft, nil, 0)
	if err != nil {
		return Result{}, err
	}
	return l.Record(ctx, draft, report)
}

// Record judges a whole run of draft against the baseline. Where the verdict
// hangs on a test that may be flaky, it runs that test again first.
func (l *Lab) Record(ctx context.Context, draft patch.Draft, report *testrun.Report) (Result, error) {
	base := l.base
	base.note(draft, report)
	c := compare(base.report, report)
	switch {
	case len(c.broken) > 0 && len(c.broken) <= maxNamed && finished(report) && report.Elapsed < maxRerun:
		again, err := l.Sample(ctx, draft, nil, 0)
		if err != nil {
			return Result{}, err
		}
		if base.note(draft, again); finished(again) && again.Count(testrun.Fail) < report.Count(testrun.Fail) {
			report = again
		}
	case len(c.fixed) > 0 && !base.confirmed && finished(base.report) && base.report.Elapsed < maxRerun:
		// The whole suite, since a test that fails only after others is not flaky.
		again, err := l.Sample(ctx, patch.Draft{}, nil, 0)
		if err != nil {
			return Result{}, err
		}
		base.note(patch.Draft{}, again)
		base.confirmed = true
	}
	level, _ := l.Box.Level()
	failing, flaky := names(report.Failures()), l.Flaky()
	t := proposal.Trial{
		Sandbox: string(level), Runner: base.suite.Name(), Snapshot: base.snapshot,
		Before: count(base.report), After: count(report),
		Failing: failing[:min(len(failing), maxNamed)], Flaky: flaky[:min(len(flaky), maxNamed)],
	}
	t.Verdict, t.Reason = Judge(base.report, report)
	if skipped := unseenSkips(base.report, report); skipped != nil && t.Verdict != proposal.Breaks && addsSkip(draft) {
		t.Verdict, t.Reason = proposal.DropsTests, "now skipped: "+list(skipped)
	}
	return Result{Trial: t, Report: report}, nil
}

// addsSkip tells a patch that skips tests from one that uncovers tests which
// were always skipped, where no earlier run can.
func addsSkip(draft patch.Draft) bool {
	return slices.ContainsFunc(draft.Files(), func(f patch.File) bool {
		return strings.Count(strings.ToLower(f.NewText), "skip") > strings.Count(strings.ToLower(f.OldText), "skip")
	})
}

// String returns one line on the trial, such as "3 of 3 pass, in a sandbox".
func (r Result) String() string {
	if r.Verdict == proposal.NotTested {
		return "not-tested: " + r.Reason
	}
	where := "in a sandbox"
	if r.Sandbox == string(sandbox.None) {
		where = "on a scratch copy"
	}
	line := fmt.Sprintf("%d of %d pass, %s", r.After.Passed, r.After.Total, where)
	if r.Verdict != proposal.Passes {
		line = fmt.Sprintf("%s: %s", r.Verdict, line)
	}
	if r.Reason != "" {
		line += "; " + r.Reason
	}
	if len(r.Flaky) > 0 {
		line += "; flaky: " + list(r.Flaky)
	}
	return line
}
