package refit

import (
	"context"
	"errors"
	"path"
	"strings"

	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/draft/hunk"
	"countersign/internal/diff"
	"countersign/proposal"
	"countersign/workspace"
)

// FitProposal fits p, whose paths start at a folder of the workspace.
func FitProposal(ctx context.Context, ws *workspace.Workspace, p *proposal.Proposal, folder string) (*Fitted, error) {
	f := &Fitted{Draft: draft.Draft{}.Because(p.Rationale), ws: ws}
	for _, c := range p.Changes {
		file, err := f.Open(ws, path.Join(folder, c.Path))
		if err != nil {
			return nil, err
		}
		if err := f.fitChange(ctx, file, c); err != nil {
			f.conflict(file.Path, err)
		}
		if f.shouldStop(ctx) {
			break
		}
	}
	return f.result(ctx)
}

func (f *Fitted) fitChange(ctx context.Context, file draft.File, c proposal.Change) error {
	exists := file.Action != proposal.ActionCreate
	hash := proposal.Hash(file.Before)
	isApplied := c.Action == proposal.ActionDelete
	if exists {
		isApplied = hash == c.After
	}
	switch {
	case isApplied:
		f.note("%s is already as the patch leaves it", file.Path)
		return nil
	case exists == (c.Action == proposal.ActionCreate):
		return presenceError(exists)
	case c.Action == proposal.ActionDelete && hash != c.Before:
		return errChangedSince
	case c.Action == proposal.ActionDelete:
		f.Draft = f.Delete(file)
		return nil
	case !exists || hash == c.Before:
		after, err := c.Apply(file.Before)
		if err != nil {
			return err
		}
		return f.write(file, after)
	}
	after, err := f.patched(ctx, file, hunksOfEdits(c.Edits))
	if err != nil {
		var fits bool
		after, fits = fitWithinLines(ctx, file.Before, c.Edits)
		if !fits {
			return err
		}
	}
	return f.write(file, after)
}

var errChangedSince = errors.New("the patch deletes it, and it has changed since")

func presenceError(exists bool) error {
	if exists {
		return errors.New("the patch creates it, and it exists")
	}
	return errors.New("the patch changes it, and it does not exist")
}

// fitWithinLines applies edits that each change a part of a line. A proposal has such
// edits only for very long lines.
func fitWithinLines(ctx context.Context, content []byte, edits []proposal.Edit) (after []byte, fits bool) {
	text := string(content)
	for _, e := range edits {
		if strings.HasSuffix(e.Old, "\n") {
			return nil, false
		}
		result, err := hunk.Apply(ctx, text, []hunk.Hunk{hunk.Replacing(e.Old, e.New)}, hunk.Tolerance{PartialLines: true})
		if err != nil {
			return nil, false
		}
		text = result.Text
	}
	return []byte(text), true
}

// hunksOfEdits makes a hunk of each edit. The lines that an edit leaves alone become context.
func hunksOfEdits(edits []proposal.Edit) (hunks []hunk.Hunk) {
	for _, e := range edits {
		var h hunk.Hunk
		each := func(take func(line string), text string) {
			for line := range strings.Lines(text) {
				take(line)
			}
		}
		done := 0
		for _, c := range diff.Lines(e.Old, e.New) {
			each(h.Keep, e.Old[done:c.Old.Start])
			each(h.Remove, e.Old[c.Old.Start:c.Old.End])
			each(h.Add, e.New[c.New.Start:c.New.End])
			done = c.Old.End
		}
		each(h.Keep, e.Old[done:])
		if h.Changes() {
			hunks = append(hunks, h)
		}
	}
	return hunks
}
