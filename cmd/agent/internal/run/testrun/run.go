package testrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/script"
)

// MaxTests bounds a report. A run with more is Incomplete.
const MaxTests = 200_000

// A Run is one runner's part in a run of the suite. The runner starts its jobs
// through it and notes what it finds. The conclusion is drawn here, so that every
// runner has the same idea of a pass.
type Run struct {
	Request
	Tracing Tracing        // for Runner.Trace
	Output  Capture        // what the jobs printed
	Result  sandbox.Result // of the latest job

	Tests      []Test
	Finished   bool    // the tool said that it reached its end
	Empty      bool    // a non-zero exit code only means that there are no tests
	BuildError string  // why the code does not build or load
	Missing    string  // what is not installed, and the cure
	Problem    string  // any other failure outside a test
	Culprits   []Place // where BuildError or Problem points, if the text does not say

	// These three are passed on to the Report, which describes them.
	ScriptSteps []Test
	Stopped     bool
	LeftOut     []string

	reads     []Read
	lacks     []Lack
	troubles  []Test
	unreached []string
	busy      []string
	bare      []string
	compared  []byte
	rewritten map[string][]byte
	script    []script.Command // for the next job
	project   Project
	executor  Executor
	elapsed   time.Duration             // of all jobs
	unread    []string                  // files of the patch that no job has read
	lastEnded atomic.Pointer[time.Time] // when a test last ended
	slow      bool                      // the time ran out while tests were still ending
	owned     map[string]bool           // by path: whether it is a file of the project's own
	temp      *regexp.Regexp
}

// Exec runs a job with the request's patch, in the time that is left.
func (run *Run) Exec(ctx context.Context, job sandbox.Job) (err error) {
	job = run.withComparison(run.withScript(job))
	job.Patch = run.Patch
	job.Env = append(slices.Clip(job.Env), "NO_COLOR=1")
	if slices.Contains(job.Collect, EventsFile) && len(run.Patch) > 0 {
		job.Helpers[patchedFile] = []byte(strings.Join(run.patchedPaths(), "\n"))
	}
	job.Timeout = run.TimeLeft()
	job.Collect = slices.Concat(job.Collect, run.updateGlobs())
	if job.Stdout == nil {
		job.Stdout = progressFilter{run, &run.Output}
	}
	if job.Stderr == nil {
		job.Stderr = job.Stdout
	}
	run.Result, err = run.executor.Run(ctx, job)
	run.readScript()
	run.takeRewritten()
	run.compared = append(run.compared, run.Result.Files[comparedFile]...)
	delete(run.Result.Files, comparedFile)
	run.unreached = append(run.unreached, run.Result.Unreached...)
	run.busy = append(run.busy, run.Result.Busy...)
	run.elapsed += run.Result.Elapsed
	run.unread = Intersection(run.unread, run.Result.Unread)
	if last := run.lastEnded.Load(); last != nil {
		run.slow = run.Result.TimedOut && time.Since(*last) < run.Timeout/4
	}
	if errors.Is(err, sandbox.ErrNotFound) {
		run.Missing = run.project.notInstalled(job.Argv[0]).Error()
		run.Result.ExitCode = -1
		return nil
	}
	return err
}

func (run *Run) patchedPaths() (paths []string) {
	for _, f := range run.Patch {
		paths = append(paths, f.Path)
	}
	return paths
}

// TimeLeft returns how much of the time limit the jobs have not used.
func (run *Run) TimeLeft() time.Duration { return max(run.Timeout-run.elapsed, time.Millisecond) }

// AnyFailed reports whether a test has failed.
func (run *Run) AnyFailed() bool {
	return slices.ContainsFunc(run.Tests, func(t Test) bool { return t.Outcome == Fail })
}

// Interruption says why the test that was running has no result.
func (run *Run) Interruption() string {
	switch {
	case run.Result.TimedOut:
		return "timed out: the test did not end (an endless loop or wait?)"
	case run.Result.Limit != "":
		return "the test " + run.pastLimit()
	}
	return Crashed
}

func (run *Run) pastLimit() string {
	return "went past its limit on " + run.Result.Limit + " (" + run.Result.Cap + ")"
}

// Crashed starts the message of a test during which the process ended.
const Crashed = "the process exited or crashed during this test"

func (run *Run) status() Status {
	switch {
	case run.Missing != "":
		return MissingProgram
	case run.Result.TimedOut:
		return TimedOut
	case run.BuildError != "":
		return BuildError
	case !run.Finished || len(run.Tests) >= MaxTests:
		return Incomplete
	case run.AnyFailed(), run.Problem != "", run.Result.ExitCode != 0 && !run.Empty:
		return Failed
	case run.Empty || !slices.ContainsFunc(run.Tests, func(t Test) bool { return t.Outcome == Pass }):
		return NoTests
	}
	return Passed
}

func (run *Run) report(runner string) *Report {
	if run.alsoFailsForOtherReasons() {
		run.Missing = ""
	}
	r := &Report{Status: run.status(), Tests: run.Tests, ExitCode: run.Result.ExitCode, Elapsed: run.elapsed, Unread: run.unread, Slow: run.slow}
	r.problem = run.clean(cmp.Or(run.Missing, run.BuildError, run.Problem), MaxOutput)
	r.Output = cmp.Or(run.Missing, run.Printed(), r.problem)
	if run.Result.Limit != "" {
		r.Output += "\nthe run " + run.pastLimit()
	}
	r.ScriptSteps = run.ScriptSteps
	r.Stopped = run.Stopped
	r.LeftOut = run.LeftOut
	r.Busy = slices.Compact(slices.Sorted(slices.Values(run.busy)))
	r.Reads = run.reads
	r.Lacks = run.lacks
	r.Unreached = run.unreached
	r.Bare = run.bare
	r.Rewritten = run.rewritten
	r.Compared = run.compared
	r.troubles = run.troubles
	for i := range r.troubles {
		r.troubles[i].Message = run.clean(r.troubles[i].Message, MaxMessage)
	}
	run.cleanTests(r.Tests, runner)
	run.cleanTests(r.ScriptSteps, runner)
	r.Places = run.Culprits
	testsExplainFailure := r.problem == "" && run.AnyFailed()
	failedOutsideTests := r.Status != Passed && !testsExplainFailure
	if r.Places == nil && failedOutsideTests {
		r.Places = run.Places(cmp.Or(r.failureOutsideTests(), r.Output))
	}
	return r
}

// cleanTests cleans what the tests say, and gives each a name of its own.
func (run *Run) cleanTests(tests []Test, runner string) {
	seen := make(map[string]int, len(tests))
	for i := range tests {
		t := &tests[i]
		t.runner = runner
		t.Message = run.clean(t.Message, MaxMessage)
		t.Printed = run.clean(t.Printed, MaxMessage)
		if t.Output != "" {
			t.Output = run.clean(timing().ReplaceAllString(t.Output, ""), WholeOutput)
		}
		t.Name = run.withoutVaryingParts(run.relative(Plain(t.Name)))
		t.Short = Plain(t.Short)
		for name := t.Name; seen[t.Name] > 0; t.Name = fmt.Sprintf("%s #%d", name, seen[name]) {
			seen[name]++
		}
		seen[t.Name] = 1
	}
}

// Printed returns what the jobs printed, cleaned.
func (run *Run) Printed() string {
	text := timing().ReplaceAllString(Plain(run.Output.String()), "")
	return run.clean(WithoutLines(text, aboutHelpers()), cmp.Or(run.Room, MaxOutput))
}

func (run *Run) clean(text string, limit int) string {
	return clip(strings.TrimSpace(run.withoutVaryingParts(run.relative(Plain(text)))), limit)
}
