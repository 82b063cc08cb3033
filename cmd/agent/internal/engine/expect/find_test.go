package expect

import (
	"slices"
	"strings"
	"testing"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/run/testrun"
)

// updated returns a test's file after the likeliest update. The test fails on the last line that has a check.
func updated(path, code string, failure testrun.Test) string {
	line := strings.Count(code[:max(strings.LastIndex(code, "assert"), strings.LastIndex(code, "t.Error"))], "\n") + 1
	failure.Name, failure.Place = "test_it", testrun.Place{Path: path, Line: line}
	file := lang.Parse(path, code)
	for _, m := range mismatchesOf(failure) {
		if updates := updatesFor(m, func(string) *syntax.File { return file }); len(updates) > 0 {
			for _, s := range slices.Backward(updates[0].splices) {
				code = code[:s.Start] + s.text + code[s.End:]
			}
			return code
		}
	}
	return code
}

func TestOnlyTheExpectedLiteralChanges(t *testing.T) {
	for _, c := range []struct{ before, got, expected, after string }{
		{`assert f("a") == "a"`, `'b'`, `'a'`, `assert f("a") == "b"`},
		{`assert -1 == f(-1)`, `2.5`, `-1`, `assert 2.5 == f(-1)`},
		{`assert f() == 'a'`, `"it's\n"`, `'a'`, `assert f() == 'it\'s\n'`},
		{`assert f() == {"b": 1, "a": [2]}`, `{'a': [3], 'b': 1}`, `{'b': 1, 'a': [2]}`, `assert f() == {"b": 1, "a": [3]}`},
		{`assert f() == (1, 2)`, `(1,)`, `(1, 2)`, `assert f() == (1,)`},
		{"want = 1\n    assert f(1) == want", `2`, `1`, "want = 2\n    assert f(1) == want"},
		// These stay as they are.
		{"n = 1\n    assert f(n) == n", `2`, `1`, ""},
		{`assert f() == 1`, `ValueError('no')`, `1`, ""},
		{`assert f() == [1]`, `[<Row at 0x1>]`, `[1]`, ""},
		{`assert f() != 1`, `2`, `1`, ""},
		{"raises = False\n    assert f() == raises", `True`, `False`, ""},
	} {
		const head = "def test_it():\n    "
		if c.after == "" {
			c.after = c.before
		}
		if got := updated("test_a.py", head+c.before+"\n", testrun.Test{Compared: []string{c.got, c.expected}}); got != head+c.after+"\n" {
			t.Errorf("%s, given %s: got %s", c.before, c.got, got)
		}
	}
}

func TestValuesAreReadFromAMessage(t *testing.T) {
	const code = "package a\n\nfunc TestIt(t *testing.T) {\n\tif got := F(); got != \"old\" {\n\t\tt.Error(got)\n\t}\n}\n"
	for message, want := range map[string]string{
		`F() = "new", want "old"`:                           "new",
		`got new, want old`:                                 "new",
		`Not the expected text. Expected "old", got "new"`:  "new",
		`expected: <old> but was: <new>`:                    "new",
		`it is wrong`:                                       "old",
		`panic: got new, want old`:                          "old",
		`expected "old", got "ne[... cut 9 characters ...]`: "old",
	} {
		if got := updated("a_test.go", code, testrun.Test{Message: message}); got != strings.Replace(code, "old", want, 1) {
			t.Errorf("%s: got %s", message, got)
		}
	}
}
