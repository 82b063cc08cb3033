package main

import (
	"countersign/cmd/agent/internal/fix"
	"countersign/cmd/agent/internal/trial"
	"countersign/internal/cli"
	"countersign/internal/safetext"
	"countersign/proposal"
)

// conclude reports the result of a fix or a try, and returns an error with its exit code. If
// engine is "", the patch itself says which engine wrote it.
func (r *reporter) conclude(end fix.Ending, engine string, err error) error {
	reported := ending{outcome: string(end.Outcome), patch: end.Best, engine: engine, reason: end.Reason, tried: end.Tried, err: err}
	if err != nil {
		reported.outcome = "error"
	}
	r.report(reported)
	switch {
	case err != nil:
		return err
	case end.Outcome != fix.Proposed:
		return &cli.Exit{Code: cli.NotAchieved}
	case end.Best.Verdict == proposal.NotTested && !end.Best.NothingToJudge:
		return &cli.Exit{Code: cli.Missing}
	}
	return nil
}

func (r *reporter) sayEnding(end fix.Ending, hint string, err error) {
	switch {
	case err != nil:
	case end.Outcome == fix.NothingFails && end.HasBlindTests:
		r.console.Say("Only what the sandbox withholds makes tests fail, so there is nothing to fix.")
		return
	case end.Outcome == fix.NothingFails && r.goal.Tests != nil:
		r.console.Say("Nothing fails, so there is nothing to fix. For a test that fails only after others, leave out --test.")
		return
	case end.Outcome == fix.NothingFails:
		r.console.Say("Nothing fails, so there is nothing to fix.")
		if hint != "" {
			r.console.Say("For a bug that no test shows, run: %s", safetext.Line(cli.Command(r.flags, "agent", "fix", "--bug", hint)))
		}
		return
	case end.Outcome == fix.NotReproduced:
		r.console.Say("\nNo test was found that shows the bug (%s). No files changed.", r.cost())
		r.console.Say("Give the call, its input and the result that you expect, or the traceback.")
		return
	case end.Outcome == fix.TestIsWrong && r.bug != "":
		r.console.Say("\nThe model says that the test which it wrote is wrong. Say more of what you expect.")
	case end.Outcome == fix.TestIsWrong:
		r.console.Say("\nThe model says that the test is wrong. To let it change tests, pass --edit-tests.")
	case end.Outcome == fix.GaveUp:
		r.console.Say("\nThe model gave up.")
	}
	if _, pending := r.proposer.Pending(); end.Best != nil && pending != nil {
		r.console.Words("\n" + pending.Rationale)
		r.console.Answer("")
		r.announce(end.Best)
		r.offerTestAlone(end.Best)
		return
	}
	if err != nil {
		return
	}
	r.console.Say("\nNo fix was found (%s). No files changed.", r.cost())
	goalIsWholeSuite := !r.goal.Named() && r.bug == ""
	if failing := end.Failure.OwnFailures(); goalIsWholeSuite && len(failing) > 1 {
		if command := r.fixCommandFor(failing[:1]); command != "" && !end.HasNextStep {
			r.console.Say("The failures may have different causes. Take one at a time: %s", command)
		}
	}
}

// offerTestAlone says how to keep the test of a bug that is not fixed.
func (r *reporter) offerTestAlone(best *trial.TriedPatch) {
	test := r.tester.Unfixed().Files()
	hasTestAndFix := len(test) > 0 && len(test) != len(best.Draft.Files())
	if best.Achieved() || !hasTestAndFix {
		return
	}
	args := []string{proposal.ShortID(best.ID)}
	for _, f := range test {
		args = append(args, "--only", f.Path)
	}
	r.console.Say("Its test does show the bug. Take just that with: %s", safetext.Line(cli.Command(r.flags, "approve", args...)))
}
