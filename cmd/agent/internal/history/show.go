package history

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	"countersign/internal/diff"
	"countersign/workspace"
)

// maxCommits is how far back a commit is looked for.
const maxCommits = 200

// A View is the history of the files that may be read, at or under one path.
type View struct {
	*Repository
	Under string // "." for all
}

// An Entry is a commit with the files in view that it changed.
type Entry struct {
	Commit
	Files []string
}

// Log returns the last n commits that changed a file in view. The others are left out
// whole, since their subjects may tell of what is hidden.
func (v View) Log(n int) (log []Entry) {
	commits := v.Commits(maxCommits + 1)
	for i := 0; i < min(len(commits), maxCommits) && len(log) < n; i++ {
		if files := v.changedBy(commits, i); files != nil {
			log = append(log, Entry{commits[i], files})
		}
	}
	return log
}

func parentOf(commits []Commit, i int) string {
	if i+1 < len(commits) {
		return commits[i+1].ID + ":./"
	}
	return ""
}

// changedBy also leaves out a file whose bytes a hidden one has, before or after: it
// has been renamed or copied.
func (v View) changedBy(commits []Commit, i int) (files []string) {
	was, is := map[string]string{}, map[string]string{}
	v.compare(parentOf(commits, i), commits[i].ID+":./", "", was)
	v.compare(commits[i].ID+":./", parentOf(commits, i), "", is)
	secret := map[string]bool{}
	for path := range was {
		if !v.mayRead(path) {
			secret[was[path]], secret[is[path]] = true, true
		}
	}
	delete(secret, "")
	for _, path := range slices.Sorted(maps.Keys(was)) {
		if v.inView(path) && !secret[was[path]] && !secret[is[path]] {
			files = append(files, path)
		}
	}
	return files
}

func (v View) inView(path string) bool {
	return (v.Under == "." || path == v.Under || strings.HasPrefix(path, v.Under+"/")) && v.mayRead(path)
}

func (v View) mayRead(path string) bool {
	_, err := v.ws.Resolve(path)
	return !v.ws.Hidden(path) && !errors.Is(err, workspace.ErrRefused)
}

// Diff returns what a commit changed in view, in about limit bytes. It is named by the
// start of its ID, or as HEAD or HEAD~N.
func (v View) Diff(name string, limit int) (Entry, string, error) {
	commits := v.Commits(maxCommits + 1)
	i := slices.IndexFunc(commits, func(c Commit) bool { return len(name) >= 4 && strings.HasPrefix(c.ID, strings.ToLower(name)) })
	if back, fromHead := strings.CutPrefix(strings.ToUpper(name), "HEAD"); fromHead {
		n, err := strconv.Atoi(strings.TrimPrefix(back, "~"))
		if i = n; err != nil {
			i = slices.Index([]string{"", "^"}, strings.Replace(back, "~", "^", 1))
		}
	}
	var entry Entry
	if 0 <= i && i < min(len(commits), maxCommits) {
		entry = Entry{commits[i], v.changedBy(commits, i)}
	}
	if entry.Files == nil {
		return Entry{}, "", fmt.Errorf("%q is not one of the last %d commits, or changed no file that can be read there", name, maxCommits)
	}
	var out strings.Builder
	for _, path := range entry.Files {
		if out.Len() <= limit {
			writeDiff(&out, path, v.at(parentOf(commits, i), path), v.at(commits[i].ID+":./", path))
		}
	}
	return entry, out.String(), nil
}

// Changes returns the files in view that are not committed, and about limit bytes of their diff.
func (v View) Changes(ctx context.Context, limit int) (files []string, text string) {
	var out strings.Builder
	for _, path := range v.Uncommitted(ctx, func(string) bool { return true }) {
		if !v.inView(path) {
			continue
		}
		before, after := v.at("HEAD:./", path), version{}
		if file, err := v.ws.Read(path); err == nil {
			after = versionOf(file.Bytes)
		} else if !errors.Is(err, fs.ErrNotExist) {
			continue
		}
		// With git's autocrlf the bytes differ and the text does not.
		if before == after && !before.withheld {
			continue
		}
		if files = append(files, path); out.Len() <= limit {
			writeDiff(&out, path, before, after)
		}
	}
	return files, out.String()
}

func writeDiff(out *strings.Builder, path string, before, after version) {
	if before.withheld || after.withheld {
		fmt.Fprintf(out, "%s changed, and cannot be shown\n", path)
		return
	}
	diff.WriteNames(out, path, before.exists, after.exists)
	diff.WriteHunks(out, before.text, after.text)
}
