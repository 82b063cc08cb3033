package trial

import (
	"fmt"
	"strings"

	"countersign/cmd/agent/internal/patch"
	"countersign/cmd/agent/internal/sandbox"
	"countersign/cmd/agent/internal/testrun"
	"countersign/proposal"
)

const maxNamed = 20 // tests named in a proposal's record

// A Result is a trial's record.
type Result struct {
	proposal.Trial
	// Report is the part of the run that is the patch's concern: the goal, and what
	// the patch broke. It is nil if nothing ran.
	Report *testrun.Report
	Fixed  []string // the goal's tests that the patch mends
	// Abridged says that every test must pass, but only those that had failed were run.
	Abridged    bool
	NewTests    []string // that the patch adds
	FailedCheck string   // the check that the patch breaks, though its tests pass
}

// A TriedPatch is a draft that has been tried and filed.
type TriedPatch struct {
	ID    string
	Draft patch.Draft
	Result
	Repeat   bool // the same draft came earlier in the turn, and was not tried again
	Progress bool // it mends more than any draft before it in the turn
	Searched bool // the built-in search wrote its last part, not a model
}

// Achieved reports whether there is a patch, and it is not known to fail.
func (p *TriedPatch) Achieved() bool {
	return p != nil && (p.Verdict == proposal.Passes || p.Verdict == proposal.NotTested)
}

func (tr *trial) result() Result {
	tr.noteUnseen()
	level, _ := tr.Box.Level()
	failing, flaky := names(tr.after.Failures()), tr.Flaky()
	runner := tr.goalSuite()
	if tr.onWhole {
		runner = tr.found[All].suite
	}
	fixed := names((&testrun.Report{Tests: tr.fixed}).OwnFailures())
	return Result{
		Trial: proposal.Trial{
			Verdict: tr.verdict, Reason: tr.reason, Goal: tr.portable(tr.Goal.String()), Caveats: tr.caveats,
			Sandbox: string(level), Runner: runner.Name(), Snapshot: tr.base.snapshot,
			Before: count(tr.before), After: count(tr.after), Mended: fixed[:min(len(fixed), maxNamed)],
			Failing: failing[:min(len(failing), maxNamed)], Flaky: flaky[:min(len(flaky), maxNamed)],
		},
		Report:      tr.relevant,
		Fixed:       fixed,
		Abridged:    tr.abridged,
		NewTests:    tr.newTests,
		FailedCheck: tr.failedCheck,
	}
}

// String returns one line on the trial, such as "3 of 3 pass, in a sandbox".
func (r Result) String() string {
	if r.Verdict == proposal.NotTested {
		return "not-tested: " + r.Reason
	}
	where := "in a sandbox"
	if r.Sandbox == string(sandbox.None) {
		where = "on a scratch copy"
	}
	line := fmt.Sprintf("%d of %d pass, %s", r.After.Passed, r.After.Total, where)
	switch {
	case r.Verdict != proposal.Passes:
		line = fmt.Sprintf("%s: %s", r.Verdict, line)
	case r.Goal != "":
		line = "the goal is met: " + line
	}
	if r.Reason != "" {
		line += "; " + r.Reason
	}
	if len(r.Flaky) > 0 {
		line += "; flaky: " + List(r.Flaky)
	}
	return line
}

func count(r *testrun.Report) proposal.Count {
	passed := r.Count(testrun.Pass)
	return proposal.Count{Passed: passed, Total: passed + r.Count(testrun.Fail)}
}

// Summary returns one line on a run, such as "2 of 3 pass: test_x fails with
// 2 != 2.5".
func Summary(r *testrun.Report) string {
	if r.Status == testrun.BuildError {
		return describe(r.Status) + at(r) + ": " + r.FirstError()
	}
	line := describe(r.Status)
	if line == "" {
		n := count(r)
		line = fmt.Sprintf("%d of %d pass", n.Passed, n.Total)
	}
	failures := r.Failures()
	if len(failures) == 0 {
		return line + at(r)
	}
	line += ": " + failures[0].Short + " fails"
	if gist := gist(failures[0]); gist != "" {
		line += " with " + gist
	}
	return line
}

// at returns where a run went wrong outside its tests, as the end of a sentence.
func at(r *testrun.Report) string {
	if len(r.Places) == 0 || r.Status == testrun.Passed {
		return ""
	}
	return ", at " + r.Places[0].String()
}

func gist(test testrun.Test) string {
	first, _, _ := strings.Cut(test.Message, "\n")
	return first
}

func names(tests []testrun.Test) []string {
	var all []string
	for _, t := range tests {
		all = append(all, t.Name)
	}
	return all
}

// List joins the first few names, and counts the rest.
func List(names []string) string {
	const shown = 3
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
