// Package failure joins a failing run to its suspects. It has the failing tests traced,
// and has package locate rank the code.
package failure

import (
	"context"
	"slices"

	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/locate"
	"countersign/cmd/agent/internal/progress"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial"
)

// A Failure is what still fails with a draft in place, and the code that may be at fault.
type Failure struct {
	*locate.Evidence // nil until it has been ranked

	Draft  draft.Draft
	Report *testrun.Report
	Traced *testrun.Report // the same, with the lines that its failing tests run
	Sample []testrun.Test  // passing tests, with theirs
	// Changes are the hunks that broke the goal, if those are known.
	Changes []locate.Change
	// LeadLines are where some edit is known to make the tests pass.
	LeadLines []locate.Change
	// Meant are the hunks that must stay, and Causes is what a model is told of why the tests fail.
	Meant  []locate.Change
	Causes string
}

// Untraced returns the failure of a run, with no executed lines.
func Untraced(patch draft.Draft, report *testrun.Report) Failure {
	return Failure{Draft: patch, Report: report, Traced: report}
}

// HasLines reports whether the trace found any executed line.
func (f Failure) HasLines() bool {
	return slices.ContainsFunc(f.Traced.Tests, func(t testrun.Test) bool { return len(t.Lines) > 0 })
}

// A Locator finds the code behind a failure, for a fix and for a question alike.
type Locator struct {
	Tester   *trial.Tester
	Guard    *trial.Guard
	Progress progress.Stream
}

// Trace returns the failure of a run of the goal, with its executed lines. In a hurry it
// adds little to the time that the run took, and may find none.
func (l *Locator) Trace(ctx context.Context, patch draft.Draft, report *testrun.Report, hurry bool) (f Failure, err error) {
	f = Untraced(patch, report)
	f.Traced, f.Sample, err = l.Tester.Trace(ctx, patch, report, hurry)
	return f, err
}

// Rank returns the failure with its suspects.
func (l *Locator) Rank(ctx context.Context, f Failure, hint string) *Failure {
	defer l.Progress.Wait("ranking the suspects").Done()
	options := locate.Options{Hint: hint, Editable: l.Guard.Editable, Passing: f.Sample, Culprit: f.Changes, Leads: f.LeadLines, Meant: f.Meant, Causes: f.Causes, Patched: map[string]string{}}
	for _, file := range f.Draft.Files() {
		options.Patched[file.Path] = file.NewText
	}
	f.Evidence = locate.Gather(ctx, l.Guard.Workspace, f.Traced, options)
	return &f
}

// Locate ranks the code behind a run of one of the tester's scopes, with no patch.
func (l *Locator) Locate(ctx context.Context, scope string, report *testrun.Report, hint string) (*locate.Evidence, error) {
	f := Untraced(draft.Draft{}, report)
	if scope == trial.All { // only those tests can be traced
		var err error
		if f, err = l.Trace(ctx, draft.Draft{}, report, true); err != nil {
			return nil, err
		}
	}
	return l.Rank(ctx, f, hint).Evidence, nil
}

// Reported ranks the code as if a bug report were the message of a failing test.
func (l *Locator) Reported(ctx context.Context, bug string) *Failure {
	test := testrun.Test{Outcome: testrun.Fail, Message: bug, Frames: l.Tester.Project.StackIn(bug)}
	report := &testrun.Report{Status: testrun.Failed, Tests: []testrun.Test{test}, Output: bug}
	return l.Rank(ctx, Untraced(draft.Draft{}, report), bug)
}

// MarkSeen tells the guard that an engine is about to be shown the suspects' files.
func (l *Locator) MarkSeen(f *Failure) {
	// A patched file was read when the draft was made, and must be as it was then.
	noted := map[string]bool{}
	for _, file := range f.Draft.Files() {
		noted[file.Path] = true
	}
	for _, suspect := range f.Suspects() {
		if !noted[suspect.Path] {
			noted[suspect.Path] = true
			l.Guard.Saw(suspect.Path)
		}
	}
}
