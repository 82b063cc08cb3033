// Package testrun finds a project's tests, runs them through an Executor, and
// reports each test's name, outcome, message and place.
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

	"countersign/cmd/agent/internal/sandbox"
	"countersign/workspace"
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
	Patch   []sandbox.File
	Only    []Test        // from an earlier report: just these, where the runner can; others may run too
	Cover   bool          // record Test.Lines, where the runner can
	Timeout time.Duration // 0 is two minutes
}

// A runner is one test tool, set up for one workspace.
type runner struct {
	name    string
	command []string // as a person would type it
	program string   // what must be installed
	lacks   error    // a dependency that is known to be missing, with the cure
	guarded []string // globs
	run     func(context.Context, *attempt) error
}

// Suite is a workspace's tests. It has a runner for each language.
type Suite struct {
	ws      *workspace.Workspace
	runners []*runner
}

// Detect finds the tests from the files near the workspace's root. Among
// several languages it leaves out those whose tools are not installed.
func Detect(ws *workspace.Workspace) (*Suite, error) {
	p := project{ws}
	var found []*runner
	for _, detect := range []func(project) *runner{detectGo, detectCargo, detectMaven, detectNode} {
		if r := detect(p); r != nil {
			found = append(found, r)
		}
	}
	if r := detectPython(p, len(found) == 0); r != nil {
		found = append(found, r)
	}
	if len(found) == 0 {
		return nil, ErrNoSuite
	}
	ready := slices.DeleteFunc(slices.Clone(found), func(r *runner) bool { return p.check(r) != nil })
	if len(ready) == 0 {
		ready = found[:1]
	}
	return &Suite{ws, ready}, nil
}

// FromCommand returns the suite that argv runs. If junit is not empty, the
// results are read from the JUnit XML files that this relative path or glob names.
func FromCommand(ws *workspace.Workspace, argv []string, junit string) *Suite {
	p := project{ws}
	r := recognise(p, argv)
	if junit != "" || r == nil {
		r = anyCommand(p, argv, junit, r)
	}
	r.command = argv
	return &Suite{ws, []*runner{r}}
}

// recognise returns the runner that argv starts, or nil.
func recognise(p project, argv []string) *runner {
	if len(argv) == 0 {
		return nil
	}
	for _, from := range []func(project, []string) *runner{pythonFrom, goFrom, cargoFrom, mavenFrom, nodeFrom} {
		if r := from(p, argv); r != nil {
			return r
		}
	}
	return nil
}

// Name names the runner, such as "unittest", or "go test + jest".
func (s *Suite) Name() string {
	var names []string
	for _, r := range s.runners {
		names = append(names, r.name)
	}
	return strings.Join(names, " + ")
}

// Command returns the command as a person would type it, for display.
func (s *Suite) Command() []string {
	var words []string
	for _, r := range s.runners {
		words = append(append(words, "&&"), r.command...)
	}
	return words[1:]
}

// Check returns an error, with the cure, if the test program is not installed.
func (s *Suite) Check() error {
	// Detect keeps several runners only if each is installed.
	return project{s.ws}.check(s.runners[0])
}

// Guards reports whether name, which need not exist, is the runner's own
// config, or a Makefile or script that the command goes through.
func (s *Suite) Guards(name string) bool {
	// Case is ignored because the file system may ignore it.
	name = strings.ToLower(path.Clean(name))
	for _, r := range s.runners {
		for _, glob := range r.guarded {
			if glob = strings.ToLower(glob); glob == name || doublestar.MatchUnvalidated(glob, name) {
				return true
			}
		}
	}
	return false
}

// Run runs the tests. It is safe for concurrent use, and returns an error only
// if ctx ends or the executor fails.
func (s *Suite) Run(ctx context.Context, executor Executor, req Request) (*Report, error) {
	var whole *Report
	for _, r := range s.runners {
		a := &attempt{Request: req, ws: s.ws, executor: executor, owned: map[string]bool{}}
		a.output.keep, a.Timeout = maxOutput, cmp.Or(req.Timeout, defaultTimeout)
		var chosen bool
		if a.Only, chosen = s.selection(req.Only, r); !chosen {
			continue
		}
		if r.lacks != nil {
			a.missing, a.result.ExitCode = r.lacks.Error(), -1
		} else if err := r.run(ctx, a); err != nil {
			return nil, fmt.Errorf("running %s: %w", r.name, err)
		}
		whole = merge(whole, a.report(r.name))
	}
	return whole, nil
}

// selection returns r's share of only, and whether r has anything to run. A
// test that cannot be selected calls for a whole run.
func (s *Suite) selection(only []Test, r *runner) (share []Test, ok bool) {
	for _, t := range only {
		if t.key == "" || !slices.ContainsFunc(s.runners, func(r *runner) bool { return r.name == t.runner }) {
			return nil, true
		}
		if t.runner == r.name {
			share = append(share, t)
		}
	}
	return share, len(share) > 0 || len(only) == 0
}

// merge joins the reports of two runners under the worse status.
func merge(a, b *Report) *Report {
	if a == nil {
		return b
	}
	order := []Status{NoTests, Passed, Failed, Incomplete, BuildError, TimedOut, MissingProgram}
	worse := *a
	if slices.Index(order, b.Status) > slices.Index(order, a.Status) {
		worse = *b
	}
	worse.Tests, worse.Places = slices.Concat(a.Tests, b.Tests), slices.Concat(a.Places, b.Places)
	worse.Elapsed = a.Elapsed + b.Elapsed
	return &worse
}
