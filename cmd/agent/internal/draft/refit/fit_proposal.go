package refit

import (
	"context"
	"errors"
	"path"
	"slices"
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
	switch hash := proposal.Hash(file.Before); {
	case exists && hash == c.After, !exists && c.Action == proposal.ActionDelete:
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
		if after, fits = spliceParts(file.Before, c.Edits); !fits {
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

// spliceParts is for edits within a line, which only a very long line has.
func spliceParts(content []byte, edits []proposal.Edit) ([]byte, bool) {
	for _, e := range edits {
		at, err := proposal.Locate(content, e.Old)
		if err != nil || strings.HasSuffix(e.Old, "\n") {
			return nil, false
		}
		content = slices.Concat(content[:at], []byte(e.New), content[at+len(e.Old):])
	}
	return content, true
}

func hunksOfEdits(edits []proposal.Edit) (hunks []hunk.Hunk) {
	lines := func(text string) []string { return slices.Collect(strings.Lines(text)) }
	for _, e := range edits {
		var h hunk.Hunk
		changes, done := diff.Lines(e.Old, e.New), 0
		for i, c := range changes {
			end := len(e.Old)
			if i+1 < len(changes) {
				end = changes[i+1].Old.Start
			}
			h.Runs = append(h.Runs, hunk.Run{Above: lines(e.Old[done:c.Old.Start]), Removed: lines(e.Old[c.Old.Start:c.Old.End]), Added: lines(e.New[c.New.Start:c.New.End]), Below: lines(e.Old[c.Old.End:end])})
			done = c.Old.End
		}
		if h.Runs != nil {
			hunks = append(hunks, h)
		}
	}
	return hunks
}
