package console

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"countersign/cmd/agent/internal/progress"
	"countersign/internal/cli"
	"countersign/internal/safetext"
)

const (
	tick     = 120 * time.Millisecond
	barWidth = 20
)

// A spinner shows a wait with its elapsed time, and perhaps a bar.
type spinner struct {
	wait   *progress.Wait
	start  time.Time
	detail string // what follows the label
	timer  *time.Timer
}

func (c *Console) beginWait(wait *progress.Wait) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := &spinner{wait: wait, start: time.Now()}
	c.spinners = append(c.spinners, s)
	if c.animate {
		s.timer = time.AfterFunc(tick, func() { c.spin(s) })
	}
}

func (c *Console) advanceWait(e progress.Advanced) {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := c.indexOf(e.Wait)
	switch {
	case i < 0:
	case e.Total == 0:
		c.spinners[i].detail = ": " + e.Text + ","
	default:
		filled := int(max(min(e.Done, e.Total), 0) * barWidth / e.Total)
		c.spinners[i].detail = fmt.Sprintf(" [%s%s] %s,", strings.Repeat("=", filled), strings.Repeat(" ", barWidth-filled), e.Text)
	}
}

func (c *Console) endWait(wait *progress.Wait) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := c.indexOf(wait); i >= 0 {
		if timer := c.spinners[i].timer; timer != nil {
			timer.Stop()
		}
		c.spinners = slices.Delete(c.spinners, i, i+1)
	}
	c.erase()
}

func (c *Console) indexOf(wait *progress.Wait) int {
	return slices.IndexFunc(c.spinners, func(s *spinner) bool { return s.wait == wait })
}

func (s *spinner) String() string { return safetext.Line(s.wait.Label + s.detail) }

// Doing says what is being waited for, or returns "".
func (c *Console) Doing() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.spinners) == 0 {
		return ""
	}
	return strings.TrimSuffix(c.spinners[len(c.spinners)-1].String(), ",")
}

// spin draws a spinner again, if it is the innermost one.
func (c *Console) spin(s *spinner) {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := c.indexOf(s.wait)
	if i < 0 {
		return
	}
	s.timer.Reset(tick)
	isInAnswer := c.answer != nil && c.answer.column > 0
	if i < len(c.spinners)-1 || isInAnswer {
		return
	}
	elapsed := time.Since(s.start)
	glyph := `|/-\`[elapsed/tick%4]
	line := fmt.Sprintf("%c %s %.0f s", glyph, s, elapsed.Seconds())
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
