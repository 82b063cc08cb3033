package trial

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"countersign/cmd/agent/internal/patch"
	"countersign/cmd/agent/internal/sandbox"
	"countersign/cmd/agent/internal/testrun"
	"countersign/internal/config"
	"countersign/internal/state"
	"countersign/proposal"
	"countersign/workspace"
)

// report reads "failed +a -b ~c": the status, then tests that pass, fail or skip.
func report(spec string) *testrun.Report {
	words := strings.Fields(spec)
	r := &testrun.Report{Status: testrun.Status(strings.TrimSuffix(words[0], "!"))}
	if strings.HasSuffix(words[0], "!") {
		r.ExitCode = 1
	}
	for _, word := range words[1:] {
		r.Tests = append(r.Tests, testrun.Test{Name: word[1:], Outcome: map[byte]testrun.Outcome{'+': testrun.Pass, '-': testrun.Fail, '~': testrun.Skip}[word[0]]})
	}
	return r
}

func TestJudge(t *testing.T) {
	for _, c := range []struct {
		before, after string
		want          proposal.Verdict
	}{
		{"failed +a -b ~c", "passed +a +b ~c +new", proposal.Passes},
		{"failed -a -b", "failed +a -b", proposal.Improves},
		{"failed +a -b", "failed +a -b", proposal.NoChange},
		{"failed +a -b", "failed -a +b", proposal.Breaks},
		{"failed +a -b", "failed +a +b -new", proposal.Breaks},
		{"failed +a -b", "build-error", proposal.Breaks},
		{"failed +a -b", "timed-out +a -b", proposal.Breaks},
		{"failed +a -b", "incomplete! -a", proposal.Breaks},
		{"passed +a", "failed! +a", proposal.Breaks},
		{"failed +a -b", "passed +a", proposal.DropsTests},
		{"failed +a -b", "passed +a ~b", proposal.DropsTests},
		{"failed +a -b", "no-tests", proposal.DropsTests},
		{"failed +a -b", "incomplete +a", proposal.DropsTests},
		{"incomplete! +a -b", "incomplete +a", proposal.DropsTests},
		{"build-error", "no-tests ~a", proposal.DropsTests},
		{"build-error -file", "passed +a", proposal.Passes},
		{"build-error", "failed +a -b", proposal.Improves},
		{"build-error", "build-error", proposal.NoChange},
		{"timed-out +a -b", "failed +a +b -c", proposal.Improves},
		{"no-tests", "no-tests", proposal.NotTested},
	} {
		if got, _ := Judge(report(c.before), report(c.after)); got != c.want {
			t.Errorf("%s, then %s: got %s, want %s", c.before, c.after, got, c.want)
		}
	}
}

// exits is a box with no sandbox whose runs end with the given codes in turn.
type exits []int

func (e *exits) Run(context.Context, sandbox.Job) (sandbox.Result, error) {
	code := (*e)[0]
	*e = (*e)[1:]
	return sandbox.Result{ExitCode: code}, nil
}
func (*exits) Level() (sandbox.Level, string) { return sandbox.None, "" }
func (*exits) Blame(string) string            { return "" }

func newLab(t *testing.T, box *exits) (*Lab, patch.Draft) {
	t.Helper()
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	must(os.WriteFile(filepath.Join(dir, config.FileName), fmt.Appendf(nil, "test: {command: [%q]}", os.Args[0]), 0o644))
	ws, err := workspace.Open(dir)
	must(err)
	t.Cleanup(func() { ws.Close() })
	cfg, err := config.Load("", dir)
	must(err)
	st, err := state.Open(t.TempDir(), ws.Dir())
	must(err)
	f, err := patch.Draft{}.Open(ws, "new.txt")
	must(err)
	draft, err := patch.Draft{}.Rewrite(f, "a line\n")
	must(err)
	return &Lab{Workspace: ws, Config: cfg, State: st, Box: box}, draft
}

func TestFlakyTestsAreReported(t *testing.T) {
	for name, c := range map[string]struct {
		codes exits
		want  proposal.Verdict
		flaky int
	}{
		"really fixed":          {exits{1, 0, 1}, proposal.Passes, 0},
		"passes unpatched too":  {exits{1, 0, 0}, proposal.Passes, 1},
		"really broken":         {exits{0, 1, 1}, proposal.Breaks, 0},
		"fails once when tried": {exits{0, 1, 0}, proposal.Passes, 1},
	} {
		lab, draft := newLab(t, &c.codes)
		lab.Unconfined = true
		if got, err := lab.Try(t.Context(), draft); err != nil || got.Verdict != c.want || len(got.Flaky) != c.flaky {
			t.Errorf("%s: %v, %v", name, got, err)
		}
	}
}

func TestConsentIsAskedForEachPatchAndOnceForTheCommand(t *testing.T) {
	lab, draft := newLab(t, &exits{1, 1, 1, 1})
	var asked []string
	lab.Confirm = func(_ context.Context, detail, _ string) (bool, error) {
		asked = append(asked, detail)
		return len(asked) < 3, nil
	}
	first, _ := lab.Try(t.Context(), draft)
	if _, err := lab.Run(t.Context(), All, false); err != nil {
		t.Fatal(err)
	}
	second, _ := lab.Try(t.Context(), draft)
	if first.Verdict != proposal.NoChange || second.Verdict != proposal.NotTested || len(asked) != 3 ||
		!strings.Contains(asked[0], "+a line") || !strings.Contains(asked[1], filepath.Base(os.Args[0])) {
		t.Errorf("got %v, then %v, after asking %q", first, second, asked)
	}
}

func TestGuardProtectsTestsInsideSource(t *testing.T) {
	const before = "fn f() -> i32 { 1 }\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn t() { assert_eq!(f(), 2); }\n}\n"
	lab, _ := newLab(t, nil)
	for edit, allowed := range map[[2]string]bool{{"{ 1 }", "{ 2 }"}: true, {"f(), 2", "f(), 1"}: false, {"cfg(test)", "cfg(any())"}: false} {
		f := patch.File{Path: "src/lib.rs", Action: proposal.ActionEdit, OldText: before, NewText: strings.Replace(before, edit[0], edit[1], 1)}
		if err := lab.Guard().Check(f); (err == nil) != allowed {
			t.Errorf("%q: %v", edit, err)
		}
	}
}
