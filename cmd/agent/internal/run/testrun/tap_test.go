package testrun

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"countersign/cmd/agent/internal/dev/testproject"
	"countersign/cmd/agent/internal/run/sandbox"
)

// printer is a command that prints a text and exits.
type printer struct {
	text string
	code int
}

func (p printer) Run(_ context.Context, job sandbox.Job) (sandbox.Result, error) {
	_, err := io.WriteString(job.Stdout, p.text)
	return sandbox.Result{ExitCode: p.code}, err
}

func commandSuite(t testing.TB) *Suite {
	return Project{Workspace: testproject.Open(t, nil)}.FromCommand([]string{"check"}, "")
}

func reportOf(t testing.TB, suite *Suite, p printer) *Report {
	report, err := suite.Run(t.Context(), p, Request{})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func outcomes(r *Report) (list []string) {
	for _, test := range r.Tests {
		list = append(list, fmt.Sprint(test.Outcome, " ", test.Name))
	}
	return list
}

func TestTAP(t *testing.T) {
	suite := commandSuite(t)
	for _, c := range []struct {
		text   string
		status Status
		want   string
	}{
		{"ok so far\nnot ok at all\n", Passed, "pass check"},
		{"1..3\r\nok 1\r\nnot ok 2 b # TODO later\r\nok 3 - c \\# d # skip\r\n", Passed, "pass test 1, skip b, skip c # d, pass check"},
		{"not ok 1 - a\n  ---\n  out: |\n    ok 2 - quoted\n  ...\n1..1\n", Failed, "fail a, fail check"},
		{"1..1\nok 1 - a\n1..1\nok 1 - b # time=3ms\n", Passed, "pass a, pass b, pass check"},
		{"1..2\nok 1 - a\n1..1\nok 1 - b\n", Incomplete, "pass a, pass b, pass check"},
		{"1..2\nok 1 - a\nBail out! no disk\n", Incomplete, "pass a, pass check"},
		{"1..0 # SKIP not here\n", NoTests, "skip check"},
		{"TAP version 14\n# Subtest: a\n    ok 1 - b\n    # Subtest: c\n", Incomplete, "pass a > b, fail a > c, fail a, fail check"},
		{"TAP version 13\n# adds\nok 1 x\nnot ok 2 y\nok 3 z\n# SKIP later\n\n1..3\n# tests 3\n", Failed, "fail adds, skip later, fail check"},
	} {
		report := reportOf(t, suite, printer{text: c.text})
		if got := strings.Join(outcomes(report), ", "); got != c.want || report.Status != c.status {
			t.Errorf("%q: got %s: %s; want %s: %s", c.text, report.Status, got, c.status, c.want)
		}
	}
}

// randomTAP returns the lines of a random tree of tests among noise, and what they mean.
func randomTAP(random *rand.Rand, indent, prefix string) (lines, want []string) {
	count := 1 + random.IntN(4)
	for i := range count {
		name := fmt.Sprint("case ", i)
		if len(indent) < 3*tapIndent && random.IntN(3) == 0 {
			innerLines, innerWant := randomTAP(random, indent+"    ", prefix+name+" > ")
			lines, want = slices.Concat(lines, []string{indent + "# Subtest: " + name}, innerLines), append(want, innerWant...)
		}
		outcome, word := Pass, "ok"
		if random.IntN(3) == 0 {
			outcome, word = Fail, "not ok"
		}
		lines, want = append(lines, fmt.Sprintf("%s%s %d - %s", indent, word, i+1, name)), append(want, fmt.Sprint(outcome, " ", prefix, name))
		noise := [][]string{nil, {"okay then"}, {"\xff\x1b["}, {indent + "  ---", indent + "  log: |", indent + "    not ok 9", indent + "  ..."}}
		lines = append(lines, noise[random.IntN(len(noise))]...)
	}
	return append(lines, fmt.Sprintf("%s1..%d", indent, count)), want
}

// A whole stream is read exactly, one that is cut short never finishes, and a
// shuffled one with a failing exit code never passes.
func FuzzTAP(f *testing.F) {
	for seed := range uint64(200) {
		f.Add(seed)
	}
	suite := commandSuite(f)
	f.Fuzz(func(t *testing.T, seed uint64) {
		random := rand.New(rand.NewPCG(seed, 0))
		lines, want := randomTAP(random, "", "")
		read := func(lines []string, code int) *Report {
			return reportOf(t, suite, printer{"TAP version 14\n" + strings.Join(lines, "\n"), code})
		}
		whole := read(lines, 0)
		if got := outcomes(whole); !whole.Finished() || !slices.Equal(got[:len(got)-1], want) {
			t.Fatalf("%q: got %s: %q, want %q", lines, whole.Status, got, want)
		}
		if cut := lines[:random.IntN(len(lines))]; read(cut, 0).Finished() {
			t.Fatalf("%q counts as finished", cut)
		}
		random.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
		if read(lines, 1).Status == Passed {
			t.Fatalf("%q passes", lines)
		}
	})
}

func TestTheExcerptHoldsEveryFailingLine(t *testing.T) {
	noise := strings.Repeat("compiling one more of the many parts of this project, which all go well\n", 400)
	text := noise + "Error: first\n" + noise + "case 7 FAILED\n  wanted 3\n" + noise + "expected 1 but got 2\n" + noise
	message := reportOf(t, commandSuite(t), printer{text, 1}).Tests[0].Message
	for _, want := range []string{"Error: first", "case 7 FAILED\n  wanted 3", "expected 1 but got 2"} {
		if !strings.Contains(message, want) {
			t.Errorf("%q is not in:\n%s", want, message)
		}
	}
}

func TestAProgramThatWasNotFound(t *testing.T) {
	suite := commandSuite(t)
	noise := strings.Repeat("fine\n", 5000)
	for line, want := range map[string]Status{
		"sh: 1: absent-tool: not found":                                       MissingProgram,
		"./run.sh: line 3: absent-tool: command not found":                    MissingProgram,
		"zsh:1: command not found: absent-tool":                               MissingProgram,
		"make[1]: absent-tool: No such file or directory":                     MissingProgram,
		"/usr/bin/env: ‘absent-tool’: No such file or directory":              MissingProgram,
		"'absent-tool' is not recognized as an internal or external command,": MissingProgram,
		"error: user: not found":                                              Failed,
		"sh: 1: ./build/app: not found":                                       Failed,
		"cat: absent: No such file or directory":                              Failed,
	} {
		if got := reportOf(t, suite, printer{noise + line + "\n" + noise, 1}).Status; got != want {
			t.Errorf("%q: got %s, want %s", line, got, want)
		}
		if got := reportOf(t, suite, printer{line, 0}).Status; got != Passed {
			t.Errorf("%q, with exit code 0: got %s", line, got)
		}
	}
}
