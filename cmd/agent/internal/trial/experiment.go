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

// An experiment makes control runs of some of the user's own tests, to learn which of them are blind.
//
// A control run sees secrets, and its output or even a test's name could carry one. So the
// experiment takes only three facts from it: whether the tests loaded, which of the tests that
// it already knew had a different outcome, and where they tried to connect. Only the user is told the last.
type experiment struct {
	box     Box
	suite   *testrun.Suite
	request testrun.Request

	// These say how an ordinary run in the sandbox went.
	tests     []testrun.Test
	loads     bool
	testCount int // not counting subtests
	unreached []string

	// confirmed is set if every one of the tests failed in a control run too.
	confirmed bool
	// connects are the addresses that the first control run tried, and the ordinary run did not.
	connects []string
}

// A controlResult says how a control run differs from an ordinary one.
type controlResult struct {
	changed   []testrun.Test // the tests whose outcome is different
	allFail   bool
	loads     bool
	elapsed   time.Duration
	unreached []string
}

// find returns the tests whose outcome changes when all the resources are shown, and only
// then. likely returns the resources that are most worth trying first.
func (e *experiment) find(ctx context.Context, all []resource, likely func() []resource) (finding, error) {
	f, err := e.findBlindTests(ctx, all)
	if err != nil || f.isEmpty() {
		return finding{}, err
	}
	f.needs, err = e.findNeeds(ctx, f, all, likely())
	return f, err
}

// findBlindTests runs the tests with all the resources, and then with none. A flaky test
// can change its outcome by luck, so this is repeated while it is quick.
func (e *experiment) findBlindTests(ctx context.Context, all []resource) (finding, error) {
	const maxRepeats, repeatTime = 4, 3 * time.Second
	f := finding{tests: slices.Clone(e.tests), loading: !e.loads}
	var spent time.Duration
	for round := 0; round < maxRepeats && spent < repeatTime; round++ {
		for _, shown := range [][]resource{all, nil} {
			result, err := e.run(ctx, shown)
			spent += result.elapsed
			isControl := shown != nil
			isFirstRun := round == 0 && isControl
			if isFirstRun {
				e.connects = furtherAddresses(result.unreached, e.unreached)
			}
			// A test that lacks its service fails for that reason alone.
			failsAsBefore := result.allFail && e.connects == nil
			e.confirmed = isFirstRun && failsAsBefore
			f.keep(result, isControl)
			if err != nil || f.isEmpty() {
				return finding{}, err
			}
		}
	}
	return f, nil
}

// findConnections returns the resources without which the tests do not get as far as their service.
// It follows find, and returns an empty finding if there are none.
func (e *experiment) findConnections(ctx context.Context, all []resource, likely func() []resource) (f finding, err error) {
	if e.connects == nil {
		return f, nil
	}
	plain, err := e.run(ctx, nil)
	if f.connects = without(e.connects, plain.unreached); err != nil || f.connects == nil {
		return finding{}, err
	}
	f.needs, err = e.findNeeds(ctx, f, all, likely())
	return f, err
}

// without returns the texts that are not among the others, or nil.
func without(texts, others []string) (rest []string) {
	for _, text := range texts {
		if !slices.Contains(others, text) {
			rest = append(rest, text)
		}
	}
	return rest
}

// findNeeds returns as few of the resources as cure a finding. If time runs out, it may return more.
func (e *experiment) findNeeds(ctx context.Context, f finding, all, likely []resource) (needs []resource, err error) {
	const narrowingTime = 30 * time.Second
	var spent time.Duration
	enough := func(shown []resource) bool {
		if err != nil || spent > narrowingTime {
			return false
		}
		var result controlResult
		result, err = e.run(ctx, shown)
		spent += result.elapsed
		return f.isCuredIn(result)
	}
	if len(likely) > 0 && enough(likely) {
		all = likely
	}
	needs = fewest(nil, all, enough)
	return needs, err
}

// run makes one run that sees the shown resources. It fails only if ctx ends. Any other
// error could quote the run, and counts as a run in which nothing passed.
func (e *experiment) run(ctx context.Context, shown []resource) (controlResult, error) {
	report, err := e.suite.Run(ctx, controlExecutor{e.box, withheldOf(shown)}, e.request)
	if err != nil {
		return controlResult{}, ctx.Err()
	}
	outcomes := verdict.OutcomesOf(e.tests, report)
	loads := report.Finished() && report.Status != testrun.NoTests
	changed := testrun.Filter(e.tests, func(test testrun.Test) bool {
		switch test.Outcome {
		case testrun.Fail:
			return outcomes[test.Name] == testrun.Pass
		case testrun.Skip: // a file that was skipped whole is missing once its tests run
			return loads && outcomes[test.Name] != testrun.Skip
		case testrun.Pass:
			return outcomes[test.Name] == testrun.Fail
		}
		// This is furtherTests, which has no outcome.
		return len(testrun.Except(report.Tests, isSubtest)) > e.testCount
	})
	allFail := !slices.ContainsFunc(e.tests, func(test testrun.Test) bool { return outcomes[test.Name] != testrun.Fail })
	return controlResult{changed: changed, allFail: allFail, loads: loads, elapsed: report.Elapsed, unreached: report.Unreached}, nil
}

// isSubtest reports whether a test was made by another one as it ran. Subtests are left
// out of counts, because a test that fails early makes fewer of them.
func isSubtest(test testrun.Test) bool { return strings.Contains(test.Name, " (subtest ") }

// A controlExecutor runs jobs in the sandbox, and lets them see some of what it withholds.
type controlExecutor struct {
	box   Box
	shown sandbox.Withheld
}

func (e controlExecutor) Run(ctx context.Context, job sandbox.Job) (sandbox.Result, error) {
	return e.box.Control(ctx, job, e.shown)
}

// furtherAddresses returns those that only one of two runs tried. If both tried as many, a port was picked at random.
func furtherAddresses(tried, byOther []string) []string {
	if len(tried) <= len(byOther) {
		return nil
	}
	return without(tried, byOther)
}
