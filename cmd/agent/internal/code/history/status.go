package history

import (
	"bytes"
	"errors"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/internal/gitindex"
)

// A trackedFile is one that git's index lists.
type trackedFile struct {
	node // as it is staged
	// unwatched is set by skip-worktree, as outside a sparse checkout, and by assume-unchanged.
	unwatched bool
	// notes are the file's size and time when git last read it. They may be missing.
	notes func() indexNotes
}

type indexNotes struct {
	gitindex.Entry
	written time.Time // the index's own time
}

// listTracked returns nil if git cannot list the files.
func (r *Repository) listTracked() map[string]trackedFile {
	files := map[string]trackedFile{}
	if r.addTracked(files, r.objects, r.top, ".") != nil {
		r.noteGap(`git cannot list the project's files; "git status" should say why`)
		return nil
	}
	return files
}

// addTracked adds the files of the repository at top that lie under a path of the workspace.
func (r *Repository) addTracked(files map[string]trackedFile, s *store, top, under string) error {
	records, err := r.git.list(s.dir, "\x00", "ls-files", "-z", "-v", "--stage")
	notesOf := readIndex(top, s.dir)
	for _, record := range records {
		header, name, _ := strings.Cut(record, "\t")
		fields := strings.Fields(header)
		if len(fields) < 3 {
			continue
		}
		tag, mode, id := fields[0], fields[1], fields[2]
		at := path.Join(under, name)
		// The tag is "S" for skip-worktree, and in lower case for assume-unchanged.
		unwatched := tag == "S" || tag == strings.ToLower(tag)
		files[at] = trackedFile{node{kindOf(mode), id, s}, unwatched, func() indexNotes { return notesOf(name) }}
		if kindOf(mode) != submodule || unwatched {
			continue
		}
		if inner := r.submodule(at); inner != nil && strings.Count(at, "/") < maxDepth {
			_ = r.addTracked(files, inner, inner.dir, at) // if this fails, the submodule's files are left as they are today
		}
	}
	return err
}

// readIndex returns a function that looks up git's notes on a file in dir, for the
// repository at top. The index is read when that is first called.
func readIndex(top, dir string) func(name string) indexNotes {
	const maxLinkBytes = 1 << 12 // .git may be a file that names the real folder
	const maxIndexBytes = 256 << 20
	read := sync.OnceValues(func() (map[string]gitindex.Entry, time.Time) {
		gitDir := filepath.Join(top, ".git")
		if target, linked := strings.CutPrefix(string(sandbox.ReadSmall(gitDir, maxLinkBytes)), "gitdir: "); linked {
			gitDir = sandbox.Absolute(top, filepath.FromSlash(strings.TrimSpace(target)))
		}
		index := filepath.Join(gitDir, "index")
		info, err := os.Stat(index)
		if err != nil {
			return nil, time.Time{}
		}
		return gitindex.Entries(sandbox.ReadSmall(index, maxIndexBytes)), info.ModTime()
	})
	fromTop, _ := filepath.Rel(top, dir) // both are absolute
	return func(name string) indexNotes {
		entries, written := read()
		return indexNotes{entries[path.Join(filepath.ToSlash(fromTop), name)], written}
	}
}

// listUntracked returns the new files that both git and a listing of the workspace show.
func (r *Repository) listUntracked() map[string]bool {
	stores := map[string]*store{".": r.objects}
	for at, f := range r.tracked() {
		if f.kind != submodule || f.unwatched {
			continue
		}
		if inner := r.submodule(at); inner != nil {
			stores[at] = inner
		}
	}
	listedByGit := map[string]bool{}
	for under, s := range stores {
		names, _ := r.git.list(s.dir, "\x00", "ls-files", "-z", "--others", "--exclude-standard") // if this fails, no new file is shown
		for _, name := range names {
			listedByGit[path.Join(under, name)] = true
		}
	}
	untracked := map[string]bool{}
	if len(listedByGit) == 0 {
		return untracked
	}
	for e, err := range r.ws.Walk(r.git.ctx, ".", 0) {
		if err != nil {
			continue
		}
		isFile := !e.Dir && !e.Link
		if isFile && listedByGit[e.Path] {
			untracked[e.Path] = true
		}
	}
	return untracked
}

// isWatched reports whether "git status" would list a change to the file at a path, as
// it is on the disk. People keep their own settings and keys in the files that it leaves out.
func (r *Repository) isWatched(name string) bool {
	if r.tracked() == nil {
		return false
	}
	if f, tracked := r.tracked()[name]; tracked {
		isWatchedFile := f.kind == file && !f.unwatched
		return isWatchedFile && !f.isFiltered()
	}
	return r.isGone(name) || r.untracked()[name]
}

// isFiltered reports whether git stores something other than what it read from the
// disk, beyond line ends. Such a filter may well be there to keep a secret out.
func (f trackedFile) isFiltered() bool {
	onDisk := int(f.notes().Size)
	if onDisk == 0 {
		return false // git has not read it yet
	}
	stored := f.store.read(f.id).data
	sameButForLineEnds := len(stored) <= onDisk && onDisk <= len(stored)+bytes.Count(stored, []byte("\n"))
	return stored != nil && !sameButForLineEnds
}

func (r *Repository) isGone(name string) bool {
	_, err := os.Lstat(filepath.Join(r.ws.Dir(), name))
	return errors.Is(err, fs.ErrNotExist)
}

// Uncommitted yields the files whose bytes are not those of the last commit, but for
// those that are hidden or that "git status" would not list. A new one counts if git
// has been told of it, or else if wanted says so.
func (r *Repository) Uncommitted(wanted func(path string) bool) iter.Seq[string] {
	paths := slices.AppendSeq(slices.Collect(maps.Keys(r.tracked())), maps.Keys(r.untracked()))
	for _, c := range r.committed() {
		paths = append(paths, c.path)
	}
	slices.Sort(paths)
	paths = slices.Compact(paths)
	isChanged := func(name string) bool {
		committed := r.lookUp(0, name)
		if committed.kind == file {
			return r.differsFrom(name, committed.id)
		}
		_, tracked := r.tracked()[name]
		if committed.kind != absent {
			return false
		}
		counts := tracked || wanted(name)
		return counts && !r.isGone(name)
	}
	return func(yield func(string) bool) {
		for _, name := range paths {
			if r.stopped() {
				return
			}
			if !isChanged(name) || !r.mayRead(name) {
				continue
			}
			if r.isWatched(name) && !yield(name) {
				return
			}
		}
	}
}

// differsFrom reports whether a file is gone, or is not the blob with this ID.
func (r *Repository) differsFrom(name, id string) bool {
	f, tracked := r.tracked()[name]
	if f.unwatched {
		return false
	}
	info, err := os.Lstat(filepath.Join(r.ws.Dir(), name))
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	stagedAsCommitted := tracked && f.id == id
	if stagedAsCommitted && f.notes().showUnchanged(info) {
		return false
	}
	today, err := r.ws.Read(name)
	return err == nil && !slices.Contains(blobIDs(today.Bytes), id) // no patch could change one that cannot be read
}

// showUnchanged reports whether a file is still as git last read it. It goes by size and
// time, as git does. A file that is as new as the index may have changed again within
// the clock's tick.
func (n indexNotes) showUnchanged(info fs.FileInfo) bool {
	asNoted := int64(n.Size) == info.Size() && n.Modified.Equal(info.ModTime())
	return asNoted && info.ModTime().Before(n.written)
}

// Since returns the files that the commits after c have changed, by the rules of Uncommitted.
func (r *Repository) Since(c Commit) (paths []string) {
	for _, changed := range r.compare(r.treeOf(c.age), r.treeOf(0)) {
		switch {
		case r.stopped(), !r.mayRead(changed.path):
		case !changed.isOfFile():
			r.noteUnreadable(changed.path, changed.before, changed.after)
		case r.isWatched(changed.path):
			paths = append(paths, changed.path)
		}
	}
	return paths
}

// noteUnreadable says why the clone lacks one of the versions of a path.
func (r *Repository) noteUnreadable(at string, versions ...node) {
	if slices.ContainsFunc(versions, func(n node) bool { return n.kind == submodule }) {
		r.noteGap(`a version of the submodule at %s is not here; "git submodule update --init" or a fetch in it gets that`, at)
	} else {
		r.noteGap(`this partial clone lacks older versions of its files, and nothing is downloaded; "git log -p -64" fetches them`)
	}
}
