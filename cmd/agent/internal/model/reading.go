package model

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"
)

const (
	thinkOpen  = "<think>"
	thinkClose = "</think>"
)

// A reading gathers a streamed reply.
type reading struct {
	Reply
	req     Request
	content strings.Builder
	shown   int // bytes of the answer that OnText has had
	size    int
	calls   []Call // their arguments may be unfinished
	indexes []int  // the OpenAI protocol's index of each call
	done    bool
}

func newReading(req Request) *reading { return &reading{req: req} }

func (r *reading) text(content, thinking string) error {
	if r.size += len(content) + len(thinking); r.size > maxReply {
		return errors.New("the reply does not end")
	}
	r.content.WriteString(content)
	r.Thought = r.Thought || thinking != ""
	if r.req.OnText != nil && content != "" {
		r.show(beforeCall(withoutThinking(r.content.String())))
	}
	return nil
}

func (r *reading) show(answer string) {
	if r.req.OnText != nil && len(answer) > r.shown {
		r.req.OnText(answer[r.shown:])
		r.shown = len(answer)
	}
}

// beforeCall cuts text at the first line that may turn out to be a tool call,
// which a person should not have to watch being typed.
func beforeCall(text string) string {
	done := 0
	for line := range strings.Lines(text) {
		for _, start := range []string{"<tool_call>", "<function=", `{"name"`, "```json"} {
			if strings.HasPrefix(line, start) || strings.HasPrefix(start, line) {
				return text[:done]
			}
		}
		done += len(line)
	}
	return text
}

// call adds a fragment to call i, which is a new one if there is none yet.
func (r *reading) call(i int, id, name, arguments string) {
	if i == len(r.calls) {
		r.calls = append(r.calls, Call{ID: id})
	}
	r.calls[i].Name = cmp.Or(r.calls[i].Name, name)
	r.calls[i].Arguments = append(r.calls[i].Arguments, arguments...)
	r.size += len(name) + len(arguments) + 1
}

// ended checks the end of a stream, which neither protocol reports as an error.
func (r *reading) ended() error {
	if !r.done {
		return ErrCutShort
	}
	return nil
}

func (r *reading) reply() Reply {
	reply := r.Reply
	reply.Text = withoutThinking(r.content.String())
	// Some templates open the thinking themselves, so that only its end shows.
	// Within a line of code the tag is quoted, and ends no line.
	if _, answer, ok := strings.Cut(reply.Text+"\n", thinkClose+"\n"); ok {
		reply.Text = answer
	} else if _, answer, ok := strings.Cut(reply.Text, "\n"+thinkClose); ok {
		reply.Text = answer
	}
	reply.Thought = reply.Thought || strings.TrimSpace(reply.Text) != strings.TrimSpace(r.content.String())
	reply.Text = strings.TrimSpace(reply.Text)
	if r.done && !reply.Truncated {
		for _, call := range r.calls {
			call.Arguments = arguments(call.Arguments)
			reply.Calls = append(reply.Calls, call)
		}
		if reply.Calls == nil {
			reply.Text, reply.Calls = recoverCalls(reply.Text, r.req.Tools)
		}
	}
	if reply.Calls == nil {
		r.show(withoutThinking(r.content.String()))
	}
	return reply
}

// withoutThinking drops the thinking that a server left at the start of the
// text, and holds back what may yet turn out to be its opening tag.
func withoutThinking(text string) string {
	text = strings.TrimLeft(text, " \r\n\t")
	if strings.HasPrefix(text, thinkOpen) || strings.HasPrefix(thinkOpen, text) {
		_, answer, _ := strings.Cut(text, thinkClose)
		return strings.TrimLeft(answer, " \r\n\t")
	}
	return text
}

// arguments returns raw as valid JSON, unwrapping an object that was sent as
// one string. What is not JSON becomes a string, for the tool to refuse.
func arguments(raw []byte) json.RawMessage {
	text := strings.TrimSpace(string(raw))
	var inner string
	if json.Unmarshal(raw, &inner) == nil {
		text = strings.TrimSpace(inner)
	}
	if text == "" {
		return json.RawMessage("{}")
	}
	if value, n := leadingJSON(text); n == len(text) {
		return value
	}
	quoted, _ := json.Marshal(text) // a string always encodes
	return quoted
}
