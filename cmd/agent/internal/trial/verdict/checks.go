package verdict

import (
	"cmp"
	"fmt"
	"strings"

	"countersign/cmd/agent/internal/run/testrun"
	"countersign/internal/phrase"
	"countersign/internal/safetext"
	"countersign/proposal"
)

// judgeSteps judges what the test command does beside its tests.
func (h *hearing) judgeSteps() {
	if !h.OnSuite {
		return
	}
	if h.base.Goal.Named() {
		h.refuseWorseSteps()
	} else {
		h.requireGreenSteps()
	}
	h.requireEverySeenStep()
}

// requireGreenSteps judges the steps of a command that is the goal. All of them must pass.
func (h *hearing) requireGreenSteps() {
	was, now := byName(h.Before.ScriptSteps), byName(h.After.ScriptSteps)
	mended := testrun.Filter(h.Before.FailedSteps(), func(step testrun.Test) bool { return now[step.Name].Outcome == testrun.Pass })
	h.Fixed = append(h.Fixed, mended...)
	mendsNothing := h.Fixed == nil && h.Before.Finished()
	if h.Verdict == proposal.NoChange && mended != nil {
		h.rule(proposal.Improves, "")
	}
	for _, step := range h.After.FailedSteps() {
		switch {
		case !h.isGood() && h.Verdict != proposal.NoChange:
		case was[step.Name].Outcome == testrun.Pass:
			h.blame(step.Name, was[step.Name].Output, step.Output, step.Message)
		case h.passes() && mendsNothing:
			h.rule(proposal.NoChange, step.Name+" still fails")
		case h.passes():
			h.rule(proposal.Improves, step.Name+" fails: "+h.After.FirstError())
		}
	}
}

// refuseWorseSteps judges the steps of the suite, beside a named goal. None may get worse.
func (h *hearing) refuseWorseSteps() {
	was := byName(h.Before.ScriptSteps)
	for _, step := range h.After.FailedSteps() {
		switch earlier := was[step.Name]; {
		case !h.passes():
		case earlier.Outcome == testrun.Pass:
			h.blame(step.Name, earlier.Output, step.Output, step.Message)
		case earlier.Outcome == testrun.Fail:
			h.refuseNewComplaints(step.Name, earlier.Output, step.Output)
		case h.Before.Finished(): // its failing tests may have hidden this
			h.rule(proposal.Improves, "the goal is met, but "+step.Name+" fails: "+h.After.FirstError())
			h.Concern = h.After.AsFailureWith(step.Output)
		}
	}
}

// requireEverySeenStep finds the steps that passed before, and now have no outcome.
func (h *hearing) requireEverySeenStep() {
	passed := testrun.Except(h.Before.ScriptSteps, testrun.Among(h.Before.FailedSteps()))
	switch gone := testrun.Except(passed, testrun.Among(h.After.ScriptSteps)); {
	case gone == nil, !h.passes():
	case h.run.Patch.EditsTests:
		h.caveat("with the patch, the test command no longer runs " + list(gone))
	default:
		h.unknown("with the patch, this step was not seen to pass: " + list(gone) + "; try it again")
	}
}

func byName(tests []testrun.Test) map[string]testrun.Test {
	named := make(map[string]testrun.Test, len(tests))
	for _, test := range tests {
		named[test.Name] = test
	}
	return named
}

// judgeChecks takes back a pass if the patch makes a check worse.
func (h *hearing) judgeChecks() {
	var passed []string
	for _, name := range h.base.Goal.Checks {
		if h.passes() && h.judgeCheck(name) {
			passed = append(passed, name)
		}
	}
	if passed != nil && h.passes() {
		h.remarks = append(h.remarks, "checks that pass: "+strings.Join(passed, ", "))
	}
}

func (h *hearing) judgeCheck(name string) (passed bool) {
	what := "the check " + name
	if why := whyUnknown(what, h.run.Checks[name]); why != "" {
		h.unknown(why)
		return false
	}
	after := h.base.Visible(h.run.Checks[name].Report)
	if after.Status == testrun.Passed {
		return true
	}
	if why := whyUnknown(what, h.base.Checks[name]); why != "" {
		h.unknown(why)
		return false
	}
	before := h.base.Visible(h.base.Checks[name].Report)
	broken := compare(before, after, h.run.Patch).broken
	switch {
	case before.Status == testrun.Passed:
		h.blame(name, before.Output, after.Output, gistOf(after))
	case before.Status == testrun.TimedOut, after.Status == testrun.TimedOut:
		h.unknown(what + " does not end within its time limit; raise test.timeout")
	case after.Status == testrun.NoTests, after.Status == testrun.Incomplete:
		h.unknown(what + " cannot be judged, because " + after.Status.Describe() + "; correct it under checks")
	case broken != nil:
		h.blame(name, "", after.Keep(testrun.Among(broken)).Text(testrun.MaxOutput), list(broken))
	default:
		h.refuseNewComplaints(name, before.Output, after.Output)
	}
	return false
}

// blame fails a check or step that passed without the patch. before and after are what it
// printed, and gist is the line to show if its output has no complaint.
func (h *hearing) blame(name, before, after, gist string) {
	said := h.After.AsFailureWith(cmp.Or(after, gist))
	if added := addedLines(complaints(before), complaints(after)); added != nil {
		gist = firstOf(added)
		if complaints(before) != nil { // a model would mend the old warnings, which come first
			said = h.After.AsFailureWith(strings.Join(added, "\n"))
		}
	} else if after != "" {
		gist = said.FirstError()
	}
	h.failCheck(name, " now fails: "+gist, said)
}

// refuseNewComplaints judges a check or step that fails with and without the patch.
func (h *hearing) refuseNewComplaints(name, before, after string) {
	added := newComplaints(before, after, h.run.Patch.Files)
	if added == nil {
		h.caveat("the check " + name + " fails with or without the patch, and has no new complaint")
		return
	}
	h.failCheck(name, " has a new complaint: "+firstOf(added), h.After.AsFailureWith(strings.Join(added, "\n")))
}

func (h *hearing) failCheck(name, how string, said *testrun.Report) {
	if !h.passes() {
		h.rule(proposal.Breaks, name+how)
		return
	}
	h.rule(proposal.Breaks, phrase.FailsCheck+name+how)
	h.FailedCheck = name
	h.Concern = said
}

func firstOf(complaints []string) string {
	first := safetext.Cut(complaints[0], 200)
	if len(complaints) > 1 {
		return fmt.Sprintf("%s (and %d more)", first, len(complaints)-1)
	}
	return first
}

func gistOf(r *testrun.Report) string {
	return cmp.Or(r.Status.Describe(), fmt.Sprintf("it exits with status %d", r.ExitCode))
}
