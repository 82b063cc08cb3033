// Package chat is the exchange between a model and the tools: a conversation, and the
// attempts in which an engine asks the model for a draft.
//
// Every loop is bounded. A prompt grows only at its end, so that the server's
// cache of it holds, until it must be shortened to fit the context.
package chat

import (
	"context"
	_ "embed" // the prompts
	"errors"
	"fmt"

	"countersign/cmd/agent/internal/assist/model"
	"countersign/cmd/agent/internal/assist/tools"
	"countersign/cmd/agent/internal/locate"
	"countersign/cmd/agent/internal/progress"
	"countersign/internal/safetext"
	"countersign/internal/state"
)

//go:embed prompts/chat.txt
var chatPrompt string

var (
	// ErrStuck is wrapped when a turn ends because the model gets nowhere.
	ErrStuck = errors.New("the model did not finish")
	// ErrNoCallsLeft is wrapped when it has made as many calls as a turn allows.
	ErrNoCallsLeft = fmt.Errorf("%w within the limit", ErrStuck)
	// ErrRepeats is wrapped when it makes the same call again and again.
	ErrRepeats = fmt.Errorf("%w: it keeps repeating the same call", ErrStuck)
)

// A Model returns the next message of a conversation, or the rest of a line.
type Model interface {
	Chat(context.Context, model.Request) (model.Reply, error)
	Continue(context.Context, model.Opening) (model.Line, error)
}

// Usage is what a turn has cost so far.
type Usage struct{ Calls, PromptTokens, ReplyTokens int }

// Add counts more calls and tokens in.
func (u *Usage) Add(more Usage) {
	u.Calls += more.Calls
	u.PromptTokens += more.PromptTokens
	u.ReplyTokens += more.ReplyTokens
}

// A Chat is one conversation with a model.
type Chat struct {
	Model    Model
	Info     model.Info
	Tools    *tools.Toolbox
	Progress progress.Stream
	State    state.Dir
	MaxSteps int // model calls in one turn
	Usage    Usage
	// ChosenModel is the one that the user changed to in this conversation, or "".
	ChosenModel string

	history   transcript
	asked     []locate.Excerpt // the code that came with the latest question
	fixNews   string           // what the engines of this turn are told of earlier proposals
	ranOut    bool             // thinking that was asked for has used up a reply
	toldOfCut bool             // the user knows that the server may cut prompts
}

// Use goes on with another model. It drops the last model's thinking from the history.
func (c *Chat) Use(m Model) {
	c.Model = m
	c.ranOut = false
	c.toldOfCut = false
	for i, message := range c.history.messages {
		c.history.messages[i] = model.Message{Role: message.Role, Content: message.Content, Calls: message.Calls, CallID: message.CallID, Name: message.Name}
	}
}

// NewTurn starts the count of calls and tokens afresh.
func (c *Chat) NewTurn() {
	c.Usage = Usage{}
	c.fixNews = ""
}

// ask sends the transcript, and adds the reply to it.
func (c *Chat) ask(ctx context.Context, t *transcript, req model.Request) (model.Reply, error) {
	reply, err := c.replyInRoom(ctx, t, req)
	if err != nil {
		return reply, err
	}
	for i := range reply.Calls {
		if reply.Calls[i].ID == "" {
			reply.Calls[i].ID = fmt.Sprintf("c%05d%03d", len(t.messages), i) // nine characters, as Mistral's templates demand
		}
	}
	said := reply.Text
	if reply.Truncated && req.OnText == nil {
		said = safetext.Cut(said, 200) // nobody has read it, and every later call would pay for it
	}
	if said != "" || reply.Calls != nil {
		t.messages = append(t.messages, model.Message{Role: model.Assistant, Content: said, Calls: reply.Calls, Echo: reply.Echo})
	}
	return reply, nil
}

// maxSameCall is how often one call may be made in a turn. Twice can be honest:
// a file is read again after it was found to have changed.
const maxSameCall = 2

// act runs a reply's calls and adds their results, one for each even if it
// fails, so that the transcript stays one that a server accepts.
func (t *transcript) act(ctx context.Context, box *tools.Toolbox, calls []model.Call) ([]tools.Result, error) {
	var results []tools.Result
	err := t.countCalls(calls)
	if err == nil {
		results, err = box.Run(ctx, calls)
		if tried := tools.TriedIn(results); tried != nil && !tried.Repeat {
			t.calls = nil // a new patch is progress
		}
	}
	for i, call := range calls {
		content := tools.Failure("not run, because the turn was stopped")
		if i < len(results) {
			content = results[i].JSON
		}
		t.messages = append(t.messages, model.Message{Role: model.Tool, Content: content, CallID: call.ID, Name: call.Name})
	}
	return results, err
}

// countCalls fails when a reply has nothing but calls made too often before.
func (t *transcript) countCalls(calls []model.Call) error {
	if t.calls == nil {
		t.calls = map[string]int{}
	}
	fresh := false
	for _, call := range calls {
		key := call.Name + string(call.Arguments)
		t.calls[key]++
		fresh = fresh || t.calls[key] <= maxSameCall
	}
	if !fresh {
		return ErrRepeats
	}
	return nil
}

// unusable returns what to tell a model whose reply cannot be used at all, or "".
func unusable(reply model.Reply, err error) string {
	switch {
	case errors.Is(err, model.ErrBadCall):
		return "Your tool call was malformed. Send it again as valid JSON."
	case errors.Is(err, model.ErrRepeating):
		return "Your reply kept repeating itself and was stopped, so none of it was used."
	case err != nil:
		return ""
	case reply.Truncated:
		return "Your reply was too long and was cut off, so none of it was used. Be much shorter."
	case reply.Text == "" && reply.Calls == nil:
		return "Your reply was empty. If it was a tool call, it was malformed or named no tool that exists."
	}
	return ""
}
