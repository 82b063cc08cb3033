package main

import (
	"sync"
	"time"
)

// A clock counts one attempt's time: what has passed, and what its replayed
// replies once took.
type clock struct {
	limit time.Duration
	up    chan struct{} // closed at the limit, or by expire

	mu      sync.Mutex
	start   time.Time
	timer   *time.Timer
	expired sync.Once
}

func startClock(limit time.Duration) *clock {
	c := &clock{limit: limit, up: make(chan struct{}), start: time.Now()}
	c.timer = time.AfterFunc(limit, c.expire)
	return c
}

func (c *clock) expire() { c.expired.Do(func() { close(c.up) }) }

func (c *clock) elapsed() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return time.Since(c.start)
}

func (c *clock) left() time.Duration { return c.limit - c.elapsed() }

// charge moves the clock on, at most to the limit, and reports whether time is left.
func (c *clock) charge(d time.Duration) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	left := max(0, c.limit-time.Since(c.start))
	c.start = c.start.Add(-min(d, left))
	c.timer.Reset(left - d)
	return d < left
}
