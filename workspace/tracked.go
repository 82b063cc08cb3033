package workspace

import (
	"path/filepath"
	"strings"
	"sync"

	"countersign/internal/gitindex"
	"countersign/workspace/internal/ignore"
)

// Ignored reports whether git ignores the relative, slash-separated path: an ignore
// rule matches it or a folder above it, and git tracks neither it nor anything in
// it. The path need not exist, and no link is followed.
//
// The rules are those of .gitignore and .git/info/exclude. Those of a repository
// above the workspace count if it tracks any of the workspace.
func (w *Workspace) Ignored(path string) bool {
	clean, err := cleanName(path)
	if err != nil || clean == "." {
		return false
	}
	info, err := w.root.Lstat(clean)
	isDir := err == nil && info.IsDir()

	target := filepath.Join(w.dir, clean)
	top := gitindex.Top(filepath.Dir(target))
	if top == "" || w.isUnrelatedRepository(top) {
		return rulesMatch(w.dir, clean, isDir)
	}
	fromTop := slashedFrom(top, target)
	return rulesMatch(top, fromTop, isDir) && !tracks(w.indexes.Tracked(top), fromTop, isDir)
}

// isUnrelatedRepository reports whether the repository at top lies above the workspace
// and tracks none of it. A repository of dotfiles in the home folder is like that, and
// its rules may well ignore everything.
func (w *Workspace) isUnrelatedRepository(top string) bool {
	above := len(top) < len(w.dir)
	return above && !w.indexes.Tracked(top).HasUnder(slashedFrom(top, w.dir))
}

// rulesMatch reports whether the ignore files in and below top match rel, or a
// folder on the way to it.
func rulesMatch(top, rel string, isDir bool) bool {
	var rules *ignore.Rules
	rules = rules.With(".", gitindex.Excludes(top), ignoreCase)
	reached := "."
	for name := range strings.SplitSeq(rel, "/") {
		rules = rules.With(reached, gitindex.IgnoreFile(filepath.Join(top, reached)), ignoreCase)
		reached = strings.TrimPrefix(reached+"/"+name, "./")
		if rules.Match(reached, isDir || reached != rel) {
			return true
		}
	}
	return false
}

func tracks(tracked gitindex.Paths, fromTop string, isDir bool) bool {
	if isDir && tracked.HasUnder(fromTop) {
		return true
	}
	return tracked.Has(fromTop)
}

// slashedFrom returns the path from the folder top to abs, which lies in it.
func slashedFrom(top, abs string) string {
	rel, _ := filepath.Rel(top, abs) // both are absolute
	return filepath.ToSlash(rel)
}

// trackedBelow returns a function that reports whether git tracks an entry below
// the folder dir, or anything in that entry. The index is read at its first call, so
// a walk that leaves nothing out never pays for it.
func (w *Workspace) trackedBelow(dir string) func(Entry) bool {
	abs := filepath.Join(w.dir, dir)
	load := sync.OnceValues(func() (tracked gitindex.Paths, prefix string) {
		top := gitindex.Top(abs)
		if top == "" {
			return nil, ""
		}
		return w.indexes.Tracked(top), strings.TrimPrefix(slashedFrom(top, abs)+"/", "./")
	})
	own := dir + "/"
	return func(e Entry) bool {
		tracked, prefix := load()
		return tracks(tracked, prefix+strings.TrimPrefix(e.Path, own), e.Dir)
	}
}
