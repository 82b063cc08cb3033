package draft

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/draft/advice"
)

// applyEnvelope applies a reply's envelope to the texts so far.
func (m *merger) applyEnvelope(ctx context.Context, p *piece) error {
	d, err := ReadDiff(p.Code)
	if err != nil {
		return err
	}
	for _, file := range d.files {
		if err := m.countHunks(len(file.hunks)); err != nil {
			return err
		}
		if err := m.applyEnvelopeFile(ctx, file); err != nil {
			return err
		}
	}
	return nil
}

func (m *merger) applyEnvelopeFile(ctx context.Context, d fileDiff) error {
	if d.action == createsFile {
		return m.create(d.to, d.newText())
	}
	t := m.find(d.from)
	if t == nil {
		t = m.envelopeMade(d.from)
	}
	if t == nil || t.isDeleted {
		return advice.With(fmt.Errorf("%s is no file that may be changed", d.from), "name a file that you were shown")
	}
	if err := t.applyExactHunks(ctx, d.hunks); err != nil || d.action == editsFile {
		return err
	}
	d.from = t.Path
	if err := checkHoldable(m.Workspace, d); err != nil {
		return advice.With(errors.New(advice.Cause(err)), "leave that file where it is")
	}
	if t.isDeleted = true; d.action == renamesFile {
		return m.create(d.to, t.text)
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
func (t *target) applyExactHunks(ctx context.Context, hunks []exactHunk) error {
	text, how, err := fitHunks(ctx, t.text, hunks)
	hasOldLines := !slices.ContainsFunc(hunks, func(h exactHunk) bool { return len(h.before()) == 0 })
	if err == nil && (how.loose == nil || !hasOldLines) {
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
		old, now := strings.Join(h.before(), ""), strings.Join(h.after(), "")
		text, err := t.replace(hunk{old: old, new: now}, false)
		if err != nil {
			return t.misfit(old, err)
		}
		t.text = text
	}
	return nil
}
