package fix

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"countersign/cmd/agent/internal/cause"
	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/progress"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/proposal"
)

// ErrSetUp is wrapped when all that fails does so for want of something on this machine.
var ErrSetUp = errors.New("the tests fail because of the set-up, so no code was changed")

// named is what is known of the causes.
type named struct {
	latest  *situation
	isStale bool     // something has been learnt since its causes were named
	said    []string // the causes that the user has been told of
}

// A situation is the best draft so far, what still fails with it, and why.
type situation struct {
	patch  draft.Draft
	report *testrun.Report
	causes []cause.Cause
	parts  map[string]*focus
}

// A focus is some causes of a situation, as if nothing else failed.
type focus struct {
	patch  draft.Draft
	report *testrun.Report
	causes []cause.Cause
	others []testrun.Test // the failures that are left out
}

// current returns the situation of the best draft.
func (f *Fix) current(ctx context.Context) *situation {
	patch, report := f.Tester.Unfixed(), f.goal
	if best := f.Proposer.Best(); best != nil && best.Verdict == proposal.Improves {
		patch, report = best.Draft, best.Report
	} else if f.followed != nil {
		patch, report = f.followed.Draft, f.followed.Report
	}
	last := f.causes.latest
	if last == nil || last.report != report {
		last = &situation{patch: patch, report: report, parts: map[string]*focus{}}
	}
	if f.causes.isStale || last != f.causes.latest {
		last.causes = f.inquiry.Causes(ctx, patch, report)
	}
	f.causes.latest, f.causes.isStale = last, false
	return last
}

// focusOn returns the same report for the same failures, since traces and workers are kept by report.
func (s *situation) focusOn(causes []cause.Cause) *focus {
	wanted := cause.FailuresOf(causes)
	part := &focus{patch: s.patch, report: s.report, causes: causes}
	isWanted := testrun.Among(wanted)
	for _, c := range s.causes {
		if !slices.ContainsFunc(causes, func(other cause.Cause) bool { return other.Text == c.Text }) {
			part.others = append(part.others, c.Failures...)
		}
	}
	if part.others == nil {
		return part
	}
	key := strings.Join(slices.Sorted(slices.Values(testrun.Names(wanted))), "\n")
	if known := s.parts[key]; known != nil {
		part.report = known.report
		return part
	}
	isOther := func(t testrun.Test) bool { return t.Outcome == testrun.Fail && !isWanted(t) }
	part.report = s.report.Without(isOther)
	if onlyTestsAreWanted := !isWanted(testrun.Test{}); onlyTestsAreWanted {
		part.report = s.report.Keep(func(t testrun.Test) bool { return !isOther(t) })
	}
	s.parts[key] = part
	return part
}

// mendable returns the causes that an engine may work on.
func (f *Fix) mendable(ctx context.Context) []cause.Cause {
	return slices.DeleteFunc(slices.Clone(f.current(ctx).causes), func(c cause.Cause) bool { return c.Kind == cause.SetUp || f.needsEditTests(c) })
}

// needsEditTests reports whether only a change to the tests can mend a cause, and that is not allowed.
func (f *Fix) needsEditTests(c cause.Cause) bool {
	if f.Guard.EditTests {
		return false
	}
	usesOldName := c.Renamed && f.change.staleTests != nil
	return c.Kind == cause.Outdated || usesOldName
}

// isDone reports whether the engines have nothing left to do.
func (f *Fix) isDone(ctx context.Context) bool {
	if f.Proposer.Best().Achieved() {
		return true
	}
	return len(f.current(ctx).causes) > 0 && len(f.mendable(ctx)) == 0
}

// findCauses makes the runs that tell the causes apart, and names them. It fails if all are the set-up.
func (f *Fix) findCauses(ctx context.Context) error {
	if f.Proposer.Best().Achieved() {
		return nil
	}
	if err := f.findCulprit(ctx); err != nil {
		return err
	}
	if err := f.findSilentServices(ctx); err != nil {
		return err
	}
	now := f.current(ctx)
	f.sayCauses(now.causes)
	if c := f.change.culprit; c != nil {
		f.Progress.Step("culprit", c.Found())
	}
	setUp := cause.Of(now.causes, cause.SetUp)
	if setUp == nil && !f.ending.HasBlindTests {
		f.Tester.ShowDenial(now.report)
	}
	isAllSetUp := setUp != nil && len(setUp) == len(now.causes)
	if !isAllSetUp || f.Proposer.Best() != nil {
		return nil
	}
	return fmt.Errorf("%w: %s", ErrSetUp, setUp[0].Text)
}

func (f *Fix) findSilentServices(ctx context.Context) error {
	const slack = 20 * time.Second
	now := f.current(ctx)
	if now.report.Unreached == nil {
		return nil
	}
	defer f.Progress.Wait("checking what the tests connect to").Done()
	f.causes.isStale = true
	return f.inquiry.FindSilentServices(ctx, now.causes, now.report, func(tests []testrun.Test) ([]string, error) {
		report, err := f.Tester.Screener()(ctx, now.patch, tests, 3*now.report.Elapsed+slack)
		if err != nil {
			return nil, err
		}
		return report.Unreached, nil
	})
}

// sayCauses tells the user of each cause once.
func (f *Fix) sayCauses(causes []cause.Cause) {
	for _, c := range causes {
		if f.Bug == "" && !slices.Contains(f.causes.said, c.Text) { // a report's cause is its own test
			f.causes.said = append(f.causes.said, c.Text)
			f.Progress.Send(progress.Cause{Kind: string(c.Kind), Text: c.String()})
		}
	}
}

// sayWhatIsLeft names the causes that the best draft leaves, and the flag that would mend them.
func (f *Fix) sayWhatIsLeft(ctx context.Context) {
	if f.Proposer.Best().Achieved() || ctx.Err() != nil {
		return
	}
	now := f.current(ctx)
	if best := f.Proposer.Best(); best != nil && best.Verdict == proposal.Improves {
		for _, c := range now.causes {
			f.Progress.Step("left", c.String())
		}
	}
	meantButRed := f.Keep && cause.Of(now.causes, cause.Outdated, cause.YourChange, cause.Fault) != nil
	if meantButRed && !f.Guard.EditTests {
		f.Progress.Notice("your change is kept; to bring what the tests expect up to date, run this again with --keep --edit-tests")
		f.ending.HasNextStep = true
	}
}
