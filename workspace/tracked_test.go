package workspace

import (
	"path/filepath"
	"strings"
	"testing"
)

// plantRepository commits the tracked files, whatever the rules say. Each file that
// is not an ignore file holds its own name.
func plantRepository(t *testing.T, rules map[string]string, tracked, untracked string) *Workspace {
	t.Helper()
	for name := range strings.FieldsSeq(tracked + " " + untracked) {
		rules[name] = name + "\n"
	}
	w := plant(t, rules)
	runGit(t, w, "init", "--template=")
	runGit(t, w, append([]string{"add", "--force"}, strings.Fields(tracked)...)...)
	runGit(t, w, "-c", "user.name=t", "-c", "user.email=t@example.invalid", "commit", "-m", "Start")
	return w
}

func openFolder(t *testing.T, elements ...string) *Workspace {
	t.Helper()
	w, err := Open(filepath.Join(elements...))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { w.Close() })
	return w
}

func wantIgnored(t *testing.T, w *Workspace, want bool, paths string) {
	t.Helper()
	for path := range strings.FieldsSeq(paths) {
		if w.Ignored(path) != want {
			t.Errorf("Ignored(%q) is not %v", path, want)
		}
	}
}

func TestIgnored(t *testing.T) {
	w := plantRepository(t,
		map[string]string{".gitignore": "dist/\r\n*.log\r\n", "app/.gitignore": "!keep.log\n/out", ".git/info/exclude": "*.mine"},
		"app/a.js app/dist/kept.js app/sample.log", "app/dist/a.js dist/b.js loose/dist/c.js nested/.git/HEAD")
	wantIgnored(t, w, true, "dist dist/b.js dist/no/such.js app/dist/a.js app/dist/keep.log app/out/x new.log a.mine")
	wantIgnored(t, w, false, ". ../x.log app/a.js app/new.js app/dist app/dist/kept.js app/sample.log app/keep.log out nested/x.log")

	below := openFolder(t, w.Dir(), "app")
	wantIgnored(t, below, true, "dist/a.js out/x new.log a.mine")
	wantIgnored(t, below, false, "a.js dist/kept.js sample.log keep.log")
	wantIgnored(t, openFolder(t, w.Dir(), "dist"), false, "b.js")

	linked := filepath.Join(t.TempDir(), "linked")
	runGit(t, w, "worktree", "add", linked)
	wantIgnored(t, openFolder(t, linked), true, "a.mine")

	wantIgnored(t, plant(t, map[string]string{".gitignore": "dist/"}), true, "dist/a.js")
}
