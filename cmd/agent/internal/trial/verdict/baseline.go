package verdict

import (
	"maps"
	"slices"

	"countersign/cmd/agent/internal/run/testrun"
)

// WithSuite returns the baseline with the result of the whole suite.
func (b Baseline) WithSuite(result Result) Baseline {
	b.Suite = result
	return b
}

// WithBlind returns the baseline with more blind tests.
func (b Baseline) WithBlind(more ...Blind) Baseline {
	b.Blind = slices.Concat(b.Blind, more)
	return b
}

// WithCheck returns the results with the result of one more check.
func (r Results) WithCheck(name string, result Result) Results {
	checks := map[string]Result{name: result}
	maps.Insert(checks, maps.All(r.Checks))
	r.Checks = checks
	return r
}

// BlindTests returns the tests and steps that no trial can judge.
func (b Baseline) BlindTests() (all []testrun.Test) {
	for _, blind := range b.Blind {
		all = append(all, blind.Tests...)
	}
	return all
}

// Visible returns a report without the blind tests, however they did.
func (b Baseline) Visible(report *testrun.Report) *testrun.Report {
	blind := b.BlindTests()
	if blind == nil {
		return report
	}
	// A blind case of a parametrised test may have changed its name. Only a failure that the
	// baseline does not know can be that case under its new name.
	isBlind := testrun.Among(blind)
	isKnown := b.hasTest()
	candidates := testrun.Filter(report.TestsAndSteps(), func(test testrun.Test) bool {
		isNewFailure := test.Outcome == testrun.Fail && !isKnown(test)
		return isBlind(test) || isNewFailure
	})
	return report.Without(StandsFor(blind, &testrun.Report{Tests: candidates}))
}

func (b Baseline) hasTest() func(testrun.Test) bool {
	var all []testrun.Test
	for _, result := range []Result{b.Tests, b.Command, b.Suite} {
		if result.Report != nil {
			all = append(all, result.Report.Tests...)
		}
	}
	return testrun.Among(all)
}

// Named returns the reports of the named tests and of the goal's command, as one.
// It is nil if neither was run.
func (r Results) Named() *testrun.Report {
	if r.Command.Report == nil {
		return r.Tests.Report
	}
	return testrun.Merge(r.Tests.Report, r.Command.Report)
}

// Matches reports whether a test is one that the goal names.
func (g Goal) Matches(test testrun.Test) bool {
	return slices.ContainsFunc(g.Tests, func(name testrun.Selection) bool { return name.Matches(test) })
}

// Unrun returns why some named test cannot be met in a run, or "". That is so for a name
// whose tests are all skipped, expected to fail or missing.
func (g Goal) Unrun(report *testrun.Report) string {
	for _, name := range g.Tests {
		tests := testrun.Filter(report.Tests, name.Matches)
		switch {
		case tests == nil:
			return "the goal " + name.Text + " did not run; check that the test command reaches it"
		case testrun.Except(tests, isSkipped) == nil:
			return "the goal " + name.Text + " is skipped, or is expected to fail; take that mark off, or name another test"
		}
	}
	return ""
}
