package verdict

import (
	"fmt"
	"slices"

	"countersign/cmd/agent/internal/run/testrun"
	"countersign/internal/phrase"
	"countersign/proposal"
)

// discountLuck gives a patch no credit for flaky tests.
func (h *hearing) discountLuck() {
	if h.Fixed == nil || !h.isGood() {
		return
	}
	seemsFixed := h.Fixed
	steady := testrun.Except(seemsFixed, func(test testrun.Test) bool { return slices.Contains(h.run.Flaky, test.Name) })
	if unsteady := h.run.Unsteady; unsteady != nil {
		h.rule(proposal.Improves, "with the patch, this passes only some of the time: "+list(unsteady.Failures()))
		h.Fixed = steady
		h.Concern = unsteady
	} else if steady == nil {
		h.Reason = "what it seems to mend also passes without it: " + list(seemsFixed)
	}
	if steady == nil {
		h.Verdict = proposal.NoChange
		h.Fixed = nil
	}
}

// discountTestEdits gives a patch no credit for what only its changes to the tests bring about.
func (h *hearing) discountTestEdits() {
	needy := h.run.NeedTestEdits
	if needy == nil || !h.isGood() {
		return
	}
	reason := "only what the patch adds to a test file makes this pass: " + list(needy)
	if data := h.run.Patch.TestData; data != nil {
		reason = fmt.Sprintf("only the change to the tests' own data in %s makes this pass: %s; such a change needs --edit-tests", phrase.List(data), list(needy))
	}
	if testrun.Except(needy, testrun.Among(h.Fixed)) == nil {
		h.rule(proposal.NoChange, reason)
	} else {
		h.rule(proposal.Breaks, reason)
	}
	h.Fixed = nil
}

// creditNewTests counts a new test as mended if it fails without the rest of the patch.
func (h *hearing) creditNewTests() {
	if !h.OnSuite || !h.run.Patch.AddsTests {
		return
	}
	if !h.Before.Finished() { // the new tests cannot be told from the old
		return
	}
	onlyUnchanged := h.Verdict == proposal.NoChange && h.Reason == ""
	mendsNothing := onlyUnchanged && !h.base.Goal.Named()
	if !h.isGood() && !mendsNothing {
		return
	}
	isRenamed := func(test testrun.Test) bool { return h.tests.earlier[test.Name] != "" }
	h.Added = testrun.Except(testrun.Except(h.After.With(testrun.Pass), StandsFor(h.Before.Tests, h.After)), isRenamed)
	without := h.run.WithoutFix
	ranWithoutFix := h.run.Patch.HasFix && without != nil
	if h.Added == nil || !ranWithoutFix {
		return
	}
	outcomes := OutcomesOf(h.Added, without)
	shown := testrun.Filter(h.Added, func(test testrun.Test) bool {
		didNotBuild := outcomes[test.Name] == "" && !without.Finished()
		return outcomes[test.Name] == testrun.Fail || didNotBuild
	})
	if shown == nil {
		h.caveat("what the patch adds to the tests passes without the fix too: " + list(h.Added))
		return
	}
	if mendsNothing {
		h.Verdict = proposal.Improves
	}
	isEcho := testrun.Among(testrun.Filter(without.Tests, func(test testrun.Test) bool { return test.Echo }))
	shown = testrun.Except(shown, isEcho)
	h.Fixed = append(h.Fixed, testrun.Except(shown, testrun.Among(h.Fixed))...)
	h.remarks = append(h.remarks, "a new test fails without the fix, passes with it: "+list(shown))
}

// requireSyntax takes back a good verdict if the patch leaves a file that does not parse.
// Tests can pass without ever loading it.
func (h *hearing) requireSyntax() {
	for _, e := range h.run.SyntaxErrors {
		switch {
		case !h.isGood():
		case e.WasThere:
			h.caveat(fmt.Sprintf("%s does not parse, with or without the patch: %s", e.Path, e.Message))
		default:
			h.rule(proposal.Breaks, fmt.Sprintf("%s does not parse: %s", e.Path, e.Message))
			h.Fixed = nil
		}
	}
}
