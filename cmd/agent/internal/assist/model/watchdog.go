package model

import (
	"context"
	"time"
)

// A watchdog ends an exchange that gets no further. Bytes alone do not reset it:
// a stuck server can send pings and empty chunks for ever.
type watchdog struct {
	timer    *time.Timer
	patience time.Duration
}

func (w watchdog) reset() { w.resetAfter(0) }

func (w watchdog) resetAfter(pause time.Duration) { w.timer.Reset(pause + w.patience) }

type watchdogKey struct{}

// stallTimer returns the watchdog of the call that made ctx.
func stallTimer(ctx context.Context) watchdog {
	w, _ := ctx.Value(watchdogKey{}).(watchdog)
	return w
}
