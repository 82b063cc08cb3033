package maven

import (
	"slices"
	"testing"

	"countersign/cmd/agent/internal/run/testrun"
)

func TestTheLaterReportOfARerunCounts(t *testing.T) {
	tests := []testrun.Test{
		{Name: "A.x", Key: "A", Outcome: testrun.Pass}, {Name: "A.x", Key: "A", Outcome: testrun.Fail}, {Name: "A.x", Key: "A", Outcome: testrun.Fail},
	}
	reports := []string{"a/TEST-A$One.xml", "a/TEST-A$Two.xml", "b/TEST-A$Two.xml"}
	kept := withoutRerunFailures(tests, reports, []string{"A$One", "A$Two", "A$One"})
	if len(kept) != 2 {
		t.Fatalf("want two tests, got %v", kept)
	}
	if kept[0].Outcome != testrun.Pass || kept[1].Outcome != testrun.Fail {
		t.Errorf("want the rerun and the other module's failure, got %v", kept)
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
