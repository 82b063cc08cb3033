package refit

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/draft"
	"countersign/proposal"
	"countersign/workspace"
)

// FitDiff fits a diff, whose names may start at the top of a repository that holds the workspace.
// If the diff makes a change that no proposal can hold, the error is not a ConflictError.
func FitDiff(ctx context.Context, ws *workspace.Workspace, d Diff) (*Fitted, error) {
	f := &Fitted{Draft: draft.Draft{}.Because(d.Reason), ws: ws}
	files := slices.Clone(d.Files)
	if err := f.findPaths(ctx, files); err != nil {
		return nil, err
	}
	for len(files) > 0 && !f.shouldStop(ctx) {
		size := stepSize(files)
		if err := f.fitStep(ctx, files[:size]); err != nil {
			return nil, err
		}
		files = files[size:]
	}
	return f.result(ctx)
}

// stepSize returns how many of the first files belong to one commit or one diff. Where
// diffs were simply joined, the next one shows by changing a file again.
func stepSize(files []FileDiff) int {
	touched, edited := map[string]bool{}, map[string]bool{}
	for i, d := range files {
		var comesBack bool
		switch d.Action {
		case EditsFile, DeletesFile:
			comesBack = touched[d.From] && !d.isRewrite
		case RenamesFile:
			comesBack = edited[d.From]
		}
		startsNextStep := d.startsCommit || comesBack
		if i > 0 && startsNextStep {
			return i
		}
		touched[d.To] = true
		if d.Action == EditsFile && !d.isRewrite {
			edited[d.To] = true
		}
	}
	return len(files)
}

// An outcome is one file's diff, with the content that it gives.
type outcome struct {
	FileDiff
	source  draft.File
	content []byte
}

// fitStep reads every source before it changes any file. So a copy gets the old content
// of its source, and two files can swap names.
func (f *Fitted) fitStep(ctx context.Context, step []FileDiff) error {
	outcomes, err := f.outcomesOf(ctx, step)
	if err != nil || f.shouldStop(ctx) {
		return err
	}
	for _, o := range outcomes {
		if o.removesSource() {
			f.Draft = f.Delete(o.source)
		}
	}
	for _, o := range outcomes {
		target, err := f.Open(f.ws, o.To)
		if err != nil {
			return err
		}
		if err := f.writeOutcome(o, target); err != nil {
			f.conflict(target.Path, err)
		}
	}
	return nil
}

// outcomesOf works out each file's new content, and records the conflicts of those that have none.
func (f *Fitted) outcomesOf(ctx context.Context, step []FileDiff) ([]outcome, error) {
	var outcomes []outcome
	for _, d := range step {
		if f.shouldStop(ctx) {
			break
		}
		source, err := f.Open(f.ws, d.From)
		if err != nil {
			return nil, err
		}
		if d.Action == DeletesFile && f.isGone(source, d.From) {
			f.note("%s is already as the patch leaves it", source.Path)
			continue
		}
		content, err := f.contentOf(ctx, d, source)
		if err != nil {
			f.conflict(source.Path, err)
			continue
		}
		o := outcome{FileDiff: d, source: source, content: content}
		if err := f.checkOutcome(o); err != nil {
			return nil, err
		}
		outcomes = append(outcomes, o)
	}
	return outcomes, nil
}

// isGone reports whether a file is surely deleted already. If it exists without the name's
// first folder, that folder may be a prefix of the diff that was not recognised.
func (f *Fitted) isGone(file draft.File, name string) bool {
	return !f.exists(file) && !f.has(withoutFirstFolder(name))
}

// contentOf returns the bytes that a file's diff leaves.
func (f *Fitted) contentOf(ctx context.Context, d FileDiff, source draft.File) ([]byte, error) {
	exists := f.exists(source)
	// Some tools write the diff of a new file as that of an empty one.
	fillsMissingFile := !exists && fillsEmptyFile(d.Hunks)
	switch {
	case d.Action == CreatesFile, d.Action == EditsFile && fillsMissingFile:
		return []byte(d.NewText()), nil
	case !exists:
		return nil, presenceError(exists)
	case d.Action != DeletesFile:
		return f.patched(ctx, source, d.Hunks)
	case d.form == envelopeForm: // An envelope does not quote what it deletes.
		return nil, nil
	}
	left, err := fitBytes(ctx, source, d.Hunks)
	if err != nil {
		return nil, err
	}
	if text, err := workspace.Decode([]byte(left.Text)); err != nil || text.String() != "" {
		return nil, errChangedSince
	}
	return nil, nil
}

func (f *Fitted) writeOutcome(o outcome, target draft.File) error {
	switch {
	case o.Action == DeletesFile:
		return nil
	case o.Action == EditsFile, !f.exists(target):
		return f.write(target, o.content)
	case o.takesNewName():
		return fmt.Errorf("the patch gives this name to %s, and it exists", o.source.Path)
	case !bytes.Equal(o.content, target.After):
		return presenceError(true)
	}
	f.note("%s is already as the patch leaves it", target.Path)
	return nil
}

// exists reports whether a file exists with the draft so far in place.
func (f *Fitted) exists(file draft.File) bool {
	if file.Action == proposal.ActionCreate {
		return slices.ContainsFunc(f.Files(), func(made draft.File) bool { return made.Path == file.Path })
	}
	return file.Action == proposal.ActionEdit
}

// checkOutcome refuses a change that no proposal can hold, or whose last line is cut off.
func (f *Fitted) checkOutcome(o outcome) error {
	if err := CheckHoldable(f.ws, o.FileDiff); err != nil {
		return err
	}
	if !o.lastLineIsOpen {
		return nil
	}
	// The counts cannot show whether the very last line is whole, but git's hashes can.
	sourceIsKnown := func() bool { return !o.hasSource() || isBlobOf(o.oldBlob, o.source.After) }
	hasHashes := o.newBlob != "" && sourceIsKnown()
	if !hasHashes {
		f.note("the patch has no newline at its end; check that the last line that it adds to %s is whole", o.To)
	} else if !isBlobOf(o.newBlob, o.content) {
		return cutOff("it stops in the last line that it adds to "+o.To, "end it with a newline")
	}
	return nil
}

// isBlobOf reports whether git's hash of content, in either algorithm, starts with these digits.
func isBlobOf(digits string, content []byte) bool {
	blob := append(fmt.Appendf(nil, "blob %d\x00", len(content)), content...)
	return strings.HasPrefix(fmt.Sprintf("%x", sha1.Sum(blob)), digits) || strings.HasPrefix(fmt.Sprintf("%x", sha256.Sum256(blob)), digits)
}
