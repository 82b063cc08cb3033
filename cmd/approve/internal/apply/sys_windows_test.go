package apply

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/windows"
)

// hold opens the file as an editor does, without leave to rename it.
func hold(t *testing.T, b *bench) *os.File {
	f, err := os.Open(b.path("a"))
	must(t, err)
	t.Cleanup(func() { f.Close() })
	return f
}

func TestFileHeldBriefly(t *testing.T) {
	b := newBench(t, map[string]string{"a": "1"})
	f := hold(t, b)
	must(t, b.apply(func(kind string, op func() error) error {
		if kind == "swap" {
			time.AfterFunc(100*time.Millisecond, func() { f.Close() })
		}
		return op()
	}, idOf(1), edit("a", "1", "2")))
	if got := b.read("a"); got != "2" {
		t.Errorf("got %q", got)
	}
}

func TestFileHeldForGood(t *testing.T) {
	b := newBench(t, map[string]string{"a": "1", "first": "1"})
	want := b.tree()
	hold(t, b)
	err := b.apply(nil, idOf(1), edit("first", "1", "2"), edit("a", "1", "2"))
	if err == nil || !strings.Contains(err.Error(), "another program may hold open") {
		t.Errorf("got %v", err)
	}
	if got := b.read("first"); got != "1" {
		t.Errorf("the first file was not put back: %q", got)
	}
	if errors.Is(err, windows.ERROR_INVALID_FUNCTION) {
		t.Skip("Wine cannot remove the temporary file")
	}
	b.wantTree(want, "after the failure")
}
