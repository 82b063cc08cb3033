package testrun

import (
	"cmp"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/run/sandbox"
)

// notFound has the ways in which shells, env and task runners say that there is no such program.
var notFound = Pattern(`^(?:\S+: )?command not found: ([\w.+-]+)$` +
	`|^\S[^:]*: (?:(?:line )?\d+: )?(?:exec: )?([\w.+-]+): [Cc]ommand not found$` +
	`|^(?:\S[^:]*: (?:line )?\d+|\S*sh): (?:exec: )?([\w.+-]+): not found$` +
	`|^(?:\S*env|g?make(?:\[\d+\])?): ['‘]?([\w+-]+)['’]?: No such file or directory$` +
	`|^'([\w.+-]+)' is not recognized as an internal or external command`)

// unfoundProgram returns the program that a line says was not found, or "".
func unfoundProgram(line string) string {
	if !strings.Contains(line, "not ") && !strings.Contains(line, "No such") {
		return ""
	}
	if m := notFound().FindStringSubmatch(strings.TrimSpace(line)); m != nil {
		return cmp.Or(m[1:]...)
	}
	return ""
}

// Causes pair the patterns by which a failed build shows what this machine lacks
// with what to tell the user. In that text, {} stands for what the pattern's groups caught.
type Causes [][2]string

// In returns the text of the first cause that output shows, or "".
func (causes Causes) In(output string) string {
	for _, cause := range causes {
		if m := regexp.MustCompile(cause[0]).FindStringSubmatch(output); m != nil {
			return strings.Replace(cause[1], "{}", strings.Join(m[1:], ""), 1)
		}
	}
	return ""
}

// Lacks notes that the run failed for want of something that is not installed. If
// the patch brought that name in, the fault is the patch's and stays a failure.
func (run *Run) Lacks(name, causeAndCure string) {
	addedByPatch := name != "" && slices.ContainsFunc(run.Patch, func(f sandbox.File) bool {
		return hasWord(string(f.Bytes), name) && !hasWord(run.project.Text(f.Path), name)
	})
	if run.Missing == "" && !addedByPatch {
		run.Missing = causeAndCure
	}
}

// FailureText returns all that the run has said of its failures, or "" if it has none.
func (run *Run) FailureText() string {
	texts := []string{run.BuildError, run.Problem}
	for _, t := range run.Tests {
		if t.Outcome == Fail {
			texts = append(texts, t.Message)
		}
	}
	if run.Result.ExitCode != 0 && !run.AnyFailed() {
		texts = append(texts, run.Printed())
	}
	return strings.TrimSpace(Plain(strings.Join(texts, "\n")))
}

// FindMissingProgram looks in the text of failures for a program that a shell could not find, and notes it.
func (run *Run) FindMissingProgram(failures string) {
	for line := range strings.Lines(failures) {
		program := unfoundProgram(line)
		if program == "" {
			continue
		}
		if _, err := exec.LookPath(program); err != nil {
			run.Lacks(program, run.project.MissingStep(program).Error())
		}
	}
}

// MissingStep is the error for a program that the test command needs on its way.
func (p Project) MissingStep(program string) error {
	what := cmp.Or(p.program(program).Install, "it")
	return fmt.Errorf("the test command needs %s, which was not found; install %s and put it on PATH", program, what)
}

// findAnyMissing asks every toolchain, since the command could have started any.
func (run *Run) findAnyMissing(excerpt string) {
	failures := run.FailureText()
	if failures == "" || run.Result.TimedOut {
		return
	}
	failures += "\n" + excerpt
	for _, t := range run.project.Toolchains {
		if t.FindMissing != nil {
			t.FindMissing(run.project, run, failures)
		}
	}
	run.FindMissingProgram(failures)
}
