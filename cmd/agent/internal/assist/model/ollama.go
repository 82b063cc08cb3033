package model

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/ollama/ollama/api"
)

const listTimeout = 300 * time.Millisecond

// Ollama is a model on an Ollama server.
type Ollama struct {
	*server
	client *api.Client
	info   Info
}

// NewOllama returns the model that opts name. It does not connect.
func NewOllama(opts Options) (*Ollama, error) {
	s, err := newServer(opts)
	if err != nil {
		return nil, err
	}
	return &Ollama{server: s, client: api.NewClient(s.base, s.http)}, nil
}

// Describe picks the best of the wanted models that the server has, and asks
// about it. It must succeed before Load or Chat is called, since they depend on
// what it learns.
func (o *Ollama) Describe(ctx context.Context) (Info, error) {
	var missing error
	for _, name := range o.candidates(o.installed(ctx)) {
		o.Model = name
		err := o.show(ctx)
		if err == nil {
			return o.info, nil
		}
		if !errors.Is(err, ErrNoModel) {
			return Info{Name: name}, err
		}
		if name == o.wanted[0] {
			missing = err
		}
	}
	o.Model = o.wanted[0]
	return Info{Name: o.Model}, missing
}

// installed lists the server's models, if there is a choice to make. The list only
// saves asking about each, so it is not waited for long and may fail.
func (o *Ollama) installed(ctx context.Context) (names []string) {
	if len(o.Fallbacks) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	_ = o.call(ctx, listTimeout, func(ctx context.Context) error {
		list, err := o.client.List(ctx)
		if err != nil {
			return err
		}
		for _, m := range list.Models {
			names = append(names, cmp.Or(m.Name, m.Model))
		}
		return nil
	})
	return names
}

func (o *Ollama) show(ctx context.Context) error {
	var shown *api.ShowResponse
	err := o.call(ctx, min(o.Stall, probeTimeout), func(ctx context.Context) (err error) {
		shown, err = o.client.Show(ctx, &api.ShowRequest{Model: o.Model})
		return err
	})
	if err != nil {
		return err
	}
	o.info = Info{
		Name: o.Model,
		// A server too old to list capabilities says no when it is sent tools.
		Tools:        len(shown.Capabilities) == 0 || slices.Contains(shown.Capabilities, "tools"),
		Thinking:     slices.Contains(shown.Capabilities, "thinking"),
		AlwaysThinks: onlyThinks(shown),
		Context:      cmp.Or(o.Context, defaultContext),
		RemoteHost:   cmp.Or(shown.RemoteHost, cloudHost(o.Model)),
	}
	o.opensThinking = templateOpensThinking(shown.Template)
	// The context is settled here, since raising it later would load the model again.
	if o.info.AlwaysThinks {
		o.info.Context = cmp.Or(o.Context, thinkingContext)
	}
	lengthKey := fmt.Sprint(shown.ModelInfo["general.architecture"], ".context_length")
	if most, _ := shown.ModelInfo[lengthKey].(float64); most > 0 {
		o.info.Context = min(o.info.Context, int(most))
	}
	o.info.Parameters, _ = shown.ModelInfo["general.parameter_count"].(float64)
	return nil
}

// request holds the options that must be the same in every call, because a
// change makes the server load the model again. Left to its defaults, the
// server would silently drop the start of a long prompt.
func (o *Ollama) request() *api.ChatRequest {
	return &api.ChatRequest{
		Model:    o.Model,
		Truncate: new(false),
		Shift:    new(false),
		// Servers and models come with penalties on repeats, which work against copying code.
		Options: map[string]any{"num_ctx": o.info.Context, "repeat_penalty": 1, "presence_penalty": 0, "frequency_penalty": 0},
	}
}

// Load has the server load the model, so that the first Chat need not wait.
func (o *Ollama) Load(ctx context.Context) error {
	return o.call(ctx, o.Stall, func(ctx context.Context) error {
		return o.client.Chat(ctx, o.request(), func(api.ChatResponse) error { return nil })
	})
}

// Chat returns the model's next message.
func (o *Ollama) Chat(ctx context.Context, req Request) (Reply, error) {
	// Told not to think, a model that must think does so anyway, and the server
	// then leaves the thinking in the text.
	req.Think = req.Think || o.info.AlwaysThinks
	chat := o.request()
	chat.Think = &api.ThinkValue{Value: req.Think && o.info.Thinking} // nil would mean true
	chat.Options["num_predict"] = req.MaxTokens
	chat.Options["temperature"] = req.temperature()
	if req.Think {
		chat.Options["top_p"] = thinkingTopP
		chat.Options["top_k"] = thinkingTopK
	}
	for _, m := range req.Messages {
		chat.Messages = append(chat.Messages, ollamaMessage(m))
	}
	for _, spec := range req.Tools {
		tool := api.Tool{Type: "function", Function: api.ToolFunction{Name: spec.Name, Description: spec.Description}}
		if err := json.Unmarshal(spec.Parameters, &tool.Function.Parameters); err != nil {
			return Reply{}, fmt.Errorf("the schema of %s: %w", spec.Name, err)
		}
		chat.Tools = append(chat.Tools, tool)
	}
	var b *replyBuilder
	err := o.call(ctx, o.Stall, func(ctx context.Context) error {
		b = o.newReply(req, stallTimer(ctx).reset)
		err := o.client.Chat(ctx, chat, b.addChunk)
		if b.done {
			return nil
		}
		return cmp.Or(err, b.checkEnd())
	})
	return o.finish(b), err
}

func (b *replyBuilder) addChunk(chunk api.ChatResponse) error {
	b.addThinking(chunk.Message.Thinking)
	b.addText(chunk.Message.Content)
	for _, call := range chunk.Message.ToolCalls {
		b.addToCall(len(b.calls), call.ID, call.Function.Name, call.Function.Arguments.String())
	}
	if !chunk.Done {
		return b.check()
	}
	b.done = true
	b.Truncated = chunk.DoneReason == "length"
	b.PromptTokens = chunk.PromptEvalCount
	b.ReplyTokens = chunk.EvalCount
	if chunk.PromptEvalCachedCount != nil {
		b.cachedTokens = *chunk.PromptEvalCachedCount
	}
	b.Speed.Reading = perSecond(b.PromptTokens-b.cachedTokens, chunk.PromptEvalDuration)
	b.Speed.Writing = perSecond(b.ReplyTokens, chunk.EvalDuration)
	return io.EOF // the client would read on until the server hangs up
}

func ollamaMessage(m Message) api.Message {
	out := api.Message{Role: m.Role, Content: m.Content, ToolName: m.Name, ToolCallID: m.CallID}
	for i, call := range m.Calls {
		args := api.NewToolCallFunctionArguments()
		if json.Unmarshal(call.Arguments, &args) != nil {
			args = api.NewToolCallFunctionArguments() // the protocol can carry only an object
		}
		out.ToolCalls = append(out.ToolCalls, api.ToolCall{ID: call.ID, Function: api.ToolCallFunction{Index: i, Name: call.Name, Arguments: args}})
	}
	return out
}

// Pull has the server download the model, and reports the bytes of each part.
func (o *Ollama) Pull(ctx context.Context, progress func(done, total int64)) error {
	// Checking a large download is silent for a while.
	return o.call(ctx, max(o.Stall, 5*time.Minute), func(ctx context.Context) error {
		var last api.ProgressResponse
		err := o.client.Pull(ctx, &api.PullRequest{Model: o.Model}, func(p api.ProgressResponse) error {
			if p != last {
				stallTimer(ctx).reset()
			}
			last = p
			if p.Total > 0 {
				progress(p.Completed, p.Total)
			}
			return nil
		})
		if err == nil && last.Status != "success" {
			return ErrCutShort
		}
		return err
	})
}
