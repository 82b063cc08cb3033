package culprit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/engine"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial"
)

// maxHunksApart is how many hunks of a culprit are each undone alone, to see what each broke.
const maxHunksApart = 6

// A Finding is what is known of the change that broke some tests.
type Finding struct {
	Culprit *Culprit // nil if there is none, or there was no time to narrow it down
	// GoodCommit is set in the latter case. Its code passes those tests.
	GoodCommit string
	OutOfTime  bool // so there may be a change, though none was found
	// Of the tests that were run, Broke pass without the change, and Spared do not.
	Broke, Spared []string
}

// Look finds the change behind a task's failure, by running a sample of its failing tests. If no
// change broke them all, it looks for one that broke some. narrowTime bounds the work once a good version is known, unless it is 0.
func Look(ctx context.Context, task *engine.Task, sample []testrun.Test, narrowTime time.Duration) (Finding, error) {
	guard := task.Lab.Guard
	defer task.Progress.Wait("looking for the change that broke it").Done()
	ctx, stop := task.Budget.Spend(ctx, engine.LeftByCulprit)
	defer stop()
	runs := newRuns(task, sample)
	options := Options{
		Workspace: guard.Workspace, Base: task.Draft, Suspects: task.Suspects(), Lines: task.Lines(), Try: runs.try, NarrowTime: narrowTime,
		Editable: func(path string) bool { return guard.Editable(path) && !guard.IsTest(path) },
	}
	found, err := Find(ctx, options)
	mayHaveBrokenSome := found == nil && runs.mostMended != nil && !errors.Is(err, ErrOutOfTime)
	if mayHaveBrokenSome && ctx.Err() == nil {
		runs.target = runs.mostMended
		found, err = Find(ctx, options)
	}
	finding := Finding{Culprit: found, Broke: testrun.Names(sample)}
	if runs.target != nil {
		finding.Broke = testrun.Names(runs.target)
		finding.Spared = testrun.Names(testrun.Except(sample, testrun.Among(runs.target)))
	}
	switch unnarrowed, isKnown := errors.AsType[notNarrowed](err); {
	case isKnown:
		finding.GoodCommit = unnarrowed.goodCommit
		fallthrough
	case errors.Is(err, ErrOutOfTime):
		finding.OutOfTime = true
		task.Progress.Notice("%v, within its share of the budget of %s (--budget)", err, task.Budget.Total)
	case errors.Is(err, ErrIncomplete):
		task.Progress.Notice("%v", err)
	case found == nil:
		return Finding{}, err
	default:
		found.Runs = len(runs.made)
		found.brokeOnlySome = finding.Spared != nil
		if len(finding.Broke) > 1 {
			runs.attribute(ctx, found)
		}
	}
	return finding, nil
}

// Found returns the line that tells the user of a culprit.
func (c *Culprit) Found() string {
	if c.Runs == 1 {
		return fmt.Sprintf("%s, found in 1 run", c)
	}
	return fmt.Sprintf("%s, found in %d runs", c, c.Runs)
}

// runs are those of a task's failing tests on the user's own older code.
type runs struct {
	task   *engine.Task
	screen trial.Screener
	limit  time.Duration
	sample []testrun.Test
	target []testrun.Test // those of the sample that have to pass; nil is all

	made       map[string]*testrun.Report // by draft
	mostMended []testrun.Test             // the most tests that passed in one of them
}

func newRuns(task *engine.Task, sample []testrun.Test) *runs {
	const slack = 20 * time.Second
	r := &runs{task: task, screen: task.Lab.Tester.Screener(), limit: 3*task.Report.Elapsed + slack, sample: sample, made: map[string]*testrun.Report{}}
	if task.Report.Status == testrun.TimedOut {
		r.limit = task.Budget.Total / 8
	}
	return r
}

func (r *runs) run(ctx context.Context, older draft.Draft) (*testrun.Report, error) {
	if r.made[older.Key()] == nil {
		report, err := r.screen(ctx, older, r.sample, r.limit)
		if err != nil {
			return nil, err
		}
		r.made[older.Key()] = report
		if mended := r.mendedIn(report); len(mended) > len(r.mostMended) {
			r.mostMended = mended
		}
	}
	return r.made[older.Key()], nil
}

func (r *runs) mendedIn(report *testrun.Report) []testrun.Test {
	return testrun.Filter(r.sample, testrun.Among(report.With(testrun.Pass)))
}

func (r *runs) try(ctx context.Context, older draft.Draft) (Outcome, error) {
	report, err := r.run(ctx, older)
	if err != nil {
		return 0, err
	}
	before := r.task.Report
	if r.target != nil {
		before, report = before.Keep(testrun.Among(r.target)), report.Keep(testrun.Among(r.target))
	}
	switch {
	case report.Status == testrun.Passed:
		return Passes, nil
	case trial.FailsAlike(before, report):
		return FailsAlike, nil
	}
	return FailsDifferently, nil
}

// attribute notes which tests each of a few hunks broke alone.
func (r *runs) attribute(ctx context.Context, c *Culprit) {
	if len(c.Hunks) < 2 || len(c.Hunks) > maxHunksApart {
		return
	}
	for i, h := range slices.Clone(c.Hunks) {
		if report, err := r.run(ctx, h.undo); err == nil { // the culprit stands without this
			c.Hunks[i].Broke = testrun.Names(r.mendedIn(report))
		}
	}
}
