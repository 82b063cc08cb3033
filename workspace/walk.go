package workspace

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"countersign/workspace/internal/ignore"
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
// pipes and devices, the content of folders that cannot be read, dependency and
// cache folders, and what the workspace's .gitignore and .git/info/exclude
// files match, tracked or not. Naming such a folder as dir shows its content.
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
	for entry := range w.visible(f) {
		if err := ctx.Err(); err != nil {
			yield(Entry{}, err)
			return false
		}
		if !yield(entry, nil) {
			return false
		}
		if entry.Dir && depth != 1 {
			if sub, err := f.child(path.Base(entry.Path), false); err == nil && !w.walk(ctx, sub, depth-1, yield) {
				return false
			}
		}
	}
	return true
}

// visible yields the entries of f that are not left out.
func (w *Workspace) visible(f *folder) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for _, child := range f.entries {
			if entry, ok := w.entry(f, child); ok && !f.skips(entry) && !yield(entry) {
				return
			}
		}
	}
}

// entry describes child, unless it is something that callers cannot read.
func (w *Workspace) entry(f *folder, child fs.DirEntry) (Entry, bool) {
	name := child.Name()
	entry := Entry{Path: f.join(name)}
	if !utf8.ValidString(name) || strings.Contains(name, `\`) || w.allowed(entry.Path, name) != nil {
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
		return nil, plain(resolved, err)
	} else if !info.IsDir() {
		return nil, fmt.Errorf("%s is a file, not a folder", resolved)
	}
	f := &folder{path: "."}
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
		return nil, plain(resolved, err)
	}
	return f, nil
}

type readAtCloser interface {
	io.ReaderAt
	io.Closer
}

// A folder is open and listed. It closes when its last user releases it.
type folder struct {
	handle
	path    string
	entries []fs.DirEntry // sorted
	rules   *ignore.Rules
	// unruled marks what lies in a skipped folder that the caller named. Ignore
	// files do not count there: a virtual environment's own says "*".
	unruled bool
	users   atomic.Int32
}

func (f *folder) child(name string, unruled bool) (*folder, error) {
	h, err := f.enter(name)
	if err != nil {
		return nil, err
	}
	sub := &folder{handle: h, path: f.join(name), rules: f.rules, unruled: f.unruled || unruled}
	return sub, sub.load()
}

// load lists a folder that was just opened, and closes it if that fails.
func (f *folder) load() (err error) {
	if f.entries, err = f.list(); err != nil {
		f.close()
		return err
	}
	slices.SortFunc(f.entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	f.loadRules()
	f.retain()
	return nil
}

func (f *folder) retain() { f.users.Add(1) }

func (f *folder) release() {
	if f.users.Add(-1) == 0 {
		f.close()
	}
}

func (f *folder) join(name string) string {
	if f.path == "." {
		return name
	}
	return f.path + "/" + name
}

// find returns the entry with this name, or nil.
func (f *folder) find(name string) fs.DirEntry {
	i, ok := slices.BinarySearchFunc(f.entries, name, func(e fs.DirEntry, name string) int { return strings.Compare(e.Name(), name) })
	if !ok {
		return nil
	}
	return f.entries[i]
}

func (f *folder) skips(e Entry) bool {
	return f.rules.Match(e.Path, e.Dir) || e.Dir && f.isDependency(path.Base(e.Path))
}
