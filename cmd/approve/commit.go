package main

import (
	"os"
	"path/filepath"
	"strings"

	"countersign/cmd/approve/internal/apply"
	"countersign/cmd/approve/internal/review"
	"countersign/internal/cli"
	"countersign/internal/safetext"
	"countersign/proposal"
)

// commitCommand returns the line that commits just the files of an apply, whatever
// else is staged. It returns "" outside a git repository, and for names that cannot be shown.
func (r *runner) commitCommand(result apply.Result) string {
	if !inRepository(r.dir) {
		return ""
	}
	git := []string{"git"}
	if cwd, err := os.Getwd(); err != nil || !review.SameFile(cwd, r.dir) {
		git = append(git, "-C", r.dir)
	}
	var paths []string
	for _, f := range result.Files {
		paths = append(paths, f.Path)
		if strings.ContainsAny(f.Path, "*?[") || f.Path[0] == ':' {
			paths[len(paths)-1] = ":(literal)" + f.Path
		}
	}
	files := cli.Quote(append([]string{"--"}, paths...))
	// git commits only a file that it has been told of.
	line := cli.Quote(git) + " add " + files + " && " +
		r.command("message", proposal.ShortID(result.Proposal)) + " | " + cli.Quote(git) + " commit -F - " + files
	if safetext.Line(line) != line {
		return ""
	}
	return line
}

func inRepository(dir string) bool {
	for ; ; dir = filepath.Dir(dir) {
		// In a worktree or a submodule, it is a file.
		if info, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			_, err := os.Stat(filepath.Join(dir, ".git", "HEAD"))
			return err == nil || !info.IsDir()
		}
		if filepath.Dir(dir) == dir {
			return false
		}
	}
}
