package engine

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/locate/failure"
	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/run/worker"
	"countersign/cmd/agent/internal/trial"
	"countersign/cmd/agent/internal/trial/screen"
	"countersign/proposal"
	"countersign/workspace"
)

// ErrFlaky means that no edit can be told from any other.
var ErrFlaky = errors.New("the failing tests are flaky, and also passed without any edit")

// A Lab is where the engines of one fix try small edits quickly. It gives no verdict. It keeps
// the warm workers, which the engines share, and is safe for concurrent use.
type Lab struct {
	*failure.Locator

	mu        sync.Mutex
	screeners map[*testrun.Report]*screen.Screener // by the failure that each is for
}

// Screener returns the screener of a failure, and makes it on first use.
func (l *Lab) Screener(f *failure.Failure) *screen.Screener {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.screeners == nil {
		l.screeners = map[*testrun.Report]*screen.Screener{}
	}
	if l.screeners[f.Report] == nil {
		runner := editRunner{workspace: l.Guard.Workspace, box: l.Tester.Box, base: f.Draft, fresh: l.Tester.Screener(), workers: l.Tester.Workers(f.Draft)}
		s := screen.New(runner, f.Report, testsToVetWith(f))
		s.Disagreed = func(why string) {
			l.Progress.Notice("each edit gets a run of its own, which is slow: warm workers were tried, but %s", why)
		}
		l.screeners[f.Report] = s
	}
	return l.screeners[f.Report]
}

// Close ends the workers.
func (l *Lab) Close() {
	for _, screener := range l.screeners {
		screener.Close()
	}
}

// testsToVetWith returns passing tests that a wrong edit may break: those that run the most
// suspect code, and then the neighbours of the failing ones.
func testsToVetWith(f *failure.Failure) []testrun.Test {
	const mostLines, mostNeighbours = 60, 48
	lines := f.Lines()
	reach := map[string]float64{}
	for _, t := range f.Sample {
		for _, l := range lines[:min(len(lines), mostLines)] {
			if _, ran := slices.BinarySearch(t.Lines[l.File.Path], l.Line); ran {
				reach[t.Name] += l.Score
			}
		}
	}
	sampled := slices.Clone(f.Sample)
	slices.SortStableFunc(sampled, func(a, b testrun.Test) int { return int(1000 * (reach[b.Name] - reach[a.Name])) })
	groups := testrun.Groups(f.Report.Failures())
	others := testrun.Except(f.Report.With(testrun.Pass), testrun.Among(sampled))
	neighbours := testrun.Filter(others, func(t testrun.Test) bool { return slices.Contains(groups, t.Group) })
	return append(sampled, testrun.Spread(neighbours, mostNeighbours)...)
}

// Edited returns the task's draft with text as the clean text of one file.
func (t *Task) Edited(path, text string) (draft.Draft, error) {
	return Rewrite(t.Lab.Guard.Workspace, t.Draft, path, text)
}

// Rewrite returns a draft with text as the clean text of one file.
func Rewrite(ws *workspace.Workspace, base draft.Draft, path, text string) (draft.Draft, error) {
	file, err := base.Open(ws, path)
	if err != nil {
		return base, err
	}
	return base.Rewrite(file, text)
}

// Confirm asks for a whole trial of an edit that got through its screening, and returns it if it
// mends the task. If not, it returns nil, and later edits are screened with the tests that it broke.
func (t *Task) Confirm(ctx context.Context, offer Offer, path, text string) (*trial.TriedPatch, error) {
	edited, err := t.Edited(path, text)
	if err != nil {
		return nil, err
	}
	deadline, _ := ctx.Deadline()
	tried, err := offer(Draft{Draft: edited, Tentative: true, Deadline: deadline})
	switch {
	case errors.Is(err, trial.ErrUnwanted):
		return nil, nil
	case err != nil:
		return nil, err
	case t.IsMendedBy(tried):
		return tried, nil
	}
	onlyFlakyPassed := tried.Verdict == proposal.NoChange && tried.Flaky != nil
	switch {
	case tried.Report == nil: // nothing ran
	case onlyFlakyPassed && tried.Report.Status == testrun.Passed:
		return nil, ErrFlaky
	case tried.FailedCheck == "": // no test would catch the next edit that fails a check
		t.Lab.Screener(t.Failure).Caught(testrun.Except(tried.Report.Failures(), t.MayStillFail))
	}
	return nil, nil
}

// An editRunner runs tests for a screen.Screener.
type editRunner struct {
	workspace *workspace.Workspace
	box       trial.Box
	base      draft.Draft
	fresh     trial.Screener
	workers   trial.Workers
}

func (r editRunner) Fresh(ctx context.Context, path, text string, only []testrun.Test, timeout time.Duration) (*testrun.Report, error) {
	edited, err := Rewrite(r.workspace, r.base, path, text)
	if err != nil {
		return nil, err
	}
	return r.fresh(ctx, edited, only, timeout)
}

func (r editRunner) Worker(tests []testrun.Test) (*worker.Plan, []testrun.Test) {
	return r.workers(tests)
}

func (r editRunner) Run(ctx context.Context, job sandbox.Job) (sandbox.Result, error) {
	return r.box.Run(ctx, job)
}
