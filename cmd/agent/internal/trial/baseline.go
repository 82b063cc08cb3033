package trial

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial/verdict"
)

// A Baseline is the goal, and what the unpatched code did with it. It never changes.
type Baseline struct {
	// Failure is the run of the goal, without its blind tests.
	Failure *testrun.Report

	facts      verdict.Baseline
	controlled bool           // its failures need no further control run
	suite      *testrun.Suite // every test; nil if there are none beside the goal's command
	command    *testrun.Suite // the goal's command; nil if it has none
	named      selection
	unfixed    draft.Draft           // adds the goal's tests; empty unless a model wrote them
	traced     func() testrun.Traced // waits for the trace that began beside the run; may be nil
}

// HasBlindTests reports whether some test fails only in the sandbox.
func (b *Baseline) HasBlindTests() bool { return b.facts.Blind != nil }

// Unrun says why no patch can meet a named goal, since its tests do not run. Else it returns "".
func (b *Baseline) Unrun() string {
	tests := b.facts.Tests.Report
	if tests == nil || !tests.Finished() {
		return ""
	}
	return b.facts.Goal.Unrun(tests)
}

// goalSuite returns the suite that the goal's tests belong to.
func (b *Baseline) goalSuite() *testrun.Suite {
	if b.command != nil && b.named.names == nil {
		return b.command
	}
	return b.suite
}

// runNamed runs a named goal on a draft, and nothing else that can be left out.
func (b *Baseline) runNamed(ctx context.Context, run runFunc, patch draft.Draft) (results verdict.Results, err error) {
	if b.named.names != nil {
		report, err := run(ctx, job{suite: b.suite, patch: patch, only: b.named.only})
		if err != nil {
			return results, err
		}
		results.Tests.Report = report.Keep(b.named.matches)
	}
	if b.command != nil {
		report, err := run(ctx, job{suite: b.command, patch: patch})
		if err != nil {
			return results, err
		}
		results.Command.Report = asCommand(report)
	}
	return results, nil
}

// asCommand counts a command that exits with 0 as passed, even if it is a test runner
// that was told only to build. One whose tests are all skipped has shown nothing.
func asCommand(report *testrun.Report) *testrun.Report {
	onlyBuilt := report.Status == testrun.NoTests && len(report.Tests) == 0
	if onlyBuilt && report.ExitCode == 0 {
		report = new(*report)
		report.Status = testrun.Passed
	}
	return report
}

// Haste lets a caller start work on a failure before the control run has ended. That run
// looks for blind tests, and seldom finds any.
type Haste struct {
	// Meanwhile is called during the control run, with the report so far. It may call Trace.
	// If it knows why every test fails, it says so, and the control run is left to a trial that needs it.
	Meanwhile func(*testrun.Report) (explained bool)
	// ControlTime is how long the control run may take. If it needs more, it is left to the first trial.
	ControlTime time.Duration
}

// RunGoal runs the goal on the user's own code, and shows how it went. A name
// that matches no test gives an *UnknownTestError. Haste may be nil.
func (t *Tester) RunGoal(ctx context.Context, haste *Haste) (*Baseline, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return untilSettled(func() (*Baseline, error) {
		if err := t.refresh(ctx); err != nil {
			return nil, err
		}
		first, err := t.runUnpatched(ctx, t.runs.again, haste != nil && !t.Box.Shared())
		if err != nil {
			return nil, err
		}
		if first.traced != nil {
			defer first.traced()
		}
		t.show(All, first.Failure)
		if err := t.offerServices(ctx, first.Failure); err != nil {
			return nil, err
		}
		t.setBaseline(first)
		base, err := t.withoutBlind(ctx, *first, haste.during(t, first.Failure))
		if errors.Is(err, errNoTimeForControl) {
			base = first
			err = nil
		}
		t.setBaseline(base)
		tellsCauses := haste != nil // such a caller names what the sandbox denies, along with the other causes
		if err != nil || tellsCauses {
			return base, err
		}
		if !base.HasBlindTests() {
			t.ShowDenial(base.Failure)
		}
		return base, err
	})
}

// during returns the work to do during the control runs of a failure. It runs without the tester's lock.
func (h *Haste) during(t *Tester, failure *testrun.Report) sideWork {
	if h == nil {
		return sideWork{}
	}
	return sideWork{deadline: time.Now().Add(h.ControlTime), work: sync.OnceValue(func() bool {
		t.mu.Unlock()
		defer t.mu.Lock()
		return h.Meanwhile(failure)
	})}
}

// currentBaseline returns the baseline of the workspace as it is, from earlier runs where there are any.
// It must follow refresh.
func (t *Tester) currentBaseline(ctx context.Context) (*Baseline, error) {
	if t.baseline != nil && t.baseline.controlled {
		return t.baseline, nil
	}
	if r := t.pinned; r != nil {
		report, err := t.runs.once(ctx, job{suite: r.suite, patch: r.patch, only: r.Report.Tests})
		if err == nil {
			t.setBaseline(r.baseline(report, t.Checks()))
		}
		return t.baseline, err
	}
	base, err := t.runUnpatched(ctx, t.runs.once, false)
	if err == nil {
		base, err = t.withoutBlind(ctx, *base, sideWork{})
	}
	if err == nil {
		t.setBaseline(base)
	}
	return base, err
}

// runUnpatched finds the goal's tests, and runs them.
func (t *Tester) runUnpatched(ctx context.Context, run runFunc, traces bool) (b *Baseline, err error) {
	b = &Baseline{}
	b.facts.Goal = verdict.Goal{HasCommand: t.Goal.Command != nil, Checks: t.Checks()}
	if t.Goal.Command != nil {
		if b.command, err = t.Suite(commandScope); err != nil {
			return nil, err
		}
	}
	if t.Goal.scope() == commandScope {
		b.suite, _ = t.Suite(All) // a trial reports any error, once it needs the suite
	} else if b.suite, err = t.agreedSuite(ctx, All); err != nil {
		return nil, err
	}
	if !t.Goal.Named() {
		b.Failure, err = t.runs.own(ctx, run, b.suite, nil)
		b.facts.Suite.Report = b.Failure
		return b, err
	}
	if t.Goal.Tests != nil {
		finder := testFinder{runs: t.runs, run: run, suite: b.suite, coming: t.Goal.Coming}
		if traces {
			finder.narrowed = func(only []testrun.Test) { b.traced = t.runs.traceEarly(ctx, b.suite, only) }
		}
		b.named, b.facts.Tests.Report, err = finder.find(ctx, t.Goal.Tests)
		b.facts.Goal.Tests = b.named.names
	}
	if b.command != nil && err == nil {
		var report *testrun.Report
		if report, err = t.runs.own(ctx, run, b.command, nil); err == nil {
			b.facts.Command.Report = asCommand(report)
		}
	}
	if err != nil && b.traced != nil {
		b.traced() // no run may outlast this call
	}
	b.Failure = b.facts.Named()
	if b.named.awaited {
		b.Failure = t.runs.recall(job{suite: b.suite}).latest
	}
	return b, err
}

// withoutBlind returns the baseline with its blind tests set aside.
// If the user named such a test, that is an error.
func (t *Tester) withoutBlind(ctx context.Context, b Baseline, meanwhile sideWork) (*Baseline, error) {
	b.controlled = true
	if !b.facts.Goal.Named() {
		blind, err := t.findBlind(ctx, b.suite, b.Failure, controlQuery{about: failuresToCheck(b.Failure)}, meanwhile)
		if err != nil {
			return nil, err
		}
		b.facts = b.facts.WithBlind(blind...)
		b.Failure = b.facts.Visible(b.Failure)
		return &b, nil
	}
	parts := []struct {
		suite  *testrun.Suite
		report *testrun.Report
		only   []testrun.Test
	}{{b.suite, b.facts.Tests.Report, b.named.only}, {b.command, b.facts.Command.Report, nil}}
	for _, part := range parts {
		if part.report == nil {
			continue
		}
		q := controlQuery{about: slices.Concat(failuresToCheck(part.report), part.report.With(testrun.Skip)), only: part.only, isGoal: true}
		if _, err := t.findBlind(ctx, part.suite, part.report, q, meanwhile); err != nil {
			return nil, err
		}
	}
	return &b, nil
}
