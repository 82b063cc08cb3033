package function

import (
	"testing"

	"countersign/cmd/agent/internal/dev/testproject"
	"countersign/cmd/agent/internal/locate"
	"countersign/cmd/agent/internal/run/testrun"
)

func TestOnlyAClearLeaderIsNamed(t *testing.T) {
	for check, want := range map[string]string{"one(1)": "most likely in one", "one(1) + two(1)": "in the code after the test"} {
		ws := testproject.Open(t, map[string]string{
			"a.py":      "def one(n):\n    return n + 1\n\ndef two(n):\n    return n + 2\n",
			"test_a.py": "def test_it():\n    assert " + check + " == 9\n",
		})
		failure := testrun.Test{Name: "test_it", Short: "test_it", Outcome: testrun.Fail, Place: testrun.Place{Path: "test_a.py", Line: 2}}
		evidence := locate.Gather(t.Context(), ws, &testrun.Report{Status: testrun.Failed, Tests: []testrun.Test{failure}}, locate.Options{})
		_, shown := evidence.Brief(9000, 0)
		if got := where(evidence, shown, evidence.Leads()); got != want {
			t.Errorf("for %s, where = %q, want %q", check, got, want)
		}
	}
}
