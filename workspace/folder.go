package workspace

import (
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"countersign/workspace/internal/ignore"
)

type readAtCloser interface {
	io.ReaderAt
	io.Closer
}

// A folder is open and listed. It closes when its last user releases it.
type folder struct {
	handle
	ws      *Workspace
	path    string
	entries []fs.DirEntry // sorted
	rules   *ignore.Rules
	// noIgnoreRules is set inside a folder that a walk would skip, but that the caller
	// named. Ignore files do not count in it, since a virtual environment's own ignores
	// everything.
	noIgnoreRules bool
	// onlyTracked is set inside a folder that a walk would skip, but enters because git
	// tracks some of its files.
	onlyTracked bool
	tracks      func(Entry) bool
	users       atomic.Int32
}

// visit opens a visible sub-folder.
func (f *folder) visit(name string, onlyTracked bool) (*folder, error) {
	sub, err := f.child(name, false)
	if err == nil && sub.find(".git") == nil { // a submodule is tracked as a whole
		sub.onlyTracked = onlyTracked
	}
	return sub, err
}

func (f *folder) child(name string, noIgnoreRules bool) (*folder, error) {
	h, err := f.enter(name)
	if err != nil {
		return nil, err
	}
	sub := &folder{handle: h, ws: f.ws, path: f.join(name), rules: f.rules, tracks: f.tracks, noIgnoreRules: f.noIgnoreRules || noIgnoreRules}
	return sub, sub.load()
}

// load lists a folder that was just opened, and closes it if that fails.
func (f *folder) load() (err error) {
	if f.entries, err = f.list(); err != nil {
		f.close()
		return err
	}
	slices.SortFunc(f.entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	if f.find(".git") != nil {
		f.tracks = f.ws.trackedBelow(f.path)
	}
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

// skips reports whether e is left out unless git tracks it.
func (f *folder) skips(e Entry) bool {
	if f.onlyTracked || f.rules.Match(e.Path, e.Dir) {
		return true
	}
	return e.Dir && f.isDependency(path.Base(e.Path))
}
