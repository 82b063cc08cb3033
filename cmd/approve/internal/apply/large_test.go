package apply

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"strings"
	"testing"

	"countersign/proposal"
)

const largeSize = 3 << 20

// largeBench returns a workspace whose files are too large to be held.
func largeBench(t *testing.T, files int) (*bench, []proposal.Change) {
	b := newBench(t, nil)
	var changes []proposal.Change
	for i := range files {
		name, rest := fmt.Sprint("f", i), strings.Repeat(fmt.Sprint(i%10), largeSize)
		b.write(name, "old"+rest)
		c := edit(name, "old", "new")
		c.Before, c.After = hashOf("old"+rest), hashOf("new"+rest)
		changes = append(changes, c)
	}
	return b, changes
}

func liveBytes() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

func TestMemoryDoesNotGrowWithTheFiles(t *testing.T) {
	b, changes := largeBench(t, 8)
	limit := liveBytes() + 2*largeSize
	watch := func(kind string, op func() error) error {
		if live := liveBytes(); live > limit {
			t.Fatalf("%d bytes are live before a %s, over %d", live, kind, limit)
		}
		return unflushed(kind, op)
	}
	must(t, b.apply(watch, idOf(1), changes...))
	if hashOf(b.read("f7")) != changes[7].After {
		t.Error("the apply missed the last file")
	}
	must(t, b.undo(watch, idOf(1)))
	if hashOf(b.read("f7")) != changes[7].Before {
		t.Error("the undo missed the last file")
	}
}

func TestLargeFileEditedAtAnyStepIsNotLost(t *testing.T) {
	for _, at := range []string{"create", "publish", "swap"} {
		b, changes := largeBench(t, 2)
		want := b.tree()
		want["f1"] = strings.Fields(want["f1"])[0] + " mine"
		files, err := b.verify(changes...)
		must(t, err)
		err = b.run(func(kind string, op func() error) error {
			if kind == at {
				b.write("f1", "mine")
			}
			return unflushed(kind, op)
		}, func(w *Writer) error { _, err := w.Apply(context.Background(), idOf(1), files); return err })
		if stale, ok := errors.AsType[*StaleError](err); !ok || stale.Path != "f1" || !maps.Equal(b.tree(), want) {
			t.Errorf("edited at %s: got %v, or the files are not as before", at, err)
		}
		b.wantNoJournal()
	}
}

func TestEachVersionHasASecondOfItsOwn(t *testing.T) {
	b := newBench(t, map[string]string{"a": "1"})
	var last int64
	wantLater := func(err error) {
		t.Helper()
		must(t, err)
		info, err := os.Stat(b.path("a"))
		if must(t, err); info.ModTime().Unix() <= last {
			t.Fatalf("the file's second went from %d to %d", last, info.ModTime().Unix())
		}
		last = info.ModTime().Unix()
	}
	wantLater(nil)
	wantLater(b.apply(nil, idOf(1), edit("a", "1", "22")))
	wantLater(b.undo(nil, idOf(1)))
	wantLater(b.apply(nil, idOf(2), edit("a", "1", "33")))
}
