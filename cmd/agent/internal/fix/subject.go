package fix

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/engine/search"
	"countersign/cmd/agent/internal/locate"
	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/run/worker"
	"countersign/cmd/agent/internal/trial"
	"countersign/cmd/agent/internal/trial/screen"
	"countersign/proposal"
)

var errFlaky = errors.New("the failing tests are flaky, and also passed without any edit")

// A subject tries small edits of one draft, for the search and for a model's single lines.
type subject struct {
	*screen.Screener
	*evidence
	fix *Fix
}

// screeners are the warm workers of a fix, by the failure that they are for.
type screeners struct {
	mu  sync.Mutex
	all map[*testrun.Report]*screen.Screener
}

func (f *Fix) subject(e *evidence) subject {
	f.screeners.mu.Lock()
	defer f.screeners.mu.Unlock()
	if f.screeners.all == nil {
		f.screeners.all = map[*testrun.Report]*screen.Screener{}
	}
	if f.screeners.all[e.failure] == nil {
		s := screen.New(editRunner{f, e.patch, f.Tester.Screener(), f.Tester.Workers(e.patch)}, e.failure, e.guards())
		s.Disagreed = func(why string) {
			f.Console.Notice("each edit gets a run of its own, which is slow: warm workers were tried, but %s", why)
		}
		f.screeners.all[e.failure] = s
	}
	return subject{f.screeners.all[e.failure], e, f}
}

func (s *screeners) close() {
	for _, screener := range s.all {
		screener.Close()
	}
}

// guards returns passing tests that a wrong edit may break: those that run the most
// suspect code, and then the neighbours of the failing ones.
func (e *evidence) guards() []testrun.Test {
	const mostLines, mostNeighbours = 60, 48
	lines, reach := e.Lines(), map[string]float64{}
	for _, t := range e.sample {
		for _, l := range lines[:min(len(lines), mostLines)] {
			if _, ran := slices.BinarySearch(t.Lines[l.File.Path], l.Line); ran {
				reach[t.Name] += l.Score
			}
		}
	}
	guards := slices.Clone(e.sample)
	slices.SortStableFunc(guards, func(a, b testrun.Test) int { return int(1000 * (reach[b.Name] - reach[a.Name])) })
	groups := testrun.Groups(e.failure.Failures())
	neighbours := slices.DeleteFunc(slices.Clone(e.failure.Tests), func(t testrun.Test) bool {
		return t.Outcome != testrun.Pass || !slices.Contains(groups, t.Group) || slices.ContainsFunc(guards, func(g testrun.Test) bool { return g.Name == t.Name })
	})
	return append(guards, testrun.Spread(neighbours, mostNeighbours)...)
}

func (s subject) Failure() *testrun.Report { return s.failure }

func (s subject) Culprit() []locate.Change { return s.culprit }

func (s subject) Confirm(ctx context.Context, path, text string) (bool, error) {
	patch, err := s.fix.rewrite(s.patch, path, text)
	if err != nil {
		return false, err
	}
	switch result, err := s.fix.Tester.TryEdit(ctx, patch); {
	case err != nil:
		return false, err
	case result.Met:
		return true, nil
	case result.Report == nil: // nothing ran
		return false, nil
	case result.Verdict == proposal.NoChange && result.Flaky != nil && result.Report.Status == testrun.Passed:
		return false, errFlaky
	case result.FailedCheck != "": // no test would catch the next such edit
		return false, nil
	default:
		s.Caught(result.Report.Failures())
		return false, nil
	}
}

func (s subject) With(ctx context.Context, path, text string) (search.Subject, error) {
	patch, err := s.fix.rewrite(s.patch, path, text)
	if err != nil {
		return nil, err
	}
	const slack = 5 * time.Second
	failure, err := s.fix.Tester.Screener()(ctx, patch, s.failure.Failures(), 3*s.failure.Elapsed+slack)
	if err != nil || failure.Status != testrun.Failed && failure.Status != testrun.BuildError {
		return nil, err
	}
	e := &evidence{patch: patch, failure: failure}
	if e.traced, e.sample, err = s.fix.Tester.Trace(ctx, patch, failure, false); err != nil {
		return nil, err
	}
	e.Evidence = s.fix.rank(ctx, e, s.fix.Hint)
	return s.fix.subject(e), nil
}

// rewrite returns a draft with text as the clean text of one file.
func (f *Fix) rewrite(base draft.Draft, path, text string) (draft.Draft, error) {
	file, err := base.Open(f.Proposer.Workspace, path)
	if err != nil {
		return base, err
	}
	return base.Rewrite(file, text)
}

// An editRunner runs tests for a screen.Screener.
type editRunner struct {
	fix     *Fix
	base    draft.Draft
	fresh   trial.Screener
	workers trial.Workers
}

func (r editRunner) Fresh(ctx context.Context, path, text string, only []testrun.Test, timeout time.Duration) (*testrun.Report, error) {
	patch, err := r.fix.rewrite(r.base, path, text)
	if err != nil {
		return nil, err
	}
	return r.fresh(ctx, patch, only, timeout)
}

func (r editRunner) Worker(tests []testrun.Test) (*worker.Plan, []testrun.Test) {
	return r.workers(tests)
}

func (r editRunner) Run(ctx context.Context, job sandbox.Job) (sandbox.Result, error) {
	return r.fix.Tester.Box.Run(ctx, job)
}
