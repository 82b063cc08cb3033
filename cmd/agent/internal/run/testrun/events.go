package testrun

import (
	"bytes"
	"cmp"
	"embed"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/run/sandbox"
)

// EventsFile is where the helper scripts append one event a line, apart from
// whatever the tests print.
const EventsFile = sandbox.Scratch + "/events.jsonl"

// patchedFile lists the files of the patch, for a helper script to watch.
const patchedFile = "patched.txt"

// An event is one of:
//
//	began    a framework began; a script may start several
//	start    a test began
//	stop     a test ended, and its result comes later
//	stack    this is where the run is at present
//	result   a test or subtest ended
//	step     something that is no test passed or failed, such as a coverage threshold
//	read     code at a place opened the named file of the patch
//	again    a trace ran a failing test a second time
//	broken   a file does not compile or load
//	problem  something else failed outside any test
//	missing  something is not installed; it may be named
//	exit     code that is not the framework's ended the process
//	done     the framework reached its end
//	empty    the same, having found no tests
type event struct {
	Event, Name, Short, Group, Key string
	Process                        string // set when several processes run at once, each with one test at a time
	Outcome                        Outcome
	Message, Printed               string
	Echo                           bool
	Code                           *int // the exit code, if the tool or a later step would hide it
	Place                          Place
	Frames                         []Place // innermost first
	Stack                          string  // the frames as text, for a helper that cannot list them
	Lines                          map[string][]int
	Steps                          []Step
	Locals                         []Locals
	Compared, Libraries            []string
	Assertion                      bool
}

// Helpers returns the named files of an embedded folder "helpers", to be put in
// a job's scratch folder.
func Helpers(files embed.FS, names ...string) map[string][]byte {
	helpers := map[string][]byte{}
	for _, name := range names {
		helpers[name], _ = files.ReadFile("helpers/" + name) // the tests run every helper, so a wrong name shows there
	}
	return helpers
}

// ReadEvents takes in what the latest job's helper wrote.
func (run *Run) ReadEvents() {
	running := map[string]event{} // start events, by process or else by test name
	stacks := map[string]event{}  // the latest stack of each process
	frameworks := 0               // how many have begun and not ended
	exited := false
	for line := range bytes.Lines(run.Result.Files[EventsFile]) {
		var e event
		if json.Unmarshal(line, &e) != nil {
			continue // cut short by the end of the run
		}
		switch e.Event {
		case "began":
			frameworks++
		case "start":
			running[cmp.Or(e.Process, e.Name)] = e
			delete(stacks, e.Process)
		case "stop":
			delete(running, cmp.Or(e.Process, e.Name))
		case "stack":
			stacks[e.Process] = e
		case "result":
			maps.DeleteFunc(running, func(_ string, started event) bool { return started.Name == e.Name })
			run.Tests = append(run.Tests, run.testOf(e))
		case "step":
			run.ScriptSteps = append(run.ScriptSteps, Test{Name: e.Name, Short: e.Name, Outcome: e.Outcome, Message: e.Message, IsCommand: true, Output: e.Message})
		case "read":
			run.reads = append(run.reads, Read{Path: e.Name, By: run.File(e.Place.Path)})
		case "again":
			if i := slices.IndexFunc(run.Tests, func(t Test) bool { return t.Name == e.Name }); i >= 0 && e.Outcome == Fail {
				run.Tests[i].Again = run.ownLines(e.Lines)
			}
		case "broken":
			run.note(&run.BuildError, e)
		case "problem":
			run.note(&run.Problem, e)
		case "exit":
			run.note(&run.Problem, e)
			exited = true
			if e.Code != nil {
				run.Result.ExitCode = *e.Code
			}
		case "missing":
			run.Lacks(e.Name, e.Message)
		case "done", "empty":
			run.Finished = true
			run.Empty = e.Event == "empty" && len(run.Tests) == 0
			frameworks--
		}
	}
	allEnded := frameworks <= 0 && len(running) == 0
	if exited || !allEnded {
		run.Finished = false
	}
	if !run.Finished {
		run.interrupted(running, stacks)
	}
}

// interrupted says what was running when the run was cut short, and where.
func (run *Run) interrupted(running, stacks map[string]event) {
	for _, name := range slices.Sorted(maps.Keys(running)) {
		e := running[name]
		e.Outcome = Fail
		e.Message = run.Interruption()
		e.Frames, e.Stack = stacks[e.Process].Frames, stacks[e.Process].Stack
		run.Tests = append(run.Tests, run.testOf(e))
	}
	for _, process := range slices.Sorted(maps.Keys(stacks)) {
		if stack := stacks[process]; len(running) == 0 && len(run.framesOf(stack)) > 0 {
			stack.Message = "it was running outside any test"
			run.note(&run.Problem, stack)
		}
	}
}

// note adds an event's message to an account of failures, unless the account has it already.
func (run *Run) note(account *string, e event) {
	text := clip(cmp.Or(strings.TrimSpace(e.Message), "failed"), MaxMessage)
	frames := run.framesOf(e)
	if len(run.troubles) < maxTroubles {
		run.troubles = append(run.troubles, Test{Outcome: Fail, Message: text, Frames: frames, Libraries: e.Libraries})
	}
	if len(frames) > 0 {
		text += "\n  at " + frames[0].String()
	}
	if !strings.Contains(*account, text) && len(*account) < MaxOutput {
		*account += text + "\n"
	}
	for _, frame := range frames {
		run.Culprits = AddPlace(run.Culprits, frame)
	}
}

func (run *Run) framesOf(e event) []Place {
	var frames []Place
	for _, frame := range e.Frames {
		frames = AddPlace(frames, Place{run.File(frame.Path), frame.Line})
	}
	if frames == nil && e.Stack != "" {
		return run.Places(e.Stack)
	}
	return frames
}

func (run *Run) testOf(e event) Test {
	t := Test{Name: e.Name, Short: e.Short, Outcome: e.Outcome, Message: e.Message, Printed: e.Printed, Frames: run.framesOf(e), Group: e.Group, Key: e.Key, Echo: e.Echo}
	if t.Outcome != Pass && t.Outcome != Skip {
		t.Outcome = Fail
	}
	if file := run.File(e.Place.Path); file != "" {
		t.Place = Place{file, max(e.Place.Line, 1)}
	}
	// The outermost frame from the declaration on is the test itself; one above it is a wrapper.
	for _, frame := range t.Frames {
		if frame.Path == run.File(e.Place.Path) && frame.Line >= e.Place.Line {
			t.Place = frame
		}
	}
	t.Libraries = e.Libraries
	t.IsAssertion = e.Assertion
	if len(e.Compared) == 2 {
		t.Compared = e.Compared
	}
	t.Lines = run.ownLines(e.Lines)
	t.Steps = run.ownSteps(e.Steps)
	t.Locals = run.ownLocals(e.Locals)
	return t
}
