package reply

import (
	"context"
	"errors"

	"countersign/cmd/agent/internal/draft/hunk"
	"countersign/proposal"
)

// A model's line numbers are not to be trusted, so with both of these tolerances its old
// text must fit in just one place. Only an envelope is placed as refit places it.
var (
	// anyIndent is for whole lines, which a model often indents in its own way.
	anyIndent = hunk.Tolerance{Position: hunk.Unique, WhiteSpace: hunk.LineEdges}
	// exactBytes is for any part of a text, copied to the letter.
	exactBytes = hunk.Tolerance{Position: hunk.Unique, PartialLines: true}
)

func applyOne(ctx context.Context, text string, h hunk.Hunk, tolerance hunk.Tolerance) (string, error) {
	result, err := hunk.Apply(ctx, text, []hunk.Hunk{h}, tolerance)
	return result.Text, err
}

// isAbsent reports whether err says that a hunk's old text occurs nowhere.
func isAbsent(err error) bool {
	match, ok := errors.AsType[*proposal.MatchError](err)
	return ok && match.Count == 0
}
