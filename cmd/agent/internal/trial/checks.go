package trial

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/patch"
	"countersign/cmd/agent/internal/testrun"
	"countersign/internal/safetext"
	"countersign/proposal"
)

// checkPrefix makes a check's name a scope that no config has.
const checkPrefix = "\x00check "

// Checks returns the names of the config's checks, in the order in which they run.
func (t *Tester) Checks() []string { return slices.Sorted(maps.Keys(t.Config.Checks)) }

// Check returns a check's command as a suite. Its error wraps ErrMissing.
func (t *Tester) Check(name string) (*testrun.Suite, error) { return t.Suite(checkPrefix + name) }

func (t *Tester) checkScopes() (scopes []string) {
	for _, name := range t.Checks() {
		scopes = append(scopes, checkPrefix+name)
	}
	return scopes
}

// runChecks takes back a pass if the draft makes a check fail.
func (tr *trial) runChecks(ctx context.Context) error {
	var passed []string
	for _, name := range tr.Checks() {
		if tr.verdict != proposal.Passes {
			return nil
		}
		switch passes, err := tr.runCheck(ctx, name); {
		case keepsFromRunning(err):
			why := strings.TrimPrefix(err.Error(), ErrMissing.Error()+": ")
			tr.caveat(fmt.Sprintf("the check %s was not run: %s", name, tr.portable(why)))
		case err != nil:
			return err
		case passes:
			passed = append(passed, name)
		}
	}
	if passed != nil && tr.verdict == proposal.Passes {
		tr.explain("checks that pass: " + strings.Join(passed, ", "))
	}
	return nil
}

// runCheck runs a check without the draft only if it fails with it.
func (tr *trial) runCheck(ctx context.Context, name string) (passes bool, err error) {
	suite, err := tr.agreedSuite(ctx, checkPrefix+name)
	if err != nil {
		return false, err
	}
	run := func(draft patch.Draft) (*testrun.Report, error) {
		defer tr.Console.Wait("running the check " + name).Done()
		report, err := suite.Run(ctx, tr.Box, tr.request(draft, nil, 0))
		if err != nil {
			return nil, err
		}
		if report.Status == testrun.MissingProgram {
			return nil, fmt.Errorf("%w: %s", ErrMissing, safetext.Cut(report.Output, 300))
		}
		return succeeded(report), nil
	}
	after, err := run(tr.draft)
	if err != nil || after.Status == testrun.Passed {
		return err == nil, err
	}
	if tr.base.checks[name] == nil {
		if tr.base.checks[name], err = run(patch.Draft{}); err != nil {
			return false, err
		}
	}
	if tr.base.checks[name].Status != testrun.Passed {
		tr.caveat(strings.TrimSuffix(fmt.Sprintf("the check %s fails with or without the patch; %s", name, tr.ExplainDenial(after)), "; "))
		return false, nil
	}
	tr.verdict, tr.failedCheck, tr.relevant = proposal.Breaks, name, after
	tr.reason = fmt.Sprintf("the tests pass, but the check %s now fails: %s", name, tr.portable(firstComplaint(after)))
	return false, nil
}

// firstComplaint prefers a line that names a place, since many tools print a banner first.
func firstComplaint(r *testrun.Report) string {
	lines := slices.DeleteFunc(strings.Split(r.Output, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	if len(lines) == 0 {
		return cmp.Or(describe(r.Status), fmt.Sprintf("it exits with status %d", r.ExitCode))
	}
	at := max(slices.IndexFunc(lines, placeInText().MatchString), 0)
	line := strings.TrimSpace(lines[at])
	// Some put the place on a line of its own, under the complaint.
	if at > 0 && strings.HasPrefix(line, "-->") {
		line = strings.TrimSpace(lines[at-1]) + " " + line
	}
	return safetext.Cut(line, 200)
}

var placeInText = testrun.Pattern(`\.\w+[:(]\d+|^\s+\d+:\d+\s`)
