package trial

import (
	"context"
	"slices"
	"time"

	"countersign/cmd/agent/internal/sandbox"
	"countersign/cmd/agent/internal/testrun"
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
}

// A controlKey is a test of a suite. With no test, it stands for whether the suite loads.
type controlKey struct{ suite, test string }

func newControls(r *runs) *controls {
	return &controls{runs: r, asked: map[controlKey]bool{}, findings: map[string][]finding{}, confirmed: map[string]bool{}}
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
	found, err := run.find(ctx, things)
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
	box     Box
	suite   *testrun.Suite
	request testrun.Request
	tests   []testrun.Test // that fail or are skipped in an ordinary run
	loads   bool           // in an ordinary run
	// confirmed is set if every one of the tests ran, and failed, with all shown.
	confirmed bool
}

// A controlResult says how a control run differs from an ordinary one.
type controlResult struct {
	mended  []testrun.Test // they no longer fail, or are no longer skipped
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
		if test.Outcome == testrun.Skip { // a file that is skipped whole gives way to its tests
			return loads && outcomes[test.Name] != testrun.Skip
		}
		return outcomes[test.Name] == testrun.Pass
	})
	allFail := !slices.ContainsFunc(c.tests, func(test testrun.Test) bool { return outcomes[test.Name] != testrun.Fail })
	return controlResult{mended: mended, allFail: allFail, loads: loads, elapsed: report.Elapsed}, nil
}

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

// find returns the failures that go away when the things are shown, and only then.
func (c *control) find(ctx context.Context, all []thing) (finding, error) {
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
	f.needs = fewest(nil, all, func(shown []thing) bool {
		if err != nil || spent > narrowingTime {
			return false
		}
		var result controlResult
		result, err = c.run(ctx, shown)
		spent += result.elapsed
		return f.isMendedIn(result)
	})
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
