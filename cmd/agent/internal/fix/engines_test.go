package fix

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"countersign/cmd/agent/internal/assist/chat"
	"countersign/cmd/agent/internal/console"
	"countersign/cmd/agent/internal/dev/fakesuite"
	"countersign/cmd/agent/internal/dev/testproject"
	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/internal/cli"
)

// newSumFix has a fault that the search can mend.
func newSumFix(t *testing.T) (*Fix, *fakesuite.Suite) {
	f := newFix(t, "")
	testproject.Write(t, f.Proposer.Workspace.Dir(), testproject.Files{"sum.py": "total = a - b\n"})
	suite := f.Tester.Box.(*fakesuite.Suite)
	suite.File = "sum.py"
	suite.Outcome = func(_, code string, _ bool) testrun.Outcome {
		if strings.Contains(code, "a + b") {
			return testrun.Pass
		}
		return testrun.Fail
	}
	f.Budget.Total, f.Patience = time.Minute, Patience{Search: time.Minute}
	return f, suite
}

func rewritingSum(t *testing.T, f *Fix, base draft.Draft, code string) draft.Draft {
	file, err := base.Open(f.Proposer.Workspace, "sum.py")
	must(t, err)
	patch, err := base.Rewrite(file, code)
	must(t, err)
	return patch.Because("It adds.")
}

func stuck(context.Context, chat.Task) (chat.Ending, error) { return chat.Ending{}, nil }

func TestNobodyWaitsOnASlowModelForAFixThatTheSearchHas(t *testing.T) {
	f, _ := newSumFix(t)
	f.Engine = Auto
	fakeModel{attempt: func(_ context.Context, task chat.Task) (chat.Ending, error) {
		<-task.Asking.Done()
		return chat.Ending{}, task.Asking.Err()
	}}.join(f)
	if end, err := f.Run(t.Context()); err != nil || end.Outcome != Proposed || !end.Best.Searched || end.Tried == 0 {
		t.Errorf("ended with %+v, %v", end, err)
	}
}

func TestAnAnswerThatCameInTimeIsTriedAndWins(t *testing.T) {
	f, _ := newSumFix(t)
	f.Engine = Auto
	fakeModel{attempt: func(ctx context.Context, task chat.Task) (chat.Ending, error) {
		<-task.Asking.Done() // as if its trial were slow
		_, err := f.Proposer.Submit(ctx, rewritingSum(t, f, task.Base, "total = (a + b)\n"))
		return chat.Ending{Outcome: chat.Achieved}, err
	}}.join(f)
	_, err := f.Run(t.Context())
	if p := onlyPending(t, f); err != nil || p.Rationale != "It adds." {
		t.Errorf("left %+v, %v", p, err)
	}
}

func TestTheSearchAnnouncesItsPatchOnlyIfTheModelHasNone(t *testing.T) {
	for code, want := range map[string]bool{"total = (a + b)\n": false, "total = 0\n": true} {
		f, _ := newSumFix(t)
		var screen strings.Builder
		f.Console = console.New(cli.Streams{In: strings.NewReader(""), Out: io.Discard, Err: &screen}, false)
		must(t, f.runGoal(t.Context()))
		e, err := f.locate(t.Context(), true)
		must(t, err)
		_, err = f.Proposer.Submit(t.Context(), rewritingSum(t, f, e.patch, code))
		must(t, err)
		early := f.searchEarly(t.Context(), e, func() {})
		<-early.done
		if got := strings.Contains(screen.String(), "the search has a patch"); early.found == nil || got != want {
			t.Errorf("after %q the search found %v, and said:\n%s", code, early.found, screen.String())
		}
	}
}

func TestCtrlCKeepsWhatTheSearchHas(t *testing.T) {
	f, _ := newSumFix(t)
	f.Engine = Auto
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	fakeModel{attempt: func(_ context.Context, task chat.Task) (chat.Ending, error) {
		<-task.Asking.Done()
		interrupt()
		return chat.Ending{}, context.Canceled
	}}.join(f)
	if end, err := f.Run(ctx); err != nil || end.Outcome != Proposed || onlyPending(t, f).Proposer != "search" {
		t.Errorf("ended with %+v, %v", end, err)
	}
}

func TestTheSearchDoesNotOverruleAModelThatBlamesTheTest(t *testing.T) {
	f, _ := newSumFix(t)
	f.Engine = Auto
	fakeModel{attempt: func(_ context.Context, task chat.Task) (chat.Ending, error) {
		<-task.Asking.Done()
		return chat.Ending{Outcome: chat.TestIsWrong}, nil
	}}.join(f)
	if end, err := f.Run(t.Context()); err != nil || end.Outcome != TestIsWrong || end.Best != nil {
		t.Errorf("ended with %+v, %v", end, err)
	}
}

func TestSingleLinesComeFirstOnlyForASmallModel(t *testing.T) {
	for small, want := range map[bool]int{true: 0, false: 1} {
		f, _ := newSumFix(t)
		attempts := 0
		fakeModel{small: small, line: "total = a + b", attempt: func(ctx context.Context, task chat.Task) (chat.Ending, error) {
			attempts++
			return stuck(ctx, task)
		}}.join(f)
		end, err := f.Run(t.Context())
		if err != nil || end.Outcome != Proposed || attempts != want || onlyPending(t, f).Proposer != "a model" {
			t.Errorf("small is %v: %s after %d attempts, %v", small, end.Outcome, attempts, err)
		}
	}
}

func TestSingleLinesNeverRunWithoutASandbox(t *testing.T) {
	f, suite := newSumFix(t)
	suite.Confine = sandbox.None
	fakeModel{small: true, line: "total = a + b", attempt: stuck}.join(f)
	end, err := f.Run(t.Context())
	if runs := suite.Runs(); err != nil || end.Best != nil || strings.Contains(runs, "patched") {
		t.Errorf("ended with %+v, %v, after %s", end.Best, err, runs)
	}
}

func TestTestNamesInAQuestion(t *testing.T) {
	for question, want := range map[string]string{
		"why does the test fail?":              "",
		"Why does test_total fail?":            "test_total",
		"what broke (tests/cart.py::test_a)?":  "tests/cart.py::test_a",
		"why is `adds two items` red":          "adds two items",
		"why do the latest tests' runs crash?": "",
	} {
		if got := strings.Join(testNamesIn(question), "|"); got != want {
			t.Errorf("%s: got %q", question, got)
		}
	}
}

func TestSingleLinesAreNotTriedOnceTheBudgetIsSpent(t *testing.T) {
	f, suite := newSumFix(t)
	f.Budget.charge()()
	f.Budget.Total = time.Nanosecond
	fakeModel{small: true, line: "other = 1", attempt: stuck}.join(f)
	must(t, f.runGoal(t.Context()))
	must(t, (&lineAsker{Fix: f, asking: t.Context()}).nextRound(t.Context(), true))
	if runs := suite.Runs(); strings.Count(runs, "patched") != 0 {
		t.Errorf("ran %s", runs)
	}
}
