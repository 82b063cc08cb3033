package review

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"countersign/internal/state"
)

func TestARecordIsSavedAndLoaded(t *testing.T) {
	st, err := state.Open(t.TempDir(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	record, err := Load(st)
	if err != nil || !SavedAt(st).IsZero() {
		t.Fatalf("with no record: %v, saved at %v", err, SavedAt(st))
	}
	record.Show(Preview{ID: "a", Paths: []string{"x"}, AsTried: true})
	if err := record.Save(st); err != nil {
		t.Fatal(err)
	}
	if loaded, err := Load(st); err != nil || !reflect.DeepEqual(loaded, record) {
		t.Errorf("got %+v, %v; want %+v", loaded, err, record)
	}

	if err := state.WriteFile(st.Path("previewed.json"), []byte(`{"open": true, "previews": 1}`)); err != nil {
		t.Fatal(err)
	}
	if loaded, err := Load(st); err == nil || !reflect.DeepEqual(loaded, &Record{}) {
		t.Errorf("a damaged record gave %+v, %v", loaded, err)
	}
}

func TestWhichDecisionsCloseTheLastPreview(t *testing.T) {
	for _, tt := range []struct {
		name     string
		shown    Preview
		decided  string
		pending  []string
		wantOpen bool
		passed   []string
	}{
		{"the one shown", Preview{ID: "a"}, "a", []string{"a", "b"}, false, []string{"b"}},
		{"another", Preview{ID: "a"}, "b", []string{"a", "b"}, true, nil},
		{"its replacement", Preview{ID: "a"}, "b", []string{"b", "c"}, false, []string{"c"}},
		{"another, after a file was shown", Preview{ID: "a", File: "fix.json"}, "b", []string{"b"}, true, nil},
	} {
		var record Record
		record.Show(tt.shown)
		record.Decide(tt.decided, tt.pending)
		if _, open := record.Last(); open != tt.wantOpen || !slices.Equal(record.Passed, tt.passed) {
			t.Errorf("%s: got %+v", tt.name, record)
		}
	}
}

func TestCheckRefusesWhatWasNotShown(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "fix.json")
	if err := os.WriteFile(file, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	var record Record
	record.Show(Preview{ID: "a", File: file, Paths: []string{"x"}})
	for _, tt := range []struct {
		name    string
		now     Preview
		wantErr string
	}{
		{"the same", Preview{ID: "a", File: file, Paths: []string{"x"}}, ""},
		{"never previewed", Preview{ID: "b", Paths: []string{"y"}}, ""},
		{"other content in the file", Preview{ID: "b", File: file}, "altered"},
		{"the file by another name", Preview{ID: "b", File: dir + "/./fix.json"}, "altered"},
		{"another real path", Preview{ID: "a", Paths: []string{"y"}}, "a link has changed"},
	} {
		err := record.Check(tt.now)
		if (err == nil) != (tt.wantErr == "") {
			t.Errorf("%s: got %v", tt.name, err)
		} else if err != nil && !strings.Contains(err.Error(), tt.wantErr) {
			t.Errorf("%s: got %v, want %q", tt.name, err, tt.wantErr)
		}
	}
}

func TestShowKeepsTheLatestPreviewsOnce(t *testing.T) {
	var record Record
	for i := range maxPreviews + 1 {
		record.Show(Preview{ID: strconv.Itoa(i)})
	}
	record.Show(Preview{ID: "5"})
	if _, found := record.Find("0"); found {
		t.Error("the oldest preview was kept")
	}
	if _, found := record.Find("1"); !found {
		t.Error("a repeated preview took the place of another")
	}
	if last, _ := record.Last(); last.ID != "5" {
		t.Errorf("the last preview is %+v", last)
	}
}
