package engine

import (
	"context"
	"sync"
	"time"
)

// Each early user of the budget must leave a share of it to the later ones.
const (
	LeftByControl     = 0.5
	LeftByCulprit     = 0.25
	LeftByEarlySearch = 0.4
	LeftByLines       = 0.2
)

// A Budget is the time that a fix may spend on finding the culprit and on trying edits, with
// all their test runs. It is safe for concurrent use.
type Budget struct {
	Total time.Duration

	mu    sync.Mutex
	spent time.Duration // not counting the time since the clock last started
	users int           // how many are spending it now
	since time.Time     // when the clock last started
}

// Left returns how much may be spent, so that a share of the total stays for later.
func (b *Budget) Left(share float64) time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	spent := b.spent
	if b.users > 0 {
		spent += time.Since(b.since)
	}
	return max(b.Total-spent-time.Duration(share*float64(b.Total)), 0)
}

// Charge starts the clock, and returns the function that stops it. Work that goes on side
// by side is charged once.
func (b *Budget) Charge() (stop func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.users++; b.users == 1 {
		b.since = time.Now()
	}
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.users--; b.users == 0 {
			b.spent += time.Since(b.since)
		}
	}
}

// Spend starts the clock, and returns a context that ends when only a share of the total is left.
func (b *Budget) Spend(ctx context.Context, share float64) (_ context.Context, stop func()) {
	ctx, cancel := context.WithTimeout(ctx, b.Left(share))
	stopClock := b.Charge()
	return ctx, func() {
		cancel()
		stopClock()
	}
}
