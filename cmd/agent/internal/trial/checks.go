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
	"countersign/internal/phrase"
	"countersign/internal/safetext"
	"countersign/proposal"
)

// checkPrefix makes a check's name a scope that no config has.
const checkPrefix = "\x00check "

// checkOutput is how many bytes of a check's output are compared.
const checkOutput = 2 << 20

// Checks returns the names of the config's checks, in the order in which they run.
func (t *Tester) Checks() []string { return slices.Sorted(maps.Keys(t.Config.Checks)) }

// Check returns a check's command as a suite. Its error wraps ErrMissing.
func (t *Tester) Check(name string) (*testrun.Suite, error) { return t.Suite(checkPrefix + name) }

// configScopes returns the scope of each command that the config has, checks included.
func (t *Tester) configScopes() []string {
	scopes := t.Scopes()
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
			why = strings.Replace(why, "set test.command", "correct it under checks", 1)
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
		request := tr.request(draft, nil, 0)
		request.Room = checkOutput
		report, err := suite.Run(ctx, tr.Box, request)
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
	tr.judgeCheck(name, tr.base.checks[name], after)
	return false, nil
}

// judgeCheck is for a check that fails with the draft.
func (tr *trial) judgeCheck(name string, before, after *testrun.Report) {
	added := newComplaints(before.Output, after.Output)
	if before.Status != testrun.Passed {
		text := "the check " + name + " fails with or without the patch"
		switch denial := tr.ExplainDenial(after); {
		case added != nil:
			text += ", and the patch adds: " + firstOf(added)
		case denial != "":
			text += "; " + denial
		case complaints(after.Output) == nil: // so it may not have checked anything
			text += ": " + gistOfRun(after)
		}
		tr.caveat(tr.portable(text))
		return
	}
	complaint, output := gistOfRun(after), after.Output
	if added != nil {
		complaint = firstOf(added)
	}
	// A model would mend the old warnings that come first.
	if added != nil && complaints(before.Output) != nil {
		output = strings.Join(added, "\n")
	}
	tr.verdict, tr.failedCheck, tr.relevant = proposal.Breaks, name, after.Saying(output)
	tr.reason = phrase.FailsCheck + name + " now fails: " + tr.portable(complaint)
}

func firstOf(complaints []string) string {
	first := safetext.Cut(complaints[0], 200)
	if len(complaints) > 1 {
		return fmt.Sprintf("%s (and %d more)", first, len(complaints)-1)
	}
	return first
}

func gistOfRun(r *testrun.Report) string {
	if r.Output == "" || !r.Finished() {
		return cmp.Or(describe(r.Status), fmt.Sprintf("it exits with status %d", r.ExitCode))
	}
	return r.FirstError()
}
