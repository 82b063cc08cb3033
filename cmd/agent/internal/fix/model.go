package fix

import (
	"context"
	"errors"

	"countersign/cmd/agent/internal/chat"
	"countersign/cmd/agent/internal/trial"
)

// maxAttempts is how often a model may start on one failure. Each attempt has
// other suspects.
const maxAttempts = 3

// A Model is a model as an engine.
type Model struct {
	// Connect makes it ready to be sent code.
	Connect func(context.Context) error
	// Attempt has it write drafts until one mends something, or it gets nowhere.
	Attempt func(context.Context, chat.Task) (chat.Ending, error)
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
	err = f.attempts(ctx)
	if reason := f.ending.Reason; reason != "" {
		f.Console.Stream("\n" + reason)
		f.Console.EndStream(reason)
	}
	switch {
	case !auto, f.Proposer.Best().Achieved(), errors.Is(err, context.Canceled), errors.Is(err, trial.ErrChanged):
		return false, err
	case f.ending.Outcome == TestIsWrong:
		return false, err // a search would bend the code to fit that test
	case err != nil:
		f.Console.Notice("%v; using the built-in search", err)
	default:
		f.Console.Notice("the model found no fix; using the built-in search")
	}
	return true, err
}

// attempts goes on while the model makes progress, or has attempts left.
func (f *Fix) attempts(ctx context.Context) error {
	for n, first := 0, true; n < maxAttempts; first = false {
		e, err := f.locate(ctx, first)
		if err != nil {
			return err
		}
		ending, err := f.Model.Attempt(ctx, chat.Task{Evidence: e.Evidence, Base: e.draft, Hint: f.Hint, Attempt: n, Page: e.pages, FormCounts: f.Tester.Goal.Command != nil})
		e.pages++
		f.ending.Reason = ending.Reason
		switch {
		case errors.Is(err, chat.ErrNoCallsLeft):
			return nil
		case err != nil:
			return err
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
