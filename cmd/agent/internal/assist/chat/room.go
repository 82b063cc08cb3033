package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"countersign/cmd/agent/internal/assist/model"
)

// maxThinkingReply is the most tokens that Qwen advises for a reply with thinking.
const maxThinkingReply = 32768

// ErrOutOfRoom is wrapped when a model that only thinks has used up the longest
// reply that its context allows. Asking again would end the same way.
var ErrOutOfRoom = errors.New("the model ran out of room while thinking")

// replyInRoom gets a reply that thinking has not crowded out. It asks again only
// when it can ask differently.
func (c *Chat) replyInRoom(ctx context.Context, t *transcript, req model.Request) (model.Reply, error) {
	for {
		hadAllRoom := c.Info.AlwaysThinks
		sized := c.sized(t, req)
		reply, err := c.send(ctx, t, sized)
		// Not every server says that a model cannot stop thinking.
		if reply.Thought && !sized.Think {
			c.Info.AlwaysThinks = true
		}
		partShown := req.OnText != nil && reply.Text != ""
		mayAskAgain := reply.OutOfRoom && !partShown
		if err != nil || !mayAskAgain {
			return reply, err
		}
		used := min(cmp.Or(reply.ReplyTokens, sized.MaxTokens), sized.MaxTokens)
		switch {
		case hadAllRoom, c.ranOut && c.Info.AlwaysThinks:
			return model.Reply{}, fmt.Errorf("%w: %d tokens gave no answer, so this needs another model or a larger context", ErrOutOfRoom, used)
		case c.Info.AlwaysThinks:
			c.Progress.Step("model", "it thinks whatever it is told; asking again, with room for that")
		default:
			c.Progress.Notice("%v: %d tokens gave no answer; going on without thinking", ErrOutOfRoom, used)
			c.Info.Thinking = false
			c.ranOut = true
		}
	}
}

// sized returns the request with thinking on if it can or must be, and with the
// reply's share of the context.
func (c *Chat) sized(t *transcript, req model.Request) model.Request {
	whole := c.Info.Context
	choosesToThink := req.Think && c.Info.Thinking
	req.Think = choosesToThink || c.Info.AlwaysThinks
	switch {
	case c.Info.AlwaysThinks:
		// The prompt's size is an estimate, so it gets a margin.
		free := whole - t.tokens(req.Tools)*5/4
		req.MaxTokens = min(max(free, whole/2), whole*3/4, maxThinkingReply)
	case req.Think:
		req.MaxTokens = min(whole/2, maxThinkingReply)
	default:
		req.MaxTokens = min(req.MaxTokens, whole/3)
	}
	return req
}

// send makes one call of the model, with the transcript shortened to fit.
func (c *Chat) send(ctx context.Context, t *transcript, req model.Request) (model.Reply, error) {
	if !c.HasCallsLeft() {
		return model.Reply{}, fmt.Errorf("%w of %d calls (--max-steps)", ErrNoCallsLeft, c.MaxSteps)
	}
	c.Usage.Calls++
	wait := c.Progress.Wait("waiting for the model")
	defer wait.Done()
	req.OnProgress = func(thought, written int) { wait.Advance(0, 0, describeTokens(thought, written)) }
	for _, spec := range c.specs() {
		req.Unoffered = append(req.Unoffered, spec.Name)
	}
	c.fit(t, req.Tools, c.Info.Context-req.MaxTokens)
	c.warnIfTooLong(t.tokens(req.Tools))
	req.Messages = t.messages
	reply, err := c.Model.Chat(ctx, req)
	if errors.Is(err, model.ErrTooLong) && c.askForLess(t, &req) {
		reply, err = c.Model.Chat(ctx, req)
	}
	c.Usage.PromptTokens += reply.PromptTokens
	c.Usage.ReplyTokens += reply.ReplyTokens
	if err == nil {
		c.warnIfCut(req.Bytes(), reply.PromptTokens)
		t.calibrate(req.Tools, reply.PromptTokens)
	}
	return reply, err
}

// askForLess shrinks a request that the server found too long, and reports
// whether it could. Some servers count the reply's limit in.
func (c *Chat) askForLess(t *transcript, req *model.Request) bool {
	shortened := c.fit(t, req.Tools, t.tokens(req.Tools)*2/3)
	req.Messages = t.messages
	if req.Think {
		req.MaxTokens /= 3
	}
	return shortened || req.Think
}

func describeTokens(thought, written int) string {
	switch {
	case thought == 0:
		return fmt.Sprintf("%d tokens written", written)
	case written == 0:
		return fmt.Sprintf("%d tokens thought", thought)
	}
	return fmt.Sprintf("%d tokens thought, %d written", thought, written)
}

// warnIfTooLong tells the user of a prompt that could not be made to fit. It is still
// sent: its size is an estimate, and the server may have more context than is known.
func (c *Chat) warnIfTooLong(tokens int) {
	if tokens > c.Info.Context && !c.toldOfCut {
		c.toldOfCut = true
		c.Progress.Notice("the prompt has about %d tokens and the context %d, so the server may cut or refuse it; send less, or raise context", tokens, c.Info.Context)
	}
}

// warnIfCut tells the user of a server that has counted far fewer tokens than it was sent,
// which is the only sign that some give of cutting a prompt.
func (c *Chat) warnIfCut(bytes, counted int) {
	const (
		mostBytesPerToken = 6
		smallestContext   = 500 // a lower count leaves out what was cached
	)
	seemsCut := counted >= smallestContext && bytes > mostBytesPerToken*counted
	if seemsCut && !c.toldOfCut {
		c.toldOfCut = true
		c.Progress.Notice("the server counted only %d tokens in a prompt of %d bytes, so it may have cut it; give the server a larger context, and set context to match", counted, bytes)
	}
}
