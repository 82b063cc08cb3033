// Package trial runs a workspace's tests, with and without a patch, and gives
// the verdict with its caveats.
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
	"strings"
	"sync"
	"time"

	"countersign/cmd/agent/internal/console"
	"countersign/cmd/agent/internal/patch"
	"countersign/cmd/agent/internal/sandbox"
	"countersign/cmd/agent/internal/testrun"
	"countersign/internal/config"
	"countersign/internal/safetext"
	"countersign/internal/state"
	"countersign/proposal"
)

// All is the scope that runs every test.
const All = "all"

// commandScope stands for the goal's command. No scope of a config can have this name.
const commandScope = ""

var (
	// ErrMissing is wrapped when the test program is not installed.
	ErrMissing = errors.New("the tests cannot run")
	// ErrTooSlow is wrapped when no test hangs, but together they pass the time limit.
	ErrTooSlow = errors.New("the tests need longer than test.timeout")
	// ErrMoved means that the workspace is no longer at its path.
	ErrMoved = errors.New("the workspace has been moved or deleted; run this again where it now is")
)

// A Box runs jobs on a throw-away view of the workspace.
type Box interface {
	testrun.Executor
	Level() (level sandbox.Level, why string)
	ExplainDenial(output string) string
	Withheld() sandbox.Withheld
	Control(context.Context, sandbox.Job, sandbox.Withheld) (sandbox.Result, error)
	Open(sandbox.Withheld)
}

// A Tester runs the tests of one workspace. Once RunGoal has returned, trials,
// traces and screenings are safe for concurrent use.
type Tester struct {
	Project testrun.Project
	Goal    Goal
	Config  *config.Config
	State   state.Dir
	Box     Box
	Console *console.Console
	// Confirm asks the user, and says no if there is nobody to ask.
	Confirm    func(ctx context.Context, detail, question string) (bool, error)
	EditTests  bool // a patch may mend a test by changing it
	Unconfined bool // the user has agreed to every run without a sandbox

	wantsEvidence bool                  // the goal is being run for a fix
	tracing       sync.WaitGroup        // for the trace beside that run
	opened        bool                  // Box has been given what the user opened earlier
	found         map[string]foundSuite // by scope, for this turn
	target        *target               // the goal, resolved for this turn
	pinned        *Reproduction         // that adds the goal's tests, or nil

	mu   sync.Mutex // held during a trial
	base *baseline
}

type foundSuite struct {
	suite *testrun.Suite
	err   error
}

// NewTurn forgets what was detected, since the user may have changed the workspace.
func (t *Tester) NewTurn() {
	t.found, t.target = nil, nil
	if t.base != nil {
		t.base.tried = map[string]Result{}
	}
}

// Scopes returns the names that Run accepts.
func (t *Tester) Scopes() []string {
	return append([]string{All}, slices.Sorted(maps.Keys(t.Config.Test.Scopes))...)
}

// command returns that of a scope, or nil if it is to be detected, and the JUnit
// report that it writes.
func (t *Tester) command(scope string) (argv []string, junit string) {
	switch scope {
	case commandScope:
		return t.Goal.Command, ""
	case All:
		return t.Config.Test.Command, t.Config.Test.JUnit
	}
	if name, isCheck := strings.CutPrefix(scope, checkPrefix); isCheck {
		return t.Config.Checks[name], ""
	}
	return t.Config.Test.Scopes[scope], t.Config.Test.JUnit
}

// Suite returns the tests of a scope, which are detected once in a turn. Its
// error is testrun.ErrNoSuite, or wraps ErrMissing.
func (t *Tester) Suite(scope string) (*testrun.Suite, error) {
	found, known := t.found[scope]
	if !known {
		found.suite, found.err = t.detect(t.command(scope))
		if t.found == nil {
			t.found = map[string]foundSuite{}
		}
		t.found[scope] = found
	}
	return found.suite, found.err
}

func (t *Tester) detect(argv []string, junit string) (suite *testrun.Suite, err error) {
	if argv != nil {
		suite = t.Project.FromCommand(argv, junit)
	} else if suite, err = t.Project.Detect(); err != nil {
		return nil, err
	}
	if err := suite.Check(); err != nil {
		return suite, fmt.Errorf("%w: %w", ErrMissing, err)
	}
	return suite, nil
}

// agreedSuite returns the tests of a scope, if they may run.
func (t *Tester) agreedSuite(ctx context.Context, scope string) (*testrun.Suite, error) {
	suite, err := t.Suite(scope)
	if err != nil {
		return nil, err
	}
	argv, _ := t.command(scope)
	return suite, t.agreeToCommand(ctx, argv)
}

// Controls reports whether the file decides how the goal, a scope or a check is run. A
// suite that cannot run here counts too.
func (t *Tester) Controls(path string) bool { return t.controlled(path) != nil }

// controlsUnseen reports whether the file controls a command that names no tests. If it
// made that command do nothing, no trial would show it.
func (t *Tester) controlsUnseen(path string) bool {
	return slices.ContainsFunc(t.controlled(path), func(suite *testrun.Suite) bool { return suite.Name() == testrun.ByExitCode })
}

func (t *Tester) controlled(path string) (suites []*testrun.Suite) {
	scopes := t.configScopes()
	if t.Goal.Command != nil {
		scopes = append(scopes, commandScope)
	}
	for _, scope := range scopes {
		if suite, _ := t.Suite(scope); suite != nil && suite.Guards(path) {
			suites = append(suites, suite)
		}
	}
	return suites
}

// Run runs the user's own code under one of Scopes, and shows how it went. With
// a name it runs just the tests that match. A whole run of All becomes the
// baseline of later trials.
func (t *Tester) Run(ctx context.Context, scope, name string) (*testrun.Report, error) {
	return untilSettled(func() (*testrun.Report, error) { return t.runScope(ctx, scope, name, nil) })
}

func (t *Tester) runScope(ctx context.Context, scope, name string, meanwhile func(*testrun.Report)) (*testrun.Report, error) {
	suite, err := t.agreedSuite(ctx, scope)
	if err != nil {
		return nil, err
	}
	if err := t.refresh(ctx); err != nil {
		return nil, err
	}
	var report *testrun.Report
	switch {
	case name != "":
		_, report, err = t.findTests(ctx, suite, []string{name})
	case scope == All:
		t.base.whole = nil
		report, err = t.wholeBaseline(ctx)
	default:
		report, err = t.runOwn(ctx, suite, nil)
	}
	if err != nil {
		return nil, err
	}
	return t.present(ctx, scope, suite, report, meanwhile)
}

// present shows a run with no patch, and returns it without what the sandbox broke.
func (t *Tester) present(ctx context.Context, scope string, suite *testrun.Suite, report *testrun.Report, meanwhile func(*testrun.Report)) (*testrun.Report, error) {
	line := Summary(report)
	if scope != All {
		line = scope + ": " + line
	}
	t.Console.Step("tests", line)
	if flaky := t.Flaky(); flaky != nil {
		t.Console.Notice("flaky: %s", strings.Join(flaky, ", "))
	}
	for _, why := range suite.LeftOut() {
		t.Console.Notice("%s", why)
	}
	if report.Status == testrun.TimedOut {
		t.Console.Notice("if the tests only need longer than %s, raise test.timeout in %s", time.Duration(t.Config.Test.Timeout), config.FileName)
	}
	report, err := t.excuse(ctx, suite, report, meanwhile)
	if err != nil {
		return nil, err
	}
	if denial := t.ExplainDenial(report); denial != "" {
		t.Console.Notice("%s", denial)
	}
	return report, nil
}

// runOwn runs the user's own code, and fails if the tests cannot start, or have
// too little time.
func (t *Tester) runOwn(ctx context.Context, suite *testrun.Suite, only []testrun.Test) (*testrun.Report, error) {
	report, err := t.run(ctx, suite, patch.Draft{}, only, 0)
	switch {
	case err != nil:
		return nil, err
	case report.Status == testrun.MissingProgram:
		return nil, fmt.Errorf("%w: %s", ErrMissing, strings.TrimSpace(safetext.Cut(report.Output, 500)+" "+t.ExplainDenial(report)))
	case report.Slow:
		return nil, fmt.Errorf("%w: %d ended in %s, and none hung", ErrTooSlow, report.Count(testrun.Pass), time.Duration(t.Config.Test.Timeout))
	}
	return report, nil
}

// run runs some tests, or all if only is nil, and shows their progress. It does
// not ask: the draft must be one that may run. A timeout of 0 is the config's.
func (t *Tester) run(ctx context.Context, suite *testrun.Suite, draft patch.Draft, only []testrun.Test, timeout time.Duration) (*testrun.Report, error) {
	req := t.request(draft, only, timeout)
	label, expected := "trying the patch", 0
	if len(req.Patch) == 0 {
		label, req.FindHangs = "running the tests", true
	}
	if t.base.whole != nil && !suite.CanPick(only) {
		expected = len(t.base.whole.Tests)
	}
	wait, ended := t.Console.Tests(label, expected)
	defer wait.Done()
	req.Progress = func(outcome testrun.Outcome) { ended(outcome == testrun.Fail) }
	report, err := suite.Run(ctx, t.Box, req)
	if err == nil {
		t.base.note(draft, describeRun(suite, only), report)
	}
	return report, err
}

func (t *Tester) request(draft patch.Draft, only []testrun.Test, timeout time.Duration) testrun.Request {
	req := testrun.Request{Only: only, Timeout: time.Duration(t.Config.Test.Timeout)}
	if timeout > 0 {
		req.Timeout = min(req.Timeout, timeout)
	}
	for _, f := range draft.Files() {
		req.Patch = append(req.Patch, sandbox.File{Path: f.Path, Bytes: f.After, Delete: f.Action == proposal.ActionDelete})
	}
	return req
}

// ExplainDenial says whether the sandbox is the likely cause of a run's failure,
// and which setting opens it.
func (t *Tester) ExplainDenial(report *testrun.Report) string {
	if report.Status == testrun.Passed {
		return ""
	}
	return t.Box.ExplainDenial(report.Text(testrun.MaxOutput) + report.Output)
}
