// Package chat is the exchange between a model and the tools: a conversation,
// and the shorter road from a failing test to a tried patch.
//
// Every loop is bounded. A prompt grows only at its end, so that the server's
// cache of it holds, until it must be shortened to fit the context.
package chat

import (
	"context"
	_ "embed" // the prompts
	"errors"
	"fmt"

	"countersign/cmd/agent/internal/console"
	"countersign/cmd/agent/internal/model"
	"countersign/cmd/agent/internal/tools"
	"countersign/internal/safetext"
	"countersign/internal/state"
)

var (
	//go:embed prompts/chat.txt
	chatPrompt string
	//go:embed prompts/fix.txt
	fixPrompt string
	//go:embed prompts/ask_code.txt
	askCode string
	//go:embed prompts/ask_cut.txt
	askCut string
	//go:embed prompts/ask_tools.txt
	askTools string
)

const thinkTokens = 4096 // added to a reply's limit when the model thinks

// ErrStuck is wrapped when a turn ends because the model gets nowhere.
var ErrStuck = errors.New("the model did not finish")

// A Model returns the next message of a conversation.
type Model interface {
	Chat(context.Context, model.Request) (model.Reply, error)
}

// Usage is what a turn has cost so far.
type Usage struct{ Calls, PromptTokens, ReplyTokens int }

// A Loop is one conversation with a model.
type Loop struct {
	Model    Model
	Info     model.Info
	Tools    *tools.Toolbox
	Console  *console.Console
	State    state.Dir
	MaxSteps int // model calls in one turn
	Usage    Usage

	history transcript
}

// A transcript is the messages of one exchange with the model.
type transcript struct {
	messages  []model.Message
	calls     map[string]int // how often each call has been made in this turn
	turnStart int            // the message that opened this turn
	// tokensPerByte is what the server last counted, or 0 before it has.
	tokensPerByte float64
}

func (t *transcript) add(role, content string) {
	// Some chat templates refuse two messages of the user's in a row.
	if n := len(t.messages); n > 0 && role == model.User && t.messages[n-1].Role == role {
		t.messages[n-1].Content += "\n\n" + content
		return
	}
	t.messages = append(t.messages, model.Message{Role: role, Content: content})
}

// NewTurn starts the count of calls, tokens and offers afresh.
func (l *Loop) NewTurn() {
	l.Usage = Usage{}
	l.Tools.Desk.NewTurn()
}

// ask sends the transcript, and adds the reply to it.
func (l *Loop) ask(ctx context.Context, t *transcript, req model.Request) (model.Reply, error) {
	if l.Usage.Calls >= l.MaxSteps {
		return model.Reply{}, fmt.Errorf("%w within the limit of %d calls (--max-steps)", ErrStuck, l.MaxSteps)
	}
	l.Usage.Calls++
	defer l.Console.Wait("waiting for the model").Done()
	req.MaxTokens = min(req.MaxTokens, l.Info.Context/3)
	if req.Think = req.Think && l.Info.Thinking || l.Info.AlwaysThinks; req.Think {
		req.MaxTokens = min(req.MaxTokens+thinkTokens, l.Info.Context/2)
	}
	room := l.Info.Context - req.MaxTokens
	l.fit(t, req.Tools, room)
	req.Messages = t.messages
	reply, err := l.Model.Chat(ctx, req)
	if errors.Is(err, model.ErrTooLong) && l.fit(t, req.Tools, t.tokens(req.Tools)*2/3) {
		req.Messages = t.messages
		reply, err = l.Model.Chat(ctx, req)
	}
	l.Usage.PromptTokens += reply.PromptTokens
	l.Usage.ReplyTokens += reply.ReplyTokens
	if err != nil {
		return reply, err
	}
	t.calibrate(req.Tools, reply.PromptTokens)
	// Not every server says that a model cannot stop thinking.
	l.Info.AlwaysThinks = l.Info.AlwaysThinks || reply.Thought && !req.Think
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
		t.messages = append(t.messages, model.Message{Role: model.Assistant, Content: said, Calls: reply.Calls})
	}
	return reply, nil
}

// maxSameCall is how often one call may be made in a turn. Twice can be honest:
// a file is read again after it was found to have changed.
const maxSameCall = 2

// act runs a reply's calls and adds their results, one for each even if it
// fails, so that the transcript stays one that a server accepts.
func (l *Loop) act(ctx context.Context, t *transcript, calls []model.Call) ([]tools.Result, error) {
	var results []tools.Result
	err := t.countCalls(calls)
	if err == nil {
		before := len(l.Tools.Desk.Offers())
		results, err = l.Tools.Run(ctx, calls)
		if offers := l.Tools.Desk.Offers(); len(offers) > before && !offers[len(offers)-1].Repeat {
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
		return fmt.Errorf("%w: it keeps repeating the same call", ErrStuck)
	}
	return nil
}

// miss returns what to tell a model whose reply cannot be used at all, or "".
func miss(reply model.Reply, err error) string {
	switch {
	case errors.Is(err, model.ErrBadCall):
		return "Your tool call was malformed. Send it again as valid JSON."
	case err != nil:
		return ""
	case reply.Truncated:
		return "Your reply was too long and was cut off, so none of it was used. Be much shorter."
	case reply.Text == "" && reply.Calls == nil:
		return "Your reply was empty. If it was a tool call, it was malformed or named no tool that exists."
	}
	return ""
}
