package cargo

import (
	"context"
	"encoding/json"
	"path"
	"slices"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
)

// trace has the trace helper build the tests with counters, and start them one by one.
func trace(ctx context.Context, p testrun.Project, run *testrun.Run, head, args []string) error {
	failing := slices.DeleteFunc(slices.Clone(run.Only), func(t testrun.Test) bool { return t.Group == "doc" })
	if len(failing) == 0 {
		return nil
	}
	plan, err := json.Marshal(tracePlan{
		Files: p.Find(
			func(folder string) bool { return !slices.Contains([]string{"benches", "examples"}, path.Base(folder)) },
			func(file string) bool { return path.Ext(file) == ".rs" && path.Base(file) != "build.rs" },
		),
		Failing: testrun.Keys(failing), FailingTime: run.Tracing.FailingTime, SampleTime: run.Tracing.SampleTime,
	})
	if err != nil {
		return err
	}
	lines := &testrun.LineWriter{Each: func(line []byte) {
		var traced tracedTest
		if json.Unmarshal(line, &traced) == nil {
			t := (&testCase{binary: binary{traced.Source, traced.Crate}, name: traced.Key, outcome: testrun.Pass}).test(run)
			t.Outcome = traced.Outcome
			t.Lines = traced.Lines
			run.Tests = append(run.Tests, t)
		}
	}}
	return run.Exec(ctx, sandbox.Job{
		Argv: slices.Concat([]string{sandbox.Self, traceHelper, sandbox.Scratch}, head, buildArgs(args)), Uses: head[0],
		Env: []string{"RUST_BACKTRACE=0"}, Helpers: map[string][]byte{planName: plan}, Stdout: lines,
	})
}
