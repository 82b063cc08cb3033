package screen

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/run/worker"
)

const (
	maxGroups  = 3 // failing tests come from at most this many files, since each takes time to load
	maxFailing = 24
	maxPassing = 64
	maxFirst   = 3

	// What the tests of a stage may take together, in seconds. One is always taken.
	failingTime, passingTime = .5, .3

	// slack is how many times as long as with no edit a stage may take.
	slack = 5
)

// startPool starts workers, and runs the code as it is on them. It returns nil if
// there are none, with the reason if the tests fail differently on them than in the fresh run.
func startPool(ctx context.Context, runner Runner, failure *testrun.Report, passing []testrun.Test, cores int) (p *pool, why string) {
	failing := sampleOf(failure)
	plan, own := runner.Worker(slices.Concat(failing, passing[:min(len(passing), maxPassing)]))
	failing = slices.DeleteFunc(failing, func(t testrun.Test) bool { return find(own, t.Name) == nil })
	if len(failing) == 0 {
		return nil, ""
	}
	passing = own[len(failing):]
	if plan.Alone {
		cores = 1
	}
	p = &pool{runner: runner, plan: plan, workers: make([]*worker.Process, cores)}
	hangs := failure.Status == testrun.TimedOut
	limit := max(3*time.Second, 3*failure.Elapsed)
	if hangs {
		limit = 8 * plan.LeastTime
	}
	result, ok := p.warmUp(ctx, named(failing, limit.Seconds()))
	switch {
	case !ok || result.State == worker.Unbuilt:
		why = "they do not start"
	case result.State == worker.Slow && hangs:
		result.Checks = slices.Repeat([]worker.Check{{Failures: worker.CrashFailures}}, len(failing))
		p.failing = stage{testrun.ForWorker(failing), result.Checks, 3 * plan.LeastTime}
		p.first = p.failing
	case result.State == worker.Slow:
		why = "on them the tests do not end"
	default:
		why = p.takeFailing(ctx, failing, result.Checks)
	}
	if why != "" {
		p.close()
		return nil, why
	}
	p.takePassing(ctx, passing)
	p.makeWay()
	return p, ""
}

// sampleOf returns the failing tests that workers run. After a hang, that is the
// test that hung.
func sampleOf(failure *testrun.Report) []testrun.Test {
	failing := failure.OwnFailures()
	switch failure.Status {
	case testrun.BuildError:
		return nil
	case testrun.TimedOut:
		return failing[max(len(failing)-1, 0):]
	}
	groups := testrun.Spread(testrun.Groups(failing), maxGroups)
	return testrun.Spread(slices.DeleteFunc(failing, func(t testrun.Test) bool { return !slices.Contains(groups, t.Group) }), maxFailing)
}

// warmUp gives every worker a request with no edit, and returns the first one's result.
func (p *pool) warmUp(ctx context.Context, req worker.Request) (result worker.Result, ok bool) {
	var others sync.WaitGroup
	defer others.Wait()
	for slot := 1; slot < len(p.workers); slot++ {
		others.Go(func() { p.unedited(ctx, slot, req) })
	}
	if result, ok = p.unedited(ctx, 0, req); ok {
		p.warmUps = append(p.warmUps, req)
	}
	return result, ok
}

// takeFailing sets up the stages of the tests that fail as they did in the fresh run.
// If most of them do not, it returns the reason.
func (p *pool) takeFailing(ctx context.Context, failing []testrun.Test, checks []worker.Check) (why string) {
	var alike []int
	for i, t := range failing {
		// Subtests run together, so one's failure may stand for another's.
		sameUnit := func(other testrun.Test) bool {
			sameFunction := other.Key == t.Key && other.Short == t.Short
			sameTest := other.Group == t.Group && sameFunction
			return sameTest && failsAlike(other, checks[i])
		}
		switch {
		case slices.ContainsFunc(failing, sameUnit):
			alike = append(alike, i)
		case checks[i].Failures == 0:
			why = "on them " + t.Short + " does not fail"
		default:
			why = "on them " + t.Short + " fails with a different error"
		}
	}
	if 2*len(alike) <= len(failing) {
		return why
	}
	slices.SortStableFunc(alike, func(a, b int) int { return cmp.Compare(checks[a].Seconds, checks[b].Seconds) })
	// Cases of one test are apt to fail for one reason.
	var varied []int
	for _, i := range alike {
		isSameTest := func(j int) bool { return failing[j].Short == failing[i].Short }
		if len(varied) < maxFirst && !slices.ContainsFunc(varied, isSameTest) {
			varied = append(varied, i)
		}
	}
	p.failing = p.newStage(failing, checks, alike, failingTime)
	p.first = p.newStage(failing, checks, varied, p.plan.LeastTime.Seconds()/10)
	// That first run was cold, and its checks leave out what an edit costs beside them.
	start := time.Now()
	if _, ok := p.unedited(ctx, 0, worker.Request{Tests: p.first.tests, Seconds: 8 * p.first.limit.Seconds()}); !ok {
		return "they do not run a test twice"
	}
	p.first.limit = max(p.plan.LeastTime, slack*time.Since(start))
	p.failing.limit += p.first.limit
	return ""
}

// takePassing sets up the stage of the tests that pass on a worker too. Some pass only after other tests.
func (p *pool) takePassing(ctx context.Context, passing []testrun.Test) {
	const seconds, fewer = 1.5, 6
	for ; len(passing) > 0; passing = passing[:len(passing)/fewer] {
		result, ok := p.warmUp(ctx, named(passing, seconds))
		if !ok {
			return
		}
		if result.State != worker.Ran {
			p.warmUps = p.warmUps[:len(p.warmUps)-1]
			continue
		}
		var hold []int
		for i, check := range result.Checks {
			if check.Failures == 0 {
				hold = append(hold, i)
			}
		}
		p.passing = p.newStage(passing, result.Checks, hold, passingTime)
		p.passing.limit = 3*p.passing.limit + p.first.limit // recording the values that tests see takes time
		return
	}
}

// newStage takes the chosen tests, in order, as far as they fit in the time.
func (p *pool) newStage(tests []testrun.Test, checks []worker.Check, chosen []int, seconds float64) (s stage) {
	spent := 0.0
	for _, i := range chosen {
		if len(s.tests) == 0 || spent+checks[i].Seconds <= seconds {
			spent += checks[i].Seconds
			s.tests = append(s.tests, testrun.ForWorker(tests[i:i+1])...)
			s.before = append(s.before, checks[i])
		}
	}
	s.limit = max(p.plan.LeastTime, time.Duration(slack*spent*float64(time.Second)))
	return s
}
