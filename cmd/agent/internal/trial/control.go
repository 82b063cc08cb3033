package trial

import (
	"context"
	"slices"
	"time"

	"countersign/cmd/agent/internal/run/testrun"
)

// maxPicked is how many tests are named on one command line.
const maxPicked = 300

// controls remember what control runs have found, so that no test needs a second one.
// They hold for one state of the workspace.
type controls struct {
	runs *runs

	asked     map[controlKey]bool  // what has had its control run
	findings  map[string][]finding // by suite
	confirmed map[string]bool      // the tests that failed in a control run too

	// connecting is what the latest tests need in order to get as far as their service, until the user is told.
	connecting finding

	project  testrun.Project
	mentions mentions // nil until they are needed
	passing  *finding // the result of amongPassing; nil until it is needed
}

// A controlKey is a test of a suite. With no test, it stands for whether the suite loads.
type controlKey struct{ suite, test string }

func newControls(r *runs, p testrun.Project) *controls {
	return &controls{runs: r, project: p, asked: map[controlKey]bool{}, findings: map[string][]finding{}, confirmed: map[string]bool{}}
}

func keyOf(suite *testrun.Suite) string { return job{suite: suite}.key().selection }

// A controlQuery says which tests of an unpatched run may be blind.
type controlQuery struct {
	about  []testrun.Test // the tests and steps in doubt, which fail or are skipped
	only   []testrun.Test // what was selected for that run; nil is every test
	isGoal bool           // the user named these tests, so a blind one is an error
}

// failuresToCheck returns the failures of a run that deserve a control run. A failed step is
// left out if a test fails too: a coverage threshold, for one, fails along with any test.
func failuresToCheck(report *testrun.Report) []testrun.Test {
	failures := report.Failures()
	if len(failures) == 0 || slices.ContainsFunc(failures, func(test testrun.Test) bool { return test.IsCommand }) {
		return slices.Concat(failures, report.FailedSteps())
	}
	return failures
}

// find returns the findings on the tests of a query: those known already, and new ones.
func (c *controls) find(ctx context.Context, suite *testrun.Suite, report *testrun.Report, q controlQuery) (known, fresh []finding, err error) {
	key := keyOf(suite)
	stopped := report.Status == testrun.BuildError || report.Status == testrun.Incomplete
	for _, f := range c.findings[key] {
		if f.tests = testrun.Filter(f.tests, testrun.Among(q.about)); f.tests != nil {
			known = append(known, f)
		}
	}
	unasked := testrun.Except(q.about, func(test testrun.Test) bool { return c.asked[controlKey{key, test.Name}] })
	loadingIsUnasked := stopped && !c.asked[controlKey{suite: key}]
	needsControl := unasked != nil || loadingIsUnasked
	if !needsControl || report.Status == testrun.TimedOut {
		return known, nil, nil
	}
	resources := resourcesOf(c.runs.box.Withheld())
	if len(resources) == 0 {
		return known, nil, nil
	}
	only := unasked
	if stopped {
		only = q.only
	}
	run := &experiment{box: c.runs.box, suite: suite, tests: unasked, loads: !stopped, unreached: report.Unreached, request: c.request(suite, only, report)}
	likely := func() []resource { return c.mentioned(ctx).resources() }
	found, err := run.find(ctx, resources, likely)
	if err == nil && found.isEmpty() {
		c.connecting, err = run.findConnections(ctx, resources, likely)
	}
	if err != nil || found.loading {
		return known, []finding{found}, err
	}
	c.asked[controlKey{suite: key}] = stopped
	for _, test := range unasked {
		c.asked[controlKey{key, test.Name}] = true
		c.confirmed[test.Name] = run.confirmed
	}
	if found.isEmpty() {
		return known, nil, nil
	}
	c.findings[key] = append(c.findings[key], found)
	return known, []finding{found}, nil
}

// mentioned returns the withheld resources that the project's code names. A search that
// ctx cut short is not kept.
func (c *controls) mentioned(ctx context.Context) mentions {
	if c.mentions == nil {
		found := findMentions(ctx, c.project, resourcesOf(c.runs.box.Withheld()))
		if ctx.Err() != nil {
			return found
		}
		c.mentions = found
	}
	return c.mentions
}

// furtherTests stands for the tests that exist only in a control run. Their own names
// could carry a secret.
func furtherTests() testrun.Test {
	return testrun.Test{Name: "tests that the sandbox never sees", IsCommand: true}
}

// amongPassing makes a control run of the whole suite, which sees the resources that the
// project's code names. It finds the tests that pass only in the sandbox, and whether
// more tests exist outside it.
func (c *controls) amongPassing(ctx context.Context, suite *testrun.Suite, report *testrun.Report) (finding, error) {
	if c.passing != nil {
		return *c.passing, nil
	}
	run := &experiment{box: c.runs.box, suite: suite, loads: true, request: c.request(suite, nil, report), testCount: len(testrun.Except(report.Tests, isSubtest))}
	run.tests = append(report.With(testrun.Pass), furtherTests())
	// A file that only the sandbox skips is known to be blind already, and explains any further tests.
	for _, f := range c.findings[keyOf(suite)] {
		if slices.ContainsFunc(f.tests, func(test testrun.Test) bool { return test.Outcome == testrun.Skip && test.Name == test.Group }) {
			run.tests = report.With(testrun.Pass)
		}
	}
	found, err := run.find(ctx, c.mentioned(ctx).resources(), func() []resource { return nil })
	if err == nil {
		c.passing = &found
	}
	return found, err
}

// needsOf returns the withheld resources that these tests need, or nil if none are known.
func (c *controls) needsOf(suite *testrun.Suite, tests []testrun.Test) []resource {
	for _, f := range c.findings[keyOf(suite)] {
		if slices.ContainsFunc(f.tests, testrun.Among(tests)) {
			return f.needs
		}
	}
	return nil
}

// request returns the request for a control run of some tests of an earlier run.
func (c *controls) request(suite *testrun.Suite, only []testrun.Test, earlier *testrun.Report) testrun.Request {
	if len(only) > maxPicked {
		only = nil
	}
	return c.runs.request(job{suite: suite, only: only, limit: 3*earlier.Elapsed + 10*time.Second})
}
