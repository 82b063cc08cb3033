package fix

import (
	"cmp"
	"slices"

	"countersign/cmd/agent/internal/trial"
	"countersign/proposal"
)

// compare orders patches by their verdicts, then by how much they leave failing.
func compare(a, b *trial.TriedPatch) int {
	const failsCheck = "fails a check" // its tests pass, which is nearer than mending nothing
	const meetsGoal = "meets the goal" // but something else could not be judged
	order := []proposal.Verdict{proposal.GamesTests, proposal.DropsTests, proposal.Breaks, proposal.NoChange, failsCheck, proposal.NotTested, proposal.Improves, meetsGoal, proposal.Passes}
	rank := func(p *trial.TriedPatch) int {
		switch {
		case p.FailedCheck != "":
			return slices.Index(order, failsCheck)
		case p.Met && p.Verdict == proposal.NotTested:
			return slices.Index(order, meetsGoal)
		}
		return slices.Index(order, p.Verdict)
	}
	if byVerdict := cmp.Compare(rank(a), rank(b)); byVerdict != 0 {
		return byVerdict
	}
	return cmp.Or(cmp.Compare(len(a.Fixed), len(b.Fixed)), cmp.Compare(a.After.Passed, b.After.Passed))
}

func (p *Proposer) beatsBest(tried *trial.TriedPatch) bool {
	best := p.Best()
	return best == nil || compare(tried, best) > 0
}

func (p *Proposer) best() *filed {
	if len(p.tried) == 0 {
		return nil
	}
	return slices.MaxFunc(p.tried, func(a, b *filed) int { return compare(a.TriedPatch, b.TriedPatch) })
}

// Best returns the best patch of this turn, the earliest among equals, or nil if
// there was none.
func (p *Proposer) Best() *trial.TriedPatch {
	if best := p.best(); best != nil {
		return best.TriedPatch
	}
	return nil
}

// achieved waits for a trial that is under way, and reports whether a patch meets
// the goal. Another goroutine may call it while drafts are being submitted.
func (p *Proposer) achieved() bool {
	p.trying.Lock()
	defer p.trying.Unlock()
	return p.Best().Achieved()
}
