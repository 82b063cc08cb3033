package chat

import (
	"context"
	"fmt"
	"strings"

	"countersign/cmd/agent/internal/model"
)

const (
	chatTokens  = 4096
	temperature = 0.2
	maxMisses   = 2 // unusable replies in a row that get another chance
)

// Turn puts the user's message to the model, and runs its calls until it
// answers. The conversation stays usable after an error.
func (l *Loop) Turn(ctx context.Context, message string) error {
	t := &l.history
	t.calls = nil
	news, told := News(l.State)
	message = news + l.open() + message
	t.add(model.User, message)
	t.turnStart = len(t.messages) - 1
	for misses := 0; ; {
		reply, err := l.ask(ctx, t, model.Request{
			Tools: l.Tools.Specs(), MaxTokens: chatTokens, Temperature: temperature,
			Think: misses > 0 || l.missedTrial(), OnText: l.Console.Stream,
		})
		l.Console.EndStream(reply.Text)
		if err == nil {
			told()
		} else if reply.Text != "" {
			// The user has read this much, and may ask about it.
			t.add(model.Assistant, reply.Text+" [cut off]")
		}
		advice := miss(reply, err)
		switch {
		case reply.Truncated && reply.Text != "":
			l.Console.Notice("the answer reached the limit of one reply and is cut; ask for the rest, or for less")
			return nil
		case advice != "":
			if misses++; misses > maxMisses {
				return fmt.Errorf("%w: its replies are empty or malformed", ErrStuck)
			}
			l.Console.Step("model", "an empty or malformed reply; asking again")
			t.add(model.User, advice)
		case err != nil || reply.Calls == nil:
			return err
		default:
			misses = 0
			if _, err := l.act(ctx, t, reply.Calls); err != nil {
				return err
			}
		}
	}
}

// open starts the history if it is empty, and returns what the user's first
// message then carries in front.
func (l *Loop) open() string {
	if len(l.history.messages) > 0 {
		return ""
	}
	l.history.add(model.System, strings.TrimSpace(chatPrompt))
	return l.notes(maxNotes)
}

// Record adds to the conversation something that the user did without the
// model, so that they can ask about it next.
func (l *Loop) Record(event string) { l.history.add(model.User, l.open()+"["+event+"]") }

// Clear starts a new conversation. Its proposal, if any, stays pending.
func (l *Loop) Clear() {
	l.history = transcript{}
	l.Tools.Remember(nil)
	l.Tools.Desk.Adopt("")
}

func (l *Loop) missedTrial() bool {
	offers := l.Tools.Desk.Offers()
	return len(offers) > 0 && !Achieved(offers[len(offers)-1])
}
