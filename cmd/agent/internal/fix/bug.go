package fix

import (
	"context"
	"errors"
	"strings"

	"countersign/cmd/agent/internal/assist/chat"
	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/engine/bugtest"
	"countersign/cmd/agent/internal/locate"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial"
	"countersign/internal/phrase"
	"countersign/internal/safetext"
)

var (
	// ErrNoExample means that the project has no test that a new one could be modelled on.
	ErrNoExample = errors.New("no test was found, in a language that is known, for a new one to follow")
	// ErrSuiteBroken means that a new test could not be told from those that do not run.
	ErrSuiteBroken = errors.New("the tests do not run to their end as they are")
)

// reproduce has the model write a test that shows the bug, and makes it the goal. If no
// test does, the failure stays nil.
func (f *Fix) reproduce(ctx context.Context) error {
	whole, err := f.Tester.Run(ctx, trial.All, "")
	switch {
	case err != nil:
		return err
	case !whole.Finished():
		return ErrSuiteBroken
	}
	evidence := f.locateReport(ctx)
	example, found := bugtest.FindExample(f.Tester.Project, whole, evidence.Suspects(), func(path string) bool {
		return f.Guard.Config.Protected(path) == "" && !f.Guard.Controls(path)
	})
	if !found {
		return ErrNoExample
	}
	if err := f.Model.Connect(ctx); err != nil {
		return err
	}
	f.ending.Outcome, f.ending.Failure = NotReproduced, whole
	report := bugtest.Report{Text: f.Bug, Suspects: evidence.Suspects()}
	ending, err := f.Model.WriteTest(ctx, chat.TestTask{
		Report: f.Bug, Evidence: evidence, Example: example,
		Try: func(ctx context.Context, patch draft.Draft) (string, string, error) {
			return f.tryTest(ctx, report, patch)
		},
	})
	if ending.Outcome == chat.GaveUp {
		f.ending.Outcome, f.ending.Reason = GaveUp, ending.Reason
		f.sayReason()
	}
	return withoutLimit(err)
}

// locateReport ranks the code as if the report were the message of a failing test.
func (f *Fix) locateReport(ctx context.Context) *locate.Evidence {
	test := testrun.Test{Outcome: testrun.Fail, Message: f.Bug, Frames: f.Tester.Project.StackIn(f.Bug)}
	return f.rank(ctx, &evidence{traced: &testrun.Report{Status: testrun.Failed, Tests: []testrun.Test{test}, Output: f.Bug}}, f.Bug)
}

func (f *Fix) tryTest(ctx context.Context, report bugtest.Report, patch draft.Draft) (objection, output string, err error) {
	const hintLength, outputBytes = 600, 900
	f.Console.Step("patch", patch.Summary())
	run, err := f.Tester.Reproduce(ctx, patch)
	if err != nil {
		return "", "", err
	}
	if run.Broken != nil && run.Report.Finished() {
		return "it makes other tests fail: " + phrase.List(run.Broken), "", nil
	}
	traced := run.Report
	if traced.Status == testrun.Failed {
		if traced, _, err = f.Tester.Trace(ctx, patch, traced, true); err != nil {
			return "", "", err
		}
	}
	if objection = report.Objection(traced, patch.Added()); objection != "" {
		return objection, run.Report.Text(outputBytes), nil
	}
	f.Console.Step("test", "it shows the bug: "+run.Report.Summary())
	f.Tester.Pin(run, f.Bug)
	f.failure = run.Report
	f.Hint = strings.TrimSpace(safetext.Cut(f.Bug, hintLength) + "\n" + f.Hint)
	f.ending.Outcome = Unfixed
	return "", "", nil
}

// fileTestAlone keeps a test that shows the bug, when no engine has written a patch for
// it. That is so even after Ctrl-C, since the test may have taken minutes.
func (f *Fix) fileTestAlone(ctx context.Context) error {
	patch := f.Tester.Unfixed().Because("Add a test that shows a bug. It has no fix yet. The report: " + f.Bug)
	_, err := f.Proposer.submit(ctx, patch, origin{name: f.Proposer.Name, modelsTests: true, precious: true})
	return err
}
