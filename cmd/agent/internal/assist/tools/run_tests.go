package tools

import (
	"cmp"
	"context"
	"strings"

	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial"
)

const maxFlaky = 20 // tests named in a result

func (b *Toolbox) runTests() tool {
	return tool{
		name: "run_tests", label: "tests",
		description: "Run the project's tests on its files as they are, without any proposed patch. A failure comes with the code that may be at fault.",
		params: []param{
			{name: "test_scope", kind: text, optional: true, choices: b.Tester.Scopes()},
			{name: "test", kind: text, optional: true, description: "the name or file of the only tests to run"},
		},
		effects: Effects{RunsTests: true},
		run:     b.test,
	}
}

func (b *Toolbox) test(ctx context.Context, a args) (result, error) {
	scope := cmp.Or(a.text("test_scope"), trial.All)
	report, err := b.Tester.Run(ctx, scope, strings.TrimSpace(a.text("test")))
	if err != nil {
		return result{}, err
	}
	f := fields{"outcome": report.Status, "passed": report.Count(testrun.Pass), "failed": report.Count(testrun.Fail)}
	room := b.Limit
	if report.Status != testrun.Passed && report.Status != testrun.NoTests {
		evidence, shown, err := b.Evidence(ctx, scope, report, "")
		if err != nil {
			return result{}, err
		}
		if shown != nil {
			f["suspects"] = evidence
			room -= len(evidence)
		}
	}
	f["output"] = report.Text(min(maxTestOutput, room))
	if flaky := b.Tester.Flaky(); flaky != nil {
		f["flaky"] = flaky[:min(len(flaky), maxFlaky)]
	}
	if denial := b.Tester.ExplainDenial(report); denial != "" {
		f["note"] = denial
	}
	return result{fields: f}, nil
}
