package fix

import (
	"context"
	"errors"

	"countersign/cmd/agent/internal/assist/chat"
	"countersign/cmd/agent/internal/engine/line"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial"
)

// maxAttempts is how often a model may start on one failure. Each attempt has
// other suspects.
const maxAttempts = 3

// An Asker puts requests to a model.
type Asker interface {
	// Attempt has it write drafts until one mends something, or it gets nowhere.
	Attempt(context.Context, chat.Task) (chat.Ending, error)
	// AskByLine has it write single lines.
	AskByLine(asker *line.Asker, work func() error) error
	// IsSmall reports whether it does better with single lines than with a function.
	IsSmall() bool
	// WriteTest has it write a test that shows a bug.
	WriteTest(context.Context, chat.TestTask) (chat.Ending, error)
	// Explain has it say what is wrong.
	Explain(context.Context, chat.Task) error
}

// A Model is a model as an engine.
type Model struct {
	Asker
	// Connect makes it ready to be sent code.
	Connect func(context.Context) error
	// Required says that the user named it, and so expects it to be used.
	Required bool
}

// askModel also reports whether the search should have its turn next.
func (f *Fix) askModel(ctx context.Context) (search bool, err error) {
	auto := f.Engine == Auto
	if err := f.Model.Connect(ctx); err != nil {
		if f.Model.Required || !auto || errors.Is(err, context.Canceled) {
			return false, err
		}
		f.Console.Notice("%v; using the built-in search", err)
		return true, nil
	}
	early, err := f.attemptsWithSearch(ctx)
	f.sayReason()
	switch {
	case !auto, f.Proposer.Best().Achieved(), errors.Is(err, trial.ErrChanged):
		return false, err
	case f.ending.Outcome == TestIsWrong:
		return false, err // a search would bend the code to fit that test
	case early.found != nil:
		if err != nil && !errors.Is(err, context.Canceled) {
			f.Console.Notice("%v; using the built-in search", err)
		}
		// The edit has had its trial, so it is filed even after Ctrl-C.
		return false, f.fileEdits(context.WithoutCancel(ctx), early.evidence, early.found)
	case errors.Is(err, context.Canceled):
		return false, err
	case err != nil:
		f.Console.Notice("%v; using the built-in search", err)
	default:
		f.Console.Notice("the model found no fix; using the built-in search")
	}
	return true, err
}

func (f *Fix) sayReason() {
	if reason := f.ending.Reason; reason != "" {
		f.Console.Stream("\n" + reason)
		f.Console.EndStream(reason)
	}
}

// attemptsWithSearch makes the model's attempts. In auto, the search has its first
// seconds beside them, and if it finds a patch the model's time is limited.
func (f *Fix) attemptsWithSearch(ctx context.Context) (*earlySearch, error) {
	if f.Engine != Auto || f.failure.Status == testrun.NoTests {
		return &earlySearch{}, f.attempts(ctx, ctx)
	}
	e, err := f.locate(ctx, true)
	if err != nil {
		return &earlySearch{}, err
	}
	asking, timeUp := context.WithCancel(ctx)
	defer timeUp()
	early := f.searchEarly(ctx, e, timeUp)
	err = f.attempts(ctx, asking)
	early.stop()
	return early, err
}

// attempts goes on while the model makes progress, or has attempts left. The end
// of asking stops a wait for the model, but not the trial of what it has written.
func (f *Fix) attempts(ctx, asking context.Context) error {
	lines := &lineAsker{Fix: f, asking: asking}
	for n, first := 0, true; n < maxAttempts; first = false {
		if n > 0 || f.Model.IsSmall() {
			if err := lines.nextRound(ctx, first); err != nil || f.Proposer.Best().Achieved() {
				return withoutLimit(err)
			}
		}
		e, err := f.locate(ctx, first)
		if err != nil {
			return err
		}
		ending, err := f.Model.Attempt(ctx, chat.Task{
			Evidence: e.Evidence, Base: e.patch, Helped: e.failure != f.failure, Hint: f.Hint, Attempt: n, Page: e.pages, Asking: asking,
			FormCounts: f.Tester.Goal.Command != nil,
		})
		e.pages++
		f.ending.Reason = ending.Reason
		switch {
		case err != nil:
			return withoutLimit(err)
		case ending.Outcome == chat.Achieved:
			return nil
		case ending.Outcome == chat.GaveUp:
			f.ending.Outcome = GaveUp
			return nil
		case ending.Outcome == chat.TestIsWrong:
			f.ending.Outcome = TestIsWrong
			return nil
		case ending.Outcome == chat.Improved:
			n = 0
		default:
			n++
		}
	}
	return nil
}

// withoutLimit takes the end of the model's calls for a plain miss.
func withoutLimit(err error) error {
	if errors.Is(err, chat.ErrNoCallsLeft) {
		return nil
	}
	return err
}
