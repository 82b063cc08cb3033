package verdict

import (
	"encoding/json"
	"flag"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"countersign/cmd/agent/internal/run/testrun"
	"countersign/proposal"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // rapid defines both
	_ = flag.Set("rapid.checks", "20000")
	m.Run()
}

// rarely is true about once in eight draws. A patch must get most things right to pass,
// and the property says nothing of one that does not.
func rarely(t *rapid.T, label string) bool { return rapid.Uint32().Draw(t, label)%8 == 5 }

// drawTests gives each name an outcome, or leaves it out. Most of them pass.
func drawTests(t *rapid.T, names string, commands bool) (tests []testrun.Test) {
	for name := range strings.FieldsSeq(names) {
		outcome := testrun.Pass
		if rarely(t, "unusual") {
			outcome = rapid.SampledFrom([]testrun.Outcome{testrun.Fail, testrun.Skip, ""}).Draw(t, name)
		}
		isSkippedCommand := commands && outcome == testrun.Skip
		if outcome != "" && !isSkippedCommand {
			tests = append(tests, testrun.Test{Name: name, Short: name, Outcome: outcome, IsCommand: commands})
		}
	}
	return tests
}

func drawResult(t *rapid.T, tests, steps string) Result {
	r := &testrun.Report{Status: testrun.Passed, Tests: drawTests(t, tests, false), ScriptSteps: drawTests(t, steps, true)}
	switch {
	case r.Count(testrun.Fail) > 0, r.FailedSteps() != nil:
		r.Status, r.ExitCode, r.Stopped = testrun.Failed, 1, rarely(t, "stopped")
	case r.Count(testrun.Pass) == 0:
		r.Status = testrun.NoTests
	}
	if !rarely(t, "ends badly") {
		return Result{Report: r}
	}
	endings := []testrun.Status{testrun.Failed, testrun.BuildError, testrun.TimedOut, testrun.Incomplete, "not run", "unknown"}
	r.Status = rapid.SampledFrom(endings).Draw(t, "ending")
	r.ExitCode = 1
	switch r.Status {
	case "not run":
		return Result{}
	case "unknown":
		return Result{Unknown: "it is not installed"}
	}
	return Result{Report: r}
}

func drawResults(t *rapid.T, goal Goal) Results {
	results := Results{Suite: drawResult(t, "a b c", "lint")}
	if goal.Tests != nil {
		results.Tests = drawResult(t, "a b", "")
	}
	if goal.HasCommand {
		results.Command = drawResult(t, "verify", "")
	}
	for _, name := range goal.Checks {
		results = results.WithCheck(name, drawResult(t, name, ""))
	}
	return results
}

func drawCase(t *rapid.T) (base Baseline, run Run) {
	if rapid.Bool().Draw(t, "names tests") {
		base.Goal.Tests = []testrun.Selection{testrun.Exactly("a"), testrun.Exactly("b")}
	}
	base.Goal.HasCommand = rarely(t, "has a command")
	if rapid.Bool().Draw(t, "has a check") {
		base.Goal.Checks = []string{"types"}
	}
	base.Results, run.Results = drawResults(t, base.Goal), drawResults(t, base.Goal)
	if suite := base.Suite.Report; suite != nil {
		for _, test := range suite.TestsAndSteps() {
			if test.Outcome == testrun.Pass || !rapid.Bool().Draw(t, "blind") {
				continue
			}
			base = base.WithBlind(Blind{Tests: []testrun.Test{test}, Why: "it needs a variable"})
			if rapid.Bool().Draw(t, "unreached") {
				run.Unreached = append(run.Unreached, test)
			}
		}
	}
	run.Abridged = !base.Goal.Named() && rarely(t, "abridged")
	return base, run
}

func outcomeIn(result Result, name string) testrun.Outcome {
	if result.Report == nil {
		return ""
	}
	return byName(result.Report.TestsAndSteps())[name].Outcome
}

func isGreen(result Result) bool {
	return result.Report != nil && result.Report.Status == testrun.Passed
}

// objection says why a run may not be called a pass, without the rule's own code.
func objection(base Baseline, run Run) string {
	bothRan := base.Suite.Report != nil && run.Suite.Report != nil
	if !bothRan || run.Abridged {
		return "the suite was not run"
	}
	for _, name := range base.Goal.Tests {
		if outcomeIn(run.Tests, name.Text) != testrun.Pass {
			return "a named test was not seen to pass"
		}
	}
	if base.Goal.HasCommand && !isGreen(run.Command) {
		return "the command was not seen to pass"
	}
	isBlind := testrun.Among(base.BlindTests())
	for _, test := range base.Suite.Report.TestsAndSteps() {
		now := outcomeIn(run.Suite, test.Name)
		mustPass := !base.Goal.Named() && !isBlind(test)
		switch {
		case isBlind(test) && !testrun.Among(run.Unreached)(test):
			return "the patch may reach a blind test"
		case test.Outcome == testrun.Pass && now != testrun.Pass:
			return test.Name + " passed before"
		case mustPass && now == testrun.Fail:
			return test.Name + " fails, and every test must pass"
		}
	}
	if after := run.Suite.Report; after.Status == testrun.TimedOut || after.Status == testrun.Incomplete {
		return "the suite was cut short"
	}
	for _, name := range base.Goal.Checks {
		before, after := base.Checks[name], run.Checks[name]
		wasRed := before.Report != nil && !isGreen(before)
		didNotEnd := after.Report == nil || after.Report.Status == testrun.TimedOut
		holds := wasRed || isGreen(after)
		if didNotEnd || !holds {
			return "a check was not seen to hold"
		}
	}
	return ""
}

func TestPassesImpliesThatAllWasSeen(t *testing.T) {
	verdicts := map[proposal.Verdict]int{}
	rapid.Check(t, func(t *rapid.T) {
		base, run := drawCase(t)
		asJSON := func() string {
			text, _ := json.Marshal([]any{base, run.Results})
			return string(text)
		}
		given := asJSON()
		j := Judge(base, run)
		verdicts[j.Verdict]++
		if why := objection(base, run); j.Verdict == proposal.Passes && why != "" {
			t.Fatalf("it passes, though %s: %s", why, given)
		}
		if j.Verdict == proposal.NotTested && j.Reason == "" {
			t.Fatalf("not-tested has no reason: %s", given)
		}
		if asJSON() != given {
			t.Fatal("judging changed the baseline or the run")
		}
	})
	for _, v := range []proposal.Verdict{proposal.Passes, proposal.Improves, proposal.NoChange, proposal.Breaks, proposal.DropsTests, proposal.NotTested} {
		if verdicts[v] < 50 {
			t.Errorf("too few cases end as %s to show anything: %v", v, verdicts)
		}
	}
}

// result reads a report, in which a step stands after a slash: "failed +a / -lint".
// A failing step prints the complaints that follow its name after colons.
func result(spec string) Result {
	tests, steps, _ := strings.Cut(spec, " / ")
	r := report(tests)
	for _, step := range report("x " + steps).Tests {
		parts := strings.Split(step.Name, ":")
		step.Name, step.IsCommand = parts[0], true
		for _, complaint := range parts[1:] {
			step.Output += "m.py:1: " + complaint + "\n"
		}
		r.ScriptSteps = append(r.ScriptSteps, step)
	}
	return Result{Report: r}
}

func TestSteps(t *testing.T) {
	for _, c := range []struct {
		before, after string
		all, named    proposal.Verdict
	}{
		{"failed -a / +lint", "passed +a / +lint", proposal.Passes, proposal.Passes},
		{"failed -a / +lint", "failed +a / -lint", proposal.Breaks, proposal.Breaks},
		{"failed -a / -lint:x", "failed +a / -lint:x", proposal.Improves, proposal.Passes},
		{"failed -a / -lint:x", "failed +a / -lint:x:y", proposal.Improves, proposal.Breaks},
		{"failed +a / -lint:x", "passed +a / +lint", proposal.Passes, proposal.Passes},
		{"failed +a / -lint:x", "failed +a / -lint:x", proposal.NoChange, proposal.Passes},
		{"failed -a", "failed +a / -threshold", proposal.Improves, proposal.Improves},
		{"failed -a", "failed! +a", proposal.Improves, proposal.Improves},
		{"failed -a / +lint", "passed +a", proposal.NotTested, proposal.NotTested},
		{"build-error", "build-error", proposal.NoChange, proposal.NotTested},
		{"timed-out -a -b", "timed-out +a -b", proposal.Improves, proposal.NotTested},
	} {
		base, run := Baseline{Results: Results{Suite: result(c.before)}}, Run{Results: Results{Suite: result(c.after)}}
		if got := Judge(base, run); got.Verdict != c.all {
			t.Errorf("%s, then %s: %s (%s), want %s", c.before, c.after, got.Verdict, got.Reason, c.all)
		}
		base.Goal.Tests = []testrun.Selection{testrun.Exactly("a")}
		base.Tests, run.Tests = result("failed -a"), result("passed +a")
		if got := Judge(base, run); got.Verdict != c.named {
			t.Errorf("%s, then %s, with a goal: %s (%s), want %s", c.before, c.after, got.Verdict, got.Reason, c.named)
		}
	}
}

func TestARealFailureIsNotHiddenByABlindCaseOfItsFunction(t *testing.T) {
	base := Baseline{Results: Results{Suite: Result{Report: runOf("-b[needs];-b[real]")}}, Blind: []Blind{{Tests: runOf("-b[needs]").Tests}}}
	for run, want := range map[string][]string{
		"-b[real]": {"file::b[real]"}, "-b[needs];-b[real]": {"file::b[real]"}, "-b[renamed];-b[real]": {"file::b[real]"}, "-b[needs]": nil,
	} {
		if got := testrun.Names(base.Visible(runOf(run)).Failures()); !slices.Equal(got, want) {
			t.Errorf("%s: %q are left", run, got)
		}
	}
}
