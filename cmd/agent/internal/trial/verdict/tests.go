package verdict

import (
	"cmp"
	"fmt"
	"slices"

	"countersign/cmd/agent/internal/run/testrun"
	"countersign/proposal"
)

// whyUnknown says why a command cannot be judged from these results, or returns "".
func whyUnknown(what string, results ...Result) string {
	for _, result := range results {
		if result.Unknown != "" {
			return result.Unknown
		}
	}
	if slices.ContainsFunc(results, func(result Result) bool { return result.Report == nil }) {
		return what + " was not run"
	}
	return ""
}

// compare sets the verdict from two runs, without their blind tests.
func (h *hearing) compare(before, after *testrun.Report) {
	h.Before, h.After = h.base.Visible(before), h.base.Visible(after)
	h.tests = compare(h.Before, h.After, h.run.Patch)
	h.Concern = h.After
	h.Broken = h.tests.broken
	h.rule(h.tests.judge())
	if skipped := h.skippedByPatch(); skipped != nil && h.Verdict != proposal.Breaks {
		h.rule(proposal.DropsTests, "now skipped: "+list(skipped))
	}
}

// skippedByPatch returns the skipped tests that the run before never reached, if the patch
// has a hand in it. No comparison can tell those from tests that were always skipped.
func (h *hearing) skippedByPatch() []testrun.Test {
	if h.Before.Finished() || h.run.Patch.Skips == nil {
		return nil
	}
	unreached := testrun.Except(h.After.With(testrun.Skip), testrun.Among(h.Before.Tests))
	return testrun.Filter(unreached, h.run.Patch.Skips)
}

func (h *hearing) compareSuite() {
	h.compare(h.base.Suite.Report, steadyFailures(h.run.Suite.Report, h.run.SuiteAgain))
	h.OnSuite = true
}

// judgeEveryTest judges a goal that names nothing.
func (h *hearing) judgeEveryTest() {
	before, after := h.base.Suite, h.run.Suite
	if why := whyUnknown("the suite", before, after); why != "" {
		h.rule(proposal.NotTested, why)
		return
	}
	if !h.run.Abridged {
		h.compareSuite()
		h.Fixed = h.tests.fixed
		return
	}
	failing := before.Report.Failures()
	h.compare(before.Report.Keep(testrun.Among(failing)), after.Report.Keep(StandsFor(failing, after.Report)))
	h.unknown("only the tests that failed before were run, so the patch may break others")
	if !h.isGood() {
		h.caveat(h.unknowns...)
	}
}

// judgeNamedGoal judges a goal that the user named. Nothing else may get worse.
func (h *hearing) judgeNamedGoal() {
	goal := h.base.Goal
	var whyTests, whyCommand string
	if goal.Tests != nil {
		whyTests = whyUnknown("the goal", h.base.Tests, h.run.Tests)
	}
	if goal.HasCommand {
		whyCommand = whyUnknown("the goal's command", h.base.Command, h.run.Command)
	}
	if why := cmp.Or(whyTests, whyCommand); why != "" {
		h.rule(proposal.NotTested, why)
		return
	}
	h.compare(h.base.Named(), h.run.Named())
	h.Fixed = h.tests.fixed
	h.requireGreenSteps()
	if !h.passes() {
		h.caveat("only the goal was run, so the patch may break other tests")
		return
	}
	h.requireGoalRan()
	if h.passes() {
		h.judgeRestOfSuite()
	}
}

// requireGoalRan refuses a pass that rests on nothing, for some part of the goal.
func (h *hearing) requireGoalRan() {
	goal := h.base.Goal
	if goal.Tests != nil {
		if why := goal.Unrun(h.base.Visible(h.run.Tests.Report)); why != "" {
			h.rule(proposal.NotTested, why)
		}
	}
	if goal.HasCommand && h.run.Command.Report.Status == testrun.NoTests {
		h.rule(proposal.NotTested, "the goal's command runs nothing: "+noTestRuns(h.run.Command.Report))
	}
}

// judgeRestOfSuite takes back the pass of a named goal if anything got worse.
func (h *hearing) judgeRestOfSuite() {
	before, after := h.base.Suite, h.run.Suite
	why := whyUnknown("the rest of the suite", before, after)
	isEmpty := why == "" && neitherHasTests(before.Report, after.Report)
	switch {
	case h.base.NoSuite, isEmpty:
		h.caveat("no tests were found, so only the goal was run")
		return
	case why != "":
		h.unknown("only the goal was run, because " + why)
		return
	}
	h.compareSuite()
	if h.Verdict == proposal.Breaks || h.Verdict == proposal.DropsTests {
		if h.Broken != nil {
			h.Concern = h.After.Keep(testrun.Among(h.Broken))
		}
		return
	}
	h.Concern = h.After.Keep(h.base.Goal.Matches)
	if failing := h.Concern.Failures(); failing != nil {
		h.rule(proposal.NoChange, "it passes alone, but fails in the whole suite: "+list(failing))
		h.Fixed = nil
		return
	}
	h.rule(proposal.Passes, "")
	h.judgeEndOfSuite()
}

func neitherHasTests(a, b *testrun.Report) bool {
	return a.Status == testrun.NoTests && b.Status == testrun.NoTests
}

// judgeEndOfSuite judges a suite that is red with and without the patch, beside a goal that is met.
func (h *hearing) judgeEndOfSuite() {
	before, after := h.tests.before, h.tests.after
	// A file that does not load may keep just its own tests from running, or all.
	goalRan := h.Concern.Count(testrun.Pass) > 0
	if h.base.Goal.Tests == nil { // the goal is a command, so any test will do
		goalRan = goalRan || after.Count(testrun.Pass) > 0
	}
	onlyOthersUnbuilt := after.Status == testrun.BuildError && goalRan
	cutShort := !after.Finished() && !onlyOthersUnbuilt
	turnedRed := before.ExitCode == 0 && after.ExitCode != 0
	onlyTestsFailed := before.Finished() && !before.FailsOutsideTests()
	switch newErrors := newBuildErrors(before, after); {
	case newErrors != nil:
		h.rule(proposal.Breaks, "more of the code does not build, at "+newErrors[0].String())
		h.Concern = after
	case turnedRed && after.Count(testrun.Fail) > 0:
		h.rule(proposal.Breaks, fmt.Sprintf("the test command now exits with status %d", after.ExitCode))
		h.Concern = after.AsFailureWith(after.Output)
	case cutShort:
		h.unknown("some tests were not run, because " + after.Status.Describe() + after.Where() + "; mend that first")
	case after.Stopped:
		h.unknown("a failure ends the test command before its later steps; mend that failure too, or write the command without ||, ; and brackets")
	case isRedAndOpaque(h.After):
		h.unknown("the test command fails with or without the patch, and may have stopped early; mend that too, or name the test tool itself under test.command")
	case after.FailsOutsideTests() && onlyTestsFailed:
		h.rule(proposal.Improves, "the goal is met, but the test command fails outside its tests: "+after.FirstError())
		h.Concern = after.AsFailureWith(after.Output)
	}
}

// isRedAndOpaque reports whether a command failed that is known by its exit code. Whatever
// tests it has named, it may have stopped short of others.
func isRedAndOpaque(r *testrun.Report) bool {
	return r.ScriptSteps == nil && slices.ContainsFunc(r.Failures(), func(test testrun.Test) bool { return test.IsCommand })
}

// newBuildErrors returns the errors in files that had none, where neither run builds.
func newBuildErrors(before, after *testrun.Report) []testrun.Place {
	if before.Status != testrun.BuildError || after.Status != testrun.BuildError {
		return nil
	}
	var added []testrun.Place
	for _, place := range after.Places {
		if !slices.ContainsFunc(before.Places, func(old testrun.Place) bool { return old.Path == place.Path }) {
			added = append(added, place)
		}
	}
	return added
}

// steadyFailures returns a run in which a test fails only if it did not pass in a second
// one, which may be nil. Where a suite has several flaky tests, each run fails others.
func steadyFailures(first, second *testrun.Report) *testrun.Report {
	if second == nil || !second.Finished() {
		return first
	}
	steady := new(*first)
	later := OutcomesOf(first.Tests, second)
	steady.Tests = slices.Clone(first.Tests)
	for i, test := range steady.Tests {
		if test.Outcome == testrun.Fail && later[test.Name] == testrun.Pass {
			steady.Tests[i].Outcome = testrun.Pass
		}
	}
	// A step whose tests failed has an outcome only in the other run.
	steady.ScriptSteps = slices.Concat(first.ScriptSteps, testrun.Except(second.ScriptSteps, testrun.Among(first.ScriptSteps)))
	testsFailed := first.Status == testrun.Failed && first.Count(testrun.Fail) > 0
	onlyLuckFailed := testsFailed && steady.Count(testrun.Fail) == 0
	somethingElseFails := second.FailsOutsideTests() || steady.FailedSteps() != nil
	if onlyLuckFailed && !somethingElseFails {
		steady.Status = testrun.Passed
		steady.ExitCode = 0
	}
	return steady
}
