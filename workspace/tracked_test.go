package workspace

import (
	"os"
	"path/filepath"
	"slices"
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

func TestWalkAndSearchIncludeWhatGitTracks(t *testing.T) {
	w := plantRepository(t, map[string]string{"app/.gitignore": "*.log\nout/\n!out/new.txt", ".git/info/exclude": "*.mine"},
		"app/a.log app/node_modules/m/i.js app/out/deep/kept.txt app/out/id.pem",
		"app/b.log app/node_modules/m/j.js app/node_modules/n/i.js app/out/deep.txt app/out/deep/built.txt app/out/new.txt")
	const want = ".gitignore a.log node_modules/ node_modules/m/ node_modules/m/i.js out/ out/deep/ out/deep/kept.txt"
	fromTop := "app/" + strings.ReplaceAll(want, " ", " app/")
	for _, version := range []string{"2", "3", "4"} {
		runGit(t, w, "update-index", "--index-version", version)
		wantWalk(t, w, "app", 0, fromTop)
		wantWalk(t, openFolder(t, w.Dir(), "app"), ".", 0, want)
	}

	matches, _, err := w.Search(t.Context(), Query{Pattern: "^app/"})
	var found []string
	for _, m := range matches {
		found = append(found, m.Path)
	}
	if err != nil || !slices.Equal(found, []string{"app/a.log", "app/node_modules/m/i.js", "app/out/deep/kept.txt"}) {
		t.Errorf("the search found %q, %v", found, err)
	}

	// A linked worktree has its own index, and shares info/exclude.
	runGit(t, w, "add", "app/.gitignore")
	runGit(t, w, "-c", "user.name=t", "-c", "user.email=t@example.invalid", "commit", "-m", "Ignore")
	linked := filepath.Join(t.TempDir(), "linked")
	runGit(t, w, "worktree", "add", linked)
	if err := os.WriteFile(filepath.Join(linked, "app", "notes.mine"), nil, 0o644); err != nil {
		t.Fatal(err)
	}
	runGit(t, w, "rm", "--cached", "app/a.log")
	wantWalk(t, openFolder(t, linked), "app", 0, fromTop)
	wantWalk(t, w, "app", 0, strings.Replace(fromTop, " app/a.log", "", 1))
}

func TestWalkEntersASubmoduleInAnIgnoredFolder(t *testing.T) {
	library := plantRepository(t, map[string]string{}, "a.c sample.log", "")
	w := plantRepository(t, map[string]string{".gitignore": "deps/"}, "main.c", "deps/loose.c")
	runGit(t, w, "-c", "protocol.file.allow=always", "submodule", "add", "--force", library.Dir(), "deps/lib")
	if err := os.WriteFile(filepath.Join(w.Dir(), "deps/lib/.gitignore"), []byte("*.log"), 0o644); err != nil {
		t.Fatal(err)
	}
	wantWalk(t, w, ".", 0, ".gitignore .gitmodules deps/ deps/lib/ deps/lib/.gitignore deps/lib/a.c deps/lib/sample.log main.c")
}
