package trial

import (
	"context"
	"time"

	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial/verdict"
)

// A Reproduction is a run of a draft that adds tests, and fixes nothing.
type Reproduction struct {
	Report *testrun.Report // of the new tests alone
	Broken []string        // old tests that no longer pass
	patch  draft.Draft
	suite  *testrun.Suite
}

// Reproduce runs the tests that a model's draft adds. It must follow a whole Run.
func (t *Tester) Reproduce(ctx context.Context, patch draft.Draft) (*Reproduction, error) {
	if err := t.agreeToPatch(ctx, patch); err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	suite, err := t.agreedSuite(ctx, All)
	if err != nil {
		return nil, err
	}
	if err := t.refresh(ctx); err != nil {
		return nil, err
	}
	whole, err := t.runs.own(ctx, t.runs.once, suite, nil)
	if err != nil {
		return nil, err
	}
	var only []testrun.Test
	for _, f := range patch.Files() {
		only = append(only, suite.DeclaredIn(f.Path, f.NewText)...)
	}
	// The bug may be a hang.
	report, err := t.runs.again(ctx, job{suite: suite, patch: patch, only: only, limit: 3*whole.Elapsed + 10*time.Second})
	if err != nil {
		return nil, err
	}
	isOld := testrun.Among(whole.Tests)
	hadPassed := testrun.Among(whole.With(testrun.Pass))
	return &Reproduction{
		Report: report.Keep(func(test testrun.Test) bool { return !isOld(test) }),
		Broken: testrun.Names(testrun.Filter(report.Failures(), hadPassed)),
		patch:  patch,
		suite:  suite,
	}, nil
}

// Pin makes the new tests the goal. Each later draft must hold them.
func (t *Tester) Pin(r *Reproduction, bug string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pinned = r
	t.Goal = Goal{Tests: testrun.Names(r.Report.Tests), Bug: bug}
	t.setBaseline(r.baseline(r.Report, t.Checks()))
}

// Unfixed returns the draft with which the goal fails. It is empty unless a model wrote the goal's tests.
func (t *Tester) Unfixed() draft.Draft {
	if t.pinned == nil {
		return draft.Draft{}
	}
	return t.pinned.patch
}

// baseline returns the baseline of the new tests, given a run of them. They never get a
// control run, because it would show secrets to a model's code.
func (r *Reproduction) baseline(report *testrun.Report, checks []string) *Baseline {
	b := &Baseline{suite: r.suite, unfixed: r.patch, controlled: true}
	for _, test := range r.Report.Tests {
		b.named.names = append(b.named.names, testrun.Exactly(test.Name))
	}
	b.named.only = r.Report.Tests
	b.facts.Goal = verdict.Goal{Tests: b.named.names, Checks: checks}
	b.Failure = report.Keep(b.named.matches)
	b.facts.Tests.Report = b.Failure
	return b
}
