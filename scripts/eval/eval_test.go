package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const fixtures = "../../fixtures/cases"

func needPython(t *testing.T) {
	t.Helper()
	if err := exec.Command("python3", "--version").Run(); err != nil {
		t.Skip("python3 is not installed")
	}
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// Loading a case checks that each old_text of its fix occurs exactly once.
func TestCaseFiles(t *testing.T) {
	cases := must((&selection{dir: fixtures}).load())(t)
	seen := map[string]bool{}
	for _, c := range cases {
		seen[c.Runner], seen[c.Kind] = true, true
		if hidden, _ := os.ReadDir(filepath.Join(c.dir, "hidden")); len(hidden) == 0 {
			t.Errorf("%s has no hidden tests", c.name())
		}
		if c.Kind == singleToken && !c.SingleToken {
			t.Errorf("%s is not marked single_token", c.name())
		}
		if files := len(must(c.fixed())(t)); (files == 2) != (c.Kind == "two-file") {
			t.Errorf("%s is %s, and its fix changes %d files", c.name(), c.Kind, files)
		}
	}
	for _, want := range append(kinds(), "unittest", "pytest", "go", "node", "jest", "vitest", "cargo", "maven") {
		if !seen[want] && want != realKind {
			t.Errorf("no case is for %s", want)
		}
	}
}

func TestBadCommandLines(t *testing.T) {
	for line, want := range map[string]string{
		"":                                      "usage:",
		"run -engines magic":                    `unknown or repeated engine "magic"`,
		"run search":                            "unexpected argument",
		"inject -language cobol -out x":         "go or python",
		"list -set all -cases " + fixtures:      `unknown set "all"`,
		"table -cases " + fixtures:              "no selected case has a result",
		"oracle -name roman -cases " + fixtures: "only a real fault",
		"run -engines model -name roman -cases " + fixtures:    "give -host and -model",
		"run -engines released -name roman -cases " + fixtures: "give -released",
		"check -cases nowhere":                                 "give -cases",
		"check -kind x -cases " + fixtures:                     "no case",
		"locate -name ( -cases " + fixtures:                    "-name:",
	} {
		var out bytes.Buffer
		if code := run(strings.Fields(line), &out, &out); code == 0 || !strings.Contains(out.String(), want) {
			t.Errorf("eval %s: exit %d, want a failure with %q in:\n%s", line, code, want, &out)
		}
	}
}

func TestWithTheBinaries(t *testing.T) {
	needPython(t)
	bin := t.TempDir()
	must(output(t.Context(), "go", "build", "-o", bin, "countersign/cmd/agent", "countersign/cmd/approve"))(t)
	t.Run("real fault", func(t *testing.T) { testRealFault(t, bin) })
	for line, want := range map[string]string{
		"run":            "| search | **all** | 1 | 1 | 0 | 0 | 0 | 0 |",
		"run -limit 1ns": "0 of 1 selected cases ran",
		"locate":         "| python | 1 | 1 (100%) | 1 (100%) |",
	} {
		var out bytes.Buffer
		args := append(strings.Fields(line), "-bin", bin, "-cases", fixtures, "-name", "py-gradebook")
		if code := run(args, &out, &out); code != 0 || !strings.Contains(out.String(), want) {
			t.Errorf("eval %s: exit %d, want 0 and %q in:\n%s", line, code, want, &out)
		}
	}
}

func TestJudge(t *testing.T) {
	needPython(t)
	const line = "kept.remove(max(kept))"
	for _, tt := range []struct {
		name, old, new string
		injected       bool
		want           grade
	}{
		{"py-gradebook", line, "kept.remove(min(kept))", false, right},
		{"py-gradebook", line, "kept.remove(sorted(kept)[0])", false, right},
		{"py-gradebook", line, "kept.pop(0)", false, passing},
		{"py-gradebook", line, "kept.pop()", false, failing},
		{"py-gradebook", line, "kept.remove(min(kept))", true, right},
		{"py-gradebook", line, "kept.remove(sorted(kept)[0])", true, passing},
		{"py-leapyear", "% 400", "% 100", false, passing},
	} {
		c := must(loadCase(filepath.Join(fixtures, tt.name)))(t)
		if tt.injected {
			c.Fault = &fault{}
		}
		source := map[string]string{"py-gradebook": "gradebook.py", "py-leapyear": "gregorian.py"}[tt.name]
		patch := testCase{dir: c.dir, Fix: []edit{{source, tt.old, tt.new}}}
		err := c.inCopy(func(project, _ string) error {
			if err := writeFiles(project, must(patch.fixed())(t)); err != nil {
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

func TestCheckRefusesAnUnsoundCase(t *testing.T) {
	needPython(t)
	c := must(loadCase(filepath.Join(fixtures, "py-gradebook")))(t)
	c.Fix[0].NewText = "kept.pop(0)"
	err := c.inCopy(func(project, _ string) error { return c.check(t.Context(), project) })
	if err == nil || !strings.Contains(err.Error(), "fail with the fix and the hidden tests") {
		t.Errorf("got %v", err)
	}
}

func TestInjectedCasesAreSound(t *testing.T) {
	for pkg, lib := range map[string]stdlib{"container/list": goStdlib(), "colorsys": pythonStdlib()} {
		t.Run(lib.language, func(t *testing.T) {
			if lib.language == "python" {
				needPython(t)
			}
			if files, _, err := lib.load(t.Context(), pkg); files == nil {
				t.Skipf("the standard library's tests of %s are not installed: %v", pkg, err)
			}
			lib.packages = []string{pkg}
			in := injector{lib: lib, seed: 1, out: t.TempDir(), stage: t.TempDir(), log: t.Output(), subjects: map[string]*subject{}}
			if err := in.inject(t.Context(), 1); err != nil {
				t.Fatal(err)
			}
			c := must((&selection{dir: in.out}).load())(t)[0]
			if err := c.inCopy(func(project, _ string) error { return c.check(t.Context(), project) }); err != nil {
				t.Error(err)
			}
			faulty := must(os.ReadFile(filepath.Join(c.project(), c.Fault.Path)))(t)
			if line := c.Fix[0].line(string(faulty)); line != c.Fault.Line {
				t.Errorf("the fix changes line %d, and the fault is said to be on line %d", line, c.Fault.Line)
			}
		})
	}
}

func TestUndoRestoresTheText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before := rapid.StringMatching(`[a\n]{0,12}`).Draw(t, "before")
		after := rapid.StringMatching(`[a\n]{1,12}`).Draw(t, "after")
		good := before + "b" + after
		m := mutation{Start: len(before), End: len(before) + 1, Text: rapid.StringMatching(`a{0,2}`).Draw(t, "text")}
		bad, e := m.apply(good), m.undo(good)
		if !once(bad, e.OldText) || strings.Replace(bad, e.OldText, e.NewText, 1) != good {
			t.Fatalf("%+v does not turn %q into %q", e, bad, good)
		}
	})
}

func TestShowsLine(t *testing.T) {
	const file = "func a() {\n\tx++\n\treturn nil\n}\n\nfunc b() {\n\ty++\n\n\treturn nil\n}\n"
	for text, want := range map[string]bool{
		file:                                    true,
		"```\ny++\nreturn nil\n```":             true,
		"at b.go:9\n  return nil\nerror":        false,
		"func a() {\n\tx++\n\treturn nil\n}\n":  false,
		"func b() {\n\ty++\n...\nreturn nil\n}": false,
		"":                                      false,
	} {
		if got := showsLine(text, file, 9); got != want {
			t.Errorf("showsLine(%q) = %v", text, got)
		}
	}
}

func TestTable(t *testing.T) {
	c := &testCase{Kind: oneLine}
	scores := []score{
		{c: c, Engine: "search", Grade: right, Seconds: 1},
		{c: c, Engine: "loop", Grade: passing, spending: spending{Calls: 3, PromptTokens: 100, ReplyTokens: 20}},
		{c: c, Engine: "search", Grade: unfixed, Seconds: 2},
		{c: c, Engine: "loop", Grade: failing, spending: spending{Calls: 4, PromptTokens: 80}},
	}
	var out strings.Builder
	writeTable(&out, []string{"search", "loop"}, scores, 5)
	for _, want := range []string{
		"| search | one-line | 2 | 1 | 0 | 0 | 1 | 0 | 0.0 | 0 | 1.5 |",
		"| loop | **all** | 2 | 0 | 1 | 1 | 0 | 0 | 3.5 | 100 | 0.0 |",
		"2 of 5 selected cases ran",
	} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in:\n%s", want, &out)
		}
	}
	if err := trouble(scores); err != nil {
		t.Errorf("a model's failing proposal is trouble: %v", err)
	}
	if scores[0].Grade = failing; trouble(scores) == nil {
		t.Error("the search's failing proposal is no trouble")
	}
	if scores[0].Note = "verdict passes" + leavesFailures; trouble(scores) != nil {
		t.Error("failures that the proposal names are trouble")
	}
}

// A new fixture may change these, and with them the published table.
func TestHeadlineIsFixed(t *testing.T) {
	var names []string
	for _, c := range headline(must(loadFolder(fixtures))(t)) {
		names = append(names, c.name())
	}
	slices.Sort(names)
	want := strings.Fields(`go-notes go-ratelimit go-semver js-router js-theme js-undo py-bookings py-contacts
		py-leaderboard py-permissions py-settings py-tasks rs-bitmap rs-maze rs-varint`)
	if !slices.Equal(names, want) {
		t.Errorf("the headline has %v", names)
	}
}
