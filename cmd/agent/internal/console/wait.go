package console

import (
	"fmt"
	"strings"
	"time"

	"countersign/internal/cli"
	"countersign/internal/safetext"
)

const (
	tick     = 120 * time.Millisecond
	barWidth = 20
)

// A Wait is a spinner with the elapsed time, and perhaps a progress bar.
type Wait struct {
	console *Console
	outer   *Wait
	label   string
	start   time.Time
	bar     string
	timer   *time.Timer
}

// Wait shows a spinner on a terminal until the result's Done is called. Waits
// nest.
func (c *Console) Wait(label string) *Wait {
	c.mu.Lock()
	defer c.mu.Unlock()
	w := &Wait{console: c, outer: c.wait, label: safetext.Line(label), start: time.Now()}
	if c.wait = w; c.animate {
		w.timer = time.AfterFunc(tick, w.draw)
	}
	return w
}

// Doing says what is being waited for, or returns "".
func (c *Console) Doing() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.wait == nil {
		return ""
	}
	return strings.TrimSuffix(c.wait.label+c.wait.bar, ",")
}

// Progress adds a bar to the spinner, followed by text.
func (w *Wait) Progress(done, total int64, text string) {
	w.console.mu.Lock()
	defer w.console.mu.Unlock()
	w.bar = bar(done, total, text)
}

// Detail puts text after the spinner's label.
func (w *Wait) Detail(text string) {
	w.console.mu.Lock()
	defer w.console.mu.Unlock()
	w.bar = ": " + text + ","
}

func bar(done, total int64, text string) string {
	filled := int(max(min(done, total), 0) * barWidth / max(total, 1))
	return fmt.Sprintf(" [%s%s] %s", strings.Repeat("=", filled), strings.Repeat(" ", barWidth-filled), text)
}

// Done removes the spinner.
func (w *Wait) Done() {
	c := w.console
	c.mu.Lock()
	defer c.mu.Unlock()
	for link := &c.wait; *link != nil; link = &(*link).outer {
		if *link == w {
			*link = w.outer
			break
		}
	}
	if w.timer != nil {
		w.timer.Stop()
		w.timer = nil
	}
	c.erase()
}

func (w *Wait) draw() {
	c := w.console
	c.mu.Lock()
	defer c.mu.Unlock()
	if w.timer == nil {
		return
	}
	w.timer.Reset(tick)
	if c.wait != w || c.answer != nil && c.answer.column > 0 {
		return
	}
	elapsed := time.Since(w.start)
	line := fmt.Sprintf("%c %s%s %.0f s", `|/-\`[elapsed/tick%4], w.label, w.bar, elapsed.Seconds())
	// A line that wrapped could not be erased.
	fmt.Fprint(c.streams.Err, "\r\x1b[K", c.paint(dim, safetext.Cut(line, max(cli.Width(c.streams.Err), 20)-1)))
	c.drawn = true
}

func (c *Console) erase() {
	if c.drawn {
		fmt.Fprint(c.streams.Err, "\r\x1b[K")
		c.drawn = false
	}
}

// Tests shows a spinner that counts tests as they end. It has a bar if the number
// to expect is known. ended may be called on any goroutine.
func (c *Console) Tests(label string, expected int) (w *Wait, ended func(failed bool)) {
	w = c.Wait(label)
	var done, failures int
	return w, func(failed bool) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if done++; failed {
			failures++
		}
		count := fmt.Sprintf("%d run, %d failed,", done, failures)
		if w.bar = ": " + count; expected > 0 {
			w.bar = bar(int64(done), int64(expected), count)
		}
	}
}
