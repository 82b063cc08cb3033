package search

import (
	"cmp"
	"context"
	"slices"
)

// A scheduler runs trials side by side. Only its own goroutine touches it.
type scheduler struct {
	unbounded context.Context // it does not end with the budget
	queue     *queue
	evaluator *evaluator
	workers   int
	progress  func(tried, total int)

	trials   []*trial // in the order of their start
	finished chan *trial
	running  int
	tried    int
	err      error
}

// trial is one go at a candidate.
type trial struct {
	*candidate
	finding // valid once done
	done    bool
	cancel  context.CancelFunc
}

func (t *trial) passed() bool { return t.done && t.outcome == passes }

// lag is how many trials before the nth are disregarded in choosing it. Going by
// all the others, and never by which happen to have ended, keeps the order the
// same from run to run. It starts small so that an easy fix costs few runs.
func lag(n int) int { return min(max(1, n/2), 4+n/4, 48) }

// findFirst returns the first trial, in the queue's order, that passes.
func (s *scheduler) findFirst(ctx context.Context) *trial {
	for learned := 0; ctx.Err() == nil && s.err == nil && !slices.ContainsFunc(s.trials[learned:], (*trial).passed); {
		n := len(s.trials)
		for ; learned < n-lag(n) && s.trials[learned].done; learned++ {
			s.queue.learn(s.trials[learned].candidate, s.trials[learned].outcome)
		}
		if s.running == s.workers || learned < n-lag(n) {
			s.await()
		} else if c := s.queue.pop(ctx); c != nil {
			s.start(ctx, c)
		} else if s.running > 0 {
			s.await()
		} else if learned < n { // what timed out may come back
			s.queue.learn(s.trials[learned].candidate, s.trials[learned].outcome)
			learned++
		} else {
			break
		}
	}
	for _, t := range s.trials {
		for !t.done {
			s.await()
		}
		if t.passed() {
			return t
		}
	}
	return nil
}

// tryAlternatives tries a few more edits of the hit's line, and returns all that
// pass, the most natural first. It spends a fraction of what the hit cost.
func (s *scheduler) tryAlternatives(ctx context.Context, hit *trial) []*trial {
	at := slices.Index(s.trials, hit)
	effort := min(3+at/4, 24)
	if hit.RemovesBehaviour {
		effort += 8
	}
	rivals := s.queue.rivals(ctx, hit.candidate, effort, func(c *candidate) bool {
		return slices.ContainsFunc(s.trials[:at+1], func(t *trial) bool { return t.candidate == c })
	})
	var attempts []*trial
	for _, t := range s.trials[at+1:] {
		if !slices.Contains(rivals, t.candidate) {
			t.cancel()
		}
	}
	for _, c := range rivals {
		i := slices.IndexFunc(s.trials[at+1:], func(t *trial) bool { return t.candidate == c })
		for i < 0 && s.running == s.workers {
			s.await()
		}
		if i >= 0 {
			attempts = append(attempts, s.trials[at+1+i])
		} else if ctx.Err() == nil {
			attempts = append(attempts, s.start(ctx, c))
		}
	}
	for s.running > 0 {
		s.await()
	}
	passed := append([]*trial{hit}, slices.DeleteFunc(attempts, func(t *trial) bool { return !t.passed() })...)
	slices.SortStableFunc(passed, func(a, b *trial) int { return descending(a.naturalness(), b.naturalness()) })
	return passed
}

func (s *scheduler) start(ctx context.Context, c *candidate) *trial {
	deadline, _ := ctx.Deadline()
	ctx, cancel := context.WithCancel(s.unbounded)
	t := &trial{candidate: c, cancel: cancel}
	s.trials = append(s.trials, t)
	s.running++
	go func(c candidate) {
		defer cancel()
		t.finding = s.evaluator.try(ctx, &c, deadline)
		s.finished <- t
	}(*c)
	return t
}

// await waits for any one trial to end.
func (s *scheduler) await() {
	t := <-s.finished
	t.done = true
	s.running--
	s.err = cmp.Or(s.err, t.err)
	if t.outcome != abandoned && t.retries == 0 {
		s.tried++
		if s.progress != nil {
			s.progress(s.tried, s.queue.total)
		}
	}
}
