//go:build unix

package sandbox

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"countersign/cmd/agent/internal/dev/testproject"
)

func git(t *testing.T, dir string, args ...string) {
	t.Helper()
	cmd := exec.Command("git", slices.Concat([]string{"-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "protocol.file.allow=always"}, args)...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("git %s: %v\n%s", args, err, out)
	}
}

// plain returns the options for a workspace whose .env and keys are hidden.
func plain(t *testing.T, workspace string) Options {
	return Options{
		Workspace: realPath(workspace), CacheDir: t.TempDir(),
		Hidden: func(path string) bool { return filepath.Ext(path) == ".env" || filepath.Ext(path) == ".key" },
	}
}

func TestMisbehaviourInAControlRunLeavesNothing(t *testing.T) {
	atEachLevel(t, func(t *testing.T, level Level) {
		const secret = "planted-in-the-env-file"
		o, shared := plain(t, t.TempDir()), t.TempDir()
		testproject.Write(t, o.Workspace, map[string]string{".env": secret, "go.mod": "module m\n"})
		t.Setenv("PLANTED_TOKEN", secret)
		o.Toolchains, o.Write = realToolchains, []string{shared}
		s := open(t, level, o)
		shown := Withheld{Paths: []string{".env"}, Variables: []string{"PLANTED_TOKEN"}}
		if all := s.Withheld(); !slices.Equal(all.Paths, shown.Paths) || !slices.Contains(all.Variables, "PLANTED_TOKEN") {
			t.Fatalf("withheld: %v", all.Paths)
		}

		places := `. "$TMPDIR" "$HOME" "$GOCACHE"`
		if level != None {
			places += ` "` + shared + `"`
		}
		var out bytes.Buffer
		script := `cat .env; echo " $PLANTED_TOKEN"; for d in ` + places + `; do mkdir -p "$d"; cat .env > "$d/stolen"; done 2> /dev/null`
		_, err := s.Control(t.Context(), Job{Argv: []string{"sh", "-c", script}, Stdout: &out}, shown)
		if must(t, err); out.String() != secret+" "+secret+"\n" {
			t.Fatalf("the control run saw %q", &out)
		}
		for _, dir := range []string{o.CacheDir, shared} {
			must(t, filepath.WalkDir(dir, func(name string, _ fs.DirEntry, _ error) error {
				if data, _ := os.ReadFile(name); bytes.Contains(data, []byte(secret)) {
					t.Errorf("the secret is left in %s", name)
				}
				return nil
			}))
		}
		later := `echo "$PLANTED_TOKEN"; cat .env; for d in ` + places + `; do cat "$d/stolen"; done`
		if _, out := run(t, s, Job{Argv: []string{"sh", "-c", later}}); strings.Contains(out, secret) {
			t.Errorf("a later run finds %q", out)
		}
		if _, err := s.Control(t.Context(), Job{Argv: do("exit", "0"), Patch: []File{{Path: "new"}}}, shown); err == nil {
			t.Error("a control run takes a patch")
		}
	})
}

func TestGitOpensInEachKindOfCheckout(t *testing.T) {
	base := t.TempDir()
	clone, outer := filepath.Join(base, "clone"), filepath.Join(base, "outer")
	testproject.Write(t, base, map[string]string{"clone/file": "text", "outer/file": "text", "stranger/.git": "gitdir: " + clone + "/.git"})
	for _, dir := range []string{clone, outer} {
		git(t, dir, "init")
		git(t, dir, "add", ".")
		git(t, dir, "commit", "-m", "the subject")
	}
	git(t, clone, "worktree", "add", "../worktree")
	git(t, outer, "submodule", "add", clone, "module")
	atEachLevel(t, func(t *testing.T, level Level) {
		argv := []string{"sh", "-c", "git log --format=%s && echo more >> file && git status --short"}
		for _, name := range []string{"clone", "worktree", "outer/module"} {
			s := open(t, level, plain(t, filepath.Join(base, name)))
			if res, out := run(t, s, Job{Argv: argv}); res.ExitCode == 0 {
				t.Errorf("%s, not opened: %s", name, out)
			}
			s.Open(Withheld{Paths: []string{".git"}})
			if _, out := run(t, s, Job{Argv: argv}); strings.TrimSpace(out) != "the subject\n M file" {
				t.Errorf("%s: %s", name, out)
			}
		}
		s := open(t, level, plain(t, filepath.Join(base, "stranger")))
		s.Open(Withheld{Paths: []string{".git"}})
		if res, out := run(t, s, Job{Argv: argv}); res.ExitCode == 0 && level != None {
			t.Errorf("a .git that names another's repository opens it: %s", out)
		}
	})
}

func TestOnlyATrackedKeyIsAFixture(t *testing.T) {
	dir := t.TempDir()
	testproject.Write(t, dir, map[string]string{"tests/tracked.key": "k", "tests/loose.key": "k", "deploy/tracked.key": "k"})
	git(t, dir, "init")
	git(t, dir, "add", "tests/tracked.key", "deploy")
	atEachLevel(t, func(t *testing.T, level Level) {
		o := plain(t, dir)
		o.Fixture = func(path string) bool { return strings.HasPrefix(path, "tests/") }
		if got := output(t, open(t, level, o), []string{"sh", "-c", "echo */*"}); got != "tests/tracked.key" {
			t.Errorf("the run sees %s", got)
		}
	})
}

func TestAProjectBesideIsOpenButForItsSecrets(t *testing.T) {
	base := realPath(t.TempDir())
	testproject.Write(t, base, map[string]string{"apps/app/file": "", "apps/root": "above ", "libs/util/lib": "beside", "libs/util/.env": "secret", "libs/other/lib": "secret"})
	atEachLevel(t, func(t *testing.T, level Level) {
		o := plain(t, filepath.Join(base, "apps/app"))
		o.Toolchains = func(string) []Needs {
			return []Needs{{Beside: func(string) []string { return Under(base, "libs/util apps") }}}
		}
		s := open(t, level, o)
		if got := output(t, s, []string{"sh", "-c", "cat ../root ../../libs/util/l*"}); got != "above beside" {
			t.Errorf("the run reads %q", got)
		}
		if _, got := run(t, s, Job{Argv: []string{"cat", "../../libs/util/.env", base + "/libs/other/lib"}}); strings.Contains(got, "secret") && level != None {
			t.Errorf("the run reads %q", got)
		}
	})
}

func TestARunSaysWhichPatchedFilesItDidNotRead(t *testing.T) {
	atEachLevel(t, func(t *testing.T, level Level) {
		s := open(t, level, plain(t, t.TempDir()))
		patch := []File{{Path: "read", Bytes: []byte("a")}, {Path: "sub/idle", Bytes: []byte("b")}}
		if res, _ := run(t, s, Job{Argv: do("cat", "read"), Patch: patch}); !slices.Equal(res.Unread, []string{"sub/idle"}) {
			t.Errorf("unread: %q", res.Unread)
		}
	})
}

func TestTheProbeRefusesALevelThatDoesNotConfine(t *testing.T) {
	s := open(t, None, plain(t, t.TempDir()))
	if err := s.prove(None); err == nil || !strings.Contains(err.Error(), "write outside") {
		t.Errorf("got %v", err)
	}
}

func TestACopyKeepsNothingOfItsRunsOrOfAWorkspaceThatHasGone(t *testing.T) {
	state := filepath.Join(t.TempDir(), "Application Support")
	use := func(name string) (workspace, copied string) {
		o := plain(t, t.TempDir())
		o.StateDir, o.CacheDir, o.Level = state, filepath.Join(state, name, "cache"), None
		testproject.Write(t, o.Workspace, map[string]string{"file": ""})
		s := New(o)
		res, temp := run(t, s, Job{Argv: []string{"sh", "-c", `touch made "$TMPDIR/made"; printf %s "$TMPDIR"`}})
		must(t, s.Close())
		if len(temp) > 40 || strings.Contains(temp, " ") {
			t.Errorf("the temp folder is %q", temp)
		}
		isRestored := !exists(res.Root, "made") && exists(res.Root, "file")
		if exists(temp) || !isRestored {
			t.Errorf("the temp folder is %q; left: %v, %v", temp, exists(temp), exists(res.Root, "made"))
		}
		return o.Workspace, res.Root
	}
	gone, goneCopy := use("first")
	_, keptCopy := use("second")
	must(t, os.RemoveAll(gone))
	if use("third"); exists(goneCopy) || !exists(keptCopy) {
		t.Errorf("the copy of what has gone exists: %v; the other: %v", exists(goneCopy), exists(keptCopy))
	}
}
