package trial

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial/verdict"
	"countersign/internal/phrase"
	"countersign/internal/safetext"
	"countersign/internal/state"
)

// maxOffered is the most things that a user is asked to open at once.
const maxOffered = 5

// errOpened means that the user has opened the sandbox, so all runs so far are
// out of date.
var errOpened = errors.New("the sandbox has been opened")

var errNoTimeForControl = errors.New("there is no time for a control run")

// beside is work to do while a control runs, and when to give that up. Either may be zero.
type beside struct {
	work     func()
	deadline time.Time
}

// findBlind returns the tests of a run with no patch that the sandbox alone breaks, and
// offers to open what they need.
func (t *Tester) findBlind(ctx context.Context, suite *testrun.Suite, report *testrun.Report, q question, meanwhile beside) ([]verdict.Blind, error) {
	bounded := ctx
	if !meanwhile.deadline.IsZero() {
		var cancel context.CancelFunc
		bounded, cancel = context.WithDeadline(ctx, meanwhile.deadline)
		defer cancel()
	}
	var known, fresh []finding
	done := make(chan error)
	go func() {
		var err error
		known, fresh, err = t.controls.find(bounded, suite, report, q)
		done <- err
	}()
	if meanwhile.work != nil {
		meanwhile.work()
	}
	wait := t.Progress.Wait("checking that the sandbox is not the cause")
	err := <-done
	if wait.Done(); err != nil {
		return nil, cmp.Or(ctx.Err(), errNoTimeForControl) // a control fails only if its context ends
	}
	for _, f := range fresh {
		if err := t.offerToOpen(ctx, f); err != nil {
			return nil, err
		}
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

func (f finding) blind() verdict.Blind {
	return verdict.Blind{Tests: f.tests, Why: f.sentence(), Cure: f.cure()}
}

func (f finding) names() string {
	var all []string
	for _, t := range f.needs {
		if t.isVariable {
			all = append(all, "the variable "+t.name)
		} else {
			all = append(all, t.name)
		}
	}
	return phrase.List(all)
}

func (f finding) sentence() string {
	if f.loading {
		return "the tests do not load in the sandbox, which withholds " + f.names()
	}
	own := testrun.Own(f.tests)
	has := func(outcome testrun.Outcome) bool {
		return slices.ContainsFunc(own, func(test testrun.Test) bool { return test.Outcome == outcome })
	}
	var what string
	switch {
	case has(""):
		return "some tests exist only outside the sandbox, which withholds " + f.names()
	case has(testrun.Fail):
		what = phrase.TestsThat(len(own), "fails", "fail")
	case has(testrun.Pass):
		what = phrase.TestsThat(len(own), "passes", "pass")
	default:
		what = phrase.TestsThat(len(own), "is", "are") + " skipped"
	}
	return fmt.Sprintf("%s only in the sandbox, which withholds %s: %s", what, f.names(), phrase.List(testrun.Names(own)))
}

func (f finding) cure() string {
	var settings []string
	w := withheldOf(f.needs)
	if w.Paths != nil {
		settings = append(settings, "sandbox.read: ["+phrase.List(w.Paths)+"]")
	}
	if w.Variables != nil {
		settings = append(settings, "sandbox.env: ["+phrase.List(w.Variables)+"]")
	}
	return "to open that, put " + strings.Join(settings, " and ") + " in your own config"
}

func openedFile(dir state.Dir) string { return dir.Path("opened.json") }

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
	opened, err := readOpened(t.State)
	if err != nil {
		return err
	}
	data, err := json.Marshal(sandbox.Withheld{Paths: append(opened.Paths, w.Paths...), Variables: append(opened.Variables, w.Variables...)})
	if err != nil {
		return err
	}
	if err := state.WriteFile(openedFile(t.State), data); err != nil {
		return fmt.Errorf("cannot keep your answer: %w", err)
	}
	t.Progress.Notice("opened; to close it again, delete %s", openedFile(t.State))
	t.Box.Open(w)
	t.runs = nil
	return errOpened
}

// readOpened returns what the user has opened for this workspace.
func readOpened(dir state.Dir) (opened sandbox.Withheld, err error) {
	data, err := os.ReadFile(openedFile(dir))
	if err == nil {
		err = json.Unmarshal(data, &opened)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return opened, fmt.Errorf("cannot read %s: %w; delete it, and you will be asked again", openedFile(dir), err)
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
