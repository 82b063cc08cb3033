package state

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gofrs/flock"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Each story is steps: "new A" makes a workspace and leaves its name in its
// state, and "has B A" wants to find A's name in the state of B ("-" for none).
func TestStateFollowsItsWorkspaceAndNoOther(t *testing.T) {
	if identify(t.TempDir()) == "" {
		t.Skip("this disk gives folders no identity")
	}
	for name, story := range map[string]string{
		"renamed, and back":         "new a; mv a b; has b a; mv b a; has a a",
		"moved with its parent":     "new p/a; mv p q; has q/a p/a",
		"a link left in its place":  "new a; mv a b; ln b a; has b a",
		"a copy":                    "new a; mkdir b; has b -; has a a",
		"a reused inode":            "new a; rm a; mkdir b; has b -",
		"a fresh checkout":          "new a; rm a; mkdir a; has a a",
		"replaced, then used":       "new a; mv a b; mkdir a; has b a; has a -",
		"replaced by one that runs": "new a; mv a b; mkdir a; has a -; has b a; has a -",
		"onto a path with a past":   "new a; new b; rm b; mv a b; has b a",
		"swapped":                   "new a; new b; mv a c; mv b a; mv c b; has a b; has b a",
	} {
		t.Run(name, func(t *testing.T) {
			top, err := filepath.EvalSymlinks(t.TempDir())
			must(t, err)
			for step := range strings.SplitSeq(story, "; ") {
				play(t, top, strings.Fields(step))
			}
		})
	}
}

func play(t *testing.T, top string, step []string) {
	first, last := filepath.Join(top, step[1]), filepath.Join(top, step[len(step)-1])
	open := func() Dir {
		d, err := Open(filepath.Join(top, "state"), first)
		must(t, err)
		return d
	}
	switch step[0] {
	case "new":
		must(t, os.MkdirAll(first, 0o755))
		must(t, WriteFile(open().Journal(), []byte(step[1])))
	case "mkdir":
		must(t, os.Mkdir(first, 0o755))
	case "rm":
		must(t, os.Remove(first))
	case "mv":
		must(t, os.Rename(first, last))
	case "ln":
		if err := os.Symlink(first, last); err != nil {
			t.Skipf("cannot make links here: %v", err)
		}
	case "has":
		if got, _ := os.ReadFile(open().Journal()); string(got) != strings.TrimPrefix(step[2], "-") {
			t.Fatalf("%v: it has the state of %q", step, got)
		}
	}
}

func TestAJournalIsInterruptedOnlyWithoutItsApprove(t *testing.T) {
	d, err := Open(t.TempDir(), t.TempDir())
	must(t, err)
	if d.Interrupted() {
		t.Error("there is no journal")
	}
	lock := flock.New(d.Lock())
	must(t, lock.Lock())
	must(t, WriteFile(d.Journal(), nil))
	if d.Interrupted() {
		t.Error("an approve is still at work")
	}
	must(t, lock.Close())
	if !d.Interrupted() {
		t.Error("the journal was left behind")
	}
}
