package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// confined returns a workspace with a file beside it, and links in and out.
func confined(t *testing.T) *Workspace {
	t.Helper()
	top := t.TempDir()
	for name, content := range map[string]string{
		"outside": "x", "ws/README.md": "x", "ws/a/b.py": "x", "ws/.env": "x", "ws/.env.example": "x", "ws/.git/config": "x",
		"ws/deploy": "-----BEGIN OPENSSH PRIVATE KEY-----\n",
	} {
		path := filepath.Join(top, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	w, err := Open(filepath.Join(top, "ws"), "data/**")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { w.Close() })
	for link, target := range map[string]string{
		"a/up": "../README.md", "dir": "a", "abs": filepath.Join(w.Dir(), "a"), "gone": "a/new.py",
		"out": "../outside", "absout": filepath.Join(top, "outside"), "dangling": "absent/../../x", "env": ".env", "git": ".git", "loop": "loop",
	} {
		if err := os.Symlink(filepath.FromSlash(target), filepath.Join(w.Dir(), link)); err != nil {
			t.Skipf("there are no links here: %v", err)
		}
	}
	return w
}

func TestResolve(t *testing.T) {
	w := confined(t)
	for name, want := range map[string]string{
		"README.md": "README.md", "./README.md": "README.md", "x/../README.md": "README.md", `a\b.py`: "a/b.py", "": ".", "a/": "a",
		"dir/up": "README.md", "abs/b.py": "a/b.py", "dir/new/c.py": "a/new/c.py", "gone": "a/new.py", ".env.example": ".env.example", ".gitignore": ".gitignore",
	} {
		if got, err := w.Resolve(name); got != want || err != nil {
			t.Errorf("%q: got %q, %v; want %q", name, got, err, want)
		}
	}
	for _, name := range []string{
		"..", "a/../../outside", `..\outside`, "/x", `\\host\share`, "C:/x", "c:x", "./C:/x", "a\x00", "\xff", strings.Repeat("a/", 3000),
		"out", "absout", "dangling", "loop", "env", "git/config", "git/hooks/new",
		".git", "a/.GIT/x", ".git./x", "GIT~1/x", ".g\u200cit/x", ".git::$INDEX_ALLOCATION/x",
		".env", ".ENV ", ".env.local", "prod.env", "a/id_rsa", "k.PEM", ".ssh/config", ".netrc", ".docker/config.json", "Data/x/y",
	} {
		if got, err := w.Resolve(name); !errors.Is(err, ErrRefused) {
			t.Errorf("%.40q: got %q, %v", name, got, err)
		}
	}
}

func TestReadErrorsArePlain(t *testing.T) {
	w := confined(t)
	huge, err := os.Create(filepath.Join(w.Dir(), "huge"))
	if err = errors.Join(err, huge.Truncate(MaxFileSize+1), huge.Close()); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"a": "is a folder", "deploy": "private key", "huge": "limit of 32 MiB", "absent": "does not exist"} {
		_, err := w.Read(name)
		rightText := strings.Contains(fmt.Sprint(err), want) && !strings.Contains(err.Error(), w.Dir())
		if !rightText || errors.Is(err, fs.ErrNotExist) != (name == "absent") {
			t.Errorf("%s: got %v, want %s", name, err, want)
		}
	}
}

// This is the state after a link was swapped in between the check of the name
// and the open.
func TestHandleIsChecked(t *testing.T) {
	w := confined(t)
	for _, opened := range []string{".env", ".git/config", "../outside"} {
		f, err := os.Open(filepath.Join(w.Dir(), opened))
		if err != nil {
			t.Fatal(err)
		}
		info, _ := f.Stat()
		if err := w.checkHandle(f, "README.md", info); !errors.Is(err, ErrRefused) {
			t.Errorf("%s passed for README.md: %v", opened, err)
		}
		f.Close()
	}
}
