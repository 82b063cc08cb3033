package trial

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial/verdict"
	"countersign/internal/phrase"
	"countersign/proposal"
)

// findIdleCommands finds the idle commands: those that exit with 0 only because the sandbox
// leaves them nothing to check. A linter that lists its files with git is one.
func (tr *trial) findIdleCommands(ctx context.Context, j verdict.Judgement) error {
	if !j.Met {
		return nil
	}
	type commandRun struct {
		suite  *testrun.Suite
		report *testrun.Report
	}
	commands := []commandRun{{tr.base.command, tr.run.Command.Report}, {tr.base.suite, tr.run.Suite.Report}}
	for _, name := range tr.facts.Goal.Checks {
		suite, _ := tr.Check(name) // a check that cannot run has no report
		commands = append(commands, commandRun{suite, tr.run.Checks[name].Report})
	}
	for _, command := range commands {
		if command.report == nil {
			continue
		}
		blind, err := tr.idleIn(ctx, command.suite, command.report)
		if err != nil {
			return err
		}
		tr.facts = tr.facts.WithBlind(blind...)
	}
	return nil
}

// idleIn returns the passing commands of a patched run that cannot see the patch without
// something that the sandbox withholds.
func (tr *trial) idleIn(ctx context.Context, suite *testrun.Suite, report *testrun.Report) ([]verdict.Blind, error) {
	isPassingCommand := func(test testrun.Test) bool { return test.Outcome == testrun.Pass && test.IsCommand }
	commands := testrun.Filter(report.TestsAndSteps(), isPassingCommand)
	withheld := resourcesOf(tr.Box.Withheld())
	missGit := testrun.Filter(commands, func(test testrun.Test) bool { return strings.Contains(test.Output, "not a git repository") })
	if missGit != nil && slices.Contains(withheld, gitFolder) {
		return []verdict.Blind{idle(missGit, []resource{gitFolder})}, nil
	}
	if commands == nil || withheld == nil {
		return nil, nil
	}
	// A command has not seen the patch if it reads a patched file only in a control run.
	unread := tr.patch.Keep(func(f draft.File) bool {
		return f.Action == proposal.ActionEdit && slices.Contains(report.Unread, f.Path)
	})
	if len(unread.Files()) == 0 {
		return nil, nil
	}
	defer tr.Progress.Wait("checking that the sandbox hides no file").Done()
	request := tr.controls.request(suite, nil, report)
	request.Patch = watched(unread.Files())
	readsMore := func(shown []resource) bool {
		ran, err := suite.Run(ctx, controlExecutor{tr.Box, withheldOf(shown)}, request)
		return err == nil && len(ran.Unread) < len(request.Patch)
	}
	if !readsMore(withheld) || readsMore(nil) {
		return nil, ctx.Err()
	}
	return []verdict.Blind{idle(commands, fewest(nil, withheld, readsMore))}, ctx.Err()
}

// idle returns the record of commands that are idle for want of some resources.
func idle(commands []testrun.Test, needs []resource) verdict.Blind {
	f := finding{needs: needs}
	why := fmt.Sprintf("%s may pass only because the sandbox withholds %s", phrase.List(testrun.Names(commands)), f.neededNames())
	return verdict.Blind{Tests: commands, Why: why, Cure: f.cure()}
}

// findIdleTests finds tests that pass without running the patched code, but do run it once
// they see the resources that their file names. Such a test returns early, and is not marked as skipped.
func (tr *trial) findIdleTests(ctx context.Context, j verdict.Judgement, named mentions) error {
	const mostFiles = 4
	files := slices.DeleteFunc(slices.Sorted(maps.Keys(named)), func(file string) bool { return !lang.IsTest(file) })
	for _, file := range files[:min(len(files), mostFiles)] {
		inFile, err := tr.base.suite.Select(ctx, file)
		if err != nil {
			return err
		}
		tests := testrun.Filter(j.Before.With(testrun.Pass), inFile.Matches)
		if !tr.base.suite.CanPick(tests) {
			continue
		}
		reachesInSandbox := tr.springsTrap(ctx, tests, nil)
		if !reachesInSandbox && tr.springsTrap(ctx, tests, named[file]) {
			tr.addBlindSpot("a test in "+file+" runs the patched code only with", named[file])
		}
	}
	return ctx.Err()
}
