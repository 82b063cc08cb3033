package testrun

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/sandbox"
)

// eventsFile is where the helper scripts append one event a line, apart from
// whatever the tests print.
const eventsFile = sandbox.Scratch + "/events.jsonl"

// An event is one of:
//
//	start    a test began
//	stop     a test ended, and its result comes later
//	stack    this is where the run is at present
//	result   a test or subtest ended
//	broken   a file does not compile or load
//	problem  something else failed outside any test
//	missing  the test framework is not installed
//	exit     code that is not the framework's ended the process
//	done     the framework reached its end
//	empty    the same, having found no tests
type event struct {
	Event, Name, Short, Group, Key string
	Process                        string // where several run at once, each with one test at a time
	Outcome                        Outcome
	Message                        string
	Echo                           bool
	Code                           *int // of an exit, where the tool or a later step would hide it
	Place                          Place
	Frames                         []Place // innermost first
	Stack                          string  // or the same as text
	Lines                          map[string][]int
}

// readEvents takes in what the latest job's helper wrote.
func (a *attempt) readEvents() {
	running, stacks := map[string]event{}, map[string]event{}
	exited := false
	for line := range bytes.Lines(a.result.Files[eventsFile]) {
		var e event
		if json.Unmarshal(line, &e) != nil {
			continue // cut short by the end of the run
		}
		switch e.Event {
		case "start":
			running[cmp.Or(e.Process, e.Name)] = e
			delete(stacks, e.Process)
		case "stop":
			delete(running, cmp.Or(e.Process, e.Name))
		case "stack":
			stacks[e.Process] = e
		case "result":
			maps.DeleteFunc(running, func(_ string, started event) bool { return started.Name == e.Name })
			a.tests = append(a.tests, a.testOf(e))
		case "broken":
			a.note(&a.broken, e)
		case "problem":
			a.note(&a.problem, e)
		case "exit":
			a.note(&a.problem, e)
			if exited = true; e.Code != nil {
				a.result.ExitCode = *e.Code
			}
		case "missing":
			a.missing = e.Message
		case "done", "empty":
			a.finished, a.empty = true, e.Event == "empty"
		}
	}
	a.finished = a.finished && !exited && len(running) == 0
	if !a.finished {
		a.interrupted(running, stacks)
	}
}

// interrupted says what was running when the run was cut short, and where.
func (a *attempt) interrupted(running, stacks map[string]event) {
	for _, name := range slices.Sorted(maps.Keys(running)) {
		e := running[name]
		e.Outcome, e.Message = Fail, a.interruption()
		e.Frames, e.Stack = stacks[e.Process].Frames, stacks[e.Process].Stack
		a.tests = append(a.tests, a.testOf(e))
	}
	for _, process := range slices.Sorted(maps.Keys(stacks)) {
		if stack := stacks[process]; len(running) == 0 && len(a.framesOf(stack)) > 0 {
			stack.Message = "it was running outside any test"
			a.note(&a.problem, stack)
		}
	}
}

// note adds an event to an account, unless another file gave the same one.
func (a *attempt) note(account *string, e event) {
	text, frames := clip(cmp.Or(strings.TrimSpace(e.Message), "failed"), maxMessage), a.framesOf(e)
	if len(frames) > 0 {
		text += "\n  at " + frames[0].String()
	}
	if !strings.Contains(*account, text) && len(*account) < maxOutput {
		*account += text + "\n"
	}
	for _, frame := range frames {
		a.culprits = addPlace(a.culprits, frame)
	}
}

func (a *attempt) framesOf(e event) []Place {
	var frames []Place
	for _, frame := range e.Frames {
		frames = addPlace(frames, Place{a.file(frame.Path), frame.Line})
	}
	if frames == nil && e.Stack != "" {
		return a.places(e.Stack)
	}
	return frames
}

func (a *attempt) testOf(e event) Test {
	t := Test{Name: e.Name, Short: e.Short, Outcome: e.Outcome, Message: e.Message, Frames: a.framesOf(e), group: e.Group, key: e.Key, echo: e.Echo}
	if t.Outcome != Pass && t.Outcome != Skip {
		t.Outcome = Fail
	}
	if file := a.file(e.Place.Path); file != "" {
		t.Place = Place{file, max(e.Place.Line, 1)}
	}
	// The outermost frame from the declaration on is the test itself; one above it is a wrapper.
	for _, frame := range t.Frames {
		if frame.Path == a.file(e.Place.Path) && frame.Line >= e.Place.Line {
			t.Place = frame
		}
	}
	for name, lines := range e.Lines {
		if file := a.file(name); file != "" {
			if t.Lines == nil {
				t.Lines = map[string][]int{}
			}
			t.Lines[file] = lines
		}
	}
	return t
}
