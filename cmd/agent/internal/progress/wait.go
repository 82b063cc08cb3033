package progress

import (
	"fmt"
	"sync"
)

// A Wait is some work that takes time.
type Wait struct {
	Label  string
	stream Stream
}

// Wait begins a wait, which lasts until its Done is called.
func (s Stream) Wait(label string) *Wait {
	w := &Wait{Label: label, stream: s}
	s.Send(Began{w})
	return w
}

// Advance says how far the work has come. Total is 0 if that is not known.
func (w *Wait) Advance(done, total int64, text string) { w.stream.Send(Advanced{w, done, total, text}) }

// Done ends the wait.
func (w *Wait) Done() { w.stream.Send(Ended{w}) }

// CountTests returns a function to call, on any goroutine, as each test ends. Expected is 0
// if the number of tests is not known.
func (w *Wait) CountTests(expected int) func(failed bool) {
	var mu sync.Mutex
	var done, failures int
	return func(failed bool) {
		mu.Lock()
		defer mu.Unlock()
		done++
		if failed {
			failures++
		}
		w.Advance(int64(done), int64(expected), fmt.Sprintf("%d run, %d failed", done, failures))
	}
}
