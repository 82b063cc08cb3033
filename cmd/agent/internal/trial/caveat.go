package trial

import (
	"fmt"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/patch"
	"countersign/cmd/agent/internal/testrun"
	"countersign/internal/diff"
	"countersign/internal/safetext"
)

const maxCaveat = 400 // characters

func (tr *trial) caveat(text string) {
	tr.caveats = append(tr.caveats, safetext.Cut(strings.Join(strings.Fields(text), " "), maxCaveat))
}

// noteOldFailures says what was wrong before, and still is.
func (tr *trial) noteOldFailures() {
	failing := tr.after.OwnFailures()
	failedBefore := standsFor(tr.before.Failures(), &testrun.Report{Tests: failing})
	old := slices.DeleteFunc(slices.Clone(failing), func(test testrun.Test) bool { return !failedBefore(test) })
	if len(old) > 0 {
		tr.caveat(fmt.Sprintf("%s with or without the patch: %s", testsThat(len(old), "fails", "fail"), List(names(old))))
	}
	if unreached := slices.DeleteFunc(failing, failedBefore); len(unreached) > 0 {
		tr.caveat(fmt.Sprintf("%s that could not run before the patch: %s", testsThat(len(unreached), "fails", "fail"), List(names(unreached))))
	}
	switch after := tr.after; {
	case !after.Finished():
		tr.caveat("some tests were not run, with or without the patch, because " + describe(after.Status) + at(after))
	case after.Status == testrun.Failed && after.Count(testrun.Fail) == 0:
		tr.caveat(fmt.Sprintf("no test fails, but the test command still exits with status %d", after.ExitCode))
	}
}

func testsThat(n int, one, many string) string {
	if n == 1 {
		return "1 test " + one
	}
	return fmt.Sprintf("%d tests %s", n, many)
}

// skippedByDraft returns the skipped tests that the run before never reached, if
// the draft has a hand in it. No comparison can tell those from tests that were
// always skipped, but the place of the skip can.
func (tr *trial) skippedByDraft() (skipped []string) {
	if tr.before.Finished() {
		return nil
	}
	reached := among(tr.before.Tests)
	steersRun := slices.ContainsFunc(tr.draft.Files(), func(f patch.File) bool { return tr.Controls(f.Path) })
	for _, test := range tr.after.Tests {
		if test.Outcome == testrun.Skip && !reached(test) && (steersRun || tr.wroteAny(append(slices.Clip(test.Frames), test.Place))) {
			skipped = append(skipped, test.Name)
		}
	}
	return skipped
}

// wroteAny reports whether the draft wrote the line at any of the places.
func (tr *trial) wroteAny(places []testrun.Place) bool {
	for _, f := range tr.draft.Files() {
		for _, place := range places {
			if place.Path == f.Path && slices.ContainsFunc(diff.Lines(f.OldText, f.NewText), func(c diff.Change) bool {
				return c.New.Line <= place.Line && place.Line < c.New.Line+c.New.Count
			}) {
				return true
			}
		}
	}
	return false
}
