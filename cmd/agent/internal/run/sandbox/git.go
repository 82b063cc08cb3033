package sandbox

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"countersign/cmd/agent/internal/run/sandbox/mirror"
)

func inGitFolder(rel string) bool { return strings.Contains("/"+rel+"/", "/.git/") }

// A repository is where a linked worktree or a submodule keeps its history.
type repository struct {
	own    string // has its HEAD and its index
	common string // has the objects and the branches
}

// linkedRepository follows a ".git" that is a file. The workspace may be a
// stranger's, so the folder that it names must name the workspace in turn.
func linkedRepository(workspace, rel string) (_ repository, ok bool) {
	file := filepath.Join(workspace, rel)
	target, ok := strings.CutPrefix(readLine(file), "gitdir: ")
	if !ok || path.Base(rel) != ".git" {
		return repository{}, false
	}
	own := realPath(Absolute(filepath.Dir(file), filepath.FromSlash(target)))
	resolve := func(name string) string { return realPath(Absolute(own, filepath.FromSlash(name))) }
	if worktree := ReadSettings(filepath.Join(own, "config"))["worktree"]; worktree != "" {
		return repository{own, own}, resolve(worktree) == filepath.Dir(file)
	}
	// Git keeps a worktree's folder in the common one, under "worktrees".
	common := filepath.Dir(filepath.Dir(own))
	back := readLine(filepath.Join(own, "gitdir"))
	namesWorkspace := back != "" && resolve(back) == file
	return repository{own, common}, namesWorkspace && resolve(readLine(filepath.Join(own, "commondir"))) == common
}

// gitIndex returns the list of the files that git tracks in the workspace.
func gitIndex(workspace string) []byte {
	folder := filepath.Join(workspace, ".git")
	if repository, ok := linkedRepository(workspace, ".git"); ok {
		folder = repository.own
	}
	const maxIndexBytes = 256 << 20
	return ReadSmall(filepath.Join(folder, "index"), maxIndexBytes)
}

// copyGit says what a scratch copy does with a shown part of git's folder. The
// history can be large, so the copy refers to the real one.
func (p *plan) copyGit(rel string, entry fs.DirEntry) mirror.Action {
	original := filepath.Join(p.Policy.workspace, rel)
	copied := filepath.Join(p.Root, rel)
	if repository, ok := linkedRepository(p.Policy.workspace, rel); ok {
		// With "commondir", git takes the folder around .git for its working tree.
		p.Files[filepath.Join(copied, "commondir")] = []byte(repository.common + "\n")
		for _, name := range []string{"HEAD", "index"} {
			if data, err := os.ReadFile(filepath.Join(repository.own, name)); err == nil {
				p.Files[filepath.Join(copied, name)] = data
			}
		}
		return mirror.Omit
	}
	switch {
	case !entry.IsDir() || !exists(filepath.Dir(original), "HEAD"):
	case entry.Name() == "objects":
		p.Policy.Rules[original] = readable
		p.Files[filepath.Join(copied, "info", "alternates")] = []byte(filepath.ToSlash(original) + "\n")
		return mirror.Omit
	case entry.Name() == "lfs":
		return mirror.Omit
	}
	return mirror.Copy
}
