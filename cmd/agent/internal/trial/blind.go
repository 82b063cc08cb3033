package trial

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial/verdict"
	"countersign/internal/phrase"
	"countersign/proposal"
)

// findMoreBlind looks for blind tests among all that the verdict is about to excuse: those
// that are skipped, and those that fail beside a named goal.
func (tr *trial) findMoreBlind(ctx context.Context, j verdict.Judgement) error {
	if !j.OnSuite {
		return nil
	}
	stillRed := testrun.Filter(j.Before.FailedSteps(), testrun.Among(j.After.FailedSteps()))
	onlyStepsFail := stillRed != nil && j.After.Count(testrun.Fail) == 0
	if !j.Met && !onlyStepsFail {
		return nil
	}
	excused := slices.Concat(testrun.Except(j.Before.Failures(), testrun.Among(j.Fixed)), stillRed)
	blind, err := tr.blindIn(ctx, tr.base.suite, j.Before, excused)
	if errors.Is(err, ErrWithheld) {
		tr.facts = tr.facts.WithSuite(verdict.Result{Unknown: strings.TrimPrefix(err.Error(), ErrWithheld.Error()+": ")})
		return nil
	}
	tr.facts = tr.facts.WithBlind(blind...)
	return err
}

// blindIn returns what the sandbox breaks of a run with no patch: among its skipped tests,
// and these failures. The error wraps ErrWithheld if the tests do not even load.
func (tr *trial) blindIn(ctx context.Context, suite *testrun.Suite, report *testrun.Report, failures []testrun.Test) (blind []verdict.Blind, err error) {
	defer tr.Progress.Wait("checking that the sandbox hides no test").Done()
	known, fresh, err := tr.controls.find(ctx, suite, report, question{about: slices.Concat(failures, report.With(testrun.Skip))})
	if err != nil {
		return nil, err
	}
	for _, f := range slices.Concat(known, fresh) {
		if f.loading {
			return nil, fmt.Errorf("%w: %s; %s", ErrWithheld, f.sentence(), f.cure())
		}
		blind = append(blind, f.blind())
		failures = testrun.Except(failures, testrun.Among(f.tests))
	}
	return append(blind, denied(tr.Box, failures)...), nil
}

// denied returns the failures that seem to come from what no control run shows, such as the network.
func denied(box Box, failures []testrun.Test) (blind []verdict.Blind) {
	var cure string
	tests := testrun.Filter(testrun.Own(failures), func(test testrun.Test) bool {
		denial := box.ExplainDenial(test.Message + "\n" + test.Output)
		if denial != "" {
			cure = denial
		}
		return denial != ""
	})
	if tests == nil {
		return nil
	}
	why := phrase.TestsThat(len(tests), "fails", "fail") + " on something that the sandbox denies: " + phrase.List(testrun.Names(tests))
	return []verdict.Blind{{Tests: tests, Why: why, Cure: cure}}
}

// findIdleCommands finds the commands that exit with 0 only because they have nothing to
// look at, as one that lists its files with git does.
func (tr *trial) findIdleCommands(ctx context.Context, j verdict.Judgement) error {
	if !j.Met {
		return nil
	}
	commands := map[*testrun.Suite]*testrun.Report{tr.base.command: tr.run.Command.Report}
	commands[tr.base.suite] = tr.run.Suite.Report
	suites := []*testrun.Suite{tr.base.command, tr.base.suite}
	for _, name := range tr.facts.Goal.Checks {
		suite, _ := tr.Check(name) // one that cannot run has no report
		suites, commands[suite] = append(suites, suite), tr.run.Checks[name].Report
	}
	for _, suite := range suites {
		if commands[suite] == nil {
			continue
		}
		blind, err := tr.idleIn(ctx, suite, commands[suite])
		if err != nil {
			return err
		}
		tr.facts = tr.facts.WithBlind(blind...)
	}
	return nil
}

// idleIn returns the passing commands of a patched run that need something to see the patch.
func (tr *trial) idleIn(ctx context.Context, suite *testrun.Suite, report *testrun.Report) ([]verdict.Blind, error) {
	isPassingCommand := func(test testrun.Test) bool { return test.Outcome == testrun.Pass && test.IsCommand }
	commands := testrun.Filter(report.TestsAndSteps(), isPassingCommand)
	git := []thing{{name: ".git"}}
	withheld := thingsOf(tr.Box.Withheld())
	missGit := testrun.Filter(commands, func(test testrun.Test) bool { return strings.Contains(test.Output, "not a git repository") })
	if missGit != nil && slices.Contains(withheld, git[0]) {
		return []verdict.Blind{idle(missGit, git)}, nil
	}
	// One that reads a patched file only once it is shown more has not seen the patch.
	unread := tr.patch.Keep(func(f draft.File) bool {
		return f.Action == proposal.ActionEdit && slices.Contains(report.Unread, f.Path)
	})
	if commands == nil || len(unread.Files()) == 0 || withheld == nil {
		return nil, nil
	}
	defer tr.Progress.Wait("checking that the sandbox hides no file").Done()
	request := tr.controls.request(suite, nil, report)
	request.Patch = watched(unread.Files())
	readsMore := func(shown []thing) bool {
		ran, err := suite.Run(ctx, controlExecutor{tr.Box, withheldOf(shown)}, request)
		return err == nil && len(ran.Unread) < len(request.Patch)
	}
	if !readsMore(withheld) || readsMore(nil) {
		return nil, ctx.Err()
	}
	return []verdict.Blind{idle(commands, fewest(nil, withheld, readsMore))}, ctx.Err()
}

func idle(commands []testrun.Test, needs []thing) verdict.Blind {
	f := finding{needs: needs}
	why := fmt.Sprintf("%s may pass only because the sandbox withholds %s", phrase.List(testrun.Names(commands)), f.names())
	return verdict.Blind{Tests: commands, Why: why, Cure: f.cure()}
}

// watched returns files as they were before the patch. Laid over the workspace they change
// nothing, and the run tells which of them it did not read.
func watched(files []draft.File) (same []sandbox.File) {
	for _, f := range files {
		old := f.Before
		if len(old) == 0 { // nothing tells whether an empty file was read
			old = []byte("\n")
		}
		same = append(same, sandbox.File{Path: f.Path, Bytes: old, StandIn: true})
	}
	return same
}
