package trial

import (
	"context"
	"slices"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial/verdict"
	"countersign/proposal"
)

// findUnreached finds the blind tests that run none of the code which the draft changes.
// It runs them on the user's own code, because no text of a draft may be in a run that sees secrets.
func (tr *trial) findUnreached(ctx context.Context, j verdict.Judgement) error {
	if !j.Met || !j.OnSuite {
		return nil
	}
	defer tr.Progress.Wait("checking that the patch is out of reach of what cannot run").Done()
	for _, blind := range tr.facts.Blind {
		// A command may read the code as text, as a linter does, and run none of it.
		isCommand := func(test testrun.Test) bool { return test.IsCommand }
		if blind.Tests == nil || slices.ContainsFunc(blind.Tests, isCommand) {
			continue
		}
		if !tr.mayReach(ctx, blind.Tests) {
			tr.run.Unreached = append(tr.run.Unreached, blind.Tests...)
		}
	}
	return ctx.Err()
}

// mayReach reports whether some blind tests may depend on the code that the draft changes.
func (tr *trial) mayReach(ctx context.Context, tests []testrun.Test) bool {
	needs := tr.controls.needsOf(tr.base.suite, tests)
	// Traps tell nothing in two cases, so there it counts if the tests read a changed file. Tests
	// with no known cure end too early to spring one. Tests that need git may read the code as text.
	if needs == nil || slices.Contains(needs, gitFolder) {
		files := tr.changedCode()
		report := tr.runControl(ctx, tests, needs, watched(files))
		return report == nil || anyRead(files, report)
	}
	return tr.springsTrap(ctx, tests, needs)
}

// changedCode returns the files of the draft that an old test could depend on.
func (tr *trial) changedCode() []draft.File {
	if tr.EditTests {
		return tr.patch.Files()
	}
	_, fix := tr.patch.SplitTests()
	return fix.Files()
}

// springsTrap reports whether tests run a function that the draft changes. Each such function
// gets a trap: a statement that ends the program. Where the draft changes a file in another
// way, it counts if the tests read that file.
func (tr *trial) springsTrap(ctx context.Context, tests []testrun.Test, shown []resource) bool {
	// A test may expect a program that it starts to fail, or to succeed. No test expects both.
	for _, exitCode := range []int{97, 0} {
		var traps []sandbox.File
		var others []draft.File
		for _, f := range tr.changedCode() {
			if trapped, ok := trapIn(f, exitCode); ok {
				traps = append(traps, trapped)
			} else {
				others = append(others, f)
			}
		}
		report := tr.runControl(ctx, tests, shown, append(watched(others), traps...))
		if report == nil {
			return true
		}
		if anyRead(others, report) || !allPass(tests, report) {
			return true
		}
		if traps == nil {
			break
		}
	}
	return false
}

// runControl makes a control run with some files replaced. It returns nil if the run cannot be
// made, and drops the error, which could quote a secret.
func (tr *trial) runControl(ctx context.Context, tests []testrun.Test, shown []resource, standIns []sandbox.File) *testrun.Report {
	request := tr.controls.request(tr.base.suite, tests, tr.facts.Suite.Report)
	request.Patch = standIns
	report, _ := tr.base.suite.Run(ctx, controlExecutor{tr.Box, withheldOf(shown)}, request)
	return report
}

func anyRead(files []draft.File, report *testrun.Report) bool {
	return slices.ContainsFunc(files, func(f draft.File) bool { return !slices.Contains(report.Unread, f.Path) })
}

func allPass(tests []testrun.Test, report *testrun.Report) bool {
	outcomes := verdict.OutcomesOf(tests, report)
	return !slices.ContainsFunc(tests, func(test testrun.Test) bool {
		// A file that the sandbox skips whole is missing from a run in which its tests have run.
		ranAsItsTests := test.Outcome == testrun.Skip && outcomes[test.Name] == ""
		if ranAsItsTests {
			return report.Status != testrun.Passed
		}
		return outcomes[test.Name] != testrun.Pass
	})
}

// trapIn returns a file as it was, with a trap in each function that the patch changes.
// It is not ok if the patch changes anything else.
func trapIn(f draft.File, exitCode int) (_ sandbox.File, ok bool) {
	text, ok := lang.TrapChanged(f.Path, f.OldText, f.NewText, exitCode)
	if !ok || f.Action != proposal.ActionEdit {
		return sandbox.File{}, false
	}
	patch, err := draft.Draft{}.Rewrite(f, text)
	if err != nil || len(patch.Files()) == 0 {
		return sandbox.File{}, false
	}
	return sandbox.File{Path: f.Path, Bytes: patch.Files()[0].After, StandIn: true}, true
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
