package fix

import (
	"context"
	"time"

	"countersign/cmd/agent/internal/engine"
	"countersign/cmd/agent/internal/trial"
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
	cancel context.CancelFunc
	done   chan struct{}

	// These hold once it is done.
	found  *engine.Draft     // that passes and is not yet filed, or nil
	passed *trial.TriedPatch // its trial
	tried  int
}

// searchEarly starts the search, and calls timeUp when the model has had its grace.
func (f *Fix) searchEarly(ctx context.Context, task *engine.Task, timeUp func()) *earlySearch {
	ctx, cancel := context.WithCancel(ctx)
	s := &earlySearch{cancel: cancel, done: make(chan struct{})}
	task.Progress = nil // the user is watching the model
	go func() {
		defer close(s.done)
		f.searchAfter(ctx, f.Patience.HeadStart, f.Patience.Search, task, s)
		if s.found == nil {
			f.searchAfter(ctx, f.Patience.Rest, f.Budget.Total, task, s)
		}
		isWaiting := s.found != nil && ctx.Err() == nil
		if !isWaiting || f.Proposer.achieved() {
			return
		}
		f.Progress.Notice("the search has a patch that passes; the model gets %s more, and Ctrl-C takes the patch now", f.Patience.Grace)
		if sleep(ctx, f.Patience.Grace) {
			timeUp()
		}
	}()
	return s
}

// searchAfter searches after a pause, and keeps what it finds in s. An error ends it in
// silence, since the search that follows the model meets it again.
func (f *Fix) searchAfter(ctx context.Context, pause, most time.Duration, task *engine.Task, s *earlySearch) {
	if !sleep(ctx, pause) {
		return
	}
	e := f.newSearch(min(most, f.Budget.Left(engine.LeftByEarlySearch)))
	_ = engine.Drive(ctx, e, task, func(ctx context.Context, d engine.Draft) (*trial.TriedPatch, error) {
		if d.Tentative {
			return f.take(ctx, d)
		}
		tentative := d
		tentative.Tentative = true
		passed, err := f.take(context.WithoutCancel(ctx), tentative) // its trial is remembered
		if err == nil {
			s.found = &d
			s.passed = passed
		}
		return nil, err
	})
	s.tried = e.Tried
	f.leads.add(task.Draft, e.Leads)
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
