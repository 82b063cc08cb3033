package apply

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"countersign/proposal"
)

func TestVerifyRefuses(t *testing.T) {
	b := newBench(t, map[string]string{"a": "1", "locked": "1", "guarded": "1", "dir/f": "1", ".git/config": "1", ".env": "1", "twin": "1"})
	must(t, os.Chmod(b.path("locked"), 0o444))
	for link, target := range map[string]string{"to-a": "a", "to-guarded": "guarded", "to-dir": "dir", "to-git": ".git", "out": ".."} {
		needLink(t, os.Symlink(target, b.path(link)))
	}
	needLink(t, os.Link(b.path("twin"), b.path("twin2")))
	for want, changes := range map[string][]proposal.Change{
		"a: its content has changed":         {edit("dir/f", "1", "2"), edit("a", "0", "2")},
		"nope: it no longer exists":          {remove("nope", "1")},
		"a: it exists":                       {create("a", "2")},
		"dir is a folder":                    {create("dir", "2")},
		"locked is read-only":                {edit("locked", "1", "2")},
		"guarded is never patched":           {edit("to-guarded", "1", "2")},
		"deleted only by its real path":      {remove("to-a", "1")},
		"a and to-a are one file":            {edit("a", "1", "2"), edit("to-a", "1", "3")},
		"twin and twin2 are one file":        {edit("twin", "1", "2"), edit("twin2", "1", "3")},
		"one file on a disk that ignores":    {create("dir/new", "1"), create("to-dir/NEW", "2")},
		"is a file, and also the folder":     {create("dir/new", "1"), create("to-dir/new/x", "2")},
		"inside .git":                        {create("to-git/hooks/pre-commit", "x")},
		"secret":                             {edit(".env", "1", "2")},
		"a link leads outside the workspace": {create("out/x", "1")},
	} {
		if _, err := b.verify(changes...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestLinks(t *testing.T) {
	b := newBench(t, map[string]string{"real": "1", "twin": "1"})
	needLink(t, os.Symlink("real", b.path("link")))
	needLink(t, os.Link(b.path("twin"), b.path("other")))
	changes := []proposal.Change{edit("link", "1", "2"), edit("twin", "1", "2")}
	files, err := b.verify(changes...)
	must(t, err)
	onlySecondIsLinked := !files[0].HardLinked && files[1].HardLinked
	if files[0].Path != "real" || !onlySecondIsLinked {
		t.Errorf("verified as %+v", files)
	}
	must(t, b.apply(nil, idOf(1), changes...))
	if target, _ := os.Readlink(b.path("link")); target != "real" || b.read("real")+b.read("twin")+b.read("other") != "221" {
		t.Errorf("got %q", b.tree())
	}
}

func TestFolderSwappedForALinkAfterVerifying(t *testing.T) {
	b := newBench(t, map[string]string{"hooks/keep": "", ".git/hooks/keep": ""})
	files, err := b.verify(create("hooks/pre-commit", "x"))
	must(t, err)
	must(t, os.RemoveAll(b.path("hooks")))
	needLink(t, os.Symlink(".git/hooks", b.path("hooks")))
	want := b.tree()
	err = b.run(nil, func(w *Writer) error { _, err := w.Apply(t.Context(), idOf(1), files); return err })
	if _, ok := errors.AsType[*StaleError](err); !ok {
		t.Errorf("got %v, want a refusal", err)
	}
	b.wantTree(want, "after the refusal")
}

func TestInterruptChangesNothing(t *testing.T) {
	b, changes := mixedBench(t)
	want := b.tree()
	files, err := b.verify(changes...)
	must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err = b.run(func(kind string, op func() error) error {
		if kind == "chmod" {
			cancel()
		}
		return unflushed(kind, op)
	}, func(w *Writer) error { _, err := w.Apply(ctx, idOf(1), files); return err })
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want it interrupted", err)
	}
	b.wantTree(want, "after the interrupt")
}

func TestLockExcludes(t *testing.T) {
	b := newBench(t, nil)
	must(t, b.run(nil, func(*Writer) error {
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
		defer cancel()
		if _, err := Open(ctx, b.dir, b.state, b); !errors.Is(err, context.DeadlineExceeded) || len(b.notices) != 1 {
			t.Errorf("a second Open gave %v, with the notices %q", err, b.notices)
		}
		return nil
	}))
}

func TestUndoRefusesWhatTheUserChanged(t *testing.T) {
	for name, change := range map[string]func(*bench){
		"a.txt":          func(b *bench) { b.write("a.txt", "mine") },
		"lib/gone.sh":    func(b *bench) { b.write("lib/gone.sh", "mine") },
		"new/deep/n.txt": func(b *bench) { must(t, os.Remove(b.path("new/deep/n.txt"))) },
		"lib/z.txt":      func(b *bench) { must(t, os.Chmod(b.path("lib/z.txt"), 0o444)) },
	} {
		b, changes := mixedBench(t)
		must(t, b.apply(nil, idOf(1), changes...))
		change(b)
		want := b.tree()
		if stale, ok := errors.AsType[*StaleError](b.undo(nil, idOf(1))); !ok || stale.Path != name {
			t.Errorf("got %v, want %s stale", stale, name)
		}
		b.wantTree(want, "after the refusal")
	}
}

func TestUndoAndFolders(t *testing.T) {
	b := newBench(t, map[string]string{"old/f": "1"})
	must(t, b.apply(nil, idOf(1), remove("old/f", "1"), create("new/deep/f", "2")))
	must(t, os.Remove(b.path("old")))
	b.write("new/mine", "3")
	must(t, b.undo(nil, idOf(1)))
	if _, stays := b.tree()["new/deep"]; stays || b.read("old/f")+b.read("new/mine") != "13" {
		t.Errorf("got %q", b.tree())
	}
}

func TestUndoDataIsPruned(t *testing.T) {
	b := newBench(t, map[string]string{"n": "0"})
	var want []string
	bump := func(n int) {
		must(t, b.apply(nil, idOf(n), edit("n", fmt.Sprint(n-1), fmt.Sprint(n))))
		want = slices.Insert(want, 0, idOf(n))
	}
	for n := 1; n <= maxUndos+2; n++ {
		bump(n)
	}
	if got := b.undoable(); !slices.Equal(got, want[:maxUndos]) {
		t.Errorf("by count, kept %d: %v", len(got), got)
	}
	must(t, os.Truncate(b.state.Path("undo", fmt.Sprintf("%08d-%s", maxUndos+1, idOf(maxUndos+1))), maxUndoBytes))
	bump(maxUndos + 3)
	if got := b.undoable(); !slices.Equal(got, want[:2]) {
		t.Errorf("by size, kept %v", got)
	}
}

// BenchmarkFlushes reports how much of an apply is spent waiting for the disk.
func BenchmarkFlushes(b *testing.B) {
	for _, count := range []int{1, 200} {
		b.Run(fmt.Sprint(count, "-files"), func(b *testing.B) {
			before, after := strings.Repeat("a line\n", 10), strings.Repeat("another\n", 10)
			work := newBench(b, nil)
			var changes []proposal.Change
			for i := range count {
				work.write(fmt.Sprint(i), before)
				changes = append(changes, edit(fmt.Sprint(i), before, after))
			}
			var flushing, all time.Duration
			timed := func(kind string, op func() error) error {
				if start := time.Now(); kind == "flush" {
					defer func() { flushing += time.Since(start) }()
				}
				return op()
			}
			for b.Loop() {
				start := time.Now()
				must(b, work.apply(timed, idOf(1), changes...))
				all += time.Since(start)
				must(b, work.undo(nil, idOf(1)))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(flushing.Seconds()*1000/float64(b.N), "flush-ms")
			b.ReportMetric((all-flushing).Seconds()*1000/float64(b.N), "other-ms")
		})
	}
}
