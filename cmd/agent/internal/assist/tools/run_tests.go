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
		description: "Run the project's tests on its files as they are. A failure comes with the code that may be at fault.",
		params: []param{
			{name: "test_scope", kind: text, optional: true, choices: b.Tester.Scopes()},
			{name: "test", kind: text, optional: true, description: "the name or file of the only tests to run"},
			inDraft,
		},
		returns: []param{
			{name: "outcome", kind: text}, {name: "passed", kind: integer}, {name: "failed", kind: integer},
			{name: "output", kind: text}, {name: "printed", kind: text}, {name: "suspects", kind: text}, {name: "flaky", kind: list},
		},
		effects: Effects{RunsTests: true},
		run:     b.test,
	}
}

func (b *Toolbox) test(ctx context.Context, a args) (result, error) {
	scope := cmp.Or(a.text("test_scope"), trial.All)
	patch, err := b.view(a)
	if err != nil {
		return result{}, err
	}
	var report *testrun.Report
	if name := strings.TrimSpace(a.text("test")); patch.Files() == nil {
		report, err = b.Tester.Run(ctx, scope, name)
	} else {
		report, err = b.Tester.RunDraft(ctx, patch, scope, name)
	}
	if err != nil {
		return result{}, err
	}
	f := fields{"outcome": report.Status, "passed": report.Count(testrun.Pass), "failed": report.Count(testrun.Fail)}
	room := b.Limit
	fails := report.Status != testrun.Passed && report.Status != testrun.NoTests
	if fails && patch.Files() == nil { // the author of a draft knows where to look
		evidence, shown, err := b.Evidence(ctx, scope, report, "")
		if err != nil {
			return result{}, err
		}
		if shown != nil {
			f["suspects"] = evidence
			room -= len(evidence)
		}
	}
	if printed := report.Printed(room / 4); printed != "" {
		f["printed"] = printed
		room -= len(printed)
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
