package patchfile

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"countersign/cmd/approve/internal/apply"
	"countersign/proposal"
	"countersign/workspace"
)

func utf16LE(s string) string {
	var b []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + s)) {
		b = append(b, byte(unit), byte(unit>>8))
	}
	return string(b)
}

// withFile returns a workspace whose only file is d/f.
func withFile(t testing.TB, content string) *workspace.Workspace {
	t.Helper()
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "d"), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "d", "f"), []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	ws, err := workspace.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { ws.Close() })
	return ws
}

func flatForm(path, old, replacement, hash string) string {
	data, _ := json.MarshalIndent(map[string]string{"relative_path": path, "old_text": old, "new_text": replacement, "rationale": "r", "sha256": hash}, "", " ")
	return string(data)
}

func hashOf(s string) string { return proposal.Hash([]byte(s)) }

// outcome returns the bytes that the patch file would write, or its error.
func outcome(ws *workspace.Workspace, patch string) (string, error) {
	p, err := Read(strings.NewReader(patch), ws)
	if err != nil {
		return "", err
	}
	files, err := apply.Verify(ws, p, func(string) string { return "" })
	if err != nil {
		return "", err
	}
	return string(files[0].After), nil
}

func TestFlatEdit(t *testing.T) {
	for _, tt := range []struct{ before, old, new, want, wantErr string }{
		{before: "a\r\nb\r\n", old: "a\r\nb", new: "x\ny", want: "x\ny\r\n"},
		{before: "\uFEFFa", old: "a", new: "", want: "\uFEFF"},
		{before: "caf\xe9 1", old: "é", new: "ü", want: "caf\xfc 1"},
		{before: utf16LE("é\r\n"), old: "é", new: "😀", want: utf16LE("😀\r\n")},
		{before: "", old: "", new: "a", want: "a"},
		{before: "a", old: "a", new: "\uFFFD", want: "\uFFFD"},
		{before: "a\r\nb\r\n", old: "a\nb", wantErr: "only in its line ends"},
		{before: "a\nb\n", old: "a\r\nb", wantErr: "only in its line ends"},
		{before: "  a\n", old: "\ta", wantErr: "occurs 0 times"},
		{before: "aaa", old: "aa", wantErr: "occurs 2 times"},
		{before: utf16LE("\u6141\u4100"), old: "a", wantErr: "occurs 0 times"},
		{before: "caf\xe9 1", old: "1", new: "€", wantErr: "Latin-1, which cannot hold '€'"},
		{before: "a", old: "a", new: "a", wantErr: "changes nothing"},
		{before: "a", old: "", new: "b", wantErr: "was to be created"},
		{before: "a\x00", old: "a", wantErr: "binary"},
		{before: "a", old: "a", new: strings.Repeat("x", proposal.MaxEditText+1), wantErr: "limit of 256 KiB"},
	} {
		got, err := outcome(withFile(t, tt.before), flatForm(`.\d\f`, tt.old, tt.new, strings.ToUpper(hashOf(tt.before))))
		rightError := tt.wantErr == ""
		if err != nil {
			rightError = tt.wantErr != "" && strings.Contains(err.Error(), tt.wantErr)
		}
		if got != tt.want || !rightError {
			t.Errorf("%q in %q: got %q, %v; want %q, %q", tt.old, tt.before, got, err, tt.want, tt.wantErr)
		}
	}
}

func TestFlatCreate(t *testing.T) {
	for _, hash := range []string{"", hashOf("")} {
		if got, err := outcome(withFile(t, ""), flatForm("new/f", "", "é\r\n", hash)); got != "é\r\n" {
			t.Errorf("with the hash %q, got %q, %v", hash, got, err)
		}
	}
}

func TestRefuses(t *testing.T) {
	ws, good := withFile(t, "a"), flatForm("d/f", "a", "b", hashOf("a"))
	spoil := func(old, replacement string) string { return strings.Replace(good, old, replacement, 1) }
	for _, tt := range []struct{ patch, want string }{
		{"", "cut short"},
		{good[:len(good)-1], "cut short or is not JSON: line 7"},
		{good + good, "not JSON"},
		{"[" + good + "]", "one JSON object"},
		{"null", "one JSON object"},
		{spoil(`"r"`, "\"caf\xe9\""), "save it as UTF-8"},
		{spoil(`"r"`, `null`), "rationale must be a string"},
		{spoil(`"b"`, `2`), "new_text must be a string"},
		{spoil(`"b"`, `"\udce9"`), "half a surrogate pair"},
		{spoil(`"new_text": "b",`, ``), "new_text is missing"},
		{spoil(`"new_text"`, `"New_Text"`), `"New_Text" is unknown`},
		{spoil(`"r",`, `"r", "new_text": "c",`), `"new_text" is unknown or repeated`},
		{flatForm("d/f", "a", "b", ""), "64 hex digits"},
		{flatForm("d/f", "a", "b", hashOf("other")), "d/f: its content has changed"},
		{flatForm("d/g", "a", "b", hashOf("a")), "d/g: it no longer exists"},
		{flatForm("d/g", "", "b", hashOf("a")), "d/g: it no longer exists"},
		{flatForm("../f", "", "b", ""), "outside the workspace"},
		{flatForm("/f", "", "b", ""), "absolute"},
		{flatForm("", "", "b", ""), "is a folder"},
		{`{"version": 4}`, "format version 4"},
	} {
		if _, err := outcome(ws, tt.patch); err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("%s: got %v, want %q", tt.patch, err, tt.want)
		}
	}
}

func TestHoweverItWasSaved(t *testing.T) {
	ws, flat := withFile(t, "a"), flatForm("d/f", "a", "é\n", hashOf("a"))
	want, err := Read(strings.NewReader(flat), ws)
	if err != nil {
		t.Fatal(err)
	}
	exported, err := want.Marshal()
	if err != nil {
		t.Fatal(err)
	}
	for _, clean := range []string{flat, string(exported)} {
		crlf := strings.ReplaceAll(clean, "\n", "\r\n")
		for _, saved := range []string{clean, crlf, "\uFEFF" + crlf, utf16LE(crlf)} {
			if got, err := Read(strings.NewReader(saved), ws); err != nil || got.ID() != want.ID() {
				t.Errorf("%q reads as %+v, %v", saved, got, err)
			}
		}
	}
}

// Whatever is accepted in the flat form replaces just the text that it names.
func FuzzRead(f *testing.F) {
	const before = "one two\n"
	ws := withFile(f, before)
	f.Add(flatForm("d/f", "two", "2", hashOf(before)))
	f.Add(utf16LE(flatForm("d/f", "one", "", hashOf(before))))
	f.Fuzz(func(t *testing.T, patch string) {
		p, err := Read(strings.NewReader(patch), ws)
		if err != nil || p.Changes[0].Before != hashOf(before) || len(p.Changes[0].Edits) != 1 {
			return
		}
		e := p.Changes[0].Edits[0]
		got, err := outcome(ws, patch)
		replacedOnce := strings.Count(before, e.Old) == 1 && got == strings.Replace(before, e.Old, e.New, 1)
		if err == nil && !replacedOnce {
			t.Fatalf("%q gives %q", patch, got)
		}
	})
}
