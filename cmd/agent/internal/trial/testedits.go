package trial

import (
	"context"
	"slices"

	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial/verdict"
	"countersign/proposal"
)

// runWithoutTestEdits finds the old tests that pass only by what the draft adds to a test
// file, or changes in the tests' data.
func (tr *trial) runWithoutTestEdits(ctx context.Context, j verdict.Judgement) error {
	if tr.EditTests || !j.Promising() {
		return nil
	}
	isData := func(f draft.File) bool { return slices.Contains(tr.run.Patch.TestData, f.Path) }
	isNew := func(f draft.File) bool { return f.Action == proposal.ActionCreate }
	tests, fix := tr.patch.SplitTests()
	addsToTestFile := j.OnSuite && len(tests.Keep(isNew).Files()) < len(tests.Files())
	changesData := slices.ContainsFunc(tr.run.Patch.TestData, func(name string) bool { return !slices.Contains(tr.run.Unread, name) })
	if !addsToTestFile && !changesData {
		return nil
	}
	alone := fix.Keep(func(f draft.File) bool { return !isData(f) }).Over(tests.Keep(isNew))
	if j.OnSuite {
		needy, err := tr.failWith(ctx, tr.base.suite, alone, concernedByTestEdits(j, changesData))
		tr.run.NeedTestEdits = needy
		if needy != nil || err != nil {
			return err
		}
	}
	if !changesData || !tr.facts.Goal.Named() {
		return nil
	}
	results, err := tr.base.runNamed(ctx, tr.runs.again, alone.Over(tr.base.unfixed))
	if err == nil {
		tr.run.NeedTestEdits = testrun.Filter(results.Named().Failures(), testrun.Among(tr.run.Named().With(testrun.Pass)))
	}
	return err
}

// concernedByTestEdits returns the old tests that pass, and on which the edits may bear.
func concernedByTestEdits(j verdict.Judgement, changesData bool) []testrun.Test {
	old := testrun.Filter(j.After.With(testrun.Pass), testrun.Among(j.Before.Tests))
	groups := testrun.Groups(j.Added)
	isFixed := testrun.Among(j.Fixed)
	if changesData || groups == nil {
		return old
	}
	return testrun.Filter(old, func(test testrun.Test) bool { return isFixed(test) || slices.Contains(groups, test.Group) })
}

// failWith returns those of the tests that do not pass with a draft. They may need the
// tests that run before them, so a failure has to show in the whole suite.
func (tr *trial) failWith(ctx context.Context, suite *testrun.Suite, patch draft.Draft, tests []testrun.Test) ([]testrun.Test, error) {
	selections := [][]testrun.Test{nil}
	if len(tests) <= maxPicked && suite.CanPick(tests) {
		selections = [][]testrun.Test{tests, nil}
	}
	for _, only := range selections {
		if tests == nil {
			break
		}
		report, err := tr.runs.again(ctx, job{suite: suite, patch: patch, only: only})
		if err != nil {
			return nil, err
		}
		outcomes := verdict.OutcomesOf(tests, report)
		tests = testrun.Except(tests, func(test testrun.Test) bool { return outcomes[test.Name] == testrun.Pass })
	}
	return tests, nil
}

// runWithoutFix runs the draft's new tests without the rest of it.
func (tr *trial) runWithoutFix(ctx context.Context, j verdict.Judgement) (err error) {
	if j.Added == nil || !tr.run.Patch.HasFix {
		return nil
	}
	if tr.pinned != nil { // the baseline is such a run already
		tr.run.WithoutFix = tr.base.Failure
		return nil
	}
	tests, _ := tr.patch.SplitTests()
	tr.run.WithoutFix, err = tr.runs.again(ctx, job{suite: tr.base.suite, patch: tests, only: j.Added[:min(len(j.Added), maxPicked)]})
	return err
}
