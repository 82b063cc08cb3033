package trial

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"countersign/cmd/agent/internal/dev/fakesuite"
	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/proposal"
)

// withheldTester has a suite whose test "b" needs all of these resources.
func withheldTester(t *testing.T, code string, needs ...string) (*Tester, *fakesuite.Suite) {
	tester, suite := newTester(t, code)
	suite.Elapsed = 0
	suite.Unread = func(names []string) bool { return slices.Equal(names, []string{"b"}) }
	suite.Secrets = sandbox.Withheld{Paths: []string{".env", ".git"}, Variables: []string{"EDITOR", "TOKEN", "URL"}}
	suite.Outcome = func(name, code string, alone bool) testrun.Outcome {
		words := strings.Fields(code)
		if name == "b" && !slices.ContainsFunc(needs, func(need string) bool { return !slices.Contains(words, need) }) {
			return testrun.Pass
		}
		return fakesuite.ByWords(name, code, alone)
	}
	tester.Confirm = func(context.Context, string, string) (bool, error) { return false, nil }
	return tester, suite
}

func TestWhatTheSandboxBreaksIsNoGoal(t *testing.T) {
	for needs, named := range map[string]string{
		".env": "withholds .env: b", "URL": "withholds the variable URL: b", ".git TOKEN": "withholds .git, the variable TOKEN: b",
	} {
		tester, _ := withheldTester(t, "c", strings.Fields(needs)...)
		report, err := runGoal(t, tester)
		must(t, err)
		if got := testrun.Names(report.Failures()); !slices.Equal(got, []string{"a"}) {
			t.Errorf("%s: the goal is %q", needs, got)
		}
		if got := try(t, tester, "c b"); got.Verdict != proposal.NoChange {
			t.Errorf("%s: mending what the sandbox broke is %s", needs, got)
		}
		if got := try(t, tester, "c a"); got.Verdict != proposal.Passes || !strings.HasSuffix(strings.Join(got.Caveats, ""), named) {
			t.Errorf("%s: the right patch is %s with %q", needs, got, got.Caveats)
		}
	}
}

func TestATrialWithNoRunBeforeItHasAControlToo(t *testing.T) {
	tester, _ := withheldTester(t, "a c", ".env")
	if got := try(t, tester, "a b c"); len(got.Fixed) > 0 || len(got.Caveats) != 1 {
		t.Errorf("it mends %q, with %q", got.Fixed, got.Caveats)
	}
}

func TestWhatTheUserOpensIsRemembered(t *testing.T) {
	tester, suite := withheldTester(t, "a c", ".env")
	var offered string
	tester.Confirm = func(_ context.Context, detail, _ string) (bool, error) { offered = detail; return true, nil }
	report, err := runGoal(t, tester)
	must(t, err)
	if report.Count(testrun.Pass) != 3 || !strings.HasSuffix(offered, ":\n  .env\n") {
		t.Errorf("%s, after the offer %q", report.Summary(), offered)
	}

	later, fresh := withheldTester(t, "a c", ".env")
	later.State, fresh.Dir = tester.State, suite.Dir
	later.Confirm = func(context.Context, string, string) (bool, error) { return false, errors.New("asked again") }
	report, err = runGoal(t, later)
	must(t, err)
	if report.Count(testrun.Pass) != 3 {
		t.Errorf("next time: %s", report.Summary())
	}
}

func TestATestThatPassesAloneIsNotTheSandboxsDoing(t *testing.T) {
	tester, suite := withheldTester(t, "a c")
	suite.Outcome = func(name, code string, alone bool) testrun.Outcome {
		if alone {
			return testrun.Pass
		}
		return fakesuite.ByWords(name, code, alone)
	}
	report, err := runGoal(t, tester)
	must(t, err)
	if report.Count(testrun.Fail) != 1 || tester.baseline.HasBlindTests() {
		t.Errorf("%s, excused: %v", report.Summary(), tester.baseline.HasBlindTests())
	}
}

func TestAPatchThatPassesByLuckIsNotCredited(t *testing.T) {
	tester, suite := newTester(t, "b c")
	suite.Elapsed = 0
	runs := 0
	suite.Outcome = func(name, code string, alone bool) testrun.Outcome {
		if name == "a" && strings.Contains(code, "a") {
			if runs++; runs == 4 {
				return testrun.Fail
			}
		}
		return fakesuite.ByWords(name, code, alone)
	}
	if got := try(t, tester, "a b c"); got.Verdict != proposal.NoChange || !strings.Contains(got.Reason, "some of the time") {
		t.Errorf("got %s", got)
	}
}

func TestABrokenCaseIsNotExcusedForAnotherCaseOfItsFunction(t *testing.T) {
	for _, excusedCase := range []testrun.Outcome{testrun.Fail, testrun.Pass, ""} {
		tester, suite := withheldTester(t, "b[broken] b[kept]")
		suite.Names = []string{"a", "b[needs]", "b[broken]", "b[kept]"}
		suite.Outcome = func(name, code string, alone bool) testrun.Outcome {
			switch {
			case name == "b[needs]" && strings.Contains(code, ".env"):
				return testrun.Pass
			case name == "b[needs]" && strings.HasPrefix(code, "a "):
				return excusedCase
			}
			return fakesuite.ByWords(name, code, alone)
		}
		if got := try(t, tester, "a b[kept]"); !tester.baseline.HasBlindTests() || got.Verdict != proposal.Breaks {
			t.Errorf("with %q for the excused case: %s", excusedCase, got)
		}
	}
}

func TestAControlRunThatFailsSparesTheSecondRunOfTheFailures(t *testing.T) {
	tester, suite := withheldTester(t, "b c", ".env")
	suite.Elapsed = time.Minute
	_, err := tester.RunGoal(t.Context(), nil)
	must(t, err)
	got := try(t, tester, "a b c")
	if runs := suite.Runs(); got.Verdict != proposal.Passes || runs != "bare all, bare a, patched a, patched all" {
		t.Errorf("%s, after %s", got, runs)
	}
}

func TestAPatchThatABlindTestMayReachIsNotTested(t *testing.T) {
	for _, goal := range [][]string{nil, {"a"}} {
		tester, suite := withheldTester(t, "c", "TOKEN")
		tester.Goal.Tests, suite.Unread = goal, nil
		got := try(t, tester, "c a")
		isMetButUnknown := got.Met && got.Verdict == proposal.NotTested
		if !isMetButUnknown || !strings.Contains(got.Reason, "sandbox.env: [TOKEN]") {
			t.Errorf("with the goal %q: %s", goal, got)
		}
	}
}

func TestANamedGoalThatTheSandboxBreaksIsASetUpProblem(t *testing.T) {
	tester, _ := withheldTester(t, "a c", ".env")
	tester.Goal.Tests = []string{"a", "b"}
	if _, err := runGoal(t, tester); !errors.Is(err, ErrWithheld) || !strings.Contains(err.Error(), "sandbox.read: [.env]") {
		t.Errorf("got %v", err)
	}
	if got := try(t, tester, "a b c"); got.Verdict != proposal.NotTested {
		t.Errorf("got %s", got)
	}
}

func TestASkippedGoalIsNotMet(t *testing.T) {
	tester, _ := newTester(t, "c skip-b", "a", "b")
	if got := try(t, tester, "a c skip-b"); got.Verdict != proposal.NotTested || !strings.Contains(got.Reason, "b is skipped") {
		t.Errorf("got %s", got)
	}
}
