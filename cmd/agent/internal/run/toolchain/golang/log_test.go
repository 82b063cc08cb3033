package golang

import (
	"testing"

	"countersign/cmd/agent/internal/run/testrun"
)

func TestGoTimeOutAmidOutput(t *testing.T) {
	for last, want := range map[string]bool{"xxx": true, "FAIL\n": false} {
		var p packageLog
		for _, text := range []string{"xxxpanic: xxxtest timed out after 1s\n", last} {
			p.output(nil, text)
		}
		l := testLog{run: &testrun.Run{}}
		if l.concludePackage(command{}, "m", &p); l.run.Result.TimedOut != want {
			t.Errorf("ending with %q: timed out is not %v", last, want)
		}
	}
}
