package model

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// OpenAI is a model on a server that speaks the OpenAI chat protocol.
type OpenAI struct {
	*server
	// strict is set once the server has refused max_tokens or a temperature, as
	// hosted reasoning models do.
	strict bool
}

// NewOpenAI returns the model that opts name. A host without a path gets /v1.
// It does not connect.
func NewOpenAI(opts Options) (*OpenAI, error) {
	s, err := newServer(opts)
	if err != nil {
		return nil, err
	}
	s.base.Path = cmp.Or(strings.TrimSuffix(s.base.Path, "/chat/completions"), "/v1")
	return &OpenAI{server: s}, nil
}

func (o *OpenAI) do(ctx context.Context, method, path string, body []byte, read func(io.Reader) error) error {
	req, err := http.NewRequestWithContext(ctx, method, o.base.JoinPath(path).String(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	if o.APIKey != "" {
		req.Header.Set("Authorization", "Bearer "+o.APIKey)
	}
	resp, err := o.http.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	return read(resp.Body)
}

// Describe checks that the server answers. The protocol does not say what a
// model can do, so tools are assumed until the server refuses them, and
// thinking is asked for in a way that other models ignore.
func (o *OpenAI) Describe(ctx context.Context) (Info, error) {
	info := Info{Tools: true, Thinking: true, Context: cmp.Or(o.Context, defaultContext), RemoteHost: cloudHost(o.Model)}
	var list struct {
		Data []struct {
			ID      string `json:"id"`
			Context int    `json:"max_model_len"` // vLLM's
		} `json:"data"`
	}
	err := o.call(ctx, min(o.Stall, probeTimeout), func(ctx context.Context) error {
		err := o.do(ctx, http.MethodGet, "models", nil, func(body io.Reader) error {
			return json.NewDecoder(io.LimitReader(body, maxReply)).Decode(&list)
		})
		if status, ok := errors.AsType[*statusError](err); ok && status.code == http.StatusNotFound {
			return nil // the list is optional
		}
		return err
	})
	for _, m := range list.Data {
		if m.ID == o.Model && m.Context > 0 {
			info.Context = min(info.Context, m.Context)
		}
	}
	return info, err
}

// Load does nothing: the protocol has no way to load a model early.
func (*OpenAI) Load(context.Context) error { return nil }

type wireMessage struct {
	Role    string     `json:"role"`
	Content string     `json:"content"`
	Calls   []wireCall `json:"tool_calls,omitempty"`
	CallID  string     `json:"tool_call_id,omitempty"`
}

type wireCall struct {
	Index    *int   `json:"index,omitempty"`
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

func (o *OpenAI) body(req Request) ([]byte, error) {
	messages := make([]wireMessage, len(req.Messages))
	for i, m := range req.Messages {
		messages[i] = wireMessage{Role: m.Role, Content: m.Content, CallID: m.CallID}
		for _, call := range m.Calls {
			wire := wireCall{ID: call.ID, Type: "function"}
			// Servers parse the history's arguments, and fail on all but an object.
			if wire.Function.Name, wire.Function.Arguments = call.Name, "{}"; bytes.HasPrefix(call.Arguments, []byte("{")) {
				wire.Function.Arguments = string(call.Arguments)
			}
			messages[i].Calls = append(messages[i].Calls, wire)
		}
	}
	body := map[string]any{"model": o.Model, "messages": messages, "stream": true, "stream_options": map[string]bool{"include_usage": true}}
	if o.strict {
		body["max_completion_tokens"] = req.MaxTokens
	} else {
		body["max_tokens"], body["temperature"] = req.MaxTokens, req.Temperature
		// This is how llama.cpp and vLLM turn thinking on and off.
		body["chat_template_kwargs"] = map[string]bool{"enable_thinking": req.Think}
	}
	var tools []any
	for _, spec := range req.Tools {
		tools = append(tools, map[string]any{"type": "function", "function": spec})
	}
	if tools != nil {
		body["tools"] = tools
	}
	return json.Marshal(body)
}

// Chat returns the model's next message.
func (o *OpenAI) Chat(ctx context.Context, req Request) (Reply, error) {
	r := newReading(req)
	send := func(ctx context.Context) error {
		body, err := o.body(req)
		if err != nil {
			return err
		}
		return o.do(ctx, http.MethodPost, "chat/completions", body, r.events)
	}
	err := o.call(ctx, o.Stall, func(ctx context.Context) error {
		err := send(ctx)
		if status, ok := errors.AsType[*statusError](err); ok && !o.strict && refusesOption(status) {
			o.strict = true
			return send(ctx)
		}
		return err
	})
	return r.reply(), err
}

func refusesOption(e *statusError) bool {
	return e.code < http.StatusInternalServerError && kindOfText(e.text) == nil &&
		(strings.Contains(e.text, "max_tokens") || strings.Contains(e.text, "temperature") || strings.Contains(e.text, "chat_template_kwargs"))
}

// events reads a stream of server-sent events.
func (r *reading) events(body io.Reader) error {
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, maxReply)
	for lines.Scan() {
		data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:"))
		if data = bytes.TrimSpace(data); !ok || len(data) == 0 {
			continue
		}
		if string(data) == "[DONE]" {
			r.done = true
			break
		}
		if err := r.event(data); err != nil {
			return err
		}
	}
	return cmp.Or(lines.Err(), r.ended())
}

func (r *reading) event(data []byte) error {
	var chunk struct {
		Error   any `json:"error"`
		Choices []struct {
			Delta struct {
				wireMessage
				Reasoning        string `json:"reasoning"`
				ReasoningContent string `json:"reasoning_content"`
			} `json:"delta"`
			Finish string `json:"finish_reason"`
		} `json:"choices"`
		Usage *struct {
			Prompt     int `json:"prompt_tokens"`
			Completion int `json:"completion_tokens"`
		} `json:"usage"`
	}
	if err := json.Unmarshal(data, &chunk); err != nil {
		return fmt.Errorf("%w: %w", ErrCutShort, err)
	}
	if chunk.Error != nil {
		return errors.New(errorText(data))
	}
	if chunk.Usage != nil {
		r.PromptTokens, r.ReplyTokens = chunk.Usage.Prompt, chunk.Usage.Completion
	}
	if len(chunk.Choices) == 0 {
		return nil
	}
	choice := chunk.Choices[0]
	for _, call := range choice.Delta.Calls {
		r.call(r.slot(call), call.ID, call.Function.Name, call.Function.Arguments)
	}
	if choice.Finish != "" {
		r.done, r.Truncated = true, choice.Finish == "length"
	}
	return r.text(choice.Delta.Content, choice.Delta.Reasoning+choice.Delta.ReasoningContent)
}

// slot returns the call that a fragment belongs to. Some servers leave out the
// index, or give every call the same one, so a new ID always starts a call.
func (r *reading) slot(fragment wireCall) int {
	for i := len(r.calls) - 1; i >= 0; i-- {
		switch {
		case fragment.ID != "" && fragment.ID != r.calls[i].ID:
		case fragment.ID == "" && fragment.Index != nil && *fragment.Index != r.indexes[i]:
		default:
			return i
		}
	}
	index := 0
	if fragment.Index != nil {
		index = *fragment.Index
	}
	r.indexes = append(r.indexes, index)
	return len(r.calls)
}
