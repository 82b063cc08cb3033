// Package worker talks to a process that loads a project's tests once, and then
// runs a few of them on edit after edit.
//
// A worker lives in the sandbox. It reads a Request as a line of JSON, and prints
// a Result for each edit, in order. It is quick, and can be wrong: it only screens,
// and has no say in a verdict.
package worker

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"countersign/internal/diff"
)

// mark starts a result, among whatever the tests print.
const mark = "\x1ecountersign "

// A Request asks for some tests to be run on each of some edits.
type Request struct {
	Edits   []Edit  `json:"edits"`
	Coming  []Edit  `json:"coming"` // in later requests, for a worker that builds
	Tests   []Test  `json:"tests"`
	Seconds float64 `json:"seconds"` // for all the tests on one edit
	Observe bool    `json:"observe"` // fill in Result.Changed and Retyped, if the worker can
}

// Limit returns the time for one edit.
func (r Request) Limit() time.Duration { return time.Duration(r.Seconds * float64(time.Second)) }

// A Test is named as its runner names it.
type Test struct {
	Name  string `json:"name"`
	Short string `json:"short"`
	Group string `json:"group"`
	Key   string `json:"key"`
	File  string `json:"file"` // the file in which the test failed, or ""
}

// An Edit changes one file. The zero Edit changes nothing.
type Edit struct {
	Path  string `json:"path"`
	Hunks []Hunk `json:"hunks"` // in order
}

// A Hunk replaces Count lines from Line on. Lines are the same in any encoding,
// which offsets are not.
type Hunk struct {
	Line  int    `json:"line"`
	Count int    `json:"count"`
	Text  string `json:"text"`
}

// NewEdit returns the edit that turns one clean text of a file into another.
func NewEdit(path, before, after string) Edit {
	edit := Edit{Path: path}
	for _, c := range diff.Lines(before, after) {
		edit.Hunks = append(edit.Hunks, Hunk{c.Old.Line, c.Old.Count, after[c.New.Start:c.New.End]})
	}
	return edit
}

// Apply returns the lines from first to last, which count from 1, with the hunks
// that lie among them applied.
func (e Edit) Apply(lines []string, first, last int) string {
	var text strings.Builder
	next := first
	for _, h := range e.Hunks {
		if h.Line >= next && h.Line+h.Count <= last+1 {
			text.WriteString(strings.Join(lines[next-1:h.Line-1], "") + h.Text)
			next = h.Line + h.Count
		}
	}
	return text.String() + strings.Join(lines[next-1:last], "")
}

// A State is how far a worker got with an edit.
type State string

// The states.
const (
	Ran     State = "ran"
	Unbuilt State = "unbuilt" // the edit does not compile or load
	Slow    State = "slow"    // the time ran out, or the process died
	Unable  State = "unable"  // only a fresh run can try such an edit
)

// A Result is what came of one edit.
type Result struct {
	State  State   `json:"state"`
	Checks []Check `json:"checks"` // one for each test, if they ran
	// Unsure says that the edit may not have had its whole effect, as when its code
	// had already run while the project loaded.
	Unsure bool `json:"unsure"`
	// Changed is the share of the tests that pass with and without the edit, in which
	// its function had other values.
	Changed float64 `json:"changed"`
	Retyped bool    `json:"retyped"` // in one of those, the function gave another type
}

// A Check is how one test went.
type Check struct {
	Failures int     `json:"failures"` // of its assertions or subtests; 0 is a pass
	Line     int     `json:"line"`     // of the test's first failure, or 0
	Message  string  `json:"message"`
	Seconds  float64 `json:"seconds"`
}

// CrashFailures stands for the failures of a test that crashed before its end.
const CrashFailures = 1 << 20

// Serve is the main loop of a worker that is written in Go. It ends with its input.
func Serve(in io.Reader, out io.Writer, handle func(req Request, reply func(Result)) error) error {
	requests := json.NewDecoder(bufio.NewReader(in))
	for {
		var req Request
		if err := requests.Decode(&req); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		err := handle(req, func(r Result) {
			line, _ := json.Marshal(r) // it has only strings and finite numbers
			fmt.Fprintf(out, "\n%s%s\n", mark, line)
		})
		if err != nil {
			return err
		}
	}
}
