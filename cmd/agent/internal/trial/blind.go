package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial/verdict"
	"countersign/internal/phrase"
)

// errNoTimeForControl means that a control run was given up at its deadline.
var errNoTimeForControl = errors.New("there is no time for a control run")

// sideWork is work to do while a control run goes on, and the deadline of that run. Either may be zero.
type sideWork struct {
	work     func() (givesUp bool) // true ends the control run
	deadline time.Time
}

// findBlind returns the blind tests of an unpatched run, and offers to open what they need.
// The error wraps ErrWithheld if the goal itself is blind, or if the tests do not even load.
func (t *Tester) findBlind(ctx context.Context, suite *testrun.Suite, report *testrun.Report, q controlQuery, meanwhile sideWork) ([]verdict.Blind, error) {
	bounded, giveUp := context.WithCancel(ctx)
	defer giveUp()
	if !meanwhile.deadline.IsZero() {
		var cancel context.CancelFunc
		bounded, cancel = context.WithDeadline(bounded, meanwhile.deadline)
		defer cancel()
	}
	var known, fresh []finding
	var control errgroup.Group
	control.Go(func() (err error) {
		known, fresh, err = t.controls.find(bounded, suite, report, q)
		return err
	})
	if meanwhile.work != nil && meanwhile.work() {
		giveUp()
	}
	wait := t.Progress.Wait("checking that the sandbox is not the cause")
	err := control.Wait()
	wait.Done()
	if err != nil {
		return nil, cmp.Or(ctx.Err(), errNoTimeForControl) // a control run fails only if its context ends
	}
	for _, f := range fresh {
		if err := t.offerToOpen(ctx, f); err != nil {
			return nil, err
		}
	}
	if f := t.controls.connecting; f.connects != nil {
		t.controls.connecting = finding{}
		if err := t.offerToOpen(ctx, f); err != nil {
			return nil, err
		}
		t.Progress.Notice("%s; %s", f.sentence(), f.cure())
	}
	var blind []verdict.Blind
	for _, f := range slices.Concat(known, fresh) {
		if f.loading || q.isGoal {
			return nil, fmt.Errorf("%w: %s; %s", ErrWithheld, f.sentence(), f.cure())
		}
		blind = append(blind, f.blind())
	}
	for _, f := range fresh {
		t.Progress.Notice("%s; %s", f.sentence(), f.cure())
	}
	return blind, nil
}

// findMoreBlind looks for blind tests among those that the verdict is about to excuse: tests
// that are skipped, and tests outside a named goal that fail with or without the patch.
func (tr *trial) findMoreBlind(ctx context.Context, j verdict.Judgement) error {
	if !j.OnSuite {
		return nil
	}
	stillRed := testrun.Filter(j.Before.FailedSteps(), testrun.Among(j.After.FailedSteps()))
	onlyStepsFail := stillRed != nil && j.After.Count(testrun.Fail) == 0
	if !j.Met && !onlyStepsFail {
		return nil
	}
	excused := slices.Concat(testrun.Except(j.Before.Failures(), testrun.Among(j.Fixed)), stillRed)
	blind, err := tr.blindIn(ctx, tr.base.suite, j.Before, excused)
	if errors.Is(err, ErrWithheld) {
		tr.facts = tr.facts.WithSuite(verdict.Result{Unknown: strings.TrimPrefix(err.Error(), ErrWithheld.Error()+": ")})
		return nil
	}
	tr.facts = tr.facts.WithBlind(blind...)
	return err
}

// blindIn returns the blind tests among some failures of an unpatched run, and among its
// skipped tests. The error wraps ErrWithheld if the tests do not even load.
func (tr *trial) blindIn(ctx context.Context, suite *testrun.Suite, report *testrun.Report, failures []testrun.Test) (blind []verdict.Blind, err error) {
	defer tr.Progress.Wait("checking that the sandbox hides no test").Done()
	known, fresh, err := tr.controls.find(ctx, suite, report, controlQuery{about: slices.Concat(failures, report.With(testrun.Skip))})
	if err != nil {
		return nil, err
	}
	for _, f := range slices.Concat(known, fresh) {
		if f.loading {
			return nil, fmt.Errorf("%w: %s; %s", ErrWithheld, f.sentence(), f.cure())
		}
		blind = append(blind, f.blind())
		failures = testrun.Except(failures, testrun.Among(f.tests))
	}
	return append(blind, blindByDenial(tr.Box, failures)...), nil
}

// blindByDenial returns the failures whose output shows that the sandbox denied them
// something. That covers what no control run opens, such as the network.
func blindByDenial(box Box, failures []testrun.Test) (blind []verdict.Blind) {
	var cure string
	tests := testrun.Filter(testrun.WithoutEchoes(failures), func(test testrun.Test) bool {
		denial := box.ExplainDenial(test.Message + "\n" + test.Output)
		if denial != "" {
			cure = denial
		}
		return denial != ""
	})
	if tests == nil {
		return nil
	}
	why := phrase.TestsThat(len(tests), "fails", "fail") + " on something that the sandbox denies: " + phrase.List(testrun.Names(tests))
	return []verdict.Blind{{Tests: tests, Why: why, Cure: cure}}
}
