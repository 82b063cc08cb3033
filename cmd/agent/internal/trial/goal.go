package trial

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"countersign/cmd/agent/internal/patch"
	"countersign/cmd/agent/internal/testrun"
	"countersign/cmd/agent/internal/testrun/worker"
	"countersign/internal/cli"
	"countersign/internal/safetext"
	"countersign/proposal"
)

// A Goal is what a patch must achieve. With the zero Goal, every test must pass.
type Goal struct {
	Tests   []string // names of tests that must pass
	Command []string // must succeed
	// Bug is the report for which Tests were written.
	Bug string
	// Coming are the tests of the one patch that is to be tried. A name may stand for one.
	Coming patch.Draft
}

// Named reports whether the user named the goal.
func (g Goal) Named() bool { return g.Tests != nil || g.Command != nil }

// String returns the goal as flags, or "" if it is not named.
func (g Goal) String() string {
	const shown = 200
	if g.Bug != "" {
		return cli.Quote([]string{"--bug", safetext.Cut(strings.Join(strings.Fields(g.Bug), " "), shown)})
	}
	var words []string
	for _, name := range g.Tests {
		words = append(words, "--test", name)
	}
	if g.Command != nil {
		words = append(words, "--command", cli.Quote(g.Command))
	}
	return cli.Quote(words)
}

func (g Goal) newFiles() (paths []string) {
	for _, f := range g.Coming.Files() {
		if f.Action == proposal.ActionCreate {
			paths = append(paths, f.Path)
		}
	}
	return paths
}

// An UnknownTestError is a name that matches no test.
type UnknownTestError struct {
	Name       string
	Nearest    []string
	Status     testrun.Status // of the whole suite
	ByExitCode bool           // the suite does not name its tests
}

func (e *UnknownTestError) Error() string {
	text := fmt.Sprintf("no test matches %q", e.Name)
	if why := describe(e.Status); why != "" {
		text += " (" + why + ")"
	}
	if len(e.Nearest) > 0 {
		text += "; the nearest names are:\n" + strings.Join(e.Nearest, "\n")
	}
	return text
}

// A target is a goal, resolved against the workspace.
type target struct {
	suite   *testrun.Suite // that has the named tests
	tests   selection
	command *testrun.Suite
}

// A selection is the tests that some names stand for.
type selection struct {
	names []testrun.Selection
	only  []testrun.Test // what to run for them; nil is the whole suite
	// awaited says that some name has no test until the patch is there.
	awaited bool
}

func (s selection) matches(test testrun.Test) bool {
	return slices.ContainsFunc(s.names, func(name testrun.Selection) bool { return name.Matches(test) })
}

// findTests runs the tests that the names stand for. It runs the whole suite only
// if a name cannot be found in less.
func (t *Tester) findTests(ctx context.Context, suite *testrun.Suite, names []string) (selection, *testrun.Report, error) {
	var s selection
	narrow := true
	for _, name := range names {
		found, err := suite.Select(ctx, name, t.Goal.newFiles()...)
		if err != nil {
			return s, nil, err
		}
		s.names, s.only = append(s.names, found), append(s.only, found.Only...)
		narrow = narrow && found.Only != nil
	}
	if narrow {
		if t.wantsEvidence {
			t.traceEarly(ctx, suite, s.only)
		}
		report, err := t.runOwn(ctx, suite, s.only)
		if err != nil {
			return s, nil, err
		}
		if s.unknownIn(report) == "" {
			return s, report.Keep(s.matches), nil
		}
	}
	s.only = nil
	report, err := t.runOwn(ctx, suite, nil)
	if err != nil {
		return s, nil, err
	}
	if whole, _ := t.Suite(All); whole == suite {
		t.base.whole = report
	}
	kept := report.Keep(s.matches)
	switch err := s.checkKnown(suite, report); {
	case err != nil && t.Goal.Coming.Files() == nil:
		return s, nil, err
	case err != nil:
		s.awaited = true
	case kept.Finished() && suite.CanPick(kept.Tests):
		s.only = kept.Tests
	}
	return s, kept, nil
}

// checkKnown returns an *UnknownTestError if a run of the whole suite has no test for some name.
func (s selection) checkKnown(suite *testrun.Suite, whole *testrun.Report) error {
	name := s.unknownIn(whole)
	if name == "" {
		return nil
	}
	return &UnknownTestError{Name: name, Nearest: testrun.Nearest(name, whole.Tests), Status: whole.Status, ByExitCode: suite.Name() == testrun.ByExitCode}
}

// unknownIn returns a name that the run shows no test for, or "".
func (s selection) unknownIn(report *testrun.Report) string {
	for _, name := range s.names {
		// A test that is declared may be out of reach, in a file that does not build.
		if !slices.ContainsFunc(report.Tests, name.Matches) && (report.Finished() || !name.Declared) {
			return name.Text
		}
	}
	return ""
}

// RunGoal runs the goal on the user's own code, and shows how it went. A name
// that matches no test gives an *UnknownTestError.
//
// The report leaves out the tests that only the sandbox breaks. While a control
// run looks for those, meanwhile is called with the report so far. It may be nil.
func (t *Tester) RunGoal(ctx context.Context, meanwhile func(*testrun.Report)) (*testrun.Report, error) {
	t.wantsEvidence = meanwhile != nil
	defer func() { t.wantsEvidence = false }()
	defer t.tracing.Wait()
	return untilSettled(func() (*testrun.Report, error) {
		if !t.Goal.Named() {
			return t.runScope(ctx, All, "", meanwhile)
		}
		if err := t.refresh(ctx); err != nil {
			return nil, err
		}
		t.target = nil
		report, err := t.goalBaseline(ctx)
		if err != nil {
			return nil, err
		}
		if t.target.tests.awaited {
			report = t.base.whole
		}
		return t.present(ctx, All, t.goalSuite(), report, meanwhile)
	})
}

// goalBaseline resolves the named goal, and returns its run with no patch.
func (t *Tester) goalBaseline(ctx context.Context) (report *testrun.Report, err error) {
	if t.target != nil && t.base.goal != nil {
		return t.base.goal, nil
	}
	if t.pinned != nil {
		return t.pinnedBaseline(ctx)
	}
	var resolved target
	if t.Goal.Command != nil {
		if resolved.command, err = t.Suite(commandScope); err != nil {
			return nil, err
		}
	}
	if t.Goal.Tests != nil {
		if resolved.suite, err = t.agreedSuite(ctx, All); err != nil {
			return nil, err
		}
		if resolved.tests, report, err = t.findTests(ctx, resolved.suite, t.Goal.Tests); err != nil {
			return nil, err
		}
	}
	if resolved.command != nil {
		ran, err := t.runOwn(ctx, resolved.command, nil)
		if err != nil {
			return nil, err
		}
		report = testrun.Merge(report, succeeded(ran))
	}
	t.target, t.base.goal = &resolved, report
	return report, nil
}

// A runFunc runs some tests of a suite, or all if only is nil.
type runFunc func(suite *testrun.Suite, only []testrun.Test) (*testrun.Report, error)

// run runs the goal, and nothing else that can be left out.
func (g *target) run(run runFunc) (report *testrun.Report, err error) {
	if g.suite != nil {
		if report, err = run(g.suite, g.tests.only); err != nil {
			return nil, err
		}
		report = report.Keep(g.tests.matches)
	}
	if g.command != nil {
		ran, err := run(g.command, nil)
		if err != nil {
			return nil, err
		}
		report = testrun.Merge(report, succeeded(ran))
	}
	return report, nil
}

// succeeded counts a command that exits with 0 as passed, even if it is a test
// runner that was told only to build.
func succeeded(report *testrun.Report) *testrun.Report {
	if report.Status == testrun.NoTests && report.ExitCode == 0 {
		report.Status = testrun.Passed
	}
	return report
}

// A Screener quickly runs some tests of the goal on a draft that needs no consent,
// or the whole goal if they cannot be picked. It is safe for concurrent use.
type Screener func(ctx context.Context, draft patch.Draft, only []testrun.Test, timeout time.Duration) (*testrun.Report, error)

// Screener must follow RunGoal.
func (t *Tester) Screener() Screener {
	t.mu.Lock()
	defer t.mu.Unlock()
	// Detection is not safe beside a screening, so none is left for later.
	for _, scope := range t.configScopes() {
		_, _ = t.Suite(scope) // whoever needs it meets any error again
	}
	suite, named, base := t.goalSuite(), t.target, t.base
	return func(ctx context.Context, draft patch.Draft, only []testrun.Test, timeout time.Duration) (*testrun.Report, error) {
		run := func(suite *testrun.Suite, only []testrun.Test) (*testrun.Report, error) {
			report, err := suite.Run(ctx, t.Box, t.request(draft, only, timeout))
			if err != nil {
				return nil, err
			}
			return base.withoutExcused(report, nil), nil
		}
		switch {
		case suite.CanPick(only):
			report, err := run(suite, only)
			if err != nil {
				return nil, err
			}
			return report.Keep(standsFor(only, report)), nil
		case named != nil:
			return named.run(run)
		}
		return run(suite, nil)
	}
}

// Workers plans a worker for some tests of the goal, and returns those that it runs.
// The plan is nil if there is no such worker.
type Workers func([]testrun.Test) (*worker.Plan, []testrun.Test)

// Workers are for a draft that needs no consent. It must follow RunGoal.
func (t *Tester) Workers(draft patch.Draft) Workers {
	t.mu.Lock()
	defer t.mu.Unlock()
	suite, files := t.goalSuite(), t.request(draft, nil, 0).Patch
	return func(tests []testrun.Test) (*worker.Plan, []testrun.Test) { return suite.Worker(files, tests) }
}

// goalSuite returns the suite that the goal's tests belong to.
func (t *Tester) goalSuite() *testrun.Suite {
	return t.found[t.scopeOfGoal()].suite
}

func (t *Tester) scopeOfGoal() string {
	if t.Goal.Command != nil && t.Goal.Tests == nil {
		return commandScope
	}
	return All
}

// among returns a test for being one of these, by name.
func among(tests []testrun.Test) func(testrun.Test) bool {
	known := make(map[string]bool, len(tests))
	for _, test := range tests {
		known[test.Name] = true
	}
	return func(test testrun.Test) bool { return known[test.Name] }
}
