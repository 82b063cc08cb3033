package chat

import (
	"context"
	"fmt"
	"slices"
	"time"

	"countersign/cmd/agent/internal/locate"
	"countersign/cmd/agent/internal/patch"
	"countersign/cmd/agent/internal/search"
	"countersign/cmd/agent/internal/testrun"
	"countersign/cmd/agent/internal/tools"
	"countersign/cmd/agent/internal/trial"
	"countersign/proposal"
)

// Search looks for a small edit that makes the tests pass, with no model, and
// files it. It reports whether it found one.
func (l *Loop) Search(ctx context.Context, found *locate.Evidence, baseline *testrun.Report, budget time.Duration) (bool, error) {
	t := tester{lab: l.Tools.Lab, baseline: baseline}
	wait := l.Console.Wait("searching")
	defer wait.Done()
	start := time.Now()
	result, err := search.Search(ctx, t, search.Options{
		Lines: found.Lines(), Baseline: baseline, Budget: budget,
		Progress: func(tried, total int) {
			// Whichever ends the search first: the edits or the time.
			share := max(float64(tried)/float64(max(total, 1)), float64(time.Since(start))/float64(budget))
			wait.Progress(int64(1000*share), 1000, fmt.Sprintf("%d of %d edits,", tried, total))
		},
	})
	if err != nil {
		return false, err
	}
	if result.Fix == nil {
		limit := ""
		if result.Tried < result.Total {
			limit = fmt.Sprintf(", of %d; the budget of %s is spent (--budget)", result.Total, budget)
		}
		l.Console.Step("search", fmt.Sprintf("no small edit passes: tried %d%s", result.Tried, limit))
		return false, nil
	}
	l.Console.Step("search", fmt.Sprintf("%s:%d: %s (tried %d)", result.Fix.Path, result.Fix.Line, result.Fix.Summary, result.Tried))
	return l.file(ctx, t, result, found.Lines())
}

func (l *Loop) file(ctx context.Context, t tester, found *search.Result, lines []locate.Line) (bool, error) {
	fix := found.Fix
	draft, err := t.draft(fix.Path, fix.Text)
	if err != nil {
		return false, err
	}
	// The edit is a whole new text, made from the file as it was ranked.
	ranked := lines[slices.IndexFunc(lines, func(line locate.Line) bool { return line.File.Path == fix.Path })].File
	if len(draft.Files()) == 0 || draft.Files()[0].OldText != ranked.Text {
		return false, ErrOutdated
	}
	if err := t.lab.Guard().Check(draft.Files()[0]); err != nil {
		return false, err
	}
	report, err := t.lab.Sample(ctx, draft, nil, 0)
	if err != nil {
		return false, err
	}
	result, err := t.lab.Record(ctx, draft, report)
	if err != nil {
		return false, err
	}
	if !slices.ContainsFunc(t.baseline.Failures(), func(test testrun.Test) bool { return !slices.Contains(result.Flaky, test.Name) }) && result.Flaky != nil {
		l.Console.Notice("not proposed: the failing tests are flaky, and also passed without any edit (%s)", result.Flaky[0])
		return false, nil
	}
	p := &proposal.Proposal{
		Rationale: fmt.Sprintf("A search of small edits found that this makes the tests pass: in %s, line %d, %s. Check that it is what the code means.", fix.Path, fix.Line, fix.Summary),
		Proposer:  "search",
		Changes:   draft.Changes(),
	}
	for _, rival := range found.Rivals {
		p.Notes = append(p.Notes, "another edit of the same line passes too: "+rival.Summary)
	}
	l.Console.Step("patch", draft.Summary())
	err = l.Tools.Desk.File(&tools.Offer{Proposal: p, Draft: draft, Result: result, Searched: true})
	return err == nil, err
}

// A tester runs the search's edits. They are edits of the user's own code, so
// they need no consent where there is no sandbox.
type tester struct {
	lab      *trial.Lab
	baseline *testrun.Report
}

func (t tester) draft(path, text string) (patch.Draft, error) {
	var draft patch.Draft
	f, err := draft.Open(t.lab.Workspace, path)
	if err != nil {
		return draft, err
	}
	return draft.Rewrite(f, text)
}

func (t tester) Screen(ctx context.Context, path, text string, only []testrun.Test, timeout time.Duration) (*testrun.Report, error) {
	draft, err := t.draft(path, text)
	if err != nil {
		return nil, err
	}
	return t.lab.Sample(ctx, draft, only, timeout)
}

func (t tester) Confirm(ctx context.Context, path, text string) (bool, []testrun.Test, error) {
	report, err := t.Screen(ctx, path, text, nil, 0)
	if err != nil {
		return false, nil, err
	}
	verdict, _ := trial.Judge(t.baseline, report)
	return verdict == proposal.Passes, report.Failures(), nil
}
