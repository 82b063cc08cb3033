package fix

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"countersign/cmd/agent/internal/mutate"
	"countersign/cmd/agent/internal/patch"
	"countersign/cmd/agent/internal/search"
	"countersign/cmd/agent/internal/testrun"
	"countersign/cmd/agent/internal/trial"
	"countersign/proposal"
	"countersign/workspace"
)

var errFlaky = errors.New("the failing tests are flaky, and also passed without any edit")

// searched is what the search has done so far.
type searched struct {
	spent    time.Duration // of its budget
	screened sync.Map      // reports, so that a second search need not repeat the first
}

// search looks for a small edit of the best draft that meets the goal, and files it.
func (f *Fix) search(ctx context.Context) error {
	e, err := f.locate(ctx, false)
	if err != nil {
		return err
	}
	// The evidence may be better than the early search had, so some time is always left.
	budget := max(f.Budget-f.searched.spent, f.Budget/4)
	wait, start := f.Console.Wait("searching"), time.Now()
	found, err := search.Search(ctx, f.editTester(e), search.Options{
		Lines: e.Lines(), Baseline: e.failure, Budget: budget,
		Progress: func(tried, total int) {
			f.ending.Tried = tried
			// Whichever ends the search first: the edits or the time.
			share := max(float64(tried)/float64(max(total, 1)), float64(time.Since(start))/float64(budget))
			wait.Progress(int64(1000*share), 1000, fmt.Sprintf("%d of %d edits,", tried, total))
		},
	})
	wait.Done()
	if err == nil && found.Fix == nil {
		f.sayLimits(e)
	}
	switch {
	case errors.Is(err, errFlaky):
		f.Console.Notice("not proposed: %v (%s)", errFlaky, f.Tester.Flaky()[0])
		return nil
	case err != nil:
		return err
	case found.Fix == nil && found.Tried < found.Total:
		f.Console.Step("search", fmt.Sprintf("no small edit passes: tried %d, of %d; the budget of %s is spent (--budget)", found.Tried, found.Total, f.Budget))
		return nil
	case found.Fix == nil:
		f.Console.Step("search", fmt.Sprintf("no small edit passes: tried %d", found.Tried))
		return nil
	}
	return f.fileEdit(ctx, e, found)
}

// sayLimits names the suspects that the search could not go through.
func (f *Fix) sayLimits(e *evidence) {
	var limits []string
	for _, path := range e.TooLarge {
		limits = append(limits, path+" is too large")
	}
	for _, line := range e.Lines() {
		if why := mutate.Limit(line.File, line.Line); why != "" && !slices.Contains(limits, why) {
			limits = append(limits, why)
		}
	}
	if limits != nil {
		f.Console.Notice("the search passed over some code, which a model can still change: %s", trial.List(limits))
	}
}

func (f *Fix) fileEdit(ctx context.Context, e *evidence, found *search.Result) error {
	edit, edits := found.Fix, f.editTester(e)
	f.ending.Tried = found.Tried
	f.Console.Step("search", fmt.Sprintf("%s:%d: %s (tried %d)", edit.Path, edit.Line, edit.Summary, found.Tried))
	draft, err := edits.draft(edit.Path, edit.Text)
	if err != nil {
		return err
	}
	by := origin{name: "search", searched: true}
	if len(edits.base.Files()) > 0 {
		by.name = f.Proposer.Name + " and the built-in search"
	}
	for _, rival := range found.Rivals {
		by.caveats = append(by.caveats, "another edit of the same line passes too: "+rival.Summary)
	}
	const reason = "A search of small edits found that this makes the tests pass: in %s, line %d, %s. Check that it is what the code means."
	_, err = f.Proposer.submit(ctx, draft.Because(fmt.Sprintf(reason, edit.Path, edit.Line, edit.Summary)), by)
	return err
}

// An editTester tries small edits on top of the best draft.
type editTester struct {
	ws     *workspace.Workspace
	base   patch.Draft
	tester Tester
	screen trial.Screener
	known  *sync.Map
}

func (f *Fix) editTester(e *evidence) editTester {
	return editTester{ws: f.Proposer.Workspace, base: e.draft, tester: f.Tester, screen: f.Tester.Screener(), known: &f.searched.screened}
}

func (t editTester) draft(path, text string) (patch.Draft, error) {
	f, err := t.base.Open(t.ws, path)
	if err != nil {
		return t.base, err
	}
	return t.base.Rewrite(f, text)
}

func (t editTester) Screen(ctx context.Context, path, text string, only []testrun.Test, timeout time.Duration) (*testrun.Report, error) {
	draft, err := t.draft(path, text)
	if err != nil {
		return nil, err
	}
	// Only a failure is kept. It turns the edit away whichever tests are asked for.
	if report, known := t.known.Load(draft.Key()); known {
		return report.(*testrun.Report), nil
	}
	report, err := t.screen(ctx, draft, only, timeout)
	if err == nil && (report.Status == testrun.Failed || report.Status == testrun.BuildError) {
		t.known.Store(draft.Key(), report)
	}
	return report, err
}

func (t editTester) Confirm(ctx context.Context, path, text string) (bool, []testrun.Test, error) {
	draft, err := t.draft(path, text)
	if err != nil {
		return false, nil, err
	}
	result, err := t.tester.TryEdit(ctx, draft)
	switch {
	case err != nil:
		return false, nil, err
	case result.Verdict == proposal.NoChange && result.Flaky != nil && result.Report.Status == testrun.Passed:
		return false, nil, errFlaky
	}
	return result.Verdict == proposal.Passes, result.Report.Failures(), nil
}
