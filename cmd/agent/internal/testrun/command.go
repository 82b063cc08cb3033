package testrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"strings"

	"countersign/cmd/agent/internal/sandbox"
)

// ByExitCode is the name of the runner that knows nothing else of a command.
const ByExitCode = "command"

// AnyCommand returns a runner that starts argv as it is. If junit is empty, the
// whole command counts as one test.
func (p Project) AnyCommand(argv []string, junit string) *Runner {
	if len(argv) == 0 {
		return &Runner{Name: ByExitCode, Lacks: errors.New("the test command is empty; set test.command in .countersign.yaml")}
	}
	r := &Runner{Name: ByExitCode, Command: argv, Program: argv[0], Guarded: p.CommandGuards(argv)}
	job := sandbox.Job{Argv: argv}
	for _, t := range p.Toolchains {
		job.Env = append(job.Env, t.Env...)
	}
	if junit != "" {
		junit = path.Clean(filepath.ToSlash(junit))
		r.Name, job.Collect = "junit", []string{sandbox.Root + "/" + junit}
		if !filepath.IsLocal(strings.ReplaceAll(junit, "*", "x")) {
			r.Lacks = fmt.Errorf("the JUnit file %s is outside the workspace; name it by a relative path", junit)
		}
	}
	r.Start = func(ctx context.Context, run *Run) error {
		job, first := job, &complaint{}
		lines := &LineWriter{Each: first.add}
		job.Stdout = io.MultiWriter(&run.Output, lines)
		if err := run.Exec(ctx, job); err != nil || run.Missing != "" {
			return err
		}
		if junit == "" {
			lines.Flush()
			run.byExitCode(strings.Join(argv, " "), string(first.text))
		} else if run.ReadJUnit(run.junitTest); len(run.Result.Files) == 0 {
			run.Problem = "the command did not write " + junit + "\n" + run.Printed()
		}
		return nil
	}
	return r
}

// A complaint is the output from the first line that reads like a failure,
// which in a long run lies in neither of the ends that are kept.
type complaint struct{ text []byte }

var failureLine = Pattern(`^\W*(not ok |FAIL|ERROR:|Traceback \(|\d+ failing|Failures?:|panic:)|^\s*[✖✘✗]|\b(\w+Error|error): `)

func (c *complaint) add(line []byte) {
	line = line[:min(len(line), MaxMessage/4)]
	if len(c.text) < MaxMessage*2/3 && (c.text != nil || failureLine().Match(line)) {
		c.text = append(append(c.text, line...), '\n')
	}
}

// byExitCode reports the whole command as one test.
func (run *Run) byExitCode(name, complaint string) {
	t := Test{Name: name, Short: name, Outcome: Pass}
	if run.Result.ExitCode != 0 || run.Result.TimedOut {
		run.Problem = run.Printed()
		complaint = timing().ReplaceAllString(complaint, "")
		t.Outcome, t.Frames = Fail, run.stack(run.Problem)
		t.Message = fmt.Sprintf("exit code %d\n%s", run.Result.ExitCode, cmp.Or(complaint, run.Problem))
		if run.Result.TimedOut {
			t.Message = run.Interruption()
		}
	}
	run.Tests, run.Finished = []Test{t}, true
}
