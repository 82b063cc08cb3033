package testrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"countersign/cmd/agent/internal/sandbox"
	"countersign/workspace"
)

// maxTests bounds a report. A run with more is Incomplete.
const maxTests = 200_000

// An attempt is one runner's part in one Run. The runner starts its jobs
// through it and notes what it finds; report draws the conclusion, so that
// every runner has the same idea of a pass.
type attempt struct {
	Request
	ws       *workspace.Workspace
	executor Executor
	output   capture
	owned    map[string]bool
	result   sandbox.Result // of the latest job
	elapsed  time.Duration  // of all jobs

	tests    []Test
	finished bool    // the tool said that it reached its end
	empty    bool    // a non-zero exit code only means that there are no tests
	broken   string  // why the code does not build or load
	missing  string  // what is not installed, and the cure
	problem  string  // any other failure outside a test
	culprits []Place // where broken or problem points, if the text does not say
}

// exec runs a job with the request's patch, in the time that is left.
func (a *attempt) exec(ctx context.Context, job sandbox.Job) (err error) {
	job.Patch = a.Patch
	job.Env = append(slices.Clip(job.Env), "NO_COLOR=1")
	job.Timeout = a.left()
	if job.Stdout == nil {
		job.Stdout = &a.output
	}
	if job.Stderr == nil {
		job.Stderr = job.Stdout
	}
	a.result, err = a.executor.Run(ctx, job)
	a.elapsed += a.result.Elapsed
	if errors.Is(err, sandbox.ErrNotFound) {
		a.missing, a.result.ExitCode = notInstalled(job.Argv[0]).Error(), -1
		return nil
	}
	return err
}

func (a *attempt) left() time.Duration { return max(a.Timeout-a.elapsed, time.Millisecond) }

func (a *attempt) failed() bool {
	return slices.ContainsFunc(a.tests, func(t Test) bool { return t.Outcome == Fail })
}

// interruption says why the test that was running has no result.
func (a *attempt) interruption() string {
	switch {
	case a.result.TimedOut:
		return "timed out: the test did not end (an endless loop or wait?)"
	case a.result.Limit != "":
		return "the test went past its limit on " + a.result.Limit
	}
	return "the process exited or crashed during this test"
}

func (a *attempt) status() Status {
	switch {
	case a.missing != "":
		return MissingProgram
	case a.result.TimedOut:
		return TimedOut
	case a.broken != "":
		return BuildError
	case !a.finished || len(a.tests) >= maxTests:
		return Incomplete
	case a.failed() || a.problem != "" || a.result.ExitCode != 0 && !a.empty:
		return Failed
	case a.empty || !slices.ContainsFunc(a.tests, func(t Test) bool { return t.Outcome == Pass }):
		return NoTests
	}
	return Passed
}

func (a *attempt) report(runner string) *Report {
	r := &Report{Status: a.status(), Tests: a.tests, ExitCode: a.result.ExitCode, Elapsed: a.elapsed}
	r.problem = a.clean(cmp.Or(a.missing, a.broken, a.problem), maxOutput)
	r.Output = cmp.Or(a.missing, a.readable(), r.problem)
	if a.result.Limit != "" {
		r.Output += "\nthe run went past its limit on " + a.result.Limit
	}
	if r.Places = a.culprits; r.Places == nil && r.Status != Passed && (r.problem != "" || !a.failed()) {
		r.Places = a.places(cmp.Or(r.problem, r.Output))
	}
	seen := make(map[string]int, len(r.Tests))
	for i := range r.Tests {
		t := &r.Tests[i]
		t.runner, t.Message = runner, a.clean(t.Message, maxMessage)
		t.Name, t.Short = steady(a.relative(plain(t.Name))), plain(t.Short)
		for name := t.Name; seen[t.Name] > 0; t.Name = fmt.Sprintf("%s #%d", name, seen[name]) {
			seen[name]++
		}
		seen[t.Name] = 1
	}
	return r
}

// readable returns what the jobs printed, cleaned.
func (a *attempt) readable() string {
	text := timing().ReplaceAllString(plain(a.output.String()), "")
	return a.clean(withoutLines(text, ourOwn()), maxOutput)
}

func (a *attempt) clean(text string, limit int) string {
	return clip(strings.TrimSpace(steady(a.relative(plain(text)))), limit)
}
