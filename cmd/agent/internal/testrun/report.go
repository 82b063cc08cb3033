package testrun

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Status is how a whole run ended. Only Passed is a pass.
type Status string

// The statuses.
const (
	Passed         Status = "passed"
	Failed         Status = "failed"
	BuildError     Status = "build-error"
	NoTests        Status = "no-tests"
	MissingProgram Status = "missing-program"
	TimedOut       Status = "timed-out"
	Incomplete     Status = "incomplete" // the run ended before its tests did, whatever the exit code
)

// Outcome is how one test ended.
type Outcome string

// The outcomes. An expected failure is a Skip, so that marking a failing test
// as one never looks like a fix.
const (
	Pass Outcome = "pass"
	Fail Outcome = "fail"
	Skip Outcome = "skip"
)

// Place is a line of a file inside the workspace. The zero Place is unknown.
type Place struct {
	Path string
	Line int
}

func (p Place) String() string { return fmt.Sprintf("%s:%d", p.Path, p.Line) }

// Test is one test of one run. A subtest is a Test too, listed before its parent.
type Test struct {
	Name    string // unique, and stable between runs
	Short   string // the function or title
	Outcome Outcome
	Message string           // bounded; the first line is the gist
	Place   Place            // where in the test it failed, or else where it is declared
	Frames  []Place          // innermost first
	Lines   map[string][]int // executed lines by file, sorted, under Request.Cover

	runner string // which runner of the suite ran it
	group  string // the file, package or class by which that runner selects it
	key    string // and the name within that group
	echo   bool   // it failed only because a subtest did
}

// Report is what one run found. A test that was running when the run was cut
// short is listed as failed; one that never started is not listed.
type Report struct {
	Status   Status
	Tests    []Test
	Places   []Place // compiler errors, or places named in output with no test
	Output   string  // bounded head and tail, readable
	ExitCode int
	Elapsed  time.Duration

	problem string // what went wrong outside any test, where the runner can tell it from the rest of Output
}

// Count returns the number of tests with that outcome.
func (r *Report) Count(o Outcome) int {
	n := 0
	for i := range r.Tests {
		if r.Tests[i].Outcome == o {
			n++
		}
	}
	return n
}

// Failures returns the tests that failed, in order.
func (r *Report) Failures() []Test {
	var failed []Test
	for _, t := range r.Tests {
		if t.Outcome == Fail {
			failed = append(failed, t)
		}
	}
	return failed
}

// Text describes the run for a model in at most limit bytes, with any cut
// marked. Equal failures give equal text.
func (r *Report) Text(limit int) string {
	failed := slices.DeleteFunc(r.Failures(), func(t Test) bool { return t.echo })
	text := r.headline()
	if detail := r.problem; detail != "" {
		text += "\n" + clip(detail, (limit-len(text)-1)/min(len(failed)+1, 2))
	} else if len(failed) == 0 && r.Status != Passed && r.Output != "" {
		text += "\n" + clip(r.Output, limit-len(text)-1)
	}
	const roomForMark, leastEach = 40, 300
	for i, t := range failed {
		if gist, rest, _ := strings.Cut(t.Message, "\n"); strings.Contains(text, rest) && r.problem != "" {
			t.Message = gist
		}
		left := limit - len(text) - roomForMark
		if i > 0 && left < min(leastEach, len(t.text(limit))) {
			text += fmt.Sprintf("\n[cut: %d more failures]", len(failed)-i)
			break
		}
		text += "\n" + t.text(max(left/(len(failed)-i), min(left, leastEach)))
	}
	return clip(text, limit)
}

func (r *Report) headline() string {
	pass, fail, skip := r.Count(Pass), r.Count(Fail), r.Count(Skip)
	counts := fmt.Sprintf("%d of %d tests pass", pass, pass+fail)
	if skip > 0 {
		counts += fmt.Sprintf(", %d skipped", skip)
	}
	switch r.Status {
	case BuildError:
		return "the code does not build or load:"
	case MissingProgram:
		return "the tests cannot start:"
	case NoTests:
		if skip > 0 {
			return fmt.Sprintf("no tests ran: all %d are skipped", skip)
		}
		return "no tests ran"
	case TimedOut:
		return "the run timed out before its tests ended"
	case Incomplete:
		return fmt.Sprintf("the run stopped before its tests ended, with exit code %d", r.ExitCode)
	case Failed:
		if fail == 0 {
			return fmt.Sprintf("the test command failed with exit code %d, and named no failing test", r.ExitCode)
		}
	}
	return counts
}

// text cuts the message, which starts with its gist, to fit between the name and the frames.
func (t Test) text(limit int) string {
	const maxShown, mark = 4, " [cut]"
	name, message, frames := "FAIL "+t.Name, "", ""
	if t.Place.Path != "" {
		name += " (" + t.Place.String() + ")"
	}
	for _, frame := range t.Frames[:min(len(t.Frames), maxShown)] {
		if frame != t.Place {
			frames += "\n  at " + frame.String()
		}
	}
	if t.Message != "" {
		message = "\n  " + strings.ReplaceAll(t.Message, "\n", "\n  ")
	}
	if room := max(limit-len(name)-len(frames), limit/2, len(mark)); len(message) > room {
		message = strings.ToValidUTF8(message[:room-len(mark)], "") + mark
	}
	return clip(name+message+frames, limit)
}
