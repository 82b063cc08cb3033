package verdict

import (
	"strings"
	"testing"

	"countersign/cmd/agent/internal/run/testrun"
	"countersign/proposal"
)

// runOf reads tests such as "+passes;-fails;~skipped", all in one file.
func runOf(tests string) *testrun.Report {
	r := &testrun.Report{Status: testrun.Passed}
	for test := range strings.SplitSeq(tests, ";") {
		outcome := map[byte]testrun.Outcome{'+': testrun.Pass, '-': testrun.Fail, '~': testrun.Skip}[test[0]]
		if outcome == testrun.Fail {
			r.Status = testrun.Failed
		}
		key, _, _ := strings.Cut(test[1:], "/")
		r.Tests = append(r.Tests, testrun.Test{Name: "file::" + test[1:], Short: test[1:], Group: "file", Key: key, Outcome: outcome})
	}
	return r
}

func TestTestsAreMatchedByTheirFunction(t *testing.T) {
	const passes, drops = proposal.Passes, proposal.DropsTests
	for _, c := range []struct {
		before, after        string
		want, ifItEditsTests proposal.Verdict
	}{
		{"-a;+b[12:00:01]", "+a;+b[12:00:02]", passes, passes},
		{"-b[19-20]", "+b[20-20]", passes, passes},
		{"-a;+T/x1;+T", "+a;+T/y2;+T", passes, passes},
		{"-a;+adds 1 and 2", "+a;+adds 1 and 3", passes, passes},
		{"-a;+greets ann", "+a;+greets bob", passes, drops},
		{"+e (subtest 1);-e (subtest 2);-e", "+e (subtest 1);+e", passes, drops},
		{"-a;+b[x];-b[y]", "+a;-b[z];+b[w]", proposal.Improves, proposal.Improves},
		{"-a;+b[x]", "+a;-b[y]", proposal.Breaks, proposal.Breaks},
		{"+a;-b[x]", "+a;~b[NOTSET]", drops, drops},
		{"+a;-b[x];+b[y]", "+a", drops, drops},
		{"-T/x;-T", "+T", drops, drops},
		{"+test_1;-test_2", "+test_1;+test_3", drops, drops},
		{"+greets ann;-parts from bob", "+greets ann", drops, drops},
	} {
		for editsTests, want := range map[bool]proposal.Verdict{false: c.want, true: c.ifItEditsTests} {
			if got, why := compare(runOf(c.before), runOf(c.after), Patch{EditsTests: editsTests}).judge(); got != want {
				t.Errorf("%s to %s, editing tests %v: %s (%s)", c.before, c.after, editsTests, got, why)
			}
		}
	}
}
