package testrun

import (
	"cmp"
	"fmt"
	"os"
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

// UnfoundProgram returns the program that a line says was not found, or "".
func UnfoundProgram(line string) string {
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
	if !addedByPatch {
		run.Missing = cmp.Or(run.Missing, causeAndCure)
		run.lacks = append(run.lacks, Lack{name, causeAndCure})
	}
}

// A Lack is something that the tests need, and this machine does not have.
type Lack struct {
	Name string // the words by which a failure's message shows it
	Text string // what it is, and the cure
}

// Explains reports whether a failure is for want of it.
func (l Lack) Explains(failure Test) bool {
	return l.Name == "" || strings.Contains(failure.Message+failure.Output, l.Name)
}

// alsoFailsForOtherReasons reports whether tests ran, and one failed that has all it needs. That one can still be mended.
func (run *Run) alsoFailsForOtherReasons() bool {
	onlyLacksAreMissing := len(run.lacks) > 0 && run.Missing == run.lacks[0].Text
	return onlyLacksAreMissing && slices.ContainsFunc(WithoutEchoes(run.Tests), func(t Test) bool {
		isOwnFailure := t.Outcome == Fail && !t.IsCommand
		return isOwnFailure && !slices.ContainsFunc(run.lacks, func(l Lack) bool { return l.Explains(t) })
	})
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
		program := UnfoundProgram(line)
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

// UnsetVariable is the lack of a variable of the environment.
func UnsetVariable(name string) Lack {
	const cure = "sandbox.env: [%s] in your own config"
	if _, isSet := os.LookupEnv(name); isSet {
		return Lack{name, fmt.Sprintf("the sandbox does not pass on the variable %s; put "+cure, name, name)}
	}
	return Lack{name, fmt.Sprintf("the variable %s is not set; set it and put "+cure+", or write %s=VALUE there", name, name, name)}
}

// Unbuilt is the lack of something that the project's build makes. A failure shows it by name.
func (p Project) Unbuilt(what, name string) Lack {
	cure := "build the project first"
	if p.Has("Makefile") {
		cure = "run: make"
	}
	for _, t := range p.Toolchains {
		if t.BuildCommand != nil && t.BuildCommand(p) != "" {
			cure = "run: " + t.BuildCommand(p)
			break
		}
	}
	return Lack{name, what + " comes from a build that has not been made; " + cure}
}
