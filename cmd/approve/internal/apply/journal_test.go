package apply

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"countersign/internal/state"
)

func sample(t tester, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	must(t, err)
	return data
}

// install puts a stored sample in the state folder, as this user's.
func (b *bench) install(name string, elem ...string) {
	info, err := os.Stat(b.path("a.txt"))
	must(b.t, err)
	mine, err := json.Marshal(accessOf(info))
	must(b.t, err)
	data := bytes.ReplaceAll(sample(b.t, name), []byte(`{"mode":420,"uid":1000,"gid":1000}`), mine)
	must(b.t, state.WriteFile(b.state.Path(elem...), data))
}

func TestStoredJournalIsRecovered(t *testing.T) {
	b := newBench(t, map[string]string{"a.txt": "A\n", "old.txt": "caf\xe9\r\n", "new/.countersign-0123456789abcdef-2.tmp": "n\n"})
	b.install("journal-v1", "journal")
	r, err := b.recover(nil)
	must(t, err)
	_, stays := b.tree()["new"]
	rolledBack := !r.Finished && r.Proposal == idOf(1)
	restored := !stays && b.read("a.txt") == "a\n"
	if !rolledBack || !restored {
		t.Errorf("got %+v and %q", r, b.tree())
	}
}

func TestStoredUndoDataIsUndone(t *testing.T) {
	b := newBench(t, map[string]string{"a.txt": "A\n", "new/n.txt": "n\n"})
	b.install("undo-v1", "undo", "00000007-"+idOf(1))
	must(t, b.undo(nil, idOf(1)))
	if _, stays := b.tree()["new"]; stays || b.read("a.txt")+b.read("old.txt") != "a\ncaf\xe9\r\n" || b.undoable() != nil {
		t.Errorf("got %q", b.tree())
	}
}

func TestDamagedJournalChangesNothing(t *testing.T) {
	good := string(sample(t, "journal-v1"))
	for want, data := range map[string]string{
		"format version 2":       strings.Replace(good, `"version":1`, `"version":2`, 1),
		"does not have the hash": good[:len(good)-1],
		"past its last file":     good + "x",
		"is malformed":           strings.Replace(good, `"a.txt"`, `"../a.txt"`, 1),
		"is incomplete":          strings.Replace(good, "0123456789abcdef", "../x", 1),
		"unexpected end":         "",
	} {
		b := newBench(t, map[string]string{"a.txt": "A\n"})
		before := b.tree()
		must(t, state.WriteFile(b.state.Path("journal"), []byte(data)))
		if _, err := b.recover(nil); !errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		b.wantTree(before, want)
	}
}

func FuzzJournal(f *testing.F) {
	for _, name := range []string{"journal-v1", "undo-v1"} {
		data := sample(f, name)
		for cut := len(data); cut > 0; cut -= 37 {
			f.Add(data[:cut])
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		j, offset, err := parseJournal(bytes.NewReader(data))
		if err != nil {
			return
		}
		rest := data[offset:]
		for i, s := range j.Steps {
			wrongCopy := s.Before != "" && hashOf(string(rest[:s.Size])) != s.Before
			if wrongCopy || strings.Contains("/"+j.temp(i), "/../") {
				t.Fatalf("accepted %+v", s)
			}
			rest = rest[s.Size:]
		}
		head, err := j.head()
		must(t, err)
		again, _, err := parseJournal(bytes.NewReader(append(head, data[offset:]...)))
		if must(t, err); !reflect.DeepEqual(again.Steps, j.Steps) {
			t.Fatalf("%+v came back as %+v", j, again)
		}
	})
}
