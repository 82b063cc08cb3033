package trial

import (
	"context"
	"slices"

	"countersign/cmd/agent/internal/patch"
	"countersign/cmd/agent/internal/testrun"
	"countersign/proposal"
)

// added returns the tests of the whole run with the draft that the run before had not.
func (tr *trial) added() []testrun.Test {
	if !tr.onWhole || !tr.before.Finished() || tr.tests.Files() == nil {
		return nil
	}
	isOld := standsFor(tr.before.Tests, tr.after)
	return tr.after.Keep(func(test testrun.Test) bool { return !isOld(test) && test.Outcome == testrun.Pass }).Tests
}

// checkFixAlone sees to it that what a draft adds to a test file has no hand in the
// outcome of the tests that were there.
func (tr *trial) checkFixAlone(ctx context.Context) error {
	isNew := func(f patch.File) bool { return f.Action == proposal.ActionCreate }
	if tr.EditTests || !tr.isGood() || !tr.onWhole || !slices.ContainsFunc(tr.tests.Files(), func(f patch.File) bool { return !isNew(f) }) {
		return nil
	}
	groups, isOld, isFixed := testrun.Groups(tr.added()), among(tr.before.Tests), among(tr.fixed)
	concerned := tr.after.Keep(func(test testrun.Test) bool {
		return test.Outcome == testrun.Pass && isOld(test) && (isFixed(test) || groups == nil || slices.Contains(groups, test.Group))
	}).Tests
	suite, alone := tr.found[All].suite, tr.fix.Over(tr.tests.Keep(isNew))
	// They may need the tests that run before them, so a failure has to show in the whole suite.
	for _, only := range [][]testrun.Test{concerned[:min(len(concerned), maxPicked)], nil} {
		if len(concerned) == 0 {
			return nil
		}
		report, err := tr.run(ctx, suite, alone, only, 0)
		if err != nil {
			return err
		}
		outcomes := outcomesOf(concerned, report)
		concerned = slices.DeleteFunc(concerned, func(test testrun.Test) bool { return outcomes[test.Name] == testrun.Pass })
	}
	if len(concerned) > 0 {
		tr.verdict, tr.fixed = proposal.Breaks, nil
		if !slices.ContainsFunc(concerned, func(test testrun.Test) bool { return !isFixed(test) }) {
			tr.verdict = proposal.NoChange
		}
		tr.reason = "only what the patch adds to a test file makes this pass: " + List(names(concerned))
	}
	return nil
}

// maxPicked is how many tests are named on one command line.
const maxPicked = 300

// creditNewTests counts a new test as mended if it fails without the rest of the draft.
func (tr *trial) creditNewTests(ctx context.Context) error {
	added := tr.added()
	mendsNothing := tr.verdict == proposal.NoChange && tr.reason == "" && !tr.Goal.Named()
	if len(added) == 0 || !tr.isGood() && !mendsNothing {
		return nil
	}
	tr.newTests = names(added)
	if tr.fix.Files() == nil {
		return nil
	}
	shown := tr.fixed
	if tr.pinned == nil {
		without, err := tr.run(ctx, tr.found[All].suite, tr.tests, added[:min(len(added), maxPicked)], 0)
		if err != nil {
			return err
		}
		// A test that does not build without the fix has no outcome.
		outcomes := outcomesOf(added, without)
		shown = slices.DeleteFunc(slices.Clone(added), func(test testrun.Test) bool {
			return outcomes[test.Name] != testrun.Fail && (outcomes[test.Name] != "" || without.Finished())
		})
		for _, test := range shown {
			test.Outcome = testrun.Fail // as it is without the fix
			tr.fixed = append(tr.fixed, test)
		}
	}
	if len(shown) == 0 {
		tr.caveat("what the patch adds to the tests passes without the fix too: " + List(tr.newTests))
		return nil
	}
	if mendsNothing {
		tr.verdict = proposal.Improves
		tr.noteOldFailures()
	}
	own := (&testrun.Report{Tests: shown}).Without(func(test testrun.Test) bool { return test.Echo }).Tests
	tr.explain("a new test fails without the fix, passes with it: " + List(names(own)))
	return nil
}
