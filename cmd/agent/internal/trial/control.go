package trial

import (
	"context"
	"slices"
	"strings"
	"time"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial/verdict"
)

const (
	// maxPicked is how many tests are named on one command line.
	maxPicked = 300
	// narrowingTime is spent on finding which withheld things a test needs.
	narrowingTime = 30 * time.Second
	// A flaky test can pass in a control run by luck, so the finding is repeated.
	maxRepeats, repeatTime = 4, 3 * time.Second
)

// controls find out which tests the sandbox itself breaks, and remember the answers.
type controls struct {
	runs *runs

	asked     map[controlKey]bool
	findings  map[string][]finding // by suite
	confirmed map[string]bool      // the tests that failed in a control run too
	project   testrun.Project
	mentions  mentions // nil until they are needed
	passing   *finding // on the tests that pass in the sandbox; likewise
}

// A controlKey is a test of a suite. With no test, it stands for whether the suite loads.
type controlKey struct{ suite, test string }

func newControls(r *runs, p testrun.Project) *controls {
	return &controls{runs: r, project: p, asked: map[controlKey]bool{}, findings: map[string][]finding{}, confirmed: map[string]bool{}}
}

func keyOf(suite *testrun.Suite) string { return job{suite: suite}.key().selection }

// A question is what to find out about a run with no patch.
type question struct {
	about  []testrun.Test // its tests and steps that fail or are skipped
	only   []testrun.Test // what was selected for that run
	isGoal bool           // the user named them
}

// suspects returns what fails in a run. Beside a failing test a step says little: a
// coverage threshold, for one, fails along with it.
func suspects(report *testrun.Report) []testrun.Test {
	failures := report.Failures()
	if len(failures) == 0 || slices.ContainsFunc(failures, func(test testrun.Test) bool { return test.IsCommand }) {
		return slices.Concat(failures, report.FailedSteps())
	}
	return failures
}

// find returns the findings on the tests of a question: those known already, and new ones.
func (c *controls) find(ctx context.Context, suite *testrun.Suite, report *testrun.Report, q question) (known, fresh []finding, err error) {
	key := keyOf(suite)
	stopped := report.Status == testrun.BuildError || report.Status == testrun.Incomplete
	for _, f := range c.findings[key] {
		if f.tests = testrun.Filter(f.tests, testrun.Among(q.about)); f.tests != nil {
			known = append(known, f)
		}
	}
	unasked := testrun.Except(q.about, func(test testrun.Test) bool { return c.asked[controlKey{key, test.Name}] })
	isNews := unasked != nil || stopped && !c.asked[controlKey{suite: key}]
	if !isNews || report.Status == testrun.TimedOut {
		return known, nil, nil
	}
	things := thingsOf(c.runs.box.Withheld())
	if len(things) == 0 {
		return known, nil, nil
	}
	only := unasked
	if stopped {
		only = q.only
	}
	run := &control{box: c.runs.box, suite: suite, tests: unasked, loads: !stopped, request: c.request(suite, only, report)}
	found, err := run.find(ctx, things, func() []thing { return c.mentioned(ctx).things() })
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

func (c *controls) mentioned(ctx context.Context) mentions {
	if c.mentions == nil {
		found := findMentions(ctx, c.project, thingsOf(c.runs.box.Withheld()))
		if ctx.Err() != nil {
			return found
		}
		c.mentions = found
	}
	return c.mentions
}

// furtherTests stands for the tests that exist only in a control run, whose names may not be taken.
func furtherTests() testrun.Test {
	return testrun.Test{Name: "tests that the sandbox never sees", IsCommand: true}
}

// amongPassing runs the whole suite with what the project's code names. It finds the tests
// that pass only in the sandbox, and whether there are more outside it.
func (c *controls) amongPassing(ctx context.Context, suite *testrun.Suite, report *testrun.Report) (finding, error) {
	if c.passing != nil {
		return *c.passing, nil
	}
	run := &control{box: c.runs.box, suite: suite, loads: true, request: c.request(suite, nil, report), testCount: len(testrun.Except(report.Tests, isSubtest))}
	run.tests = append(report.With(testrun.Pass), furtherTests())
	// A file that only the sandbox skips has further tests, and is known to be blind.
	for _, f := range c.findings[keyOf(suite)] {
		if slices.ContainsFunc(f.tests, func(test testrun.Test) bool { return test.Outcome == testrun.Skip && test.Name == test.Group }) {
			run.tests = report.With(testrun.Pass)
		}
	}
	found, err := run.find(ctx, c.mentioned(ctx).things(), func() []thing { return nil })
	if err == nil {
		c.passing = &found
	}
	return found, err
}

// needsOf returns the withheld things that mend these tests, or nil if none are known to.
func (c *controls) needsOf(suite *testrun.Suite, tests []testrun.Test) []thing {
	for _, f := range c.findings[keyOf(suite)] {
		if slices.ContainsFunc(f.tests, testrun.Among(tests)) {
			return f.needs
		}
	}
	return nil
}

// request is for a control run of some tests of an earlier run.
func (c *controls) request(suite *testrun.Suite, only []testrun.Test, earlier *testrun.Report) testrun.Request {
	if len(only) > maxPicked {
		only = nil
	}
	return c.runs.request(job{suite: suite, only: only, limit: 3*earlier.Elapsed + 10*time.Second})
}

// A control runs some of the user's own tests with things that the sandbox withholds.
// All that it takes from such a run is whether the tests loaded, and which of those that
// it asked about ended otherwise. A name could carry a secret, so no name is taken.
type control struct {
	box       Box
	suite     *testrun.Suite
	request   testrun.Request
	tests     []testrun.Test // with their outcomes in an ordinary run
	loads     bool           // in an ordinary run
	testCount int            // likewise
	// confirmed is set if every one of the tests ran, and failed, with all shown.
	confirmed bool
}

// A controlResult says how a control run differs from an ordinary one.
type controlResult struct {
	mended  []testrun.Test // they end otherwise
	allFail bool
	loads   bool
	elapsed time.Duration
}

// A thing is one withheld path or variable.
type thing struct {
	name       string
	isVariable bool
}

func thingsOf(w sandbox.Withheld) (things []thing) {
	for _, name := range w.Paths {
		things = append(things, thing{name, false})
	}
	for _, name := range w.Variables {
		things = append(things, thing{name, true})
	}
	return things
}

func withheldOf(things []thing) (w sandbox.Withheld) {
	for _, t := range things {
		if t.isVariable {
			w.Variables = append(w.Variables, t.name)
		} else {
			w.Paths = append(w.Paths, t.name)
		}
	}
	return w
}

type controlExecutor struct {
	box   Box
	shown sandbox.Withheld
}

func (e controlExecutor) Run(ctx context.Context, job sandbox.Job) (sandbox.Result, error) {
	return e.box.Control(ctx, job, e.shown)
}

// run fails only if ctx ends. Any other error could quote the run, and counts as
// a run in which nothing passed.
func (c *control) run(ctx context.Context, shown []thing) (controlResult, error) {
	report, err := c.suite.Run(ctx, controlExecutor{c.box, withheldOf(shown)}, c.request)
	if err != nil {
		return controlResult{}, ctx.Err()
	}
	outcomes := verdict.OutcomesOf(c.tests, report)
	loads := report.Finished() && report.Status != testrun.NoTests
	mended := testrun.Filter(c.tests, func(test testrun.Test) bool {
		switch test.Outcome {
		case testrun.Fail:
			return outcomes[test.Name] == testrun.Pass
		case testrun.Skip: // a file that is skipped whole gives way to its tests
			return loads && outcomes[test.Name] != testrun.Skip
		case testrun.Pass:
			return outcomes[test.Name] == testrun.Fail
		}
		return len(testrun.Except(report.Tests, isSubtest)) > c.testCount
	})
	allFail := !slices.ContainsFunc(c.tests, func(test testrun.Test) bool { return outcomes[test.Name] != testrun.Fail })
	return controlResult{mended: mended, allFail: allFail, loads: loads, elapsed: report.Elapsed}, nil
}

// isSubtest knows those that a test makes as it goes. One that fails early makes fewer.
func isSubtest(test testrun.Test) bool { return strings.Contains(test.Name, " (subtest ") }

// A finding is what the sandbox broke, and what would mend it.
type finding struct {
	tests   []testrun.Test
	loading bool // the tests do not even load
	needs   []thing
}

func (f finding) isEmpty() bool { return len(f.tests) == 0 && !f.loading }

// keep leaves what a run has mended, or else what it has not.
func (f *finding) keep(result controlResult, mended bool) {
	isMended := testrun.Among(result.mended)
	f.tests = slices.DeleteFunc(f.tests, func(test testrun.Test) bool { return isMended(test) != mended })
	f.loading = f.loading && result.loads == mended
}

func (f finding) isMendedIn(result controlResult) bool {
	isMended := testrun.Among(result.mended)
	return (!f.loading || result.loads) && !slices.ContainsFunc(f.tests, func(test testrun.Test) bool { return !isMended(test) })
}

// find returns the tests that end otherwise when the things are shown, and only then.
// likely returns those of them to try first.
func (c *control) find(ctx context.Context, all []thing, likely func() []thing) (finding, error) {
	f := finding{tests: slices.Clone(c.tests), loading: !c.loads, needs: all}
	var spent time.Duration
	for round := 0; round == 0 || round < maxRepeats && spent < repeatTime; round++ {
		for _, shown := range [][]thing{all, nil} {
			result, err := c.run(ctx, shown)
			spent += result.elapsed
			c.confirmed = round == 0 && shown != nil && result.allFail
			if f.keep(result, shown != nil); err != nil || f.isEmpty() {
				return finding{}, err
			}
		}
	}
	var err error
	spent = 0
	enough := func(shown []thing) bool {
		if err != nil || spent > narrowingTime {
			return false
		}
		var result controlResult
		result, err = c.run(ctx, shown)
		spent += result.elapsed
		return f.isMendedIn(result)
	}
	if first := likely(); len(first) > 0 && enough(first) {
		all = first
	}
	f.needs = fewest(nil, all, enough)
	return f, err
}

// fewest returns the candidates that must be added to given for it to be enough.
// All of them together are enough, and none is not.
func fewest(given, candidates []thing, enough func([]thing) bool) []thing {
	if len(candidates) == 1 {
		return candidates
	}
	// Paths come first, and are the likelier cause.
	half := len(candidates) / 2
	if first := slices.IndexFunc(candidates, func(t thing) bool { return t.isVariable }); first > 0 {
		half = first
	}
	left, right := candidates[:half], candidates[half:]
	if enough(slices.Concat(given, left)) {
		return fewest(given, left, enough)
	}
	right = fewest(slices.Concat(given, left), right, enough)
	if enough(slices.Concat(given, right)) {
		return right
	}
	return slices.Concat(fewest(slices.Concat(given, right), left, enough), right)
}
