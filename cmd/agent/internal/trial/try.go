package trial

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"

	"countersign/cmd/agent/internal/lang"
	"countersign/cmd/agent/internal/patch"
	"countersign/cmd/agent/internal/testrun"
	"countersign/proposal"
)

// quickSuite is how long a suite may take and still be run whole for every
// patch. A part of it would take about as long, and show less.
const quickSuite = time.Second

// shortRest is how long the rest of a suite may take and still be run for a patch
// that mends nothing. It tells a harmful patch from a useless one.
const shortRest = 5 * time.Second

// Try gives the verdict on a model's draft. Whatever keeps the tests from
// running at all gives not-tested. It fails if ctx ends, if the workspace has
// moved, or if tests that ran a moment ago no longer can.
func (t *Tester) Try(ctx context.Context, draft patch.Draft) (Result, error) {
	_, err := t.Suite(t.scopeOfGoal())
	if err == nil {
		err = t.agreeToPatch(ctx, draft)
	}
	var result Result
	if err == nil {
		result, err = t.try(ctx, draft, usual)
	}
	if err == nil || errors.Is(err, context.Canceled) || errors.Is(err, ErrMoved) || t.ranBefore() && !keepsFromRunning(err) {
		return result, err
	}
	return Result{Trial: proposal.Trial{Verdict: proposal.NotTested, Reason: t.portable(err.Error())}}, nil
}

func (t *Tester) ranBefore() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.base != nil && (t.base.whole != nil || t.base.goal != nil)
}

// keepsFromRunning reports whether err is a known reason why tests do not run here.
func keepsFromRunning(err error) bool {
	reasons := []error{ErrMissing, ErrNoConsent, ErrTooSlow, ErrWithheld, testrun.ErrNoSuite}
	return slices.ContainsFunc(reasons, func(reason error) bool { return errors.Is(err, reason) })
}

// TryEdit gives the verdict on a small edit of code that may run already, and so
// needs no consent. Many such edits loop for ever, so it waits less long.
func (t *Tester) TryEdit(ctx context.Context, draft patch.Draft) (Result, error) {
	return t.try(ctx, draft, impatient)
}

// TryInFull gives the verdict of the whole suite on a draft whose Result was
// Abridged. It has run already, and so needs no consent.
func (t *Tester) TryInFull(ctx context.Context, draft patch.Draft) (Result, error) {
	return t.try(ctx, draft, inFull)
}

// A manner is how much time a trial may take.
type manner int

const (
	usual manner = iota
	impatient
	inFull
)

// portable takes the workspace's path out of a text that travels with a proposal.
func (t *Tester) portable(text string) string { return strings.ReplaceAll(text, t.Project.Dir(), ".") }

// try runs the goal, and the whole suite only if the draft does well there.
func (t *Tester) try(ctx context.Context, draft patch.Draft, how manner) (Result, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return untilSettled(func() (Result, error) { return t.tryOnce(ctx, draft, how) })
}

func (t *Tester) tryOnce(ctx context.Context, draft patch.Draft, how manner) (Result, error) {
	if err := t.refresh(ctx); err != nil {
		return Result{}, err
	}
	if result, known := t.base.tried[draft.Key()]; known && how != inFull {
		return result, nil
	}
	tr := &trial{Tester: t, draft: draft, manner: how}
	for _, f := range draft.Files() {
		tr.unread = append(tr.unread, f.Path)
		tr.editsTests = tr.editsTests || lang.IsTest(f.Path) || t.Controls(f.Path) || !keepsInnerTests(f)
	}
	steps := tr.allTests
	if t.Goal.Named() {
		steps = tr.namedGoal
	}
	tr.tests, tr.fix = draft.SplitTests()
	for _, step := range []func(context.Context) error{steps, tr.checkFixAlone, tr.creditNewTests, tr.checkSyntax, tr.runChecks} {
		if err := step(ctx); err != nil {
			return Result{}, err
		}
	}
	result := tr.result()
	t.base.tried[draft.Key()] = result
	return result, nil
}

// A trial is one draft on its way to a verdict.
type trial struct {
	*Tester
	draft      patch.Draft
	tests, fix patch.Draft // its two parts
	manner     manner
	abridged   bool            // only the tests that had failed were run
	editsTests bool            // the draft changes tests, or how they run
	whole      *testrun.Report // the latest run of the whole suite with the draft
	quickest   time.Duration   // of the runs with the draft
	unread     []string        // the draft's files that no run has read

	comparison                  // of the runs that the verdict rests on
	onWhole     bool            // they are runs of the whole suite
	relevant    *testrun.Report // what of after is the draft's concern
	verdict     proposal.Verdict
	reason      string
	fixed       []testrun.Test // those of the goal that the draft is credited with
	caveats     []string
	newTests    []string // that the draft adds
	failedCheck string
}

// compare leaves out the tests that the sandbox breaks.
func (tr *trial) compare(before, after *testrun.Report) comparison {
	before = tr.base.withoutExcused(before, nil)
	return compare(before, tr.base.withoutExcused(after, before.Tests), tr.editsTests)
}

func (tr *trial) judge(before, after *testrun.Report) {
	tr.onWhole = before == tr.base.whole
	tr.comparison = tr.compare(before, after)
	tr.relevant = tr.after
	tr.verdict, tr.reason = tr.comparison.judge()
	if tr.verdict == proposal.Breaks {
		return
	}
	if skipped := tr.skippedByDraft(); skipped != nil {
		tr.verdict, tr.reason = proposal.DropsTests, "now skipped: "+List(skipped)
	}
}

// explain adds to the reason for the verdict.
func (tr *trial) explain(text string) { tr.reason = strings.TrimPrefix(tr.reason+"; "+text, "; ") }

func (tr *trial) runPatched(ctx context.Context, suite *testrun.Suite, only []testrun.Test) (*testrun.Report, error) {
	var limit time.Duration
	if whole := tr.base.whole; tr.manner == impatient && whole != nil && whole.Status == testrun.Failed && suite == tr.found[All].suite {
		limit = 3*whole.Elapsed + 10*time.Second
	}
	report, err := tr.run(ctx, suite, tr.draft, only, limit)
	if err != nil {
		return nil, err
	}
	if suite == tr.found[All].suite && !report.Partial {
		tr.whole = report
	}
	tr.quickest = min(cmp.Or(tr.quickest, report.Elapsed), report.Elapsed)
	tr.unread = testrun.Common(tr.unread, report.Unread)
	return report, nil
}

// allTests is the trial where every test must pass. The goal is then those that
// failed, and a draft that mends any of them is run on the rest.
func (tr *trial) allTests(ctx context.Context) error {
	before, err := tr.wholeBaseline(ctx)
	if err != nil {
		return err
	}
	if before, err = tr.excuse(ctx, tr.found[All].suite, before, nil); err != nil {
		return err
	}
	if useless, err := tr.mendsNothing(ctx, before); useless || err != nil {
		return err
	}
	if err := tr.wholeSuite(ctx); err != nil {
		return err
	}
	tr.fixed = tr.comparison.fixed
	if tr.verdict == proposal.Improves {
		tr.noteOldFailures()
	}
	return tr.recheckFailures(ctx)
}

// mendsNothing judges the draft on the failing tests alone, if it mends none.
func (tr *trial) mendsNothing(ctx context.Context, whole *testrun.Report) (bool, error) {
	suite, failing := tr.found[All].suite, whole.Failures()
	if tr.manner == inFull || tr.tests.Files() != nil || whole.Status != testrun.Failed || whole.Elapsed < quickSuite || !suite.CanPick(failing) {
		return false, nil
	}
	after, err := tr.runPatched(ctx, suite, failing)
	if err != nil {
		return false, err
	}
	if whole.Elapsed-after.Elapsed < shortRest && after.Finished() {
		return false, nil
	}
	before, after := whole.Keep(among(failing)), after.Keep(standsFor(failing, after))
	if after.Finished() && (after.Count(testrun.Pass) > 0 || len(after.Tests) < len(failing)) {
		return false, nil
	}
	if after.Finished() && !failAlike(before, after) {
		// They may need the tests that run before them, whatever the draft does.
		alone, err := tr.failuresAlone(ctx)
		if err != nil || !failAlike(before, alone) {
			return false, err
		}
	}
	tr.judge(before, after)
	tr.abridged = true
	tr.caveat("only the tests that failed before were run, so the patch may break others")
	return true, nil
}

// FailsAlike reports whether a run ended as an earlier one did, with no failure of another kind.
func FailsAlike(before, after *testrun.Report) bool {
	switch {
	case before.Status != after.Status:
		return false
	case before.Status == testrun.Incomplete: // every crash has the same gist
		return slices.Equal(crashes(before), crashes(after))
	}
	return before.Status != testrun.Failed || failAlike(after.Keep(among(before.Failures())), before)
}

// crashes returns the first words of each failure, less the numbers, since lines move.
func crashes(r *testrun.Report) (all []string) {
	const lines = 2
	for _, test := range r.Failures() {
		start := strings.SplitN(test.Message, "\n", lines+1)
		words := strings.FieldsFunc(strings.Join(start[:min(len(start), lines)], " "), unicode.IsDigit)
		all = append(all, test.Name+strings.Join(words, ""))
	}
	return all
}

func failAlike(a, b *testrun.Report) bool {
	gists := map[string]string{}
	for _, test := range b.Failures() {
		gists[test.Name] = gist(test)
	}
	return !slices.ContainsFunc(a.Failures(), func(test testrun.Test) bool {
		other, fails := gists[test.Name]
		return !fails || other != gist(test)
	})
}

// namedGoal is the trial where the user said what must pass, and nothing else may
// get worse.
func (tr *trial) namedGoal(ctx context.Context) error {
	before, err := tr.goalBaseline(ctx)
	if err != nil {
		return err
	}
	// A control run sees what the sandbox withholds, so it is never of a model's test.
	if tr.pinned == nil {
		if _, err := tr.excuse(ctx, tr.goalSuite(), before, nil); err != nil {
			return err
		}
	}
	after, err := tr.target.run(func(suite *testrun.Suite, only []testrun.Test) (*testrun.Report, error) {
		return tr.runPatched(ctx, suite, only)
	})
	if err != nil {
		return err
	}
	// A patch that does not build has a verdict, whatever tests it would bring.
	if tests := tr.target.tests; tests.awaited && tr.whole.Finished() {
		if err := tests.checkKnown(tr.target.suite, tr.whole); err != nil {
			return err
		}
	}
	tr.judge(before, after)
	tr.fixed = tr.comparison.fixed
	if tr.verdict != proposal.Passes {
		tr.caveat("only the goal was run, so the patch may break other tests")
		return nil
	}
	if err := tr.restOfSuite(ctx); err != nil {
		return err
	}
	return tr.recheckFailures(ctx)
}

// restOfSuite takes back the pass of a named goal if anything got worse.
func (tr *trial) restOfSuite(ctx context.Context) error {
	goalBefore, goalAfter := tr.before, tr.after
	switch err := tr.wholeSuite(ctx); {
	case errors.Is(err, testrun.ErrNoSuite), err == nil && tr.verdict == proposal.NotTested:
		tr.judge(goalBefore, goalAfter)
		tr.caveat("no tests were found, so only the goal was run")
		return nil
	case keepsFromRunning(err):
		tr.caveat("only the goal was run, because " + tr.portable(err.Error()))
		return nil
	case err != nil:
		return err
	}
	if tr.verdict == proposal.Breaks || tr.verdict == proposal.DropsTests {
		if tr.broken != nil {
			tr.relevant = tr.after.Keep(among(tr.broken))
		}
		return nil
	}
	tr.relevant = tr.after.Keep(tr.target.tests.matches)
	if failing := tr.relevant.Failures(); failing != nil {
		tr.verdict, tr.fixed = proposal.NoChange, nil
		tr.reason = "it passes alone, but fails in the whole suite: " + List(names(failing))
		return nil
	}
	tr.verdict, tr.reason = proposal.Passes, ""
	tr.noteOldFailures()
	return nil
}

// wholeSuite judges the draft on every test.
func (tr *trial) wholeSuite(ctx context.Context) error {
	before, err := tr.wholeBaseline(ctx)
	if err != nil {
		return err
	}
	if tr.whole == nil { // else the goal could not be picked out of it
		if _, err := tr.runPatched(ctx, tr.found[All].suite, nil); err != nil {
			return err
		}
	}
	after, err := tr.recheckBroken(ctx, before, tr.whole)
	if err != nil {
		return err
	}
	tr.judge(before, after)
	return nil
}
