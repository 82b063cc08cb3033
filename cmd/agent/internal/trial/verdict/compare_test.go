package verdict

import (
	"strings"
	"testing"

	"countersign/cmd/agent/internal/run/testrun"
	"countersign/proposal"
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
		{"build-error +a +b", "build-error +a", proposal.Breaks},
		{"timed-out +a -b", "failed +a +b -c", proposal.Improves},
		{"no-tests", "no-tests", proposal.NotTested},
	} {
		if got, _ := compare(report(c.before), report(c.after), Patch{}).judge(); got != c.want {
			t.Errorf("%s, then %s: got %s, want %s", c.before, c.after, got, c.want)
		}
	}
}

func TestATestThatIsRenamedWithItsFunctionIsNotDropped(t *testing.T) {
	patch := Patch{EditsTests: true, Renamed: []Renamed{{"fmt_money", "format_money"}}}
	for after, want := range map[string]proposal.Verdict{
		"passed +a +test_format_money": proposal.Passes,
		"passed +a +test_other":        proposal.DropsTests,
	} {
		if got, _ := compare(report("failed +a -test_fmt_money"), report(after), patch).judge(); got != want {
			t.Errorf("%s: got %s", after, got)
		}
	}
}

func TestAConnectionThatThePatchAddsBreaks(t *testing.T) {
	const address = "127.0.0.1:6543"
	for _, c := range []struct {
		before []string
		added  string
		want   proposal.Verdict
	}{
		{nil, "connect(6543)", proposal.Breaks},
		{nil, "return 1", proposal.Passes},
		{[]string{address}, "connect(6543)", proposal.Passes},
	} {
		before, after := report("failed -a"), report("passed +a")
		before.Unreached, after.Unreached = c.before, []string{address}
		got := Judge(Baseline{Results: Results{Suite: Result{Report: before}}}, Run{Results: Results{Suite: Result{Report: after}}, Patch: Patch{Added: c.added}})
		if got.Verdict != c.want {
			t.Errorf("%+v: got %s", c, got.Verdict)
		}
	}
}
