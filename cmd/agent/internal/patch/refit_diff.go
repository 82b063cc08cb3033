package patch

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"countersign/proposal"
	"countersign/workspace"
)

// FitDiff fits a diff. Its names may start at the top of a repository that holds the workspace.
func FitDiff(ws *workspace.Workspace, d Diff) (*Fitted, error) {
	f := &Fitted{Draft: Draft{}.Because(d.Reason), ws: ws}
	for _, patched := range d.files {
		from := f.resolve(cmp.Or(patched.OldName, patched.NewName), patched)
		if older := d.olderName[patched.NewName]; older != "" && !patched.IsNew && !hasGitHeader(patched) && !f.has(from) {
			if older = f.resolve(older, patched); f.has(older) {
				from = older
			}
		}
		file, err := f.Open(ws, from)
		if err != nil {
			return nil, err
		}
		if err := f.fitFile(file, patched); errors.Is(err, workspace.ErrRefused) {
			return nil, err
		} else if err != nil {
			f.conflict(file.Path, err)
		}
	}
	return f.result()
}

// resolve returns the likeliest file that a diff's name stands for.
func (f *Fitted) resolve(name string, patched *gitdiff.File) string {
	names := []string{name}
	// The reader has taken the first folder off the names under git's own header.
	if first, rest, found := strings.Cut(name, "/"); found && !hasGitHeader(patched) {
		if names = append(names, rest); first == "a" || first == "b" {
			slices.Reverse(names)
		}
	}
	inner := f.within(names[0])
	if patched.IsNew { // only its first folder can tell
		first, _, _ := strings.Cut(names[0], "/")
		if _, err := os.Stat(filepath.Join(f.ws.Dir(), first)); err != nil && inner != "" {
			return inner
		}
		return names[0]
	}
	for _, name := range append(names, inner) {
		if f.has(name) {
			return name
		}
	}
	return names[0]
}

func (f *Fitted) has(name string) bool {
	file, err := f.Open(f.ws, name)
	return err == nil && isThere(file, f.Draft)
}

// within takes off the start of a name that spells the workspace's own folder, or returns "".
func (f *Fitted) within(name string) (inner string) {
	own := filepath.ToSlash(f.ws.Dir()) + "/"
	for i, c := range name {
		if c == '/' && i > 0 && strings.HasSuffix("/"+own, "/"+name[:i+1]) {
			inner = name[i+1:]
		}
	}
	return inner
}

func hasGitHeader(f *gitdiff.File) bool {
	return f.OldOIDPrefix != "" || f.OldMode != 0 || f.NewMode != 0 || f.IsRename || f.IsCopy
}

// isThere reports whether a file exists with the draft in place.
func isThere(file File, d Draft) bool {
	made := slices.ContainsFunc(d.files, func(other File) bool { return other.Path == file.Path })
	return file.Action == proposal.ActionEdit || file.Action == proposal.ActionCreate && made
}

func (f *Fitted) fitFile(file File, patched *gitdiff.File) error {
	const kinds, regular = 0o170000, 0o100000
	hunks, exists := hunksOfFragments(patched.TextFragments), isThere(file, f.Draft)
	switch mode := cmp.Or(patched.NewMode, patched.OldMode, regular); {
	case patched.IsBinary:
		return errors.New("a binary patch cannot be tried")
	case mode&kinds != regular:
		return errors.New("it is a link or a submodule, which a proposal cannot change")
	case patched.NewMode != 0 && patched.NewMode&0o100 != patched.OldMode&0o100:
		f.note("a proposal cannot change a file's mode, so set that of %s yourself", file.Path)
	}
	switch {
	case patched.IsNew:
		return f.create(file, exists, hunks)
	case !exists && patched.IsDelete:
		f.note("%s is already as the patch leaves it", file.Path)
		return nil
	case !exists:
		return presenceError(exists)
	}
	if err := f.edit(file, hunks); err != nil {
		return err
	}
	file, err := f.Open(f.ws, file.Path)
	switch {
	case err != nil:
		return err
	case patched.IsDelete && file.NewText != "":
		return errChangedSince
	case patched.IsDelete:
		f.Draft = f.Delete(file)
	case patched.IsRename || patched.IsCopy:
		return f.move(file, patched)
	}
	return nil
}

func (f *Fitted) create(file File, exists bool, hunks []exactHunk) error {
	var content []byte
	for _, h := range hunks {
		content = append(content, strings.Join(h.after(), "")...)
	}
	switch {
	case !exists:
		return f.write(file, content)
	case !bytes.Equal(content, file.After):
		return presenceError(exists)
	}
	f.note("%s is already as the patch leaves it", file.Path)
	return nil
}

// move gives the edited file its new name, and leaves the old one as it was, or gone.
func (f *Fitted) move(edited File, patched *gitdiff.File) error {
	outer := strings.TrimSuffix(patched.OldName, edited.Path)
	target, err := f.Open(f.ws, strings.TrimPrefix(patched.NewName, outer))
	if err != nil {
		return err
	}
	if isThere(target, f.Draft) {
		return fmt.Errorf("the patch moves it to %s, which exists", target.Path)
	}
	if f.Draft = f.with(edited, false); patched.IsRename {
		f.Draft = f.Delete(edited)
	}
	return f.write(target, edited.After)
}

func hunksOfFragments(fragments []*gitdiff.TextFragment) (hunks []exactHunk) {
	for _, fragment := range fragments {
		runs := []run{{}}
		for _, line := range fragment.Lines {
			r := &runs[len(runs)-1]
			if line.Op != gitdiff.OpContext && r.below != nil {
				runs = append(runs, run{above: r.below})
				r = &runs[len(runs)-1]
			}
			switch {
			case line.Op == gitdiff.OpDelete:
				r.removed = append(r.removed, line.Line)
			case line.Op == gitdiff.OpAdd:
				r.added = append(r.added, line.Line)
			case r.removed == nil && r.added == nil:
				r.above = append(r.above, line.Line)
			default:
				r.below = append(r.below, line.Line)
			}
		}
		hunks = append(hunks, exactHunk{int(fragment.OldPosition), runs})
	}
	return hunks
}
