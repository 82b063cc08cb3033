package trial

import (
	"context"
	"slices"
	"time"

	"countersign/cmd/agent/internal/patch"
	"countersign/cmd/agent/internal/sandbox"
	"countersign/cmd/agent/internal/testrun"
)

const (
	// narrowingTime is spent on finding which withheld things a test needs.
	narrowingTime = 30 * time.Second
	// A flaky test can pass in a control run by luck, so the finding is repeated.
	maxRepeats, repeatTime = 4, 3 * time.Second
)

// A control runs the user's own failing tests with things that the sandbox
// withholds. All that it takes from such a run is whether the tests loaded, and
// which of those that it asked about passed. A name could carry a secret, so no
// name is taken.
type control struct {
	box     Box
	suite   *testrun.Suite
	request testrun.Request
	failing []testrun.Test
	loads   bool // in an ordinary run
	// confirmed is set if every one of the tests ran, and failed, with all shown.
	confirmed bool
}

// A controlResult says which failures a control run does not have.
type controlResult struct {
	passed  []testrun.Test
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

func (t *Tester) newControl(suite *testrun.Suite, report *testrun.Report) *control {
	c := &control{box: t.Box, suite: suite, failing: report.Failures(), loads: report.Finished()}
	var only []testrun.Test
	switch {
	case c.loads:
		only = c.failing
	case report.Partial && t.target != nil:
		only = t.target.tests.only
	}
	c.request = t.request(patch.Draft{}, only, 3*report.Elapsed+10*time.Second)
	return c
}

// run fails only if ctx ends. Any other error could quote the run, and counts as
// a run in which nothing passed.
func (c *control) run(ctx context.Context, shown []thing) (controlResult, error) {
	report, err := c.suite.Run(ctx, controlExecutor{c.box, withheldOf(shown)}, c.request)
	if err != nil {
		return controlResult{}, ctx.Err()
	}
	outcomes := outcomesOf(c.failing, report)
	passed := slices.DeleteFunc(slices.Clone(c.failing), func(test testrun.Test) bool { return outcomes[test.Name] != testrun.Pass })
	allFail := !slices.ContainsFunc(c.failing, func(test testrun.Test) bool { return outcomes[test.Name] != testrun.Fail })
	return controlResult{passed: passed, allFail: allFail, loads: report.Finished() && report.Status != testrun.NoTests, elapsed: report.Elapsed}, nil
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
	passed := among(result.passed)
	f.tests = slices.DeleteFunc(f.tests, func(test testrun.Test) bool { return passed(test) != mended })
	f.loading = f.loading && result.loads == mended
}

func (f finding) isMendedIn(result controlResult) bool {
	passed := among(result.passed)
	return (!f.loading || result.loads) && !slices.ContainsFunc(f.tests, func(test testrun.Test) bool { return !passed(test) })
}

// find returns the failures that go away when the things are shown, and only then.
func (c *control) find(ctx context.Context, all []thing) (finding, error) {
	f := finding{tests: slices.Clone(c.failing), loading: !c.loads, needs: all}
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
