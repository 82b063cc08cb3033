// Package fakesuite is a test suite for the tests of other packages. It needs no
// toolchain and no sandbox.
package fakesuite

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
)

// CodeFile is the one file of a project that a Suite tests.
const CodeFile = "code.txt"

// A Suite is a toolchain and a sandbox in one, whose tests are functions of the
// text of CodeFile. It starts no process.
type Suite struct {
	Dir     string        // the workspace
	File    string        // in place of CodeFile, if it is set
	Names   []string      // of the tests, in order
	Elapsed time.Duration // what a whole run reports; a partial run reports a tenth of it
	Confine sandbox.Level
	// Outcome returns "" for a test that does not exist. alone is true in a partial run.
	Outcome func(name, code string, alone bool) testrun.Outcome
	// Secrets are withheld from runs. When a run is shown one, its name is added as a
	// word to the end of the code that Outcome gets.
	Secrets sandbox.Withheld
	// Unread reports whether a run of these tests, or of all, leaves the code unread. It may be nil.
	Unread func(names []string) bool

	opened []string
	mu     sync.Mutex
	runs   []string
}

// Runs returns each run since the last call, as "patched a b" or "bare all".
func (s *Suite) Runs() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	runs := strings.Join(s.runs, ", ")
	s.runs = nil
	return runs
}

// Toolchains returns the list that detects the suite.
func (s *Suite) Toolchains() []testrun.Toolchain {
	runner := &testrun.Runner{
		Name: "functions", Command: []string{"functions"}, Program: os.Args[0], Guarded: []string{"runner.cfg"},
		Start:      s.start,
		HoldsTests: func(path string) bool { return path == "tests/all.txt" },
		Select: func(_, _ string, name testrun.Name) (tests []testrun.Test) {
			for _, key := range name.Among(s.Names) {
				tests = append(tests, testrun.Test{Key: key})
			}
			return tests
		},
	}
	return []testrun.Toolchain{{Detect: func(testrun.Project) *testrun.Runner { return runner }}}
}

func (s *Suite) start(ctx context.Context, run *testrun.Run) error {
	file := cmp.Or(s.File, CodeFile)
	code, err := os.ReadFile(filepath.Join(s.Dir, file))
	if err != nil {
		return err
	}
	kind := "bare all"
	names := s.Names
	if run.Only != nil {
		names = testrun.Keys(run.Only)
		kind = "bare " + strings.Join(names, " ")
	}
	if i := slices.IndexFunc(run.Patch, func(f sandbox.File) bool { return f.Path == file }); i >= 0 {
		code = run.Patch[i].Bytes
		kind = strings.Replace(kind, "bare", "patched", 1)
	}
	if err := run.Exec(ctx, sandbox.Job{Argv: testrun.Keys(run.Only)}); err != nil {
		return err
	}
	if shown := strings.TrimPrefix(run.Result.Root, "shown"); shown != "" {
		code = slices.Concat(code, []byte(shown))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runs = append(s.runs, kind)
	for _, name := range names {
		if outcome := s.Outcome(name, string(code), run.Only != nil); outcome != "" {
			frames := []testrun.Place{{Path: file, Line: 1}}
			run.Tests = append(run.Tests, testrun.Test{Name: name, Short: name, Key: name, Outcome: outcome, Frames: frames})
		}
	}
	run.Finished = true
	return nil
}

// Run takes the place of the sandbox's Run, and starts nothing.
func (s *Suite) Run(ctx context.Context, job sandbox.Job) (sandbox.Result, error) {
	return s.result(job, sandbox.Withheld{}), ctx.Err()
}

// Level returns Confine.
func (s *Suite) Level() (sandbox.Level, string) { return s.Confine, "" }

// ExplainDenial finds nothing to explain.
func (*Suite) ExplainDenial(string) string { return "" }

// Withheld returns Secrets.
func (s *Suite) Withheld() sandbox.Withheld { return s.Secrets }

// Control is Run with some secrets shown.
func (s *Suite) Control(_ context.Context, job sandbox.Job, shown sandbox.Withheld) (sandbox.Result, error) {
	return s.result(job, shown), nil
}

// Open shows things to every later run.
func (s *Suite) Open(w sandbox.Withheld) { s.opened = slices.Concat(s.opened, w.Paths, w.Variables) }

// result lists in its Root the secrets that the run was shown, for start to read.
func (s *Suite) result(job sandbox.Job, shown sandbox.Withheld) sandbox.Result {
	elapsed := s.Elapsed
	if job.Argv != nil {
		elapsed /= 10
	}
	var unread []string
	for _, f := range job.Patch {
		if s.Unread != nil && s.Unread(job.Argv) {
			unread = append(unread, f.Path)
		}
	}
	words := slices.Concat([]string{"shown"}, s.opened, shown.Paths, shown.Variables)
	return sandbox.Result{Elapsed: elapsed, Unread: unread, Root: strings.Join(words, " ")}
}

// ByWords is an Outcome by which a test passes if the code has its name as a word.
// It is skipped for "skip-NAME", and does not exist for "drop-NAME".
func ByWords(name, code string, _ bool) testrun.Outcome {
	switch words := strings.Fields(code); {
	case slices.Contains(words, "drop-"+name):
		return ""
	case slices.Contains(words, "skip-"+name):
		return testrun.Skip
	case slices.Contains(words, name):
		return testrun.Pass
	}
	return testrun.Fail
}

// Service describes an address at which something runs, and which is closed.
func (*Suite) Service(_ context.Context, address string) sandbox.Service {
	return sandbox.Service{Address: address, Running: true}
}

// Shared reports that no service is open.
func (*Suite) Shared() bool { return false }

// Isolated is Run.
func (s *Suite) Isolated(ctx context.Context, job sandbox.Job) (sandbox.Result, error) {
	return s.Run(ctx, job)
}

// PassedValues returns none.
func (*Suite) PassedValues() []string { return nil }
