package gitindex

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

const (
	maxIndexBytes  = 256 << 20
	maxIgnoreBytes = 1 << 20
	maxLinkBytes   = 1 << 12
)

// Top returns the nearest folder, from the absolute path dir upward, that has a
// ".git"; or "".
func Top(dir string) string {
	for ; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if filepath.Dir(dir) == dir {
			return ""
		}
	}
}

// Folder returns where git keeps the index of the working tree at top. In a linked
// worktree or a submodule, ".git" is a file that names that place.
func Folder(top string) string {
	dotGit := filepath.Join(top, ".git")
	if target, linked := strings.CutPrefix(string(readFile(dotGit, maxLinkBytes)), "gitdir: "); linked {
		return absolute(top, target)
	}
	return dotGit
}

// Excludes returns the text of info/exclude, the ignore file that all the working
// trees of a repository share.
func Excludes(top string) string {
	folder := Folder(top)
	common := absolute(folder, string(readFile(filepath.Join(folder, "commondir"), maxLinkBytes)))
	return string(readFile(filepath.Join(common, "info", "exclude"), maxIgnoreBytes))
}

// IgnoreFile returns the text of the .gitignore in dir.
func IgnoreFile(dir string) string {
	return string(readFile(filepath.Join(dir, ".gitignore"), maxIgnoreBytes))
}

// absolute resolves a line of one of git's files, which may be relative to dir.
func absolute(dir, line string) string {
	name := filepath.FromSlash(strings.TrimRight(line, "\r\n"))
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

// readFile returns nothing for a file that is too large or is not a regular one, since
// the repository may be a stranger's. It allows ModeIrregular, which Windows reports
// for OneDrive's files.
func readFile(name string, limit int64) []byte {
	info, err := os.Lstat(name)
	if err != nil {
		return nil
	}
	if info.Mode().Type()&^fs.ModeIrregular != 0 || info.Size() > limit {
		return nil
	}
	data, _ := os.ReadFile(name) // an unreadable file counts as empty
	return data
}

// Paths are what a repository tracks, from its top and sorted.
type Paths []string

// Has reports whether path is a tracked file, or a submodule.
func (p Paths) Has(path string) bool {
	_, found := slices.BinarySearch(p, path)
	return found
}

// HasUnder reports whether anything in the folder dir is tracked.
func (p Paths) HasUnder(dir string) bool {
	prefix := dir + "/"
	i, _ := slices.BinarySearch(p, prefix)
	return i < len(p) && strings.HasPrefix(p[i], prefix)
}

// A Cache reads an index again only once git has replaced it. The zero Cache is
// ready, and is safe for concurrent use.
type Cache struct {
	mu    sync.Mutex
	byTop map[string]cached
}

type cached struct {
	file  fs.FileInfo
	paths Paths
}

// Tracked returns what the repository at top tracks. A damaged index has nothing.
func (c *Cache) Tracked(top string) Paths {
	folder := Folder(top)
	name := filepath.Join(folder, "index")
	file, err := os.Lstat(name)
	if err != nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if known, ok := c.byTop[top]; ok && isUnchanged(known.file, file) {
		return known.paths
	}
	index, _ := parse(readFile(name, maxIndexBytes))
	if c.byTop == nil {
		c.byTop = map[string]cached{}
	}
	c.byTop[top] = cached{file, index.withShared(folder)}
	return c.byTop[top].paths
}

func isUnchanged(before, now fs.FileInfo) bool {
	sameStamp := before.Size() == now.Size() && before.ModTime().Equal(now.ModTime())
	return sameStamp && os.SameFile(before, now)
}
