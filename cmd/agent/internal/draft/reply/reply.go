// Package reply reads a model's reply, and turns it into a draft.
package reply

import (
	"context"

	"countersign/cmd/agent/internal/draft"
)

// The types of a reply.
type (
	Block     = draft.Block
	Merged    = draft.Merged
	Scope     = draft.Scope
	Place     = draft.Place
	TestPlace = draft.TestPlace
)

// The functions of a reply.
var (
	Blocks    = draft.Blocks
	NewTest   = draft.NewTest
	Replace   = draft.Replace
	Gaps      = draft.Draft.Gaps
	ErrNoTest = draft.ErrNoTest
)

// Merge works the blocks of a reply into a draft.
func Merge(ctx context.Context, base draft.Draft, scope Scope, blocks []Block) (Merged, error) {
	return base.Merge(ctx, scope, blocks)
}
