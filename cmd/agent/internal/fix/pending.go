package fix

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/draft/advice"
	"countersign/cmd/agent/internal/trial"
	"countersign/internal/audit"
	"countersign/proposal"
)

// current returns the conversation's proposal, or nil if none is pending.
func (p *Proposer) current() *filed {
	if p.pending != nil {
		if _, err := p.Store.Get(p.pending.ID); errors.Is(err, fs.ErrNotExist) {
			p.pending = nil // the user has applied or rejected it
		}
	}
	return p.pending
}

// Pending returns the conversation's proposal, or nil if none is pending.
func (p *Proposer) Pending() (*trial.TriedPatch, *proposal.Proposal) {
	if f := p.current(); f != nil {
		return f.TriedPatch, f.proposal
	}
	return nil, nil
}

// Adopt makes the pending proposal with this ID the conversation's. Any other
// ID leaves it with none.
func (p *Proposer) Adopt(id string) {
	p.pending = nil
	if stored, err := p.Store.Get(id); err == nil {
		p.pending = &filed{&trial.TriedPatch{ID: id, Result: trial.Result{Trial: stored.Trial}}, stored, nil}
	}
}

// PendingDraft returns the draft of the conversation's proposal, to be added to.
// It is empty if none is pending.
func (p *Proposer) PendingDraft() (draft.Draft, error) {
	f := p.current()
	if f == nil {
		return draft.Draft{}, nil
	}
	patch, err := draft.Resume(p.Workspace, f.proposal)
	if err != nil {
		return patch, advice.With(fmt.Errorf("cannot extend the last patch: %w", err), "read the file again and send the whole patch without extend")
	}
	return patch, nil
}

// makePending stores f, in place of the conversation's last proposal.
func (p *Proposer) makePending(f *filed) error {
	last := p.current()
	if last != nil && last.ID == f.ID {
		return nil
	}
	if err := p.Audit.Write(audit.About("proposed", f.proposal)); err != nil {
		return err
	}
	if _, err := p.Store.Put(f.proposal); err != nil {
		return fmt.Errorf("cannot store the proposal: %w", err)
	}
	if p.pending = f; last == nil {
		return nil
	}
	return p.supersede(last.ID)
}

// supersede drops a proposal in favour of the conversation's.
func (p *Proposer) supersede(id string) error {
	old, err := p.Store.Get(id)
	if err != nil || id == p.pending.ID {
		return nil //nolint:nilerr // the user has just applied or rejected it
	}
	return errors.Join(p.Store.Remove(id), p.Audit.Write(audit.About("superseded", old)))
}

// settle gives a patch a new trial's record, and leaves it as the turn's only one.
func (p *Proposer) settle(f *filed, result trial.Result) {
	p.show(result)
	result.Caveats = slices.Concat(result.Caveats, f.ownCaveats)
	p.record(f, result)
}

// addCaveat leaves a patch as the turn's only one, with one more caveat.
func (p *Proposer) addCaveat(f *filed, caveat string) {
	result := f.Result
	result.Caveats = append(slices.Clip(result.Caveats), caveat)
	p.record(f, result)
}

func (p *Proposer) record(f *filed, result trial.Result) {
	made := *f.proposal
	made.Trial = result.Trial
	p.tried = []*filed{{&trial.TriedPatch{ID: made.ID(), Draft: f.Draft, Result: result, Searched: f.Searched}, &made, f.ownCaveats}}
}

// preferPending leaves the pending patch as the turn's only one.
func (p *Proposer) preferPending() {
	if p.pending != nil {
		p.tried = []*filed{p.pending}
	}
}

// keepBest makes the best patch of this turn the pending one.
func (p *Proposer) keepBest() error {
	if best := p.best(); best != nil {
		return p.makePending(best)
	}
	return nil
}
