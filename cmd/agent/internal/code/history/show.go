package history

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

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
	for _, c := range v.Commits(maxCommits) {
		if len(log) == n {
			break
		}
		if changes := v.changedBy(c); changes != nil {
			log = append(log, entryOf(c, changes))
		}
	}
	return log
}

func entryOf(c Commit, changes []change) Entry {
	entry := Entry{Commit: c}
	for _, changed := range changes {
		entry.Files = append(entry.Files, changed.path)
	}
	return entry
}

func (v View) changedBy(c Commit) (changes []change) {
	for _, changed := range v.changesOf(c.age) {
		if v.inView(changed.path) && !v.isHiddenFile(changed.before.id, changed.after.id) {
			changes = append(changes, changed)
		}
	}
	return changes
}

func (v View) inView(path string) bool {
	isUnder := v.Under == "." || strings.HasPrefix(path+"/", v.Under+"/")
	return isUnder && v.mayRead(path)
}

// Diff returns what a commit changed in view, in about limit bytes. It is named by the
// start of its ID, or as HEAD or HEAD~N.
func (v View) Diff(name string, limit int) (Entry, string, error) {
	commits := v.Commits(maxCommits)
	i := indexOf(commits, name)
	var changes []change
	if 0 <= i && i < len(commits) {
		changes = v.changedBy(commits[i])
	}
	if changes == nil {
		return Entry{}, "", fmt.Errorf("%q is not one of the last %d commits, or changed no file that can be read there", name, maxCommits)
	}
	var out strings.Builder
	for _, c := range changes {
		if out.Len() <= limit {
			v.writeDiff(&out, c.path, v.stored(c.path, c.before), v.stored(c.path, c.after))
		}
	}
	return entryOf(commits[i], changes), out.String(), nil
}

// indexOf returns the position of the commit that a name stands for. For a name that
// stands for none, the result is out of range.
func indexOf(commits []Commit, name string) int {
	if back, fromHead := strings.CutPrefix(strings.ToUpper(name), "HEAD"); fromHead {
		return stepsBack(back)
	}
	const shortestID = 4
	if len(name) < shortestID {
		return -1
	}
	start := strings.ToLower(name)
	return slices.IndexFunc(commits, func(c Commit) bool { return strings.HasPrefix(c.ID, start) })
}

// stepsBack reads what follows "HEAD" in a commit's name. It returns -1 if it cannot.
func stepsBack(suffix string) int {
	switch suffix {
	case "":
		return 0
	case "^", "~":
		return 1
	}
	steps, err := strconv.Atoi(strings.TrimPrefix(suffix, "~"))
	if err != nil {
		return -1
	}
	return steps
}

// Changes returns the first n files in view that are not committed, and about limit bytes of their diff.
func (v View) Changes(n, limit int) (files []string, text string) {
	var out strings.Builder
	for path := range v.Uncommitted(v.inView) {
		if len(files) == n {
			break
		}
		if !v.inView(path) {
			continue
		}
		committed := v.lookUp(0, path)
		after, ids := v.today(path)
		cannotBeRead := after.exists && ids == nil
		if cannotBeRead || v.isHiddenFile(append(ids, committed.id)...) {
			continue
		}
		// With git's autocrlf the bytes differ and the text does not.
		before := v.stored(path, committed)
		if before == after && !before.withheld {
			continue
		}
		files = append(files, path)
		if out.Len() <= limit {
			v.writeDiff(&out, path, before, after)
		}
	}
	return files, out.String()
}
