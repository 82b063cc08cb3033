package chat

import (
	"countersign/cmd/agent/internal/engine/line"
	"countersign/internal/audit"
)

// smallModel is the count of parameters below which a model is asked for single
// lines first. Such a model mostly copies a function that it is shown.
const smallModel = 3e9

// IsSmall reports whether the model is known to be a very small one.
func (c *Chat) IsSmall() bool { return c.Info.Parameters > 0 && c.Info.Parameters < smallModel }

// AskByLine lends the model to an asker for some work. That counts as one call,
// since its many samples together cost about as much.
func (c *Chat) AskByLine(asker *line.Asker, work func() error) error {
	if c.Usage.Calls >= c.MaxSteps {
		return ErrNoCallsLeft
	}
	if err := c.Tools.Audit.Write(audit.Entry{Event: "shown", Bytes: len(asker.Failure), Detail: "the suspects, line by line"}); err != nil {
		return err
	}
	asker.Model, asker.PromptTokens, asker.ReplyTokens = c.Model, 0, 0
	err := work()
	if asker.Answered() {
		c.Usage.Calls++
		c.Usage.PromptTokens += asker.PromptTokens
		c.Usage.ReplyTokens += asker.ReplyTokens
	}
	return err
}
