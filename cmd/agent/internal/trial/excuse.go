package trial

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/sandbox"
	"countersign/cmd/agent/internal/testrun"
	"countersign/internal/safetext"
	"countersign/internal/state"
)

// maxOffered is the most things that a user is asked to open at once.
const maxOffered = 5

// ErrWithheld is wrapped when the tests load only with something that the
// sandbox withholds.
var ErrWithheld = errors.New("the tests do not load in the sandbox")

// errOpened means that the user has opened the sandbox, so all runs so far are
// out of date.
var errOpened = errors.New("the sandbox has been opened")

// excuse finds which failures of a run with no patch are the sandbox's doing, and
// returns the report without them. Meanwhile, which may be nil, is called while
// the control runs.
func (t *Tester) excuse(ctx context.Context, suite *testrun.Suite, report *testrun.Report, meanwhile func(*testrun.Report)) (*testrun.Report, error) {
	report = t.base.withoutExcused(report, nil)
	unchecked := report.Without(func(test testrun.Test) bool { return t.base.controlled[test.Name] })
	stopped := report.Status == testrun.BuildError || report.Status == testrun.Incomplete
	suspect := unchecked.Count(testrun.Fail) > 0 || stopped && !t.base.controlled[suite.Name()]
	if !suspect || report.Status == testrun.TimedOut {
		return report, nil
	}
	things := thingsOf(t.Box.Withheld())
	if len(things) == 0 {
		return report, nil
	}
	var found finding
	done, c := make(chan error), t.newControl(suite, unchecked)
	go func() {
		var err error
		found, err = c.find(ctx, things)
		done <- err
	}()
	if meanwhile != nil {
		meanwhile(report)
	}
	wait := t.Console.Wait("checking that the sandbox is not the cause")
	err := <-done
	if wait.Done(); err != nil {
		return nil, err
	}
	if !found.loading {
		t.base.controlled[suite.Name()] = stopped
		for _, test := range c.failing {
			t.base.controlled[test.Name], t.base.confirmed[test.Name] = true, c.confirmed
		}
	}
	if found.isEmpty() {
		return report, nil
	}
	if err := t.offerToOpen(ctx, found); err != nil {
		return nil, err
	}
	if found.loading {
		return nil, fmt.Errorf("%w, which withholds %s; %s", ErrWithheld, found.names(), found.cure())
	}
	t.Console.Notice("%s; %s", found.sentence(), found.cure())
	t.base.findings = append(t.base.findings, found)
	return t.base.withoutExcused(report, nil), nil
}

// withoutExcused leaves out the tests that the sandbox breaks, however they did.
// Others are tests that are known not to be among them.
func (b *baseline) withoutExcused(report *testrun.Report, others []testrun.Test) *testrun.Report {
	var excused []testrun.Test
	for _, f := range b.findings {
		excused = append(excused, f.tests...)
	}
	if excused == nil {
		return report
	}
	// An excused case may have changed its name. Another case of its function cannot
	// stand in for it if that one passes, is known, or failed in a control run too.
	byName, isOther := among(excused), among(others)
	candidates := slices.DeleteFunc(slices.Clone(report.Tests), func(test testrun.Test) bool {
		return !byName(test) && (test.Outcome != testrun.Fail || isOther(test) || b.controlled[test.Name])
	})
	isExcused := standsFor(excused, &testrun.Report{Tests: candidates})
	if !slices.ContainsFunc(report.Tests, isExcused) {
		return report
	}
	return report.Without(isExcused)
}

// Excused reports whether some test fails only in the sandbox.
func (t *Tester) Excused() bool { return t.base != nil && len(t.base.findings) > 0 }

func (f finding) names() string {
	var all []string
	for _, t := range f.needs {
		if t.isVariable {
			all = append(all, "the variable "+t.name)
		} else {
			all = append(all, t.name)
		}
	}
	return List(all)
}

func (f finding) sentence() string {
	if f.loading {
		return fmt.Sprintf("%v, which withholds %s", ErrWithheld, f.names())
	}
	own := (&testrun.Report{Tests: f.tests}).OwnFailures()
	return fmt.Sprintf("%s only in the sandbox, which withholds %s: %s", testsThat(len(own), "fails", "fail"), f.names(), List(names(own)))
}

func (f finding) cure() string {
	var settings []string
	w := withheldOf(f.needs)
	if w.Paths != nil {
		settings = append(settings, "sandbox.read: ["+List(w.Paths)+"]")
	}
	if w.Variables != nil {
		settings = append(settings, "sandbox.env: ["+List(w.Variables)+"]")
	}
	return "to open that, put " + strings.Join(settings, " and ") + " in your own config"
}

func (t *Tester) openedFile() string { return t.State.Path("opened.json") }

// offerToOpen returns errOpened if the user agrees.
func (t *Tester) offerToOpen(ctx context.Context, f finding) error {
	if len(f.needs) > maxOffered {
		return nil
	}
	w := withheldOf(f.needs)
	detail := safetext.Line(f.sentence()) + "\nIf you open this, a model's patch can read it, and what tests print goes to the model:\n"
	for _, need := range f.needs {
		detail += "  " + safetext.Line(need.name) + "\n"
	}
	yes, err := t.Confirm(ctx, detail, "Open it to this workspace's tests, now and later?")
	if err != nil || !yes {
		return err
	}
	opened, err := t.readOpened()
	if err != nil {
		return err
	}
	data, err := json.Marshal(sandbox.Withheld{Paths: append(opened.Paths, w.Paths...), Variables: append(opened.Variables, w.Variables...)})
	if err != nil {
		return err
	}
	if err := state.WriteFile(t.openedFile(), data); err != nil {
		return fmt.Errorf("cannot keep your answer: %w", err)
	}
	t.Console.Notice("opened; to close it again, delete %s", t.openedFile())
	t.Box.Open(w)
	t.base, t.target = nil, nil
	return errOpened
}

// readOpened returns what the user has opened for this workspace.
func (t *Tester) readOpened() (opened sandbox.Withheld, err error) {
	data, err := os.ReadFile(t.openedFile())
	if err == nil {
		err = json.Unmarshal(data, &opened)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return opened, fmt.Errorf("cannot read %s: %w; delete it, and you will be asked again", t.openedFile(), err)
	}
	return opened, nil
}

// untilSettled does some runs again each time that the user opens the sandbox.
func untilSettled[T any](runs func() (T, error)) (T, error) {
	for {
		if result, err := runs(); !errors.Is(err, errOpened) {
			return result, err
		}
	}
}
