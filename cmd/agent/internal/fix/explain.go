package fix

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"countersign/cmd/agent/internal/assist/chat"
	"countersign/cmd/agent/internal/locate"
	"countersign/cmd/agent/internal/run/testrun"
)

// What a diagnosis shows at most.
const (
	explainedSuspects = 3
	explainedLines    = 3 // of each
)

// Explain runs the goal, and tells what is known of its failure. It files nothing.
func (f *Fix) Explain(ctx context.Context) (Ending, error) {
	if err := f.runGoal(ctx); err != nil {
		return f.ending, err
	}
	f.ending.Outcome, f.ending.Failure = Explained, f.failure
	switch f.failure.Status {
	case testrun.Passed:
		f.ending.Outcome = NothingFails
		return f.ending, nil
	case testrun.NoTests:
		return Ending{}, testrun.ErrNoSuite
	}
	if err := f.findCulprit(ctx); err != nil {
		return f.ending, err
	}
	e, err := f.locate(ctx, false)
	if err != nil {
		return f.ending, err
	}
	suspects := e.Suspects()
	suspects = suspects[:min(len(suspects), explainedSuspects)]
	chat.ShowPlaces(f.Console, suspects)
	f.Console.Tell("\n" + diagnosis(e.Evidence, suspects))
	if f.Engine == SearchOnly {
		return f.ending, nil
	}
	if err = f.Model.Connect(ctx); err == nil {
		err = f.Model.Explain(ctx, chat.Task{Evidence: e.Evidence, Hint: f.Hint})
	}
	// The diagnosis stands without a model's words.
	if err != nil && !errors.Is(err, context.Canceled) {
		f.Console.Notice("%v; so no model has looked at this", err)
		return f.ending, nil
	}
	return f.ending, err
}

func diagnosis(e *locate.Evidence, suspects []locate.Excerpt) string {
	const failureBytes, culpritBytes, valuesBytes = 2000, 2000, 600
	var b strings.Builder
	b.WriteString(strings.TrimSpace(e.Failure(failureBytes)) + "\n\n")
	if culprit := e.Culprit(culpritBytes); culprit != "" {
		b.WriteString(culprit + "\n")
	}
	switch {
	case len(suspects) == 0:
		b.WriteString("The failure leads to no code that may be changed.\n")
	case e.Leads():
		b.WriteString("The suspects, the likeliest first:\n")
	default:
		b.WriteString("The suspects, of which none clearly leads:\n")
	}
	for _, suspect := range suspects {
		fmt.Fprintf(&b, "\n%s\n", strings.TrimSpace(fmt.Sprintf("%s:%d-%d %s", suspect.Path, suspect.Line, suspect.EndLine, suspect.Name)))
		for line := range strings.Lines(e.Values(suspect, valuesBytes) + e.Quote(suspect, explainedLines)) {
			b.WriteString("  " + line)
		}
	}
	return strings.TrimSuffix(b.String(), "\n")
}
