package refit

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/draft/advice"
	"countersign/proposal"
	"countersign/workspace"
)

// FitDiff fits a diff. Its names may start at the top of a repository that holds the workspace.
// An error that is no ConflictError is about a change that no proposal could make.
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

// stepSize returns how many of the files are the difference between the same two
// trees. Diffs that were joined show it by coming back to a file.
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
		if i > 0 && (d.startsCommit || comesBack) {
			return i
		}
		touched[d.To] = true
		if d.Action == EditsFile && !d.isRewrite {
			edited[d.To] = true
		}
	}
	return len(files)
}

// An outcome is what one file's diff comes to.
type outcome struct {
	FileDiff
	source  draft.File
	content []byte
}

// fitStep reads every source before it changes any file. So a copy is of its source
// as that was, and two files can swap names.
func (f *Fitted) fitStep(ctx context.Context, step []FileDiff) error {
	var outcomes []outcome
	for _, d := range step {
		source, err := f.Open(f.ws, d.From)
		if err != nil {
			return err
		}
		o := outcome{FileDiff: d, source: source}
		// A file that is there under a shorter path is not gone: the diff's prefix is in doubt.
		isGone := d.Action == DeletesFile && !isThere(source, f.Draft) && !f.has(withoutFirstFolder(d.From))
		if isGone {
			f.note("%s is already as the patch leaves it", source.Path)
		} else if o.content, err = f.contentOf(ctx, d, source); err != nil {
			f.conflict(source.Path, err)
		} else if err := f.checkOutcome(o); err != nil {
			return err
		} else {
			outcomes = append(outcomes, o)
		}
		if f.shouldStop(ctx) {
			return nil
		}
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

// contentOf returns the bytes that a file's diff leaves.
func (f *Fitted) contentOf(ctx context.Context, d FileDiff, source draft.File) ([]byte, error) {
	exists := isThere(source, f.Draft)
	// Some tools write the diff of a new file as that of an empty one.
	startsFromNothing := !exists && d.Action == EditsFile && fillsEmptyFile(d.Hunks)
	switch {
	case d.Action == CreatesFile, startsFromNothing:
		return []byte(d.NewText()), nil
	case !exists:
		return nil, presenceError(exists)
	case d.Action != DeletesFile:
		return f.patched(ctx, source, d.Hunks)
	case d.form == envelopeForm: // it does not quote what it deletes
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

// newText is for a file that the diff makes out of nothing.
func (d FileDiff) NewText() string {
	var lines []string
	for _, h := range d.Hunks {
		lines = append(lines, h.After()...)
	}
	return strings.Join(lines, "")
}

func (f *Fitted) writeOutcome(o outcome, target draft.File) error {
	switch {
	case o.Action == DeletesFile:
		return nil
	case o.Action == EditsFile, !isThere(target, f.Draft):
		return f.write(target, o.content)
	case o.takesNewName():
		return fmt.Errorf("the patch gives this name to %s, and it exists", o.source.Path)
	case !bytes.Equal(o.content, target.After):
		return presenceError(true)
	}
	f.note("%s is already as the patch leaves it", target.Path)
	return nil
}

// isThere reports whether a file exists with the draft in place.
func isThere(file draft.File, d draft.Draft) bool {
	made := slices.ContainsFunc(d.Files(), func(other draft.File) bool { return other.Path == file.Path })
	return file.Action == proposal.ActionEdit || file.Action == proposal.ActionCreate && made
}

func (f *Fitted) checkOutcome(o outcome) error {
	if err := CheckHoldable(f.ws, o.FileDiff); err != nil {
		return err
	}
	if !o.lastLineIsOpen {
		return nil
	}
	// The counts cannot show whether the very last line is whole, but git's hashes can.
	hasHashes := o.newBlob != "" && (!o.hasSource() || isBlobOf(o.oldBlob, o.source.After))
	if !hasHashes {
		f.note("the patch has no newline at its end; check that the last line that it adds to %s is whole", o.To)
	} else if !isBlobOf(o.newBlob, o.content) {
		return cutOff("it stops in the last line that it adds to "+o.To, "end it with a newline")
	}
	return nil
}

// isBlobOf reports whether one of git's names for content starts with these digits.
func isBlobOf(digits string, content []byte) bool {
	blob := append(fmt.Appendf(nil, "blob %d\x00", len(content)), content...)
	return strings.HasPrefix(fmt.Sprintf("%x", sha1.Sum(blob)), digits) || strings.HasPrefix(fmt.Sprintf("%x", sha256.Sum256(blob)), digits)
}

// CheckHoldable refuses a change whose proposal would leave another tree than the diff's.
func CheckHoldable(ws *workspace.Workspace, d FileDiff) error {
	for _, name := range []string{d.From, d.To} {
		actual, err := ws.Resolve(name)
		if err != nil {
			return err
		}
		if d.form == gitForm && strings.Contains(name, `\`) {
			return cannotHold(name + " has a backslash in its name")
		}
		// Deleting through a link would delete the file that it leads to.
		isDirect := filepath.IsAbs(name) || strings.EqualFold(actual, path.Clean(strings.ReplaceAll(name, `\`, "/")))
		if !isDirect && d.removesSource() {
			return cannotHold("the patch moves or deletes " + name + " through a link")
		}
	}
	return checkMode(ws, d)
}

// checkMode goes by what an apply does: a file keeps its mode, and a new one is not executable.
func checkMode(ws *workspace.Workspace, d FileDiff) error {
	const ownerRuns = 0o100
	modeOf := func(name string) (executable, exists bool) {
		actual, _ := ws.Resolve(name) // CheckHoldable has seen that it resolves
		info, err := os.Stat(filepath.Join(ws.Dir(), actual))
		return err == nil && info.Mode()&ownerRuns != 0, err == nil
	}
	wanted, _ := modeOf(d.From)
	if d.newMode != 0 {
		wanted = d.newMode&ownerRuns != 0
	}
	got, exists := modeOf(d.To)
	switch {
	case d.Action == DeletesFile, got == wanted:
		return nil
	case exists:
		return advice.With(fmt.Errorf("the patch changes the mode of %s, and a proposal holds no mode", d.To),
			"set that mode yourself with chmod, and try the patch again")
	case d.takesNewName():
		return advice.With(fmt.Errorf("%s must be executable, and a proposal holds no mode", d.To),
			"move or copy %s yourself, and make the patch again", d.From)
	}
	return advice.With(fmt.Errorf("%s must be executable, and a proposal holds no mode", d.To),
		`change its "new file mode" to 100644 in the patch, and run chmod after the apply`)
}
