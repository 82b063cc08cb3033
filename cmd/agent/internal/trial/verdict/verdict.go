// Package verdict is the rule by which a patch is judged: a pure function of what the
// unpatched code did, and of what the patched code did.
//
// Every test, step and check has passed, has failed or is unknown. The verdict is
// "passes" only if each goal was seen to pass, and nothing that passed before now fails
// or is unknown. So a run that is only partly made can never pass.
//
// It runs nothing and reads no file.
package verdict

import (
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/proposal"
)

// A Goal is what a patch must achieve. If it names nothing, the whole suite must pass.
type Goal struct {
	Tests      []testrun.Selection // each must have a test that passes, and none that fails
	HasCommand bool
	Checks     []string // the names of the checks that must not get worse
}

// Named reports whether the user named the goal.
func (g Goal) Named() bool { return g.Tests != nil || g.HasCommand }

// A Result is what one command did on one version of the code. The zero Result is that of
// a command which was not run.
type Result struct {
	Report *testrun.Report
	// Unknown says why the command cannot be judged, and what cures that.
	Unknown string
}

// Results are those of every command on one version of the code.
type Results struct {
	Tests   Result // the named ones
	Command Result // the goal's
	Suite   Result
	Checks  map[string]Result
}

// A Baseline is the goal, and what the unpatched code did. Nothing changes one: each
// method that adds to it returns another.
type Baseline struct {
	Goal Goal
	Results
	NoSuite bool // the project has no tests beside the goal's command
	Blind   []Blind
}

// Blind is some tests or steps that the sandbox breaks, so that no trial can judge them.
// The comment on package trial says how they are found.
type Blind struct {
	Tests []testrun.Test // nil if it is not known which
	Why   string         // such as "1 test fails only in the sandbox, which withholds .env: test_x"
	Cure  string
}

// A Run is all that was seen of one patch.
type Run struct {
	Results
	Patch Patch

	// Abridged says that Suite has only the tests that failed in the baseline.
	Abridged bool
	// SuiteAgain is a second whole run. A test that passes in it was not broken.
	SuiteAgain *testrun.Report
	// Flaky are the tests whose outcome differed between two equal runs of the same code.
	Flaky []string
	// Unsteady is a run in which tests that the patch seemed to mend failed with it.
	Unsteady *testrun.Report

	// NeedTestEdits are old tests that fail once the patch's changes to tests and their data are taken out.
	NeedTestEdits []testrun.Test
	// WithoutFix is a run of the patch's new tests without the rest of it.
	WithoutFix *testrun.Report
	// SyntaxErrors has one for each patched file that does not parse.
	SyntaxErrors []SyntaxError
	// Unreached are the blind tests that were shown not to run any of the patched code.
	Unreached []testrun.Test
	// Unread are the patched files that no run of the tests read.
	Unread []string
	// Games says how the patch bends the tests instead of meeting them, or is "".
	Games string
}

// A Patch is what the rule must know of the patch itself.
type Patch struct {
	Files      []string
	OtherFiles []string // those of Files that are not source code
	EditsTests bool     // it changes tests, or how they run
	AddsTests  bool     // it has a part that is only tests
	HasFix     bool     // it has a part that is not
	// TestData are the patched files that hold the tests' inputs or expected output.
	TestData []string
	// Steering are the patched files that the test command starts.
	Steering []string
	// Build is the command that has to run before the user's tests see the patch, or "".
	Build string
	// Renamed are the names that it changes in the code under test.
	Renamed []Renamed
	// Added is the lines that it writes.
	Added string
	// Skips reports whether the patch has a hand in skipping a test. It may be nil.
	Skips func(testrun.Test) bool
}

// A SyntaxError is why a patched file does not parse.
type SyntaxError struct {
	Path, Message string
	WasThere      bool // it did not parse before either, as a template does not
}

// A Judgement is a verdict with its grounds.
type Judgement struct {
	Verdict proposal.Verdict
	Reason  string
	Caveats []string
	// Met says that the goal was seen to pass, and nothing was seen to get worse. The
	// verdict is then "passes", unless something is unknown.
	Met bool

	Before, After *testrun.Report // the runs that it rests on; nil if there were none
	OnSuite       bool            // they are runs of the whole suite
	// Concern is the part of After that is the patch's business: the goal, and what it broke.
	Concern *testrun.Report

	Fixed, Broken []testrun.Test
	Added         []testrun.Test // passing tests that the patch brings
	FailedCheck   string         // the check or step that the patch breaks, though its tests pass
}

// Promising reports whether the patch mends something and breaks nothing, as far as was seen.
func (j Judgement) Promising() bool { return j.Met || j.Verdict == proposal.Improves }

// Judge gives the verdict on a run.
func Judge(base Baseline, run Run) Judgement {
	h := &hearing{base: base, run: run}
	if base.Goal.Named() {
		h.judgeNamedGoal()
	} else {
		h.judgeEveryTest()
	}
	if h.After == nil {
		return h.Judgement
	}
	h.judgeSteps()
	h.discountLuck()
	h.discountTestEdits()
	h.creditNewTests()
	h.requireSyntax()
	h.judgeConnections()
	h.judgeChecks()
	h.judgeUnseenTests()
	h.noteCaveats()
	return h.conclude()
}

// A hearing is one call of Judge. Each rule may lower the verdict, or add to its grounds.
type hearing struct {
	base Baseline
	run  Run
	Judgement

	tests    comparison // of Before and After
	unknowns []string   // each with its cure
	remarks  []string   // on a good verdict
}

func (h *hearing) passes() bool { return h.Verdict == proposal.Passes }

func (h *hearing) isGood() bool { return h.passes() || h.Verdict == proposal.Improves }

func (h *hearing) rule(verdict proposal.Verdict, reason string) {
	h.Verdict = verdict
	h.Reason = reason
}

func (h *hearing) unknown(whyAndCure string) { h.unknowns = append(h.unknowns, whyAndCure) }

// conclude takes back a pass if anything is unknown.
func (h *hearing) conclude() Judgement {
	h.Met = h.passes()
	switch {
	case h.Met && h.unknowns != nil:
		h.rule(proposal.NotTested, oneLine(h.unknowns[0], maxReason))
		h.caveat(h.unknowns[1:]...)
		if h.run.Games != "" {
			h.caveat(h.run.Games)
		}
	case h.isGood() && h.run.Games != "":
		h.rule(proposal.GamesTests, h.run.Games)
		h.Met, h.Fixed = false, nil
	case h.isGood():
		h.Reason = joinReasons(h.Reason, h.remarks)
		h.caveat(h.unknowns...)
	}
	return h.Judgement
}
