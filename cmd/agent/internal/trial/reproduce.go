package trial

import (
	"context"
	"time"

	"countersign/cmd/agent/internal/patch"
	"countersign/cmd/agent/internal/testrun"
)

// A Reproduction is a run of a draft that adds tests, and fixes nothing.
type Reproduction struct {
	Report *testrun.Report // of the new tests alone
	Broken []string        // old tests that no longer pass
	draft  patch.Draft
}

// Reproduce runs the tests that a model's draft adds. It must follow a whole Run.
func (t *Tester) Reproduce(ctx context.Context, draft patch.Draft) (*Reproduction, error) {
	if err := t.agreeToPatch(ctx, draft); err != nil {
		return nil, err
	}
	if err := t.refresh(ctx); err != nil {
		return nil, err
	}
	whole, err := t.wholeBaseline(ctx)
	if err != nil {
		return nil, err
	}
	suite := t.found[All].suite
	var only []testrun.Test
	for _, f := range draft.Files() {
		only = append(only, suite.DeclaredIn(f.Path, f.NewText)...)
	}
	// The bug may be a hang.
	report, err := t.run(ctx, suite, draft, only, 3*whole.Elapsed+10*time.Second)
	if err != nil {
		return nil, err
	}
	isOld := among(whole.Tests)
	return &Reproduction{
		Report: report.Keep(func(test testrun.Test) bool { return !isOld(test) }),
		Broken: names(report.Keep(among(whole.Keep(isPassed).Tests)).Failures()),
		draft:  draft,
	}, nil
}

func isPassed(test testrun.Test) bool { return test.Outcome == testrun.Pass }

// Pin makes the new tests the goal. Each later draft must hold them.
func (t *Tester) Pin(r *Reproduction, bug string) {
	t.pinned = r
	t.Goal = Goal{Tests: names(r.Report.Tests), Bug: bug}
	t.target, t.base.goal = t.pinnedTarget(), r.Report
}

// Unfixed returns the draft with which the goal fails. As a rule it is empty.
func (t *Tester) Unfixed() patch.Draft {
	if t.pinned == nil {
		return patch.Draft{}
	}
	return t.pinned.draft
}

func (t *Tester) pinnedTarget() *target {
	g := &target{suite: t.found[All].suite}
	for _, test := range t.pinned.Report.Tests {
		g.tests.names = append(g.tests.names, testrun.Exactly(test.Name))
	}
	if g.suite.CanPick(t.pinned.Report.Tests) {
		g.tests.only = t.pinned.Report.Tests
	}
	return g
}

// pinnedBaseline runs the new tests again, since the workspace has changed.
func (t *Tester) pinnedBaseline(ctx context.Context) (report *testrun.Report, err error) {
	t.target = t.pinnedTarget()
	t.base.goal, err = t.target.run(func(suite *testrun.Suite, only []testrun.Test) (*testrun.Report, error) {
		return t.run(ctx, suite, t.pinned.draft, only, 0)
	})
	return t.base.goal, err
}
