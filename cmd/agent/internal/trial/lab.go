// Package trial runs a workspace's tests, with and without a patch, and gives
// the verdict.
//
// It is the one place that decides whether code may run. A model's patch runs
// in the sandbox, or else only with the user's consent.
package trial

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"countersign/cmd/agent/internal/patch"
	"countersign/cmd/agent/internal/sandbox"
	"countersign/cmd/agent/internal/testrun"
	"countersign/internal/config"
	"countersign/internal/snapshot"
	"countersign/internal/state"
	"countersign/proposal"
	"countersign/workspace"
)

// All is the scope that runs every test.
const All = "all"

// ErrMissing is wrapped when the test program is not installed.
var ErrMissing = errors.New("the tests cannot run")

// A Box runs jobs on a throw-away view of the workspace.
type Box interface {
	testrun.Executor
	Level() (level sandbox.Level, why string)
	Blame(output string) string
}

// A Lab runs the tests of one workspace. Only Sample is safe for concurrent use.
type Lab struct {
	Workspace *workspace.Workspace
	Config    *config.Config
	State     state.Dir
	Box       Box
	// Confirm asks the user, and says no if there is nobody to ask.
	Confirm    func(ctx context.Context, detail, question string) (bool, error)
	Unconfined bool // the user has agreed to every run without a sandbox
	EditTests  bool

	base *baseline
}

// A baseline is the run of one state of the workspace, with no patch.
type baseline struct {
	snapshot  string
	suite     *testrun.Suite
	report    *testrun.Report
	confirmed bool

	seen  map[string]map[string]testrun.Outcome // by draft, then by test
	flaky map[string]bool
}

// Scopes returns the names that Run accepts.
func (l *Lab) Scopes() []string {
	return append([]string{All}, slices.Sorted(maps.Keys(l.Config.Test.Scopes))...)
}

func (l *Lab) command(scope string) []string {
	if scope == All {
		return l.Config.Test.Command
	}
	return l.Config.Test.Scopes[scope]
}

// Suite returns the tests of a scope, as the workspace now stands. Its error is
// testrun.ErrNoSuite, or wraps ErrMissing.
func (l *Lab) Suite(scope string) (suite *testrun.Suite, err error) {
	if argv := l.command(scope); argv != nil {
		suite = testrun.FromCommand(l.Workspace, argv, l.Config.Test.JUnit)
	} else if suite, err = testrun.Detect(l.Workspace); err != nil {
		return nil, err
	}
	if err := suite.Check(); err != nil {
		return suite, fmt.Errorf("%w: %w", ErrMissing, err)
	}
	return suite, nil
}

// Run runs the user's own code under one of Scopes. A run of All becomes the
// baseline of later trials. With cover it records the lines that tests execute.
func (l *Lab) Run(ctx context.Context, scope string, cover bool) (*testrun.Report, error) {
	suite, err := l.Suite(scope)
	if err != nil {
		return nil, err
	}
	if err := l.agreeToCommand(ctx, l.command(scope)); err != nil {
		return nil, err
	}
	taken, err := snapshot.Take(ctx, l.Workspace)
	if err != nil {
		return nil, err
	}
	report, err := suite.Run(ctx, l.Box, testrun.Request{Cover: cover, Timeout: time.Duration(l.Config.Test.Timeout)})
	if err != nil {
		return nil, err
	}
	if report.Status == testrun.MissingProgram {
		return nil, fmt.Errorf("%w: %s %s", ErrMissing, report.Text(500), l.Blame(report))
	}
	if l.base != nil && l.base.snapshot != taken {
		l.base = nil
	}
	if scope == All {
		if l.base == nil {
			l.base = &baseline{snapshot: taken, seen: map[string]map[string]testrun.Outcome{}, flaky: map[string]bool{}}
		}
		l.base.suite, l.base.report = suite, report
		l.base.note(patch.Draft{}, report)
	}
	return report, nil
}

// Sample runs some of the baseline's tests, or all if only is nil, with the
// draft in place. It does not ask: the draft must be the user's own code, or one
// that they agreed to. A timeout of 0 is the config's.
func (l *Lab) Sample(ctx context.Context, draft patch.Draft, only []testrun.Test, timeout time.Duration) (*testrun.Report, error) {
	req := testrun.Request{Only: only, Timeout: time.Duration(l.Config.Test.Timeout)}
	if timeout > 0 {
		req.Timeout = min(req.Timeout, timeout)
	}
	for _, f := range draft.Files() {
		req.Patch = append(req.Patch, sandbox.File{Path: f.Path, Bytes: f.After, Delete: f.Action == proposal.ActionDelete})
	}
	return l.base.suite.Run(ctx, l.Box, req)
}

// Blame says whether the sandbox is the likely cause of a run's failure, and
// which setting opens it.
func (l *Lab) Blame(report *testrun.Report) string {
	if report.Status == testrun.Passed {
		return ""
	}
	return l.Box.Blame(report.Text(maxBlamed) + report.Output)
}

const maxBlamed = 12000

// Flaky returns the tests whose outcome has differed between two runs of the
// same code, since the workspace last changed.
func (l *Lab) Flaky() []string {
	if l.base == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(l.base.flaky))
}

// note records the outcomes of a run of draft.
func (b *baseline) note(draft patch.Draft, report *testrun.Report) {
	if !finished(report) {
		return
	}
	key := draft.Key()
	if b.seen[key] == nil {
		b.seen[key] = map[string]testrun.Outcome{}
	}
	for _, t := range report.Tests {
		if was, ok := b.seen[key][t.Name]; ok && was != t.Outcome && was != testrun.Skip && t.Outcome != testrun.Skip {
			b.flaky[t.Name] = true
		}
		b.seen[key][t.Name] = t.Outcome
	}
}
