package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"countersign/cmd/agent/internal/console"
	"countersign/cmd/agent/internal/patch"
	"countersign/cmd/agent/internal/trial"
	"countersign/internal/audit"
	"countersign/internal/safetext"
	"countersign/proposal"
)

const maxRationale = 2000 // characters

// A Desk tries drafts and files them as proposals. A conversation has one
// pending proposal at a time: each new one supersedes the last.
type Desk struct {
	Lab      *trial.Lab
	Store    *proposal.Store
	Audit    audit.Log
	Console  *console.Console
	Proposer string // the model's name

	current *Offer
	offers  []*Offer // of this turn
}

// An Offer is a draft that has been tried and filed.
type Offer struct {
	ID       string
	Proposal *proposal.Proposal
	Draft    patch.Draft
	Result   trial.Result
	Repeat   bool // the same draft came earlier in the turn, and was not tried again
	Searched bool // the built-in search found it, not a model
}

// Account tells the model how the trial went and what still fails, in about
// limit bytes.
func (o *Offer) Account(limit int) string {
	switch o.Result.Verdict {
	case proposal.Passes, proposal.NotTested:
		return fmt.Sprintf("Trial: %s. No file has changed. The user will review the patch with approve.", o.Result)
	}
	again := ""
	if o.Repeat {
		again = "You sent this very patch before. "
	}
	return fmt.Sprintf("%sTrial: %s (before: %d of %d). No file has changed. With the patch:\n%s",
		again, o.Result, o.Result.Before.Passed, o.Result.Before.Total, o.Result.Report.Text(limit))
}

// NewTurn forgets which drafts have been tried, since the user may have changed
// the workspace.
func (d *Desk) NewTurn() { d.offers = nil }

// Offers returns those of this turn, oldest first.
func (d *Desk) Offers() []*Offer { return d.offers }

// Current returns the conversation's proposal, or nil if none is pending.
func (d *Desk) Current() *Offer {
	if d.current != nil {
		if _, err := d.Store.Get(d.current.ID); errors.Is(err, fs.ErrNotExist) {
			d.current = nil // the user has applied or rejected it
		}
	}
	return d.current
}

// Adopt makes the pending proposal with this ID the conversation's. Any other
// ID leaves it with none.
func (d *Desk) Adopt(id string) {
	d.current = nil
	if p, err := d.Store.Get(id); err == nil {
		d.current = &Offer{ID: id, Proposal: p, Result: trial.Result{Trial: p.Trial}}
	}
}

func (d *Desk) pendingDraft() (patch.Draft, error) {
	if d.Current() == nil {
		return patch.Draft{}, nil
	}
	draft, err := patch.Resume(d.Lab.Workspace, d.current.Proposal)
	if err != nil {
		return draft, fmt.Errorf("cannot extend the last patch: %w; read the file again and send the whole patch without extend", err)
	}
	return draft, nil
}

// Submit checks a model's draft, tries it and files it.
func (d *Desk) Submit(ctx context.Context, draft patch.Draft, rationale string) (*Offer, error) {
	if len(draft.Files()) == 0 {
		return nil, errors.New("the patch changes nothing; send code that differs from the file's")
	}
	guard := d.Lab.Guard()
	for _, f := range draft.Files() {
		if err := guard.Check(f); err != nil {
			return nil, err
		}
	}
	p := &proposal.Proposal{Rationale: safetext.Cut(d.Audit.Redact(rationale), maxRationale), Proposer: d.Proposer, Changes: draft.Changes()}
	// A draft that the format cannot hold is not worth a trial.
	p.Trial.Verdict = proposal.NotTested
	if _, err := p.Marshal(); err != nil {
		return nil, err
	}
	d.Console.Step("patch", draft.Summary())
	key := draft.Key()
	if i := slices.IndexFunc(d.offers, func(o *Offer) bool { return o.Draft.Key() == key }); i >= 0 {
		again := *d.offers[i]
		again.Repeat = true
		d.Console.Step("trial", "skipped: the same patch was tried before")
		d.offers = append(d.offers, &again)
		return &again, d.pend(&again)
	}
	wait := d.Console.Wait("trying the patch")
	result, err := d.Lab.Try(ctx, draft)
	wait.Done()
	if err != nil {
		return nil, err
	}
	offer := &Offer{Proposal: p, Draft: draft, Result: result}
	return offer, d.File(offer)
}

// File records the offer's trial in its proposal, gives it its ID and makes it
// the pending one.
func (d *Desk) File(offer *Offer) error {
	result := offer.Result
	d.Console.Step("trial", result.String())
	if result.Report != nil {
		if blame := d.Lab.Blame(result.Report); blame != "" {
			d.Console.Notice("%s", blame)
		}
	}
	offer.Proposal.Trial = result.Trial
	offer.ID = offer.Proposal.ID()
	if err := d.pend(offer); err != nil {
		return err
	}
	d.offers = append(d.offers, offer)
	return nil
}

func (d *Desk) pend(offer *Offer) error {
	last := d.Current()
	if last != nil && last.ID == offer.ID {
		return nil
	}
	if err := d.Audit.Write(audit.About("proposed", offer.Proposal)); err != nil {
		return err
	}
	if _, err := d.Store.Put(offer.Proposal); err != nil {
		return fmt.Errorf("cannot store the proposal: %w", err)
	}
	if d.current = offer; last == nil {
		return nil
	}
	return errors.Join(d.Store.Remove(last.ID), d.Audit.Write(audit.About("superseded", last.Proposal)))
}

// KeepBest makes the best offer of this turn the pending one, and returns it,
// or nil if there was none.
func (d *Desk) KeepBest() (*Offer, error) {
	if len(d.offers) == 0 {
		return nil, nil
	}
	order := []proposal.Verdict{proposal.DropsTests, proposal.Breaks, proposal.NoChange, proposal.NotTested, proposal.Improves, proposal.Passes}
	best := slices.MaxFunc(d.offers, func(a, b *Offer) int {
		return cmp.Or(
			cmp.Compare(slices.Index(order, a.Result.Verdict), slices.Index(order, b.Result.Verdict)),
			cmp.Compare(a.Result.After.Passed, b.Result.After.Passed))
	})
	return best, d.pend(best)
}
