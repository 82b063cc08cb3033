package history

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"countersign/cmd/agent/internal/run/sandbox"
)

// gatherSecrets reads the hidden files: as they are, as they have been, and under the
// names that they had before.
func (r *Repository) gatherSecrets() *secrets {
	s := newSecrets()
	onDisk, err := r.hiddenOnDisk()
	for _, f := range onDisk {
		if !r.stopped() && s.takeRoom(int(f.size)) {
			data := sandbox.ReadSmall(f.name, f.size)
			s.add(data, blobIDs(data)...)
		}
	}
	steps := r.steps()
	for _, step := range steps {
		for _, c := range step {
			if r.stopped() {
				break
			}
			if c.before.kind == file && !r.mayRead(c.path) {
				s.addStored(c.before)
			}
		}
	}
	if len(s.blobs) > 0 {
		r.addEarlierNames(s, steps)
	}
	if r.tooLarge {
		r.noteGap("the repository has too many files, or too deep a folder, to be compared")
	}
	gaveUp := r.tooLarge || r.stopped()
	s.incomplete = err != nil || gaveUp
	return s
}

type hiddenFile struct {
	name string // absolute
	size int64
}

// hiddenOnDisk lists the hidden files. The smallest come first, as a file of keys is
// small and room is limited. It also looks in the folders between the workspace and the
// top of the repository, where a project may keep its keys.
func (r *Repository) hiddenOnDisk() (files []hiddenFile, err error) {
	add := func(dir, path string) {
		name := filepath.Join(dir, path)
		if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
			files = append(files, hiddenFile{name, info.Size()})
		}
	}
	paths, err := r.ws.HiddenFiles(r.git.ctx)
	for _, path := range paths {
		add(r.ws.Dir(), path)
	}
	for dir := r.ws.Dir(); dir != r.top; {
		dir = filepath.Dir(dir)
		entries, _ := os.ReadDir(dir) // a folder that the user cannot read holds no keys of theirs
		for _, e := range entries {
			if r.ws.Hidden(e.Name()) {
				add(dir, e.Name())
			}
		}
	}
	slices.SortStableFunc(files, func(a, b hiddenFile) int { return cmp.Compare(a.size, b.size) })
	return files, err
}

// steps returns the changes that led to today, the latest first, so that each version
// of each file is the "before" of one. The first step has every file of the last
// commit, and tells only whether it has gone since.
func (r *Repository) steps() [][]change {
	var sinceLast []change
	for _, c := range r.committed() {
		next := change{c.path, c.after, c.after}
		shouldLook := !r.stopped() && !r.tracked()[c.path].unwatched
		if shouldLook && r.isGone(c.path) {
			next.after = node{}
		}
		sinceLast = append(sinceLast, next)
	}
	steps := [][]change{sinceLast}
	for age := range len(r.commits()) - 1 {
		steps = append(steps, r.changesOf(age))
	}
	return steps
}

// addEarlierNames follows hidden files back through renames. A file has become a
// hidden one if it has that one's bytes, or if it was deleted and most of its text is hidden.
// Its older versions are then hidden too, and lead on to the name before.
func (r *Repository) addEarlierNames(s *secrets, steps [][]change) {
	followed := map[string]bool{}
	for _, step := range steps {
		for _, c := range step {
			switch {
			case r.stopped():
				return
			case c.before.kind != file:
				delete(followed, c.path) // an older file of this name is another file
			case followed[c.path], s.blobs[c.before.id], c.after.kind == absent && s.holdsMostOf(c.before):
				followed[c.path] = true
				s.addStored(c.before)
			}
		}
	}
}
