package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// plant opens a new workspace that holds these files.
func plant(t *testing.T, files map[string]string, hide ...string) *Workspace {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		name = filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	w, err := Open(dir, hide...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { w.Close() })
	return w
}

func plantLink(t *testing.T, w *Workspace, name, target string) {
	t.Helper()
	name = filepath.Join(w.Dir(), name)
	err := os.Symlink(target, name)
	if err == nil {
		_, err = os.Readlink(name) // Wine reports success and makes nothing
	}
	if err != nil {
		t.Skipf("cannot make links: %v", err)
	}
}

// walked returns the paths, marked as by "ls -F".
func walked(t *testing.T, w *Workspace, dir string, depth int) (paths []string) {
	t.Helper()
	for e, err := range w.Walk(t.Context(), dir, depth) {
		if err != nil {
			t.Fatal(err)
		}
		if e.Dir {
			e.Path += "/"
		}
		if e.Link {
			e.Path += "@"
		}
		paths = append(paths, e.Path)
	}
	return paths
}

func wantWalk(t *testing.T, w *Workspace, dir string, depth int, want string) {
	t.Helper()
	if got := strings.Join(walked(t, w, dir, depth), " "); got != want {
		t.Errorf("Walk(%q, %d):\n got %s\nwant %s", dir, depth, got, want)
	}
}

func TestWalkOrderAndDepth(t *testing.T) {
	w := plant(t, map[string]string{"b": "", "a/z": "", "a/m/n": "", "a.txt": "", "C": ""})
	wantWalk(t, w, "", 0, "C a/ a/m/ a/m/n a/z a.txt b")
	wantWalk(t, w, ".", 1, "C a/ a.txt b")
	wantWalk(t, w, ".", 2, "C a/ a/m/ a/z a.txt b")
	wantWalk(t, w, `a\m/`, 1, "a/m/n")
}

func TestWalkLeavesOutSecrets(t *testing.T) {
	w := plant(t, map[string]string{
		".git/config": "", ".env": "", ".env.example": "", "a/.ssh/config": "", "a/.docker/config.json": "", "a/id_rsa": "", "data/x": "",
	}, "data/**")
	wantWalk(t, w, ".", 0, ".env.example a/ a/.docker/")
}

func TestWalkFollowsNoLink(t *testing.T) {
	w := plant(t, map[string]string{"real/f": "", "rules": "f"})
	plantLink(t, w, "in", "real")
	plantLink(t, w, "out", plant(t, map[string]string{"x": ""}).Dir())
	plantLink(t, w, ".gitignore", "rules")
	wantWalk(t, w, ".", 0, ".gitignore@ in@ out@ real/ real/f rules")
	wantWalk(t, w, "in", 0, "real/f")
}

// The swap also shows that a folder is not read before it is reached.
func TestWalkDoesNotEnterALinkThatIsSwappedIn(t *testing.T) {
	for _, target := range []string{".ssh", plant(t, map[string]string{"x": ""}).Dir()} {
		w := plant(t, map[string]string{".ssh/x": "", "a/x": ""})
		for e, err := range w.Walk(t.Context(), ".", 0) {
			if err != nil || e.Path != "a" {
				t.Fatalf("with a link to %s: got %v, %v", target, e, err)
			}
			if err := os.Rename(filepath.Join(w.Dir(), "a"), filepath.Join(w.Dir(), "b")); err != nil {
				t.Fatal(err)
			}
			plantLink(t, w, "a", target)
		}
	}
}

func TestWalkErrors(t *testing.T) {
	w := plant(t, map[string]string{"a/b": "", ".git/x": ""})
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	only := func(ctx context.Context, dir string) (last error) {
		for e, err := range w.Walk(ctx, dir, 0) {
			if err == nil || last != nil {
				t.Errorf("Walk(%q) yielded %v, %v", dir, e, err)
			}
			last = err
		}
		return last
	}
	for dir, want := range map[string]error{"a/nope": fs.ErrNotExist, "..": ErrRefused, ".git": ErrRefused} {
		if err := only(t.Context(), dir); !errors.Is(err, want) {
			t.Errorf("Walk(%q): got %v, want %v", dir, err, want)
		}
	}
	if err := only(t.Context(), "a/b"); err == nil || err.Error() != "a/b is a file, not a folder" {
		t.Errorf("a file: got %v", err)
	}
	if err := only(cancelled, "."); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: got %v", err)
	}
}
