package testrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/script"
)

// ByExitCode names the runner of a command that no toolchain knows.
const ByExitCode = "command"

// AnyCommand returns a runner that starts argv as it is. If junit is empty, the
// command is judged by its exit code, and by its output if that is TAP.
func (p Project) AnyCommand(argv []string, junit string) *Runner {
	if len(argv) == 0 {
		return &Runner{Name: ByExitCode, Lacks: errors.New("the test command is empty; set test.command in .countersign.yaml")}
	}
	job := p.CommandJob(argv)
	r := &Runner{Name: ByExitCode, Command: argv, Program: job.Argv[0], Guarded: p.CommandGuards(argv)}
	if junit != "" {
		junit = path.Clean(filepath.ToSlash(junit))
		r.Name = "junit"
		job.Collect = []string{sandbox.Root + "/" + junit}
		if !filepath.IsLocal(strings.ReplaceAll(junit, "*", "x")) {
			r.Lacks = fmt.Errorf("the JUnit file %s is outside the workspace; name it by a relative path", junit)
		}
	}
	r.Start = func(ctx context.Context, run *Run) error {
		run.UseScript(shellCommands(argv))
		if junit != "" {
			return run.byJUnit(ctx, job, junit)
		}
		return run.ByOutput(ctx, job, strings.Join(argv, " "))
	}
	return r
}

// CommandJob returns the job of a command that no toolchain knows. The project's own
// programs come first on its PATH, as they do for the tests.
func (p Project) CommandJob(argv []string) sandbox.Job {
	job := sandbox.Job{Argv: argv}
	var folders []string
	for _, t := range p.Toolchains {
		job.Env = append(job.Env, t.Env...)
		if t.OwnPrograms != nil {
			folders = append(folders, t.OwnPrograms(p)...)
		}
	}
	if folders == nil {
		return job
	}
	job.Env = append(job.Env, "PATH="+strings.Join(append(folders, os.Getenv("PATH")), string(os.PathListSeparator)))
	for _, folder := range folders {
		if own, err := exec.LookPath(filepath.Join(folder, argv[0])); err == nil && filepath.Base(argv[0]) == argv[0] {
			job.Argv = slices.Concat([]string{own}, argv[1:])
			break
		}
	}
	return job
}

// shellCommands returns the commands of "sh -c 'a && b'", or nil for any other argv.
func shellCommands(argv []string) (commands []script.Command) {
	isShell := slices.Contains([]string{"sh", "bash", "dash", "zsh"}, ProgramName(argv[0]))
	if !isShell || len(argv) != 3 {
		return nil
	}
	if argv[1] != "-c" || !script.JoinsCommands(argv[2]) {
		return nil
	}
	for _, line := range script.Split(argv[2]) {
		commands = append(commands, script.Command{Line: line, Shell: argv[0]})
	}
	return commands
}

func (run *Run) byJUnit(ctx context.Context, job sandbox.Job, junit string) error {
	if err := run.Exec(ctx, job); err != nil || run.Missing != "" {
		return err
	}
	run.ReadJUnit(run.junitTest)
	if len(run.Result.Files) == 0 {
		run.Problem = "the command did not write " + junit + "\n" + run.Printed()
	}
	run.findAnyMissing("")
	return nil
}

// ByOutput runs a job, and reports it as one test with the given name. If the output
// is TAP, its tests become subtests. A run that stops before it prints any TAP thus
// still has a test of this name. Paths in the output may be relative to dirs.
func (run *Run) ByOutput(ctx context.Context, job sandbox.Job, name string, dirs ...string) error {
	isTAP, excerpt, err := run.ExecTAP(ctx, job, dirs...)
	if err != nil || run.Missing != "" {
		return err
	}
	t := Test{Name: name, Short: name, Outcome: Pass, IsCommand: true, Output: run.Output.String()}
	switch {
	case run.AnyFailed():
		t.Outcome = Fail
		t.Echo = true
		t.Message = "a subtest failed"
	case run.Result.TimedOut:
		run.Problem = run.Printed()
		t.Outcome = Fail
		t.Message = run.Interruption()
		t.Frames = run.stack(run.Problem, dirs...)
	case run.Result.ExitCode != 0:
		run.Problem = run.Printed()
		t.Outcome = Fail
		t.Frames = run.stack(excerpt+run.Problem, dirs...)
		t.Message = fmt.Sprintf("exit code %d\n%s", run.Result.ExitCode, cmp.Or(excerpt, run.Problem))
	case isTAP && !slices.ContainsFunc(run.Tests, func(t Test) bool { return t.Outcome == Pass }):
		t.Outcome = Skip
	}
	run.Tests = append(run.Tests, t)
	run.Finished = run.Finished || !isTAP
	run.findAnyMissing(excerpt)
	return nil
}
