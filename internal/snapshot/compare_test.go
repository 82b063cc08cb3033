package snapshot

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"countersign/internal/state"
	"countersign/workspace"
)

type clone struct {
	t     testing.TB
	ws    *workspace.Workspace
	state state.Dir
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newClone returns a workspace past both limits of the first form, whose files
// were all written at the given second.
func newClone(t testing.TB, files int, second int64) clone {
	ws, err := workspace.Open(t.TempDir())
	must(t, err)
	t.Cleanup(func() { ws.Close() })
	st, err := state.Open(t.TempDir(), ws.Dir())
	must(t, err)
	c := clone{t, ws, st}
	for i := range files {
		c.write(fmt.Sprintf("f%03d", i), "x", second)
	}
	c.write("big", strings.Repeat("x", 300<<10), second)
	return c
}

func (c clone) path(name string) string { return filepath.Join(c.ws.Dir(), name) }

func (c clone) write(name, content string, second int64) {
	must(c.t, os.WriteFile(c.path(name), []byte(content), 0o644))
	must(c.t, os.Chtimes(c.path(name), time.Time{}, time.Unix(second, 0)))
}

func (c clone) want(want Result, taken, except, when string) {
	c.t.Helper()
	if got, err := Compare(c.t.Context(), c.ws, c.state, taken, except); got != want || err != nil {
		c.t.Errorf("%s: got %v, %v; want %v", when, got, err, want)
	}
}

func TestALargeCloneIsTheSame(t *testing.T) {
	first := newClone(t, 600, 1e9)
	taken, err := Take(t.Context(), first.ws, first.state)
	must(t, err)
	c := newClone(t, 600, 11e8)
	c.want(Same, taken, "", "in a clone")
	c.write("fix.json", "{}", 11e8)
	c.want(Same, taken, c.path("fix.json"), "with the proposal saved in it")
	c.want(Changed, taken, "", "with a new file")
	must(t, os.Remove(c.path("fix.json")))
	c.write("f599", "y", 12e8)
	c.want(Changed, taken, "", "with its last file changed")
}

func TestTheCacheSparesReadsAndHidesNoChange(t *testing.T) {
	c := newClone(t, 2, 1e9)
	time.Sleep(30 * time.Millisecond) // until the stamps have settled
	taken, err := Take(t.Context(), c.ws, c.state)
	must(t, err)
	cache, err := os.ReadFile(c.state.Hashes())
	must(t, err)
	cache[len(cache)-1]++
	must(t, os.WriteFile(c.state.Hashes(), cache, 0o600))
	c.want(Changed, taken, "", "with a wrong hash in the cache, which shows that it is used")
	must(t, os.WriteFile(c.state.Hashes(), cache[:70], 0o600))
	c.want(Same, taken, "", "with the cache cut short")
	if runtime.GOOS != "windows" {
		c.write("f001", "y", 1e9)
		c.want(Changed, taken, "", "after a write that kept the size and the time")
	}
}

func TestAStoredSnapshotOfTheFirstForm(t *testing.T) {
	const taken = "47efa8fa9d3c42d90fc2f60f853bddba7ffd92ce46f8a71c7027c55568425757" // by commit 83d0c22
	newClone(t, 600, 1e9).want(Same, taken, "", "where it was taken")
	c := newClone(t, 600, 11e8)
	c.want(TimesMayDiffer, taken, "", "in a clone")
	c = newClone(t, 2, 1e9)
	must(t, os.Remove(c.path("big")))
	c.want(Changed, taken, "", "where no time counts")
}

func BenchmarkTake(b *testing.B) {
	c := newClone(b, 20_000, 1e9)
	b.Run("uncached", func(b *testing.B) {
		for b.Loop() {
			must(b, os.RemoveAll(c.state.Hashes()))
			_, err := Take(b.Context(), c.ws, c.state)
			must(b, err)
		}
	})
	b.Run("cached", func(b *testing.B) {
		for b.Loop() {
			_, err := Take(b.Context(), c.ws, c.state)
			must(b, err)
		}
	})
}
