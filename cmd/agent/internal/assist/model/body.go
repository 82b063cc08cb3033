package model

import (
	"bytes"
	"maps"
)

type fields = map[string]any

// body returns the request as it is sent, but for the model's name.
func (d dialect) body(req Request) fields {
	body := fields{"messages": d.messages(req.Messages), "max_tokens": d.limit(req), "temperature": req.temperature()}
	if d.refuses("max_tokens") {
		body["max_completion_tokens"] = d.limit(req)
	}
	if !d.refuses("stream") {
		body["stream"] = true
		body["stream_options"] = fields{"include_usage": true}
	}
	// This is how llama.cpp and vLLM turn thinking on and off.
	body["chat_template_kwargs"] = fields{"enable_thinking": req.Think}
	if d.noReasoning || !req.Think { // LM Studio knows only this switch
		body["reasoning_effort"] = "none"
	}
	var tools []fields
	for _, spec := range req.Tools {
		tools = append(tools, fields{"type": "function", "function": spec})
	}
	if tools != nil {
		body["tools"] = tools
	}
	for _, key := range d.refused {
		delete(body, key)
	}
	return body
}

func (d dialect) messages(messages []Message) []fields {
	var out []fields
	for i, m := range messages {
		var previous Message
		if i > 0 {
			previous = messages[i-1]
		}
		isUserAfterTool := m.Role == User && previous.Role == Tool
		switch {
		case d.noSystem && m.Role == System:
			continue
		case d.noSystem && previous.Role == System:
			m.Content = previous.Content + "\n\n" + m.Content
		case d.noUserAfterTool && isUserAfterTool:
			out = append(out, d.message(Message{Role: Assistant, Content: "(no reply)"}))
		}
		out = append(out, d.message(m))
	}
	return out
}

// echo returns the service's own fields that are sent back with a message. Signatures
// are always sent. The text of the thinking is sent only once the service has asked for
// it, since it would fill a small context.
func (d dialect) echo(m Message) Echo {
	echo := Echo{}
	if d.wantsThinking && m.Role == Assistant {
		echo["reasoning_content"] = []byte(`""`)
	}
	maps.Copy(echo, m.Echo)
	if !d.wantsThinking {
		delete(echo, "reasoning_content")
		delete(echo, "reasoning")
	}
	return echo
}

func (d dialect) message(m Message) fields {
	out := d.fieldsOf(d.echo(m))
	out["role"] = m.Role
	if m.Content != "" || !d.noEmptyContent {
		out["content"] = m.Content
	}
	if m.CallID != "" {
		out["tool_call_id"] = m.CallID
	}
	var calls []fields
	for _, call := range m.Calls {
		calls = append(calls, d.call(call))
	}
	if calls != nil {
		out["tool_calls"] = calls
	}
	return out
}

func (d dialect) call(call Call) fields {
	out := d.fieldsOf(call.Echo)
	// Servers parse the history's arguments, and fail on all but an object.
	args := "{}"
	if bytes.HasPrefix(call.Arguments, []byte("{")) {
		args = string(call.Arguments)
	}
	out["id"] = call.ID
	out["type"] = "function"
	out["function"] = fields{"name": call.Name, "arguments": args}
	return out
}

func (d dialect) fieldsOf(echo Echo) fields {
	out := fields{}
	for key, value := range echo {
		if !d.refuses(key) {
			out[key] = value
		}
	}
	return out
}
