package testrun

import (
	"bytes"
	"io"
	"time"
)

// A helper script prints one of these control bytes as each test ends. Its
// events can be read only after the run.
const (
	markEnded  = 0x06
	markFailed = 0x15
)

// Ended notes that a test has ended, and tells the user's display.
func (run *Run) Ended(outcome Outcome) {
	run.lastEnded.Store(new(time.Now()))
	if run.Progress != nil {
		run.Progress(outcome)
	}
}

// progressFilter takes the marks out of a job's output, and reports them.
type progressFilter struct {
	run  *Run
	rest io.Writer
}

func (f progressFilter) Write(p []byte) (int, error) {
	for text := p; ; {
		at := bytes.IndexAny(text, string([]byte{markEnded, markFailed}))
		if at < 0 {
			_, err := f.rest.Write(text)
			return len(p), err
		}
		if _, err := f.rest.Write(text[:at]); err != nil {
			return 0, err
		}
		if text[at] == markFailed {
			f.run.Ended(Fail)
		} else {
			f.run.Ended(Pass)
		}
		text = text[at+1:]
	}
}
