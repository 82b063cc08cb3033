//go:build unix

package apply

import (
	"os"
	"testing"
)

func TestModeAndOwnerStay(t *testing.T) {
	b := newBench(t, map[string]string{"edited": "1", "deleted": "1"})
	want := access{Mode: 0o4751, UID: os.Getuid(), GID: os.Getgid()}
	if want.UID == 0 {
		want.UID, want.GID = 1234, 5678
	}
	for _, name := range []string{"edited", "deleted"} {
		if err := os.Chown(b.path(name), want.UID, want.GID); err != nil {
			t.Skipf("cannot set an owner here: %v", err)
		}
		must(t, os.Chmod(b.path(name), 0o751|os.ModeSetuid))
	}
	check := func(name string) {
		t.Helper()
		info, err := os.Stat(b.path(name))
		if must(t, err); *accessOf(info) != want {
			t.Errorf("%s has %+v, want %+v", name, accessOf(info), want)
		}
	}
	must(t, b.apply(nil, idOf(1), edit("edited", "1", "2"), remove("deleted", "1")))
	check("edited")
	must(t, b.undo(nil, idOf(1)))
	check("edited")
	check("deleted")
}
