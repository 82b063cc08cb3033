package fix

import (
	"context"
	"time"

	"countersign/cmd/agent/internal/engine/search"
)

// Patience is how a slow model and the search share the time.
type Patience struct {
	HeadStart time.Duration // that the model has alone; a quick one needs no more
	Search    time.Duration // that the search then has beside it, at most
	Rest      time.Duration // that the model has alone again, before the search spends its budget
	Grace     time.Duration // that the model still has once the search has a patch
}

// UsualPatience keeps the first search short, since it may take its cores from the model.
func UsualPatience() Patience {
	return Patience{HeadStart: 2 * time.Second, Search: 10 * time.Second, Rest: time.Minute, Grace: 30 * time.Second}
}

// An earlySearch runs while the model is being waited for.
type earlySearch struct {
	evidence *evidence
	cancel   context.CancelFunc
	done     chan struct{}
	found    *search.Result // valid once done; nil unless it has a patch that passes
}

// searchEarly starts the search, and calls timeUp when the model has had its grace.
// An error ends it in silence: the search that follows the model meets it again.
func (f *Fix) searchEarly(ctx context.Context, e *evidence, timeUp func()) *earlySearch {
	ctx, cancel := context.WithCancel(ctx)
	s := &earlySearch{evidence: e, cancel: cancel, done: make(chan struct{})}
	edits := f.subject(e)
	go func() {
		defer close(s.done)
		s.runAfter(ctx, f.Patience.HeadStart, edits, f.Patience.Search)
		if s.found == nil {
			s.runAfter(ctx, f.Patience.Rest, edits, f.Budget.Total)
		}
		if s.found == nil || f.Proposer.achieved() || ctx.Err() != nil {
			return
		}
		f.Console.Notice("the search has a patch that passes; the model gets %s more, and Ctrl-C takes the patch now", f.Patience.Grace)
		if sleep(ctx, f.Patience.Grace) {
			timeUp()
		}
	}()
	return s
}

func (s *earlySearch) runAfter(ctx context.Context, pause time.Duration, edits subject, most time.Duration) {
	if !sleep(ctx, pause) {
		return
	}
	budget := edits.fix.Budget
	defer budget.charge()()
	found, err := search.Search(ctx, edits, search.Options{Budget: min(most, budget.left(leftByEarlySearch)), TrialBudget: budget.left(0)})
	if err == nil && found.Fix != nil {
		s.found = found
	}
}

func (s *earlySearch) stop() {
	s.cancel()
	<-s.done
}

// sleep reports whether the time has passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
