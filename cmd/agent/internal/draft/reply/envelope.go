package reply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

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
	if err := t.applyExactHunks(ctx, d.Hunks); err != nil || d.Action == refit.EditsFile {
		return err
	}
	d.From = t.Path
	if err := refit.CheckHoldable(m.Workspace, d); err != nil {
		return advice.With(errors.New(advice.Cause(err)), "leave that file where it is")
	}
	if t.isDeleted = true; d.Action == refit.RenamesFile {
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
	t.text, t.isCreated, t.isDeleted = text, true, false
	return nil
}

// applyExactHunks goes by the hunks' order and headings if their lines are the file's to
// the letter. A model often gets the indent wrong, and they are then taken as its diffs are.
func (t *target) applyExactHunks(ctx context.Context, hunks []hunk.Hunk) error {
	text, how, err := hunk.Fit(ctx, t.text, hunks)
	hasOldLines := !slices.ContainsFunc(hunks, func(h hunk.Hunk) bool { return len(h.Before()) == 0 })
	if err == nil && (how.Loose == nil || !hasOldLines) {
		t.text = text
		return nil
	}
	if !hasOldLines {
		return advice.With(fmt.Errorf("%s: %w", t.Path, err), "give some lines that are there already")
	}
	for _, h := range hunks {
		if err := ctx.Err(); err != nil {
			return err
		}
		old, now := strings.Join(h.Before(), ""), strings.Join(h.After(), "")
		text, err := t.replace(edit{old: old, new: now}, false)
		if err != nil {
			return t.misfit(old, err)
		}
		t.text = text
	}
	return nil
}
