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
	"countersign/internal/safetext"
	"countersign/proposal"
)

// current returns the conversation's proposal, or nil if none is pending.
func (p *Proposer) current() *filed {
	f := p.pending.Load()
	if f == nil {
		return nil
	}
	if _, err := p.Store.Get(f.ID); errors.Is(err, fs.ErrNotExist) {
		p.pending.CompareAndSwap(f, nil) // the user has applied or rejected it
		return nil
	}
	return f
}

// Pending returns the conversation's proposal, or nil if none is pending.
func (p *Proposer) Pending() (*trial.TriedPatch, *proposal.Proposal) {
	if f := p.current(); f != nil {
		return f.TriedPatch, f.proposal
	}
	return nil, nil
}

// Adopt makes the pending proposal whose ID starts so the conversation's. Any other
// ID leaves it with none.
func (p *Proposer) Adopt(id string) {
	var f *filed
	if stored, err := p.stored(id); err == nil {
		f = &filed{&trial.TriedPatch{ID: stored.ID(), Result: trial.Result{Trial: stored.Trial}}, stored, nil}
	}
	p.pending.Store(f)
}

func (p *Proposer) stored(id string) (*proposal.Proposal, error) {
	const shortest = 4
	ids, err := p.Store.IDs(id)
	if err != nil {
		return nil, err
	}
	if len(id) < shortest || len(ids) != 1 {
		return nil, advice.With(fmt.Errorf("there is no pending proposal %q", safetext.Cut(id, 70)),
			"it may have been applied, rejected or replaced; give the ID from your last reply, or send the whole patch without one")
	}
	return p.Store.Get(ids[0])
}

// PendingDraft returns the draft of the proposal whose ID starts so, to be added to. For "" it
// is that of the conversation's own, and is empty if none is pending.
func (p *Proposer) PendingDraft(id string) (draft.Draft, error) {
	if id != "" {
		stored, err := p.stored(id)
		if err != nil {
			return draft.Draft{}, err
		}
		return p.resume(stored)
	}
	if f := p.current(); f != nil {
		return p.resume(f.proposal)
	}
	return draft.Draft{}, nil
}

// LatestDraft returns the conversation's draft. If it has none, as after a restart, it
// returns that of the newest pending proposal from the same author, or else an empty one.
func (p *Proposer) LatestDraft() (draft.Draft, error) {
	if f := p.current(); f != nil {
		return p.resume(f.proposal)
	}
	ids, err := p.Store.IDs("")
	for _, id := range slices.Backward(ids) {
		if stored, err := p.Store.Get(id); err == nil && stored.Proposer == p.Name {
			return p.resume(stored)
		}
	}
	return draft.Draft{}, err
}

func (p *Proposer) resume(stored *proposal.Proposal) (draft.Draft, error) {
	patch, err := draft.Resume(p.Workspace, stored)
	if err != nil {
		return draft.Draft{}, advice.With(fmt.Errorf("cannot extend the last patch: %w", err), "read the file again and send the whole patch without extend")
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
	if p.pending.Store(f); last == nil {
		return nil
	}
	return p.supersede(last.ID)
}

// supersede drops a proposal in favour of the conversation's.
func (p *Proposer) supersede(id string) error {
	old, err := p.Store.Get(id)
	if err != nil || id == p.pending.Load().ID {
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
	if f := p.pending.Load(); f != nil {
		p.tried = []*filed{f}
	}
}

// keepBest makes the best patch of this turn the pending one.
func (p *Proposer) keepBest() error {
	if best := p.best(); best != nil {
		return p.makePending(best)
	}
	return nil
}
