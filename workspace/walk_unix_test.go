//go:build unix

package workspace

import (
	"os"
	"path/filepath"
	"runtime/debug"
	"testing"

	"golang.org/x/sys/unix"
)

func TestWalkAndSearchPassOverPipes(t *testing.T) {
	w := plant(t, map[string]string{"a": "hit"})
	for _, name := range []string{"pipe", ".gitignore"} {
		if err := unix.Mkfifo(filepath.Join(w.Dir(), name), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	wantWalk(t, w, ".", 0, "a")
	wantSearch(t, w, Query{Pattern: "hit"}, "a:1:hit")
	if _, _, err := w.Search(t.Context(), Query{Pattern: "hit", Dir: "pipe"}); err == nil {
		t.Error("searched a pipe")
	}
}

func TestWalkAndSearchPassOverWhatCannotBeRead(t *testing.T) {
	if os.Getuid() == 0 {
		t.Skip("root reads everything")
	}
	w := plant(t, map[string]string{"a/x": "hit", "b": "hit", "c": "hit"})
	for _, name := range []string{"a", "b"} {
		name = filepath.Join(w.Dir(), name)
		if err := os.Chmod(name, 0); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = os.Chmod(name, 0o700) })
	}
	wantWalk(t, w, ".", 0, "a/ b c")
	wantSearch(t, w, Query{Pattern: "hit"}, "c:1:hit")
}

func TestStoppingEarlyLeavesNothingOpen(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // a finalizer would hide a leak
	w := plant(t, manyHits())
	open := func() int {
		entries, err := os.ReadDir("/dev/fd")
		if err != nil {
			t.Skipf("cannot count open files: %v", err)
		}
		return len(entries)
	}
	before := open()
	for e := range w.Walk(t.Context(), "d1", 0) {
		if !e.Dir {
			break
		}
	}
	for range w.Lines(t.Context(), "d0/d0/f000", 1) {
		break
	}
	if _, more, err := w.Search(t.Context(), Query{Pattern: "hit", Limit: 1}); err != nil || !more {
		t.Fatal(more, err)
	}
	if after := open(); after > before {
		t.Errorf("%d files were left open", after-before)
	}
}
