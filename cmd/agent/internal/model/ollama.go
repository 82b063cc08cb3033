package model

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/ollama/ollama/api"
)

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

// Describe asks the server about the model. It must succeed before Load or Chat
// is called, since they depend on what it learns.
func (o *Ollama) Describe(ctx context.Context) (Info, error) {
	var shown *api.ShowResponse
	err := o.call(ctx, min(o.Stall, probeTimeout), func(ctx context.Context) (err error) {
		shown, err = o.client.Show(ctx, &api.ShowRequest{Model: o.Model})
		return err
	})
	if err != nil {
		return Info{}, err
	}
	o.info = Info{
		// A server too old to list capabilities says no when it is sent tools.
		Tools:      len(shown.Capabilities) == 0 || slices.Contains(shown.Capabilities, "tools"),
		Thinking:   slices.Contains(shown.Capabilities, "thinking"),
		Context:    cmp.Or(o.Context, defaultContext),
		RemoteHost: cmp.Or(shown.RemoteHost, cloudHost(o.Model)),
	}
	// Told not to think, such a model thinks anyway, and the server then leaves
	// the thinking in the text.
	o.info.AlwaysThinks = o.info.Thinking && shown.Thinking.Valid() && !shown.Thinking.Supports(false)
	if most, _ := shown.ModelInfo[fmt.Sprint(shown.ModelInfo["general.architecture"], ".context_length")].(float64); most > 0 {
		o.info.Context = min(o.info.Context, int(most))
	}
	o.info.Parameters, _ = shown.ModelInfo["general.parameter_count"].(float64)
	return o.info, nil
}

// request holds the options that must be the same in every call, because a
// change makes the server load the model again. Left to its defaults, the
// server would silently drop the start of a long prompt.
func (o *Ollama) request() *api.ChatRequest {
	return &api.ChatRequest{
		Model:    o.Model,
		Truncate: new(false),
		Shift:    new(false),
		// A penalty on repeats works against copying code.
		Options: map[string]any{"num_ctx": o.info.Context, "repeat_penalty": 1},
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
	chat := o.request()
	chat.Options["num_predict"], chat.Options["temperature"] = req.MaxTokens, req.Temperature
	chat.Think = &api.ThinkValue{Value: req.Think && o.info.Thinking || o.info.AlwaysThinks} // nil would mean true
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
	r := newReading(req)
	err := o.call(ctx, o.Stall, func(ctx context.Context) error {
		err := o.client.Chat(ctx, chat, func(chunk api.ChatResponse) error {
			for _, call := range chunk.Message.ToolCalls {
				r.call(len(r.calls), call.ID, call.Function.Name, call.Function.Arguments.String())
			}
			if chunk.Done {
				r.done, r.Truncated = true, chunk.DoneReason == "length"
				r.PromptTokens, r.ReplyTokens = chunk.PromptEvalCount, chunk.EvalCount
			}
			return r.text(chunk.Message.Content, chunk.Message.Thinking)
		})
		return cmp.Or(err, r.ended())
	})
	return r.reply(), err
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
		status := ""
		err := o.client.Pull(ctx, &api.PullRequest{Model: o.Model}, func(p api.ProgressResponse) error {
			if status = p.Status; p.Total > 0 {
				progress(p.Completed, p.Total)
			}
			return nil
		})
		if err == nil && status != "success" {
			return ErrCutShort
		}
		return err
	})
}
