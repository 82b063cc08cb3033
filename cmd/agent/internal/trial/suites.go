package trial

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/run/testrun"
)

// All is the scope that runs every test.
const All = "all"

// These scopes are internal. No config can name a scope like them.
const (
	commandScope = ""           // stands for the goal's command
	checkPrefix  = "\x00check " // goes before a check's name
)

type foundSuite struct {
	suite *testrun.Suite
	err   error
}

// Scopes returns the names that Run accepts.
func (t *Tester) Scopes() []string {
	return append([]string{All}, slices.Sorted(maps.Keys(t.Config.Test.Scopes))...)
}

// Checks returns the names of the config's checks, in the order in which they run.
func (t *Tester) Checks() []string { return slices.Sorted(maps.Keys(t.Config.Checks)) }

// Check returns a check's command as a suite. Its error wraps ErrMissing.
func (t *Tester) Check(name string) (*testrun.Suite, error) { return t.Suite(checkPrefix + name) }

// command returns a scope's command, or nil if it is to be detected, and the JUnit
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
	stored, known := t.suites.Load(scope)
	if !known {
		argv, junit := t.command(scope)
		stored, _ = t.suites.LoadOrStore(scope, detect(t.Project, argv, junit))
	}
	found := stored.(foundSuite)
	return found.suite, found.err
}

func detect(p testrun.Project, argv []string, junit string) (found foundSuite) {
	if argv != nil {
		found.suite = p.FromCommand(argv, junit)
	} else if found.suite, found.err = p.Detect(); found.err != nil {
		return found
	}
	if err := found.suite.Check(); err != nil {
		found.err = fmt.Errorf("%w: %w", ErrMissing, err)
	}
	return found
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

// everySuite returns the suites of the goal, and of each scope and check. A suite that cannot run here counts too.
func (t *Tester) everySuite() (suites []*testrun.Suite) {
	scopes := t.Scopes()
	for _, name := range t.Checks() {
		scopes = append(scopes, checkPrefix+name)
	}
	if t.Goal.Command != nil {
		scopes = append(scopes, commandScope)
	}
	for _, scope := range scopes {
		if suite, _ := t.Suite(scope); suite != nil {
			suites = append(suites, suite)
		}
	}
	return suites
}

// Controls reports whether the file decides how the goal, a scope or a check is run.
func (t *Tester) Controls(path string) bool {
	return slices.ContainsFunc(t.everySuite(), func(suite *testrun.Suite) bool { return suite.Guards(path) })
}
