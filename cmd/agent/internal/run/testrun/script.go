package testrun

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/script"
)

// WholeOutput is how many bytes of a command's output are kept, to compare its complaints.
const WholeOutput = 2 << 20

var failingTAP = Pattern(`(?m)^\s*not ok\b`)

// UseScript has the next job run these commands, in place of its own.
func (run *Run) UseScript(commands []script.Command) { run.script = commands }

func (run *Run) withScript(job sandbox.Job) sandbox.Job {
	if run.script == nil {
		return job
	}
	return script.Into(job, run.script, path.Base(EventsFile))
}

// readScript notes how each command of the latest job's script ended.
func (run *Run) readScript() {
	commands := run.script
	events := run.Result.Files[EventsFile]
	read := 0 // how many bytes of events belong to earlier commands
	run.script = nil
	endings := script.Endings(run.Result)
	for i, ending := range endings[:min(len(endings), len(commands))] {
		command := commands[i]
		end := min(max(ending.Watched, read), len(events))
		ownEvents := events[read:end]
		read = end
		run.Result.ExitCode = cmp.Or(run.Result.ExitCode, ending.ExitCode)
		failed := ending.ExitCode != 0
		if failed && script.JoinsCommands(command.Line) {
			run.Stopped = true
		}
		switch {
		case failed && command.Builds:
			run.BuildError += cmp.Or(ending.Output, command.Line+" failed")
		case failed && testsFailed(ownEvents, ending.Output):
			// The command's tests say what failed. Whether it has another fault cannot be seen.
		default:
			run.ScriptSteps = append(run.ScriptSteps, run.stepOf(command, ending))
		}
	}
}

func (run *Run) stepOf(command script.Command, ending script.Ending) Test {
	name := command.Line
	if dir := cmp.Or(command.Dir, "."); dir != "." {
		name = dir + " > " + name
	}
	step := Test{Name: name, Short: name, Outcome: Pass, IsCommand: true, Output: ending.Output}
	if ending.ExitCode != 0 {
		step.Outcome = Fail
		step.Message = fmt.Sprintf("exit code %d", ending.ExitCode)
	}
	return step
}

// testsFailed reports whether a command's events, or else its TAP, name a failure.
func testsFailed(events []byte, output string) bool {
	return reportsFailure(events) || failingTAP().MatchString(output)
}

// reportsFailure reports whether any of these events is of something that went wrong.
func reportsFailure(events []byte) bool {
	for line := range bytes.Lines(events) {
		var e event
		if json.Unmarshal(line, &e) != nil {
			continue
		}
		if e.Outcome == Fail || slices.Contains([]string{"broken", "problem", "exit"}, e.Event) {
			return true
		}
	}
	return false
}

// FailedSteps returns the steps that failed, in order.
func (r *Report) FailedSteps() []Test {
	return Filter(r.ScriptSteps, func(step Test) bool { return step.Outcome == Fail })
}

// TestsAndSteps returns all that has an outcome.
func (r *Report) TestsAndSteps() []Test { return slices.Concat(r.Tests, r.ScriptSteps) }

// failureOutsideTests returns what went wrong outside the tests, where that can be told from the rest of Output.
func (r *Report) failureOutsideTests() string {
	var texts []string
	for _, step := range r.FailedSteps() {
		texts = append(texts, step.Name+" fails:\n"+clip(step.Output, MaxOutput/2))
	}
	return cmp.Or(r.problem, strings.Join(texts, "\n"))
}
