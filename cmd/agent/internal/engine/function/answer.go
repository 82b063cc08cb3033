package function

import (
	"context"
	"iter"

	"countersign/cmd/agent/internal/assist/chat"
	"countersign/cmd/agent/internal/draft/advice"
	"countersign/cmd/agent/internal/draft/reply"
	"countersign/cmd/agent/internal/engine"
)

// LastAnswer is the engine for the code in a conversation's last answer. A small model
// that is told to fix something writes the code out, and calls no tool.
type LastAnswer struct{ Chat *chat.Chat }

// Drafts implements engine.Engine. It ends with an *engine.Surrender if the model has said
// that there is nothing for it to fix.
func (e LastAnswer) Drafts(ctx context.Context, task *engine.Task) iter.Seq2[engine.Draft, error] {
	return task.Offering(func(offer engine.Offer) error {
		text, shown := e.Chat.LastAnswer()
		blocks, prose := reply.Blocks(text)
		if blocks != nil {
			reader := blockReader{Chat: e.Chat, shown: shown, offer: offer}
			if _, _, refusal := reader.offerBlocks(ctx, blocks, prose); refusal != nil {
				e.Chat.Progress.Step("model", "not used: "+advice.Cause(refusal))
			}
		}
		if surrender := chat.SurrenderIn(prose, blocks != nil); surrender != nil {
			return surrender
		}
		return nil
	})
}
