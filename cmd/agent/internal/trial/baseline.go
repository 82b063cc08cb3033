package trial

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/patch"
	"countersign/cmd/agent/internal/testrun"
	"countersign/internal/snapshot"
)

// A baseline is what is known of one state of the workspace. Each run in it is
// made only when a verdict needs it.
type baseline struct {
	snapshot string
	whole    *testrun.Report            // of the suite, with no patch
	goal     *testrun.Report            // of a named goal, likewise
	early    func() testrun.Traced      // waits for the trace that began beside that run; may be nil
	alone    *testrun.Report            // of the tests that failed in whole, likewise
	checks   map[string]*testrun.Report // of each check, likewise

	tried     map[string]Result // by draft, in this turn
	rechecked bool              // the failures have been seen twice
	seen      map[sighting]testrun.Outcome
	flaky     map[string]bool

	controlled map[string]bool // the failing tests, and suites that do not load, that have had a control run
	confirmed  map[string]bool // those tests that failed there too
	findings   []finding       // what the sandbox broke
}

// A sighting is a test on one version of the code, in one kind of run. A test
// can depend on its command, or on the tests before it, without being flaky.
type sighting struct{ draft, run, test string }

func describeRun(suite *testrun.Suite, only []testrun.Test) string {
	words := suite.Command()
	if suite.CanPick(only) {
		words = slices.Concat(words, testrun.Groups(only), testrun.Keys(only))
	}
	return strings.Join(words, " ")
}

// refresh starts a new baseline if the workspace has changed.
func (t *Tester) refresh(ctx context.Context) error {
	if _, err := os.Stat(t.Project.Dir()); err != nil {
		return ErrMoved
	}
	if !t.opened {
		opened, err := t.readOpened()
		if err != nil {
			return err
		}
		t.Box.Open(opened)
		t.opened = true
	}
	taken, err := snapshot.Take(ctx, t.Project.Workspace, t.State)
	if err == nil && (t.base == nil || t.base.snapshot != taken) {
		t.base = &baseline{snapshot: taken, checks: map[string]*testrun.Report{}, tried: map[string]Result{}, seen: map[sighting]testrun.Outcome{}, flaky: map[string]bool{}, controlled: map[string]bool{}, confirmed: map[string]bool{}}
	}
	return err
}

// wholeBaseline returns the run of the whole suite with no patch.
func (t *Tester) wholeBaseline(ctx context.Context) (*testrun.Report, error) {
	if t.base.whole == nil {
		suite, err := t.agreedSuite(ctx, All)
		if err != nil {
			return nil, err
		}
		if t.base.whole, err = t.runOwn(ctx, suite, nil); err != nil {
			return nil, err
		}
		t.base.alone = nil
	}
	return t.base.whole, nil
}

// note records the outcomes of a run of draft.
func (b *baseline) note(draft patch.Draft, run string, report *testrun.Report) {
	if !report.Finished() {
		return
	}
	key := draft.Key()
	for _, test := range report.Tests {
		if test.Outcome == testrun.Skip {
			continue
		}
		at := sighting{key, run, test.Name}
		if was, seen := b.seen[at]; seen && was != test.Outcome {
			b.flaky[test.Name] = true
		}
		b.seen[at] = test.Outcome
	}
}

// Flaky returns the tests whose outcome has differed between two like runs of
// the same code, since the workspace last changed.
func (t *Tester) Flaky() []string {
	if t.base == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(t.base.flaky))
}
