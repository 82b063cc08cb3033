package chat

import (
	"context"
	"fmt"
	"strings"

	"countersign/cmd/agent/internal/assist/model"
	"countersign/cmd/agent/internal/assist/tools"
)

const (
	chatTokens  = 4096
	temperature = 0.2
	maxMisses   = 2 // unusable replies in a row that get another chance
)

// Turn puts the user's message to the model, and runs its calls until it
// answers. The conversation stays usable after an error.
func (c *Chat) Turn(ctx context.Context, message string) error {
	t := &c.history
	t.calls = nil
	request := model.Request{Tools: c.specs(), MaxTokens: chatTokens, Temperature: temperature, OnText: c.Progress.Words}
	if c.hasAllItNeeds(message) {
		request.Tools = nil
		request.MaxTokens = FixTokens
		if AsksOnlyForFix(message) {
			message += "\n" + strings.TrimSpace(askFunction)
		}
	}
	news, told := News(c.State)
	message = news + c.open() + message
	t.add(model.User, message)
	t.turnStart = len(t.messages) - 1
	misses := 0          // unusable replies in a row
	missedTrial := false // the last patch did not pass
	for {
		request.Think = misses > 0 || missedTrial
		reply, err := c.ask(ctx, t, request)
		c.Progress.Answer(reply.Text)
		if err == nil {
			told()
		} else if reply.Text != "" {
			// The user has read this much, and may ask about it.
			t.add(model.Assistant, reply.Text+" [cut off]")
		}
		complaint := unusable(reply, err)
		switch {
		case reply.Truncated && reply.Text != "":
			c.Progress.Notice("the answer reached the limit of one reply and is cut; ask for the rest, or for less")
			return nil
		case complaint != "":
			if misses++; misses > maxMisses {
				return fmt.Errorf("%w: its replies are empty or malformed", ErrStuck)
			}
			c.Progress.Step("model", "an empty or malformed reply; asking again")
			t.add(model.User, complaint)
		case err != nil || reply.Calls == nil:
			return err
		default:
			misses = 0
			results, err := t.act(ctx, c.Tools, reply.Calls)
			if err != nil {
				return err
			}
			if tried := tools.TriedIn(results); tried != nil {
				missedTrial = !tried.Achieved()
			}
		}
	}
}

// specs leaves out the arguments for drafts where the context has no room to build one.
func (c *Chat) specs() []model.Spec {
	const roomForDrafts = 8192
	if c.Info.Context < roomForDrafts {
		return c.Tools.BriefSpecs()
	}
	return c.Tools.Specs()
}

// open starts the history if it is empty, and returns what the user's first
// message then carries in front.
func (c *Chat) open() string {
	if len(c.history.messages) > 0 {
		return ""
	}
	c.history.add(model.System, strings.TrimSpace(chatPrompt))
	return c.notes(maxNotes)
}

// Record adds to the conversation something that the user did without the
// model, so that they can ask about it next.
func (c *Chat) Record(event string) { c.history.add(model.User, c.open()+"["+event+"]") }

// Clear starts a new conversation.
func (c *Chat) Clear() {
	c.history = transcript{}
	c.Tools.Guard.SetSeen(nil)
}
