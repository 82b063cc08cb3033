package draft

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

	"countersign/cmd/agent/internal/draft/advice"
	"countersign/proposal"
	"countersign/workspace"
)

// FitDiff fits a diff. Its names may start at the top of a repository that holds the workspace.
// An error that is no ConflictError is about a change that no proposal could make.
func FitDiff(ctx context.Context, ws *workspace.Workspace, d Diff) (*Fitted, error) {
	f := &Fitted{Draft: Draft{}.Because(d.Reason), ws: ws}
	files := slices.Clone(d.files)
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
func stepSize(files []fileDiff) int {
	touched, edited := set{}, set{}
	for i, d := range files {
		var comesBack bool
		switch d.action {
		case editsFile, deletesFile:
			comesBack = touched[d.from] && !d.isRewrite
		case renamesFile:
			comesBack = edited[d.from]
		}
		if i > 0 && (d.startsCommit || comesBack) {
			return i
		}
		touched[d.to] = true
		if d.action == editsFile && !d.isRewrite {
			edited[d.to] = true
		}
	}
	return len(files)
}

// An outcome is what one file's diff comes to.
type outcome struct {
	fileDiff
	source  File
	content []byte
}

// fitStep reads every source before it changes any file. So a copy is of its source
// as that was, and two files can swap names.
func (f *Fitted) fitStep(ctx context.Context, step []fileDiff) error {
	var outcomes []outcome
	for _, d := range step {
		source, err := f.Open(f.ws, d.from)
		if err != nil {
			return err
		}
		o := outcome{fileDiff: d, source: source}
		// A file that is there under a shorter path is not gone: the diff's prefix is in doubt.
		isGone := d.action == deletesFile && !isThere(source, f.Draft) && !f.has(withoutFirstFolder(d.from))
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
		target, err := f.Open(f.ws, o.to)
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
func (f *Fitted) contentOf(ctx context.Context, d fileDiff, source File) ([]byte, error) {
	exists := isThere(source, f.Draft)
	// Some tools write the diff of a new file as that of an empty one.
	startsFromNothing := !exists && d.action == editsFile && fillsEmptyFile(d.hunks)
	switch {
	case d.action == createsFile, startsFromNothing:
		return []byte(d.newText()), nil
	case !exists:
		return nil, presenceError(exists)
	case d.action != deletesFile:
		return f.patched(ctx, source, d.hunks)
	case d.form == envelopeForm: // it does not quote what it deletes
		return nil, nil
	}
	left, _, err := fitBytes(ctx, source, d.hunks)
	if err != nil {
		return nil, err
	}
	if text, err := workspace.Decode(left); err != nil || text.String() != "" {
		return nil, errChangedSince
	}
	return nil, nil
}

// newText is for a file that the diff makes out of nothing.
func (d fileDiff) newText() string {
	var lines []string
	for _, h := range d.hunks {
		lines = append(lines, h.after()...)
	}
	return strings.Join(lines, "")
}

func (f *Fitted) writeOutcome(o outcome, target File) error {
	switch {
	case o.action == deletesFile:
		return nil
	case o.action == editsFile, !isThere(target, f.Draft):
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
func isThere(file File, d Draft) bool {
	made := slices.ContainsFunc(d.files, func(other File) bool { return other.Path == file.Path })
	return file.Action == proposal.ActionEdit || file.Action == proposal.ActionCreate && made
}

func (f *Fitted) checkOutcome(o outcome) error {
	if err := checkHoldable(f.ws, o.fileDiff); err != nil {
		return err
	}
	if !o.lastLineIsOpen {
		return nil
	}
	// The counts cannot show whether the very last line is whole, but git's hashes can.
	hasHashes := o.newBlob != "" && (!o.hasSource() || isBlobOf(o.oldBlob, o.source.After))
	if !hasHashes {
		f.note("the patch has no newline at its end; check that the last line that it adds to %s is whole", o.to)
	} else if !isBlobOf(o.newBlob, o.content) {
		return cutOff("it stops in the last line that it adds to "+o.to, "end it with a newline")
	}
	return nil
}

// isBlobOf reports whether one of git's names for content starts with these digits.
func isBlobOf(digits string, content []byte) bool {
	blob := append(fmt.Appendf(nil, "blob %d\x00", len(content)), content...)
	return strings.HasPrefix(fmt.Sprintf("%x", sha1.Sum(blob)), digits) || strings.HasPrefix(fmt.Sprintf("%x", sha256.Sum256(blob)), digits)
}

// checkHoldable refuses a change whose proposal would leave another tree than the diff's.
func checkHoldable(ws *workspace.Workspace, d fileDiff) error {
	for _, name := range []string{d.from, d.to} {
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
func checkMode(ws *workspace.Workspace, d fileDiff) error {
	const ownerRuns = 0o100
	modeOf := func(name string) (executable, exists bool) {
		actual, _ := ws.Resolve(name) // checkHoldable has seen that it resolves
		info, err := os.Stat(filepath.Join(ws.Dir(), actual))
		return err == nil && info.Mode()&ownerRuns != 0, err == nil
	}
	wanted, _ := modeOf(d.from)
	if d.newMode != 0 {
		wanted = d.newMode&ownerRuns != 0
	}
	got, exists := modeOf(d.to)
	switch {
	case d.action == deletesFile, got == wanted:
		return nil
	case exists:
		return advice.With(fmt.Errorf("the patch changes the mode of %s, and a proposal holds no mode", d.to),
			"set that mode yourself with chmod, and try the patch again")
	case d.takesNewName():
		return advice.With(fmt.Errorf("%s must be executable, and a proposal holds no mode", d.to),
			"move or copy %s yourself, and make the patch again", d.from)
	}
	return advice.With(fmt.Errorf("%s must be executable, and a proposal holds no mode", d.to),
		`change its "new file mode" to 100644 in the patch, and run chmod after the apply`)
}
