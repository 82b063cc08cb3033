package tools

import (
	"cmp"
	"context"
	"strings"

	"countersign/cmd/agent/internal/testrun"
	"countersign/cmd/agent/internal/trial"
)

func (b *Toolbox) runTests() tool {
	return tool{
		name: "run_tests", label: "tests",
		description: "Run the project's tests on its files as they are, without any proposed patch.",
		params:      []param{{name: "test_scope", kind: text, optional: true, choices: b.Lab.Scopes()}},
		effects:     Effects{RunsTests: true},
		run: func(ctx context.Context, a args) (result, error) {
			report, err := b.Test(ctx, cmp.Or(a.text("test_scope"), trial.All), false)
			if err != nil {
				return result{}, err
			}
			f := fields{"outcome": report.Status, "passed": report.Count(testrun.Pass), "failed": report.Count(testrun.Fail), "output": report.Text(min(maxTestOutput, b.Limit))}
			if flaky := b.Lab.Flaky(); flaky != nil {
				f["flaky"] = flaky[:min(len(flaky), 20)]
			}
			if blame := b.Lab.Blame(report); blame != "" {
				f["note"] = blame
			}
			return result{fields: f}, nil
		},
	}
}

// Test runs the tests of a scope, and shows how they went.
func (b *Toolbox) Test(ctx context.Context, scope string, cover bool) (*testrun.Report, error) {
	defer b.Console.Wait("running the tests").Done()
	report, err := b.Lab.Run(ctx, scope, cover)
	if err != nil {
		return nil, err
	}
	line := trial.Summary(report)
	if scope != trial.All {
		line = scope + ": " + line
	}
	b.Console.Step("tests", line)
	if flaky := b.Lab.Flaky(); flaky != nil {
		b.Console.Notice("flaky: %s", strings.Join(flaky, ", "))
	}
	if blame := b.Lab.Blame(report); blame != "" {
		b.Console.Notice("%s", blame)
	}
	return report, nil
}
