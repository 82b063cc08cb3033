package screen

import (
	"context"
	"slices"
	"sync"
	"time"

	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/run/worker"
)

// A stage is some tests that edits are run on together.
type stage struct {
	tests  []worker.Test
	before []worker.Check // with no edit
	limit  time.Duration
}

// A pool is the workers for one failure.
type pool struct {
	runner  Runner
	plan    *worker.Plan
	workers []*worker.Process // nil where one has to be started
	warmUps []worker.Request  // the requests that a worker gets before any edit

	first   stage // the cheapest of the failing tests, which turn most edits away
	failing stage
	passing stage
}

// screen runs the first tests on every edit, and all failing ones on those that do well.
func (p *pool) screen(ctx context.Context, edits []Edit) []Finding {
	defer p.makeWay()
	findings := make([]Finding, len(edits))
	var hopeful []int
	for i, result := range p.run(ctx, edits, p.first, false) {
		findings[i] = p.first.judge(result)
		if findings[i].Gain > 0 && len(p.failing.tests) > len(p.first.tests) {
			hopeful = append(hopeful, i)
		}
	}
	for n, result := range p.run(ctx, pick(edits, hopeful), p.failing, false) {
		findings[hopeful[n]] = p.failing.judge(result)
	}
	return findings
}

func (s stage) judge(result worker.Result) (finding Finding) {
	switch result.State {
	case worker.Ran:
		finding = compare(s.before, result.Checks)
		finding.NeedsFresh = result.Unsure && finding.Outcome != Mends
	case worker.Unbuilt:
		finding.Outcome = Unbuilt
	case worker.Slow:
		finding.Outcome = Slow
	case worker.Unable:
		finding.NeedsFresh = true
	}
	return finding
}

func (p *pool) vet(ctx context.Context, edits []Edit) []Effect {
	defer p.makeWay()
	effects := make([]Effect, len(edits))
	if len(p.passing.tests) == 0 {
		return effects
	}
	for i, result := range p.run(ctx, edits, p.passing, true) {
		fails := slices.ContainsFunc(result.Checks, func(c worker.Check) bool { return c.Failures > 0 })
		effects[i] = Effect{Breaks: fails && !result.Unsure, Changed: result.Changed, Retyped: result.Retyped}
		if result.State == worker.Slow { // it may only be the machine, so its trial decides
			effects[i].Changed = 1
		}
	}
	return effects
}

// run shares the edits out among the workers. An edit that ctx cuts short has the zero result.
func (p *pool) run(ctx context.Context, edits []Edit, s stage, observe bool) []worker.Result {
	results := make([]worker.Result, len(edits))
	var running sync.WaitGroup
	next := queued(p.lots(edits))
	all := make([]worker.Edit, len(edits))
	for i, e := range edits {
		all[i] = worker.NewEdit(e.Path, e.Before, e.After)
	}
	for slot := range p.workers {
		running.Go(func() {
			for lot := range next {
				const patience = 3 // each retry doubles the time limit this many times
				req := worker.Request{Tests: s.tests, Seconds: (s.limit << (patience * edits[lot[0]].Retries)).Seconds(), Observe: observe}
				req.Edits = pick(all, lot)
				if p.plan.Builds && len(lot) < len(all) {
					req.Coming = all
				}
				for n, result := range p.ask(ctx, slot, req) {
					results[lot[n]] = result
				}
			}
		})
	}
	running.Wait()
	return results
}

// lots returns the indexes of the edits that go in each request.
func (p *pool) lots(edits []Edit) (lots [][]int) {
	size := min(p.plan.AtOnce, (len(edits)+len(p.workers)-1)/len(p.workers))
	for i, e := range edits {
		at := slices.IndexFunc(lots, func(lot []int) bool {
			hasRoom := p.plan.Builds || len(lot) < size
			return hasRoom && edits[lot[0]].Retries == e.Retries
		})
		if at < 0 {
			at = len(lots)
			lots = append(lots, nil)
		}
		lots[at] = append(lots[at], i)
	}
	return lots
}

// ask sends a request to one worker. If the worker dies on a lone edit, that edit counts as slow.
// If it dies on several, they are left to fresh runs.
func (p *pool) ask(ctx context.Context, slot int, req worker.Request) []worker.Result {
	if ctx.Err() != nil {
		return nil
	}
	var results []worker.Result
	if p.workers[slot] != nil || p.restart(ctx, slot) {
		var err error
		if results, err = p.workers[slot].Ask(ctx, req, time.Duration(4*max(p.plan.AtOnce, 1))*req.Limit()+p.plan.Grace); err == nil {
			return results
		}
		p.end(slot)
		if ctx.Err() == nil && len(req.Edits) == 1 {
			results = append(results, worker.Result{State: worker.Slow})
		}
	}
	for len(results) < len(req.Edits) && ctx.Err() == nil {
		results = append(results, worker.Result{State: worker.Unable})
	}
	return results
}

func (p *pool) restart(ctx context.Context, slot int) bool {
	for _, req := range p.warmUps {
		if _, ok := p.unedited(ctx, slot, req); !ok {
			return false
		}
	}
	return true
}

// unedited runs the code as it is, and starts the worker if need be.
func (p *pool) unedited(ctx context.Context, slot int, req worker.Request) (worker.Result, bool) {
	const loadTime = 2 * time.Minute
	wait := 4*req.Limit() + p.plan.Grace
	if p.workers[slot] == nil {
		var err error
		if p.workers[slot], err = worker.Start(context.WithoutCancel(ctx), p.plan.Job, p.runner.Run); err != nil {
			return worker.Result{}, false
		}
		wait += loadTime
	}
	req.Edits = []worker.Edit{{}}
	results, err := p.workers[slot].Ask(ctx, req, wait)
	if err != nil {
		p.end(slot)
		return worker.Result{}, false
	}
	return results[0], true
}

func (p *pool) end(slot int) {
	if p.workers[slot] != nil {
		p.workers[slot].Close()
		p.workers[slot] = nil
	}
}

// makeWay ends a worker that keeps other runs waiting. The next request starts it again.
func (p *pool) makeWay() {
	if p.plan.BlocksOthers {
		p.close()
	}
}

func (p *pool) close() {
	var ending sync.WaitGroup
	for slot := range p.workers {
		ending.Go(func() { p.end(slot) })
	}
	ending.Wait()
}

func named(tests []testrun.Test, seconds float64) worker.Request {
	return worker.Request{Tests: testrun.ForWorker(tests), Seconds: seconds}
}

func queued[T any](items []T) <-chan T {
	next := make(chan T, len(items))
	for _, item := range items {
		next <- item
	}
	close(next)
	return next
}
