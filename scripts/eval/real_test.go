package main

import (
	"bytes"
	"errors"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

const (
	wrongHalf = "def half(n):\n    return n // 2\n"
	rightHalf = "def half(n):\n    \"\"\"Halves n.\"\"\"\n    return n / 2\n"
	halfTest  = "import unittest\n\nfrom halves import half\n\n\nclass Half(unittest.TestCase):\n" +
		"    def test_odd(self):\n        self.assertEqual(half(5), 2.5)\n\n" +
		"    def test_even(self):\n        self.assertEqual(half(4), 2)\n"
	heldTest = "\n    def test_one(self):\n        self.assertEqual(half(1), 0.5)\n"
)

// writeRealFault makes a folder with one small case, laid out as a real fault is.
func writeRealFault(t *testing.T, heldBack ...string) *testCase {
	t.Helper()
	suite := []string{"python3", "-m", "unittest"}
	c := &testCase{
		Language: "python", Runner: "unittest", Kind: realKind, Command: suite,
		Fix: []edit{{"halves.py", wrongHalf, rightHalf}},
		Real: &realFault{
			Goal: "test_odd", GoalCommand: append(suite, "-k", "test_odd"), NearbyCommand: suite,
			Path: "halves.py", ChangedLines: []int{2}, RightText: rightHalf, HeldBack: heldBack,
		},
		dir: filepath.Join(t.TempDir(), "halves"),
	}
	files := map[string]string{"project/halves.py": wrongHalf, "project/test_halves.py": halfTest, "hidden/test_halves.py": halfTest + heldTest}
	if err := errors.Join(writeFiles(c.dir, files), writeJSON(filepath.Join(c.dir, "case.json"), c)); err != nil {
		t.Fatal(err)
	}
	return c
}

func TestJudgeRealFault(t *testing.T) {
	needPython(t)
	for _, tt := range []struct {
		body     string
		heldBack []string
		want     grade
	}{
		{"return n/2  # exact", nil, right},
		{"return n * 0.5", nil, passing},
		{"return n * 0.5", []string{"test_one"}, right},
		{"return 2.5 if n == 5 else n // 2", []string{"test_one"}, passing},
		{"return 2.5", nil, failing},
		{"return n // 2", nil, failing},
	} {
		c := writeRealFault(t, tt.heldBack...)
		err := c.inCopy(func(project, _ string) error {
			gutted := "import unittest\n\n\nclass Half(unittest.TestCase):\n    def test_odd(self):\n        pass\n"
			if err := writeFiles(project, map[string]string{"halves.py": "def half(n):\n    " + tt.body + "\n", "test_halves.py": gutted}); err != nil {
				return err
			}
			if got := must(c.judge(t.Context(), project))(t); got != tt.want {
				t.Errorf("%+v is graded %q", tt, got)
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestRedTests(t *testing.T) {
	got := redTests("FAILED tests/a.py::test_x[a b] - assert 1 == 2\nERROR tests/b.py\nFAILED (failures=1)\n")
	if want := []string{"tests/a.py::test_x[a b]", "tests/b.py"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestFirstSuspect(t *testing.T) {
	const events = `{"event":"step","kind":"tests","text":"t.py:1-2"}
{"event":"step","kind":"read","text":"src/a b.py:10-14, c.py:1-3, and 2 more"}
{"event":"step","kind":"read","text":"d.py:5-6"}`
	if got := firstSuspect(events); got != (place{"src/a b.py", 10, 14}) {
		t.Errorf("got %+v", got)
	}
}

// testRealFault takes a real fault through each command.
func testRealFault(t *testing.T, bin string) {
	cases := filepath.Dir(writeRealFault(t, "test_one").dir)
	var chats atomic.Int32
	server := startMock(func(w http.ResponseWriter, r *http.Request, asked request) {
		if asked.path != "/api/chat" {
			http.NotFound(w, r)
			return
		}
		chats.Add(1)
		say(w, codeBlock("python", rightHalf))
	})
	defer server.Close()
	results := t.TempDir()
	model := []string{"run", "-bin", bin, "-engines", "model", "-host", server.URL, "-model", mockModel, "-replies", t.TempDir()}
	const row = "| model | **all** | 1 | 1 | 0 | 0 | 0 | 0 |"
	for _, step := range []struct {
		args []string
		code int
		want string
	}{
		{[]string{"check"}, 0, "ok    halves"},
		{[]string{"locate", "-bin", bin}, 0, "| **all** | 1 | 1 (100%) | 1 (100%) |"},
		{[]string{"oracle", "-bin", bin}, 0, "passes in 1 of 1"},
		{slices.Concat(model, []string{"-results", results}), 0, row},
		{model, 0, "(1 cached)"},
		{slices.Concat(model, []string{"-results", results}), 0, "(0 cached)"},
		{slices.Concat(model, []string{"-results", results, "-timeout", "9m"}), 1, "another -results"},
		{[]string{"table", "-results", results}, 0, row},
	} {
		var out bytes.Buffer
		if code := run(slices.Concat(step.args, []string{"-cases", cases}), &out, &out); code != step.code || !strings.Contains(out.String(), step.want) {
			t.Errorf("eval %s: exit %d, want %d and %q in:\n%s", step.args, code, step.code, step.want, &out)
		}
	}
	if chats.Load() != 1 {
		t.Errorf("the model was asked %d times", chats.Load())
	}
}
