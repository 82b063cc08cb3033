package proposal

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // rapid defines it
	m.Run()
}

func sample(t testing.TB) ([]byte, *Proposal) {
	t.Helper()
	data, err := os.ReadFile("testdata/proposal-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	p, err := Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	return data, p
}

func change(before, after string, edits ...Edit) Change {
	return Change{Path: "f", Action: ActionEdit, Before: Hash([]byte(before)), After: Hash([]byte(after)), Edits: edits}
}

func wantError(t *testing.T, err, kind error, text string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want %v with %q", err, kind, text)
	}
}

// The sample and its ID were made in Python, by the rules in the manual.
func TestStoredSample(t *testing.T) {
	data, p := sample(t)
	if again, err := p.Marshal(); err != nil || !bytes.Equal(again, data) {
		t.Errorf("it is written as %s, %v", again, err)
	}
	for i, want := range [][2]string{{"return a // b\n", "return a / b\n"}, {"", "caf\xe9\n"}, {"pass\n", ""}} {
		if got, err := p.Changes[i].Apply([]byte(want[0])); err != nil || string(got) != want[1] {
			t.Errorf("change %d gives %q, %v", i, got, err)
		}
	}
}

// This sample and its ID were made in Python too.
func TestStoredSampleWithCaveats(t *testing.T) {
	data, err := os.ReadFile("testdata/proposal-v2.json")
	if err != nil {
		t.Fatal(err)
	}
	p, err := Parse(data)
	if err != nil || p.Trial.Goal != "--test test_a" || len(p.Trial.Caveats) != 1 {
		t.Fatalf("got %+v, %v", p, err)
	}
	if again, err := p.Marshal(); err != nil || !bytes.Equal(again, data) {
		t.Errorf("it is written as %s, %v", again, err)
	}
}

// So were these. Effects that are empty differ from none, and the ID binds them.
func TestStoredSampleWithEffects(t *testing.T) {
	data, err := os.ReadFile("testdata/proposal-v3.json")
	if err != nil {
		t.Fatal(err)
	}
	p, err := Parse(data)
	if err != nil || len(p.Trial.Effects) != 1 || p.Trial.Effects[0] != (Effect{"divide(7, 2)", "3", "3.5"}) {
		t.Fatalf("got %+v, %v", p, err)
	}
	if again, err := p.Marshal(); err != nil || !bytes.Equal(again, data) {
		t.Errorf("it is written as %s, %v", again, err)
	}
	_, err = Parse(bytes.Replace(data, []byte(`"3.5"`), []byte(`"3"`), 1))
	wantError(t, err, ErrInvalid, "does not match its ID")

	for _, effects := range [][]Effect{nil, {}} {
		p.Trial.Effects = effects
		data, _ := p.Marshal()
		if again, err := Parse(data); err != nil || (again.Trial.Effects == nil) != (effects == nil) {
			t.Errorf("got %v from %s", err, data)
		}
	}
	p.Trial.Effects = make([]Effect, MaxEffects+1)
	_, err = p.Marshal()
	wantError(t, err, ErrInvalid, "at most 5 effects")
}

func TestANewerVersionThanNeededKeepsItsID(t *testing.T) {
	_, p := sample(t)
	older := p.ID()
	p.stated = 2
	data, _ := p.Marshal()
	if again, err := Parse(data); err != nil || again.ID() != p.ID() || again.ID() == older {
		t.Errorf("got %v from %s", err, data)
	}
}

func TestParseRefuses(t *testing.T) {
	data, _ := sample(t)
	for _, tt := range []struct{ old, new, want string }{
		{`"new_text": "/"`, `"new_text": "*"`, "does not match its ID"},
		{`"improves"`, `"passes"`, "does not match its ID"},
		{`"version": 1`, `"version": 4, "new": 0`, "format version 4"},
		{`"verdict"`, `"effects": [], "verdict"`, "needs format version 3"},
		{`"improves"`, `"games-tests"`, "needs format version 3"},
		{`"version": 1`, `"version": 2`, "does not match its ID"},
		{`"verdict"`, `"caveats": ["x"], "verdict"`, "needs format version 2"},
		{`"version": 1`, `"version": "1"`, "must be a whole number"},
		{`"passed": 2`, `"passed": "2"`, ": trial.after.passed cannot be a JSON string"},
		{`"version": 1,`, ``, "no format version"},
		{`"proposer"`, `"Proposer" `, `unknown field "Proposer"`},
		{`"old_text"`, `"old_Text"`, `unknown field "old_Text"`},
		{`"proposer"`, `"extra": 1, "proposer"`, `unknown field "extra"`},
		{`"old_text"`, `"extra": 1, "old_text"`, `unknown field "extra"`},
		{`"old_text"`, `"old_base64": "AA==", "old_text"`, "both as text and in base64"},
		{`qwen3`, "\xff", "not valid UTF-8"},
		{"\n}\n", "\n}\n{}", "not a JSON object"},
		{"\n}\n", "\n}" + strings.Repeat(" ", MaxSize), "limit of 16 MiB"},
	} {
		_, err := Parse(bytes.Replace(data, []byte(tt.old), []byte(tt.new), 1))
		wantError(t, err, ErrInvalid, tt.want)
	}
	for cut := range len(data) - 1 {
		_, err := Parse(data[:cut])
		wantError(t, err, ErrInvalid, "cut short")
	}
}

func TestMarshalRefuses(t *testing.T) {
	paths := func(names ...string) func(*Proposal) {
		return func(p *Proposal) {
			for i, name := range names {
				p.Changes[i].Path = name
			}
		}
	}
	for _, tt := range []struct {
		spoil func(*Proposal)
		want  string
	}{
		{paths("../x"), "not a clean relative path"},
		{paths("/x"), "not a clean relative path"},
		{paths(`a\b`), "not a clean relative path"},
		{paths("a/./b"), "not a clean relative path"},
		{paths("a\x00"), "not a clean relative path"},
		{paths(strings.Repeat("a/", 3000) + "a"), "limit of 4096 bytes"},
		{paths("a.py", "A.PY"), "one file"},
		{paths("caf\u00e9", "cafe\u0301"), "one file"},
		{paths("a", "A/b/c"), "also the folder"},
		{func(p *Proposal) { p.Trial.Verdict = "great" }, "unknown verdict"},
		{func(p *Proposal) { p.Changes = nil }, "changes no file"},
		{func(p *Proposal) { p.Changes = make([]Change, MaxFiles+1) }, "limit of 200"},
		{func(p *Proposal) { p.Changes[0].Action = "run" }, "unknown action"},
		{func(p *Proposal) { p.Changes[0].Action = ActionDelete }, "do not fit the action"},
		{func(p *Proposal) { p.Changes[1].Edits[0].Old = "x" }, "do not fit the action"},
		{func(p *Proposal) { p.Changes[0].After = p.Changes[0].Before }, "changes nothing"},
		{func(p *Proposal) { p.Changes[0].Edits[0].New = strings.Repeat("x", MaxEditText+1) }, "limit of 256 KiB"},
		{func(p *Proposal) { p.Rationale = strings.Repeat("x", MaxSize) }, "limit of 16 MiB"},
	} {
		_, p := sample(t)
		tt.spoil(p)
		_, err := p.Marshal()
		wantError(t, err, ErrInvalid, tt.want)
	}
}

func TestApply(t *testing.T) {
	// Each edit is found in the file as it was, whatever the others put in.
	got, err := change("a b", "b a", Edit{"b", "a"}, Edit{"a", "b"}).Apply([]byte("a b"))
	if string(got) != "b a" {
		t.Errorf("got %q, %v", got, err)
	}
	_, err = change("a", "b", Edit{"a", "b"}).Apply([]byte("a "))
	wantError(t, err, ErrStale, "f: ")
	for want, edits := range map[string][]Edit{
		"occurs 0 times":              {{"x", "y"}},
		"occurs 2 times (lines 1, 1)": {{"aa", "y"}},
		"occurs 2 times (lines 2, 3)": {{"b", "y"}},
		"two edits overlap on line 1": {{"aaa", "y"}, {"a\nb", "z"}},
		"do not give the hash":        {{"aaa", "y"}},
		"occurs 9 times":              {{"", "y"}},
	} {
		_, err := change("aaa\nb\nb\n", "other", edits...).Apply([]byte("aaa\nb\nb\n"))
		wantError(t, err, ErrInvalid, want)
	}
}

func TestLocateStopsCounting(t *testing.T) {
	_, err := Locate(bytes.Repeat([]byte("x\n"), 5000), "x")
	if want := "1000 or more times (lines 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, ...)"; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestAnyBytesSurviveInASCII(t *testing.T) {
	raw := rapid.OneOf(rapid.String(), rapid.Map(rapid.SliceOf(rapid.Byte()), func(b []byte) string { return string(b) }))
	rapid.Check(t, func(t *rapid.T) {
		c := change("1", "2", Edit{raw.Draw(t, "old"), raw.Draw(t, "new")})
		p := &Proposal{Rationale: raw.Draw(t, "rationale"), Trial: Trial{Verdict: Passes}, Changes: []Change{c}}
		data, err := p.Marshal()
		if err != nil || slices.Max(data) > '~' {
			t.Fatalf("got %q, %v", data, err)
		}
		if again, err := Parse(data); err != nil || again.ID() != p.ID() || !reflect.DeepEqual(again.Changes, p.Changes) {
			t.Fatalf("%+v came back as %+v, %v", p, again, err)
		}
	})
}

func FuzzParse(f *testing.F) {
	data, _ := sample(f)
	f.Add(data)
	f.Add([]byte(`{"version":1,"trial":{"verdict":"passes"},"files":[null,{"edits":[null]}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := Parse(data)
		if err != nil {
			wantError(t, err, ErrInvalid, "")
			return
		}
		saved, err := p.Marshal()
		if err != nil {
			t.Fatal(err)
		}
		if again, err := Parse(saved); err != nil || again.ID() != p.ID() {
			t.Fatalf("%s came back as %+v, %v", saved, again, err)
		}
	})
}

func TestStore(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "pending")
	store := NewStore(dir)
	if ids, err := store.IDs(""); ids != nil || err != nil {
		t.Errorf("an empty store has %v, %v", ids, err)
	}
	var want []string
	for i := range 5 {
		_, p := sample(t)
		p.Rationale = fmt.Sprint(i)
		id, err := store.Put(p)
		if err == nil {
			err = os.Chtimes(filepath.Join(dir, id+".json"), time.Time{}, time.Unix(1e9+int64(i)*10, 0))
		}
		if got, _ := store.Get(id); err != nil || !reflect.DeepEqual(got, p) {
			t.Fatalf("got %+v, %v", got, err)
		}
		want = append(want, id)
	}
	if got, _ := store.IDs(""); !slices.Equal(got, want) {
		t.Errorf("got %v, want oldest first: %v", got, want)
	}
	if got, _ := store.IDs(ShortID(want[2])); !slices.Equal(got, want[2:3]) {
		t.Errorf("by prefix, got %v", got)
	}
	if err := os.Rename(filepath.Join(dir, want[0]+".json"), filepath.Join(dir, want[1]+".json")); err != nil {
		t.Fatal(err)
	}
	_, err := store.Get(want[1])
	wantError(t, err, ErrInvalid, "holds another proposal")
	if err := errors.Join(store.Remove(want[1]), store.Remove(want[1])); err != nil {
		t.Error(err)
	}
	_, err = store.Get(want[1])
	wantError(t, err, fs.ErrNotExist, "")
	if store.Remove("../pending/"+want[2]) == nil {
		t.Error("a path passed for an ID")
	}
}

func BenchmarkParseLargest(b *testing.B) {
	p := &Proposal{Trial: Trial{Verdict: Passes}}
	for i := range 50 {
		c := change("1", "2", Edit{"x", strings.Repeat("some code, indented\n", MaxEditText/20)})
		c.Path = fmt.Sprint(i)
		p.Changes = append(p.Changes, c)
	}
	data, err := p.Marshal()
	b.SetBytes(int64(len(data)))
	for err == nil && b.Loop() {
		_, err = Parse(data)
	}
	if err != nil {
		b.Fatal(err)
	}
}
