package reply

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"countersign/cmd/agent/internal/draft/advice"
	"countersign/cmd/agent/internal/draft/hunk"
	"countersign/cmd/agent/internal/draft/refit"
)

// applyEnvelope applies a reply's envelope to the texts so far.
func (m *merger) applyEnvelope(ctx context.Context, p *piece) error {
	d, err := refit.ReadDiff(p.Code)
	if err != nil {
		return err
	}
	for _, file := range d.Files {
		if err := m.countHunks(len(file.Hunks)); err != nil {
			return err
		}
		if err := m.applyEnvelopeFile(ctx, file); err != nil {
			return err
		}
	}
	return nil
}

func (m *merger) applyEnvelopeFile(ctx context.Context, d refit.FileDiff) error {
	if d.Action == refit.CreatesFile {
		return m.create(d.To, d.NewText())
	}
	t := m.find(d.From)
	if t == nil {
		t = m.envelopeMade(d.From)
	}
	if t == nil || t.isDeleted {
		return advice.With(fmt.Errorf("%s is no file that may be changed", d.From), "name a file that you were shown")
	}
	if err := t.applyEnvelopeHunks(ctx, d.Hunks); err != nil || d.Action == refit.EditsFile {
		return err
	}
	d.From = t.Path
	if err := refit.CheckHoldable(m.Workspace, d); err != nil {
		return advice.With(errors.New(advice.Cause(err)), "leave that file where it is")
	}
	t.isDeleted = true
	if d.Action == refit.RenamesFile {
		return m.create(d.To, t.text)
	}
	return nil
}

// envelopeMade returns a file that the reply has made, or nil.
func (m *merger) envelopeMade(name string) *target {
	if t := m.openAny(name); t != nil && t.isCreated {
		return t
	}
	return nil
}

func (m *merger) create(name, text string) error {
	t := m.openAny(name)
	switch {
	case t == nil:
		return advice.With(fmt.Errorf("%s is no file that may be written", name), "choose another name")
	case t.text != "" && !t.isDeleted:
		return advice.With(fmt.Errorf("%s exists", name), `change it with "*** Update File:"`)
	}
	t = m.include(t)
	t.text = text
	t.isCreated = true
	t.isDeleted = false
	return nil
}

// applyEnvelopeHunks goes by the hunks' order and headings, if their lines are exactly the
// file's. A model often gets the indent wrong. The hunks are then placed as those of its diffs are.
func (t *target) applyEnvelopeHunks(ctx context.Context, hunks []hunk.Hunk) error {
	exact, err := hunk.Apply(ctx, t.text, hunks, refit.Tolerance(hunks))
	// A hunk with no old lines has only its stated position, so there is no second try.
	canRetry := !slices.ContainsFunc(hunks, func(h hunk.Hunk) bool { return len(h.Before()) == 0 })
	switch {
	case err != nil && !canRetry:
		return advice.With(fmt.Errorf("%s: %w", t.Path, err), "give some lines that are there already")
	case !canRetry, err == nil && exact.Unsure == nil:
		t.text = exact.Text
		return nil
	}
	for _, h := range hunks {
		if err := ctx.Err(); err != nil {
			return err
		}
		text, err := t.replace(ctx, h, false)
		if err != nil {
			return t.misfit(h.OldText(), err)
		}
		t.text = text
	}
	return nil
}
