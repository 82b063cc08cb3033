package apply

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var errFault = errors.New("no space left on device")

// A fault fails one write. If it is fatal every later write fails too, which
// leaves the disk as a kill at that point would.
type fault struct {
	at    int
	fatal bool
	count int
}

func (f *fault) do(kind string, op func() error) error {
	f.count++
	isDead := f.fatal && f.count > f.at
	if f.count == f.at || isDead {
		return errFault
	}
	return unflushed(kind, op)
}

func (f *fault) struck() bool { return f.count >= f.at }

// A scenario is a transaction that is ready to run.
type scenario struct {
	*bench
	transact func(hook) error
}

var kinds = []Kind{Apply, Undo, Redo}

func newScenario(t *testing.T, kind Kind) scenario {
	b, changes := mixedBench(t)
	if kind == Apply {
		return scenario{b, func(do hook) error { return b.apply(do, idOf(1), changes...) }}
	}
	must(t, b.apply(nil, idOf(1), changes...))
	transact := func(do hook) error { return b.undo(do, idOf(1)) }
	if kind == Redo {
		must(t, transact(nil))
		transact = func(do hook) error { return b.redo(do, idOf(1)) }
	}
	b.settled = nil
	return scenario{b, transact}
}

func ends(t *testing.T, kind Kind) (before, after map[string]string) {
	s := newScenario(t, kind)
	before = s.tree()
	must(t, s.transact(nil))
	return before, s.tree()
}

// wantWhole recovers, and checks that the workspace, the report and the undo
// data all tell of the same end. It returns whether that is the end after.
func (s scenario) wantWhole(kind Kind, before, after map[string]string, when string) bool {
	s.t.Helper()
	r, err := s.recover(nil)
	must(s.t, err)
	s.wantNoJournal()
	finished := len(s.settled) > 0
	if r != nil && !isCleanRecovery(r, kind, finished) {
		s.t.Fatalf("%s: recovery reports %+v, and settled is %v", when, r, finished)
	}
	if canUndo := len(s.undoable()) > 0; canUndo != (finished != (kind == Undo)) {
		s.t.Fatalf("%s: finished is %v, and undo data is there: %v", when, finished, canUndo)
	}
	wantRedo := kind == Undo
	if !finished {
		wantRedo = kind == Redo
	}
	if canRedo, _ := idsIn(s.state.Redo(), ""); (canRedo != nil) != wantRedo {
		s.t.Fatalf("%s: finished is %v, and redo data is there: %v", when, finished, canRedo)
	}
	want := map[bool]map[string]string{false: before, true: after}[finished]
	s.wantTree(want, when)
	return finished
}

func TestKillAtEveryStepAndInRecovery(t *testing.T) {
	for _, kind := range kinds {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			before, after := ends(t, kind)
			seen, mixes := map[bool]int{}, 0
			for first, more := 1, true; more; first++ {
				for second, again := 1, true; again; second++ {
					s := newScenario(t, kind)
					kill, killAgain := &fault{at: first, fatal: true}, &fault{at: second, fatal: true}
					_ = s.transact(kill.do) // the dead report nothing
					if now := s.tree(); !maps.Equal(now, before) && !maps.Equal(now, after) {
						mixes++
					}
					_, _ = s.recover(killAgain.do)
					seen[s.wantWhole(kind, before, after, fmt.Sprintf("killed at write %d and in recovery at %d", first, second))]++
					more, again = kill.struck(), killAgain.struck()
				}
			}
			if seen[false] == 0 || seen[true] == 0 || mixes == 0 {
				t.Errorf("the kills missed a phase: ends %v, mixes %d", seen, mixes)
			}
		})
	}
}

func TestFailureAtEveryStep(t *testing.T) {
	for _, kind := range kinds {
		before, after := ends(t, kind)
		for at, more := 1, true; more; at++ {
			s, f := newScenario(t, kind), &fault{at: at}
			err := s.transact(f.do)
			more = f.struck()
			when := fmt.Sprintf("%s: write %d failed with %v", kind, at, err)
			if len(s.notices) > 0 && strings.HasPrefix(s.notices[0], "the folder new") {
				os.Remove(s.path("new/deep")) // an empty folder may stay, if that is said
				must(t, os.Remove(s.path("new")))
			}
			if err != nil {
				if !errors.Is(err, errFault) || !strings.HasSuffix(err.Error(), "no file was changed") {
					t.Fatalf("%s, which lacks the cause or the outcome", when)
				}
				s.wantTree(before, when+" and no recovery has run")
				s.wantNoJournal()
			}
			if finished := s.wantWhole(kind, before, after, when); finished != (err == nil) {
				t.Fatalf("%s, yet finished is %v", when, finished)
			}
		}
	}
}

// killAfter lets n files be swapped, and then nothing more be written.
func killAfter(n int) hook {
	return func(kind string, op func() error) error {
		if n == 0 {
			return errFault
		}
		if kind == "swap" {
			n--
		}
		return unflushed(kind, op)
	}
}

func TestRecoveryKeepsTheUsersEdits(t *testing.T) {
	for swapped := 1; swapped <= 4; swapped++ {
		for _, name := range []string{"a.txt", "lib/gone.sh", "new/deep/n.txt", "lib/z.txt"} {
			b, changes := mixedBench(t)
			earlier, _ := os.ReadFile(b.path(name))
			if b.apply(killAfter(swapped), idOf(1), changes...) == nil {
				t.Fatal("the kill missed")
			}
			b.write(name, "mine\n")
			r, err := b.recover(nil)
			must(t, err)
			if b.read(name) != "mine\n" || !slices.Equal(r.Edited, []string{name}) || r.Finished != (swapped == 4) {
				t.Fatalf("%d swapped, %s edited: it has %q, and recovery says %+v", swapped, name, b.read(name), r)
			}
			if kept, _ := os.ReadFile(filepath.Join(r.Kept, name)); string(kept) != string(earlier) {
				t.Errorf("kept %q of %s, want %q", kept, name, earlier)
			}
			for path := range b.tree() {
				if strings.HasSuffix(path, ".tmp") {
					t.Errorf("%s is left", path)
				}
			}
		}
	}
}

func TestEditJustBeforeTheSwapIsNotLost(t *testing.T) {
	// In the second, the user makes the very same edit: it is theirs, and stays.
	for _, mine := range []string{"mine\n", "Z\n"} {
		b, changes := mixedBench(t)
		want := b.tree()
		want["lib/z.txt"] = strings.Replace(want["lib/z.txt"], "z\n", mine, 1)
		err := b.apply(func(kind string, op func() error) error {
			if kind == "swap" {
				b.write("lib/z.txt", mine)
			}
			return unflushed(kind, op)
		}, idOf(1), changes...)
		if stale, ok := errors.AsType[*StaleError](err); !ok || stale.Path != "lib/z.txt" {
			t.Fatalf("got %v, want lib/z.txt stale", err)
		}
		b.wantTree(want, "after the refusal")
	}
}

func TestStuckTemporaryFileDoesNotStopTheRollback(t *testing.T) {
	b, changes := mixedBench(t)
	want, swaps := b.tree(), 0
	err := b.apply(func(kind string, op func() error) error {
		if kind == "swap" {
			swaps++
		}
		thirdSwap := kind == "swap" && swaps == 3
		if kind == "remove" || thirdSwap {
			return errFault
		}
		return unflushed(kind, op)
	}, idOf(1), changes...)
	if err == nil || !strings.Contains(err.Error(), "run approve again") || b.read("a.txt")+b.read("lib/gone.sh") != "a\ngone\n" {
		t.Fatalf("got %v and %q", err, b.tree())
	}
	_, err = b.recover(nil)
	must(t, err)
	b.wantTree(want, "after recovery")
}

func TestWriteOrder(t *testing.T) {
	b := newBench(t, map[string]string{"a": "1"})
	var kinds []string
	note := func(kind string, op func() error) error { kinds = append(kinds, kind); return op() }
	must(t, b.apply(note, idOf(1), edit("a", "1", "2")))
	// The journal, the new bytes, the swap, the undo data: each lasts before the next starts.
	const want = "create write write flush publish flush / create write chmod flush / swap flush / retire flush"
	if got := strings.Join(kinds, " "); got != strings.ReplaceAll(want, "/ ", "") {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func isCleanRecovery(r *Recovery, kind Kind, finished bool) bool {
	asExpected := r.Kind == kind && r.Finished == finished
	return asExpected && r.Edited == nil
}
