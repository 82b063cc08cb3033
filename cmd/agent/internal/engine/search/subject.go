package search

import (
	"context"
	"slices"
	"strings"
	"time"

	"countersign/cmd/agent/internal/cause"
	"countersign/cmd/agent/internal/engine"
	"countersign/cmd/agent/internal/locate"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial"
	"countersign/cmd/agent/internal/trial/effects"
	"countersign/cmd/agent/internal/trial/screen"
)

// A taskSubject is a task as a Subject.
type taskSubject struct {
	*screen.Screener
	task  *engine.Task
	offer engine.Offer
}

func newSubject(task *engine.Task, offer engine.Offer) taskSubject {
	return taskSubject{task.Lab.Screener(task.Failure), task, offer}
}

func (s taskSubject) Lines() []locate.Line { return s.task.Lines() }

func (s taskSubject) Failure() *testrun.Report { return s.task.Report }

func (s taskSubject) Passing() []testrun.Test { return s.task.Sample }

func (s taskSubject) UnsetVariable(code string) string {
	name := cause.VariableNeededBy(code)
	setsIt := func(test testrun.Test) bool {
		file, _ := s.task.Draft.Open(s.task.Lab.Guard.Workspace, test.Place.Path)
		return strings.Contains(file.NewText, name)
	}
	if name == "" || slices.ContainsFunc(s.task.Report.OwnFailures(), setsIt) {
		return ""
	}
	return name
}

func (s taskSubject) Culprit() []locate.Change { return s.task.Changes }

func (s taskSubject) Confirm(ctx context.Context, path, text string) (*trial.TriedPatch, error) {
	return s.task.Confirm(ctx, s.offer, path, text)
}

func (s taskSubject) Compare(ctx context.Context, path, text string, tried *trial.TriedPatch) *effects.Finding {
	edited, err := s.task.Edited(path, text)
	if err != nil {
		return nil
	}
	return s.task.Lab.Tester.Compare(ctx, edited, tried)
}

func (s taskSubject) With(ctx context.Context, path, text string) (Subject, error) {
	const slack = 5 * time.Second
	edited, err := s.task.Edited(path, text)
	if err != nil {
		return nil, err
	}
	lab := s.task.Lab
	before := s.task.Report
	report, err := lab.Tester.Screener()(ctx, edited, before.Failures(), 3*before.Elapsed+slack)
	if err != nil {
		return nil, err
	}
	if report.Status != testrun.Failed && report.Status != testrun.BuildError {
		return nil, nil
	}
	traced, err := lab.Trace(ctx, edited, report, false)
	if err != nil {
		return nil, err
	}
	next := *s.task
	next.Failure = lab.Rank(ctx, traced, next.Hint)
	return newSubject(&next, s.offer), nil
}
