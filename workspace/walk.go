package workspace

import (
	"context"
	"fmt"
	"io/fs"
	"iter"
	"path"
	"strings"
	"unicode/utf8"
)

// An Entry is a file, a folder or a link.
type Entry struct {
	Path string // from the top of the workspace
	Dir  bool
	Link bool // a link or junction, which is never a Dir, whatever it points to
}

// Walk yields what lies under dir, down to depth levels, or all of them if
// depth is 0. Names come in byte order, each folder just before its content,
// and a folder is read only once it is reached. An error ends the walk; if dir
// is missing, it wraps fs.ErrNotExist.
//
// Walk follows no link below dir. It leaves out what Resolve refuses by name,
// pipes and devices, and the content of folders that cannot be read. Unless git
// tracks them, it also leaves out the files in dependency and cache folders, and
// what the workspace's .gitignore and .git/info/exclude files match. Naming such
// a folder as dir shows all of its content.
func (w *Workspace) Walk(ctx context.Context, dir string, depth int) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		start, err := w.descend(dir)
		if err != nil {
			yield(Entry{}, err)
			return
		}
		w.walk(ctx, start, depth, yield)
	}
}

// walk yields what lies under f, releases f, and reports whether to go on.
func (w *Workspace) walk(ctx context.Context, f *folder, depth int, yield func(Entry, error) bool) bool {
	defer f.release()
	for entry, skipped := range w.visible(f) {
		if err := ctx.Err(); err != nil {
			yield(Entry{}, err)
			return false
		}
		if !yield(entry, nil) {
			return false
		}
		if entry.Dir && depth != 1 {
			if sub, err := f.visit(path.Base(entry.Path), skipped); err == nil && !w.walk(ctx, sub, depth-1, yield) {
				return false
			}
		}
	}
	return true
}

// visible yields the entries of f that are not left out, each with whether it
// would be skipped if git did not track it.
func (w *Workspace) visible(f *folder) iter.Seq2[Entry, bool] {
	return func(yield func(Entry, bool) bool) {
		for _, child := range f.entries {
			entry, readable := w.entry(f, child)
			if !readable {
				continue
			}
			skipped := f.skips(entry)
			if skipped && !f.tracks(entry) {
				continue
			}
			if !yield(entry, skipped) {
				return
			}
		}
	}
}

// entry describes child, unless it is something that callers cannot read.
func (w *Workspace) entry(f *folder, child fs.DirEntry) (Entry, bool) {
	name := child.Name()
	entry := Entry{Path: f.join(name)}
	nameable := utf8.ValidString(name) && !strings.Contains(name, `\`)
	if !nameable || w.checkAllowed(entry.Path, name) != nil {
		return entry, false
	}
	mode := child.Type()
	if mode&fs.ModeIrregular != 0 {
		// On Windows this is a junction, or else something of OneDrive's.
		target, _ := w.linkTarget(entry.Path)
		entry.Link = target != ""
	}
	entry.Link = entry.Link || mode&fs.ModeSymlink != 0
	entry.Dir = mode.IsDir() && !entry.Link
	return entry, mode&(fs.ModeNamedPipe|fs.ModeSocket|fs.ModeDevice) == 0
}

// descend opens dir, gathering the ignore rules on the way down to it.
func (w *Workspace) descend(dir string) (*folder, error) {
	resolved, err := w.Resolve(dir)
	if err != nil {
		return nil, err
	}
	if info, err := w.root.Lstat(resolved); err != nil {
		return nil, plainError(resolved, err)
	} else if !info.IsDir() {
		return nil, fmt.Errorf("%s is a file, not a folder", resolved)
	}
	f := &folder{ws: w, path: ".", tracks: w.trackedBelow(".")}
	if f.handle, err = w.topHandle(); err == nil {
		err = f.load()
	}
	for name := range strings.SplitSeq(resolved, "/") {
		if err != nil || name == "." {
			break
		}
		parent := f
		f, err = parent.child(name, parent.skips(Entry{Path: parent.join(name), Dir: true}))
		parent.release()
	}
	if err != nil {
		return nil, plainError(resolved, err)
	}
	return f, nil
}
