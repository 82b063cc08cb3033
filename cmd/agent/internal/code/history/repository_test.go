//go:build unix

package history

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"countersign/cmd/agent/internal/dev/testproject"
	"countersign/workspace"
)

// committed returns a workspace whose files are committed, and a way to run git there.
func committed(t *testing.T, files testproject.Files, initFlags ...string) (*workspace.Workspace, func(...string) string) {
	ws := testproject.Open(t, files)
	git := func(args ...string) string { return testproject.Git(t, ws.Dir(), args...) }
	git(append([]string{"init"}, initFlags...)...)
	git("add", ".")
	git("commit", "-m", "Start")
	return ws, git
}

func TestChangesAreFoundWithEitherHash(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		ws, git := committed(t, testproject.Files{"same": "1", "a/b/edited": "1", "gone": "1", "a/later": "1"}, "--object-format="+format)
		testproject.Write(t, ws.Dir(), testproject.Files{"a/later": "2"})
		git("commit", "-am", "Second\n\nMore.")
		testproject.Write(t, ws.Dir(), testproject.Files{"a/b/edited": "2", "same": "1", "staged": "1", "wanted": "1", "log": "1"})
		git("add", "staged")
		git("rm", "gone")
		r := Open(t.Context(), ws)
		defer r.Close()
		got := slices.Collect(r.Uncommitted(func(path string) bool { return path == "wanted" }))
		if want := []string{"a/b/edited", "gone", "staged", "wanted"}; !slices.Equal(got, want) {
			t.Errorf("%s: uncommitted are %v", format, got)
		}
		commits := r.Commits(9)
		if len(commits) != 2 || commits[0].Subject != "Second" {
			t.Fatalf("%s: commits are %v", format, commits)
		}
		if got := r.Since(commits[1]); !slices.Equal(got, []string{"a/later"}) {
			t.Errorf("%s: changed since the first commit are %v", format, got)
		}
	}
}

// An older git ignores GIT_NO_LAZY_FETCH, so only the list of protocols stops its fetch.
// With that list gone too, the trap must be sprung, or this test would show nothing.
func TestAMissingObjectIsNotFetched(t *testing.T) {
	ws, run := committed(t, testproject.Files{"a": "1"})
	trap, blob := filepath.Join(t.TempDir(), "trap"), run("rev-parse", "HEAD:a")
	for key, value := range map[string]string{
		"core.repositoryformatversion": "1", "extensions.partialclone": "origin", "remote.origin.promisor": "true",
		"remote.origin.url": t.TempDir(), "protocol.file.allow": "always", "remote.origin.uploadpack": trap,
	} {
		run("config", key, value)
	}
	if os.WriteFile(trap, []byte("#!/bin/sh\n: > '"+trap+".ran'\n"), 0o700) != nil || os.Remove(filepath.Join(ws.Dir(), ".git", "objects", blob[:2], blob[2:])) != nil {
		t.Fatal("cannot set the trap")
	}
	program, _ := exec.LookPath("git")
	for _, without := range [][]string{nil, {"GIT_NO_LAZY_FETCH=0"}, {"GIT_NO_LAZY_FETCH=0", "GIT_ALLOW_PROTOCOL=file"}} {
		cmd := git{t.Context(), program}.command(ws.Dir(), "cat-file", "--batch")
		cmd.Env, cmd.Stdin = append(cmd.Env, without...), strings.NewReader("HEAD:./a\n")
		_ = cmd.Run() // the fetch fails either way
		if got, want := os.Remove(trap+".ran") == nil, len(without) == 2; got != want {
			t.Errorf("with %v, the program ran: %v, want %v", without, got, want)
		}
	}
}
