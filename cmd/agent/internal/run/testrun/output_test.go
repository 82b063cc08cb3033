package testrun

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"countersign/cmd/agent/internal/dev/testproject"
	"countersign/cmd/agent/internal/run/sandbox"
)

func TestCaptureKeepsBothEnds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := Capture{Keep: rapid.IntRange(1, 20).Draw(t, "keep")}
		chunks := rapid.SliceOf(rapid.String()).Draw(t, "chunks")
		for _, chunk := range chunks {
			c.Add(chunk)
		}
		want := strings.Join(chunks, "")
		if len(want) > 2*c.Keep {
			want = want[:c.Keep] + cutMark + want[len(want)-c.Keep:]
		}
		if got := c.String(); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestTextKeepsItsLimit(t *testing.T) {
	report := &Report{Status: Failed}
	for i := range 50 {
		report.Tests = append(report.Tests, Test{Name: fmt.Sprint("t", i), Outcome: Fail, Message: "gist\n" + strings.Repeat("é", i*37%700)})
	}
	for limit := 0; limit < 12000; limit += 137 {
		text := report.Text(limit)
		if len(text) > limit || !utf8.ValidString(text) {
			t.Fatalf("limit %d: got %d bytes: %q", limit, len(text), text)
		}
		mark := fmt.Sprintf("[cut: %d more failures]", 50-strings.Count(text, "FAIL "))
		accountsForRest := strings.HasSuffix(text, mark) || strings.Contains(text, "FAIL t49\n  gist")
		isWhole := strings.Contains(text, "FAIL t0\n  gist") && accountsForRest
		if limit > 200 && !isWhole {
			t.Fatalf("limit %d: the first failure or the mark is missing:\n%s", limit, text)
		}
	}
}

func TestPlaces(t *testing.T) {
	ws := testproject.Open(t, testproject.Files{"a/b.py": "", "c d.js": "", ".env": "", "node_modules/x.js": ""})
	for _, c := range []struct{ root, text, want string }{
		{"/copy 1", `File "/copy 1/a/b.py", line 3`, "[a/b.py:3]"},
		{"/copy 1", "at file:///copy%201/c%20d.js:4:1", "[c d.js:4]"},
		{"/copy", "at f (/copy/c d.js:4:1)", "[c d.js:4]"},
		{`C:\copy`, `File "C:\copy\a\b.py", line 3`, "[a/b.py:3]"},
		{"/copy", "new.go:1: /usr/copy/a/b.py:1 ../a/b.py:2 /copy/node_modules/x.js:3 absent.py:4 /copy/.env:1", "[new.go:1]"},
	} {
		a := Run{project: Project{Workspace: ws, Toolchains: []Toolchain{{Dependencies: []string{"node_modules"}}}}, owned: map[string]bool{}, Result: sandbox.Result{Root: c.root}}
		a.Patch = []sandbox.File{{Path: "new.go"}}
		if got := fmt.Sprint(a.Places(c.text)); got != c.want {
			t.Errorf("%s: got %s, want %s", c.text, got, c.want)
		}
	}
}
