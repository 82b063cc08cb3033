package fix

import (
	"context"
	"errors"
	"fmt"

	"countersign/cmd/agent/internal/assist/chat"
	"countersign/cmd/agent/internal/engine"
	"countersign/cmd/agent/internal/engine/bugtest"
	"countersign/cmd/agent/internal/locate"
	"countersign/cmd/agent/internal/trial"
)

// Engines says which engines may write drafts.
type Engines string

// The choices.
const (
	Auto       Engines = "auto" // the model, with the search beside it and after it
	ModelOnly  Engines = "model"
	SearchOnly Engines = "search"
)

// maxAttempts is how often a model may start on one failure. Each attempt has
// other suspects.
const maxAttempts = 3

// A Model is the engines that need one.
type Model struct {
	Functions engine.Engine
	Lines     engine.Engine
	// TestFor returns the engine that writes a test for a report.
	TestFor func(report string, example bugtest.Example) engine.Engine
	// Explain has the model say what is wrong.
	Explain func(ctx context.Context, evidence *locate.Evidence, hint string) error

	// Connect makes the model ready to be sent code.
	Connect func(context.Context) error
	// IsSmall reports whether it does better with single lines than with a function.
	IsSmall func() bool
	// Required says that the user named it, and so expects it to be used.
	Required bool
}

// askModel also reports whether the search should have its turn next.
func (f *Fix) askModel(ctx context.Context) (searchNext bool, err error) {
	if err := f.Model.Connect(ctx); err != nil {
		mayDoWithout := f.Engines == Auto && !f.Model.Required
		if !mayDoWithout || errors.Is(err, context.Canceled) {
			return false, err
		}
		if f.maySearch(ctx) {
			err = fmt.Errorf("%w; using the built-in search", err)
		}
		f.Progress.Notice("%v", err)
		return true, nil
	}
	early, err := f.attemptsWithSearch(ctx)
	f.modelIsStuck = err == nil
	err = f.noteSurrender(err)
	switch {
	case early.found != nil && f.Proposer.Best().Achieved() && f.needsNoSearch(ctx):
		return false, f.chooseBetween(ctx, *early.found, early.passed)
	case f.Engines != Auto, f.needsNoSearch(ctx), errors.Is(err, trial.ErrChanged):
		return false, err
	case !f.maySearch(ctx):
		return !errors.Is(err, context.Canceled), err // there may still be a last resort
	case f.ending.Outcome == TestIsWrong:
		return false, err // a search would bend the code to fit that test
	case err != nil && !errors.Is(err, context.Canceled):
		f.Progress.Notice("%v; using the built-in search", err)
	case err == nil && early.found == nil && !f.Proposer.Best().Achieved():
		f.Progress.Notice("the model found no fix; using the built-in search")
	}
	if early.found == nil {
		return !errors.Is(err, context.Canceled), err
	}
	// The edit has had its trial, so it is filed even after Ctrl-C.
	f.ending.Tried = early.tried
	_, err = f.take(context.WithoutCancel(ctx), *early.found)
	return false, err
}

// chooseBetween keeps the model's passing patch, unless the search's has milder effects. If
// they differ on a call, the one that is kept says so.
func (f *Fix) chooseBetween(ctx context.Context, searched engine.Draft, tried *trial.TriedPatch) error {
	models := f.Proposer.best()
	if searched.Key() == models.Draft.Key() || tried.Verdict != models.Verdict {
		return nil
	}
	if tried.Compared.IsMilderThan(models.Compared) {
		searched.Caveats = []string{f.Tester.Compare(ctx, models.Draft, tried).Question("the model's")}
		_, err := f.take(ctx, searched)
		f.Proposer.preferPending()
		return err
	}
	if differences := f.Tester.Compare(ctx, searched.Draft, models.TriedPatch); differences != nil && len(differences.Shown) > 0 {
		f.Proposer.addCaveat(models, differences.Question(searched.Found.Text))
	}
	return nil
}

// noteSurrender returns the error of a model's engine, unless it is only an end: the model
// has given up, or has no calls left.
func (f *Fix) noteSurrender(err error) error {
	if errors.Is(err, chat.ErrNoCallsLeft) {
		return nil
	}
	surrender, gaveUp := errors.AsType[*engine.Surrender](err)
	if !gaveUp {
		return err
	}
	f.ending.Reason = surrender.Reason
	f.ending.Outcome = GaveUp
	if surrender.BlamesTest {
		f.ending.Outcome = TestIsWrong
	}
	f.Progress.Words("\n" + surrender.Reason)
	f.Progress.Answer(surrender.Reason)
	return nil
}

// attemptsWithSearch makes the model's attempts. In auto, the search has its first
// seconds beside them, and if it finds a patch the model's time is limited.
func (f *Fix) attemptsWithSearch(ctx context.Context) (*earlySearch, error) {
	if f.Engines != Auto || !f.maySearch(ctx) {
		return &earlySearch{}, f.attempts(ctx, ctx)
	}
	task, err := f.nextTask(ctx, true)
	if err != nil {
		return &earlySearch{}, err
	}
	asking, timeUp := context.WithCancel(ctx)
	defer timeUp()
	early := f.searchEarly(ctx, task, timeUp)
	defer early.stop()
	return early, f.attempts(ctx, asking)
}

// attempts goes on while the model makes progress, or has attempts left. The end
// of asking stops a wait for the model, but not the trial of what it has written.
func (f *Fix) attempts(ctx, asking context.Context) error {
	hurry := true
	for misses := 0; misses < maxAttempts; hurry = false {
		engines := []engine.Engine{f.Model.Functions}
		if misses > 0 || f.Model.IsSmall() {
			engines = []engine.Engine{f.Model.Lines, f.Model.Functions}
		}
		before := f.Proposer.Best()
		for _, e := range engines {
			task, err := f.nextTask(ctx, hurry)
			if err != nil {
				return err
			}
			task.Attempt = misses
			task.Asking = asking
			if err := f.drive(ctx, e, task); err != nil || f.isDone(ctx) {
				return err
			}
		}
		misses++
		if best := f.Proposer.Best(); best != before && best.Progress {
			misses = 0
		}
	}
	return nil
}
