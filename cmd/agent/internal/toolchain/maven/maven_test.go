package maven

import (
	"slices"
	"testing"

	"countersign/cmd/agent/internal/testrun"
)

func TestSelectPicksTheClass(t *testing.T) {
	tests := selectClass("m/src/test/java/app/CalcTest.java", "package app;\nclass CalcTest { @Test void odd() {} }", "odd")
	if got := testrun.Keys(tests); !slices.Equal(got, []string{"app.CalcTest"}) {
		t.Errorf("got %q", got)
	}
}

func TestProgressFollowsEachClass(t *testing.T) {
	var outcomes []testrun.Outcome
	log := buildLog{run: &testrun.Run{Request: testrun.Request{Progress: func(o testrun.Outcome) { outcomes = append(outcomes, o) }}}}
	for _, line := range []string{
		"[INFO] Running app.A", "[ERROR] Tests run: 2, Failures: 1, Errors: 0, Skipped: 0, Time elapsed: 1 s <<< FAILURE! -- in app.A",
		"[ERROR] Tests run: 2, Failures: 1, Errors: 0, Skipped: 0",
	} {
		log.line([]byte(line))
	}
	if !slices.Equal(outcomes, []testrun.Outcome{testrun.Fail, testrun.Pass}) {
		t.Errorf("got %v", outcomes)
	}
}
