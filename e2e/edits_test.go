package e2e

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"unicode/utf16"
)

func utf16LE(s string) string {
	out := []byte("\xff\xfe")
	for _, unit := range utf16.Encode([]rune(s)) {
		out = append(out, byte(unit), byte(unit>>8))
	}
	return string(out)
}

// TestFilesAsPeopleSaveThem takes each kind of file through the model's tools, approve
// and undo. Edits that nearly match are tested in agent's own packages.
func TestFilesAsPeopleSaveThem(t *testing.T) {
	long := strings.Repeat("var a=0;", 50_000)
	for _, c := range []struct{ name, path, before, old, new, after, refusal string }{
		{name: "CRLF", before: "one\r\ntwo\r\n", old: "one\ntwo", new: "one\nmid\nend", after: "one\r\nmid\r\nend\r\n"},
		{name: "mixed ends", before: "p\nq\r\nr\ns\r\n", old: "p\nq\nr\ns", new: "P\nq\nr\nS", after: "P\nq\r\nr\nS\r\n"},
		{name: "no final newline", before: "p\r\nq", old: "q", new: "q\nr", after: "p\r\nq\r\nr"},
		{name: "blank last lines", before: "p\n\n\n\n", old: "p", new: "q", after: "q\n\n\n\n"},
		{name: "UTF-8 BOM", before: "\ufeffp\nq\n", old: "p", new: "é", after: "\ufeffé\nq\n"},
		{name: "UTF-16", before: utf16LE("né\r\nq\r\n"), old: "né", new: "😀\nr", after: utf16LE("😀\r\nr\r\nq\r\n")},
		{name: "Windows-1252", before: "\x93na\xefve\x94\n", old: "naïve", new: "€ é", after: "\x93\x80 \xe9\x94\n"},
		{name: "Shift JIS kept", before: "# \x93\xfa\x96\x7b\x8c\xea\nq\n", old: "q", new: "r", after: "# \x93\xfa\x96\x7b\x8c\xea\nr\n"},
		{name: "beyond Latin-1", before: "ol\xe9\nq\n", old: "q", new: "Ω", refusal: "Latin-1, which cannot hold 'Ω'"},
		{name: "literal signs", before: "q\n", old: "q", new: `$0 \g<1> ${n}`, after: `$0 \g<1> ${n}` + "\n"},
		{name: "one long line", before: long + "f(1);" + long, old: "f(1)", new: "f(2)", after: long + "f(2);" + long},
		{name: "odd name", path: "año nuevo/ü b.txt", before: "q\n", old: "q", new: "r", after: "r\n"},
		{name: "new folder", path: "x/y/z.txt", new: "q\n", after: "q\n"},
		{name: "twice", before: "q\nr\nq\n", old: "q", new: "r", refusal: "occurs 2 times (lines 1, 3)"},
		{name: "binary", before: "q\x00", old: "q", new: "r", refusal: "binary"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t, "")
			if c.path == "" {
				c.path = "f.txt"
			}
			path := filepath.Join(u.dir, c.path)
			if c.before != "" {
				u.write(t, c.path, c.before)
				if err := os.Chmod(path, 0o750); err != nil {
					t.Fatal(err)
				}
			}
			server := httptest.NewServer(newScripted(reply{Calls: []call{propose(c.path, c.old, c.new)}}, reply{Text: "Done."}))
			defer server.Close()
			out := u.must(t, 0, "agent", "--host", server.URL, "Edit it.")
			if c.refusal != "" {
				u.must(t, 1, "approve")
				if !strings.Contains(out, c.refusal) {
					t.Fatalf("no %q in:\n%s", c.refusal, out)
				}
				return
			}
			u.must(t, 0, "approve", "--approve")
			if got := read(t, path); got != c.after {
				t.Fatalf("got %.80q, want %.80q", got, c.after)
			}
			hasMode := c.before != "" && runtime.GOOS != "windows"
			if info, _ := os.Stat(path); hasMode && info.Mode() != 0o750 {
				t.Errorf("the mode is now %v", info.Mode())
			}
			u.must(t, 0, "approve", "undo")
			if got, err := os.ReadFile(path); string(got) != c.before || (err != nil) != (c.before == "") {
				t.Fatalf("undo left %.80q, %v", got, err)
			}
		})
	}
}

func TestFixDoesNotUndoAnEditMadeWhileItWaits(t *testing.T) {
	needPython(t)
	t.Parallel()
	u := newUser(t, calculator)
	before := read(t, u.dir, "calculator.py")
	model := newScripted(reply{Text: "```\n" + strings.Replace(before, "//", "/", 1) + "```", Forever: true})
	model.record = func(int, []byte) {
		u.write(t, "calculator.py", strings.Replace(before, "not be zero", "be positive", 1))
	}
	server := httptest.NewServer(model)
	defer server.Close()
	u.must(t, 3, "agent", "fix", "--host", server.URL)
	u.must(t, 1, "approve")
}
