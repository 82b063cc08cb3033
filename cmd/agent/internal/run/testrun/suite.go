// Package testrun is what every test runner shares: finding the suite, picking
// tests by name, and the report of each test's name, outcome, message and place.
// It knows no toolchain: each is passed in.
//
// It starts no process itself, writes nothing to the workspace and fetches
// nothing. A run is Passed only if the tool reached its end, exited with 0,
// and reported a passing test and no failing one. Noticing that tests have
// vanished is left to the caller, who compares two reports by Test.Name.
//
// Tests share a process with the code that reports on them, so a report is no
// defence against code that sets out to forge one.
package testrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"countersign/cmd/agent/internal/run/sandbox"
)

const defaultTimeout = 2 * time.Minute

// ErrNoSuite means that Detect found no tests that it knows how to run.
var ErrNoSuite = errors.New("no tests found; name the test command under test.command in .countersign.yaml")

// Executor runs a job on a throw-away view of the workspace.
type Executor interface {
	Run(context.Context, sandbox.Job) (sandbox.Result, error)
}

// Request says what to run.
type Request struct {
	Patch     []sandbox.File
	Only      []Test        // just these, where the runner can pick them; others may run too
	Timeout   time.Duration // 0 is two minutes
	FindHangs bool          // find where a test hangs, even if that slows the run
	Room      int           // bytes of Report.Output; 0 is MaxOutput
	// Update has the runner bring its snapshots up to date, and names the files that may hold them.
	Update []string
	// Compare is the plan for the helpers that call two versions of a function. It may be nil.
	Compare []byte
	// Progress is told of each test that ends, on any goroutine. It may be nil.
	Progress func(Outcome)
}

// Suite is a workspace's tests. It has a runner for each toolchain in use.
type Suite struct {
	project Project
	runners []*Runner
	leftOut []string
}

// Detect finds the tests from the files near the workspace's root. Among
// several toolchains it leaves out those that are not installed.
func (p Project) Detect() (*Suite, error) {
	var found []*Runner
	for _, t := range p.Toolchains {
		if t.Detect == nil {
			continue
		}
		if r := t.Detect(p); r != nil {
			found = append(found, r)
			p.Claimed = true
		}
	}
	if len(found) == 0 {
		return nil, ErrNoSuite
	}
	s := &Suite{project: p}
	for _, r := range found {
		if err := p.check(r); err != nil {
			s.leftOut = append(s.leftOut, fmt.Sprintf("the tests of %s were not run: %v", r.Name, err))
		} else {
			s.runners = append(s.runners, r)
		}
	}
	if len(s.runners) == 0 {
		s.runners = found[:1]
		s.leftOut = nil
	}
	return s, nil
}

// FromCommand returns the suite that argv runs. If junit is not empty, the
// results are read from the JUnit XML files that this relative path or glob names.
func (p Project) FromCommand(argv []string, junit string) *Suite {
	r := p.recognise(argv)
	if junit != "" || r == nil {
		known := r
		r = p.AnyCommand(argv, junit)
		if known != nil {
			r.Guarded = append(r.Guarded, known.Guarded...)
		}
	}
	r.Command = argv
	return &Suite{project: p, runners: []*Runner{r}}
}

// recognise returns the runner that argv starts, or nil.
func (p Project) recognise(argv []string) *Runner {
	for _, t := range p.Toolchains {
		if t.Recognise == nil || len(argv) == 0 {
			continue
		}
		if r := t.Recognise(p, argv); r != nil {
			return r
		}
	}
	return nil
}

// Name names the runners, joined by " + ".
func (s *Suite) Name() string {
	var names []string
	for _, r := range s.runners {
		names = append(names, r.Name)
	}
	return strings.Join(names, " + ")
}

// Command returns the command as a person would type it, for display.
func (s *Suite) Command() []string {
	var words []string
	for _, r := range s.runners {
		if r.Build != nil {
			words = append(append(words, "&&"), r.Build...)
		}
		words = append(append(words, "&&"), r.Command...)
	}
	return words[1:]
}

// Build returns the command that the user must run before their tests see a patch, or nil.
func (s *Suite) Build() []string {
	for _, r := range s.runners {
		if r.Build != nil {
			return r.Build
		}
	}
	return nil
}

// IsBuilt reports whether the file is one that is built for the tests to load.
func (s *Suite) IsBuilt(name string) bool {
	return slices.ContainsFunc(s.runners, func(r *Runner) bool {
		return slices.ContainsFunc(r.Built, func(folder string) bool { return strings.HasPrefix(name, folder+"/") })
	})
}

// Check returns an error, with the cure, if the test program is not installed.
func (s *Suite) Check() error {
	// Detect keeps several runners only if each is installed.
	return s.project.check(s.runners[0])
}

// Guards reports whether name, which need not exist, is the runner's own
// config, or a script that the command goes through.
func (s *Suite) Guards(name string) bool {
	// Case is ignored because the file system may ignore it.
	name = strings.ToLower(path.Clean(name))
	for _, r := range s.runners {
		for _, glob := range r.Guarded {
			glob = strings.ToLower(glob)
			if glob == name || doublestar.MatchUnvalidated(glob, name) {
				return true
			}
		}
	}
	return false
}

// CanPick reports whether a run of these tests leaves others out.
func (s *Suite) CanPick(tests []Test) bool {
	return len(tests) > 0 && !slices.ContainsFunc(tests, func(t Test) bool {
		return t.Key == "" || !slices.ContainsFunc(s.runners, func(r *Runner) bool { return r.Name == t.runner })
	})
}

// Run runs the tests. It is safe for concurrent use, and returns an error only
// if ctx ends or the executor fails.
func (s *Suite) Run(ctx context.Context, executor Executor, req Request) (*Report, error) {
	if !s.CanPick(req.Only) {
		req.Only = nil
	}
	var whole *Report
	for _, r := range s.runners {
		run := s.newRun(r, executor, req)
		if req.Only != nil && run.Only == nil {
			continue
		}
		if r.Lacks != nil {
			run.Missing = r.Lacks.Error()
			run.Result.ExitCode = -1
		} else if err := r.Start(ctx, run); err != nil {
			return nil, fmt.Errorf("running %s: %w", r.Name, err)
		}
		whole = Merge(whole, run.report(r.Name))
	}
	whole.Partial = req.Only != nil
	whole.LeftOut = slices.Concat(s.leftOut, whole.LeftOut)
	return whole, nil
}

// newRun returns r's part of a request.
func (s *Suite) newRun(r *Runner, executor Executor, req Request) *Run {
	run := &Run{Request: req, project: s.project, executor: executor, owned: map[string]bool{}}
	run.Only = r.testsAmong(req.Only)
	run.Timeout = cmp.Or(req.Timeout, defaultTimeout)
	run.Output.Keep = cmp.Or(req.Room, MaxOutput)
	run.unread = run.patchedPaths()
	return run
}

// testsAmong returns the tests that belong to this runner.
func (r *Runner) testsAmong(tests []Test) (own []Test) {
	for _, t := range tests {
		if t.runner == r.Name {
			own = append(own, t)
		}
	}
	return own
}
