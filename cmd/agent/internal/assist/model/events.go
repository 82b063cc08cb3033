package model

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// echoedKey matches the keys, of a message or a call, that hold a service's
// thinking or a signature of its thinking.
var echoedKey = regexp.MustCompile(`reasoning|think|thought|signature|^extra_content$`)

// An eventReader feeds a reply of the OpenAI protocol to a replyBuilder.
type eventReader struct {
	*replyBuilder
	byID    map[string]int // positions in calls
	byIndex map[int]int
	echoes  map[string][]json.RawMessage // each key's fragments
	echoed  int                          // the bytes of all those fragments
}

func newEventReader(b *replyBuilder) *eventReader {
	return &eventReader{replyBuilder: b, byID: map[string]int{}, byIndex: map[int]int{}, echoes: map[string][]json.RawMessage{}}
}

// read takes server-sent events, or the one object of a service that does not stream.
func (r *eventReader) read(body io.Reader) error {
	buffered := bufio.NewReader(body)
	if first, _ := buffered.Peek(1); string(first) == "{" {
		var whole json.RawMessage
		if err := json.NewDecoder(io.LimitReader(buffered, maxReply)).Decode(&whole); err != nil {
			return err
		}
		return cmp.Or(r.event(whole), r.checkEnd())
	}
	lines := bufio.NewScanner(buffered)
	lines.Buffer(nil, maxReply)
	for lines.Scan() {
		data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:"))
		data = bytes.TrimSpace(data)
		if !ok || len(data) == 0 {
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
	if r.done {
		return nil // only the usage can have been lost
	}
	return cmp.Or(lines.Err(), r.checkEnd())
}

type usage struct {
	Prompt        int `json:"prompt_tokens"`
	Completion    int `json:"completion_tokens"`
	PromptDetails struct {
		Cached int `json:"cached_tokens"`
	} `json:"prompt_tokens_details"`
	CompletionDetails struct {
		Reasoning int `json:"reasoning_tokens"`
	} `json:"completion_tokens_details"`
}

func (r *eventReader) event(data []byte) error {
	var chunk struct {
		Error   any
		Usage   *usage
		Choices []struct {
			Delta, Message object
			Finish         string `json:"finish_reason"`
		}
	}
	if err := json.Unmarshal(data, &chunk); err != nil {
		return fmt.Errorf("%w: %w", ErrCutShort, err)
	}
	if chunk.Error != nil {
		return &statusError{http.StatusOK, errorText(data)}
	}
	if u := chunk.Usage; u != nil {
		r.PromptTokens = u.Prompt
		r.ReplyTokens = u.Completion
		r.cachedTokens = u.PromptDetails.Cached
		r.Thought = r.Thought || u.CompletionDetails.Reasoning > 0 // some services hide the thinking itself
	}
	if len(chunk.Choices) == 0 {
		return nil
	}
	choice := chunk.Choices[0]
	if choice.Finish != "" {
		r.done = true
		r.Truncated = choice.Finish == "length"
	}
	if choice.Delta == nil {
		choice.Delta = choice.Message
	}
	return cmp.Or(r.addDelta(choice.Delta), r.check())
}

func (r *eventReader) addDelta(delta object) error {
	// Some servers send the same thinking under both keys.
	r.addThinking(cmp.Or(textOf(delta["reasoning_content"]), textOf(delta["reasoning"])))
	r.addContent(delta["content"])
	for key, value := range echoIn(delta) {
		r.echoes[key] = append(r.echoes[key], value)
		r.echoed += len(value)
		if r.echoed > 16*maxReply {
			return errEndless
		}
	}
	var calls []object
	if raw := delta["tool_calls"]; raw != nil {
		if err := json.Unmarshal(raw, &calls); err != nil {
			return fmt.Errorf("%w: %w", ErrBadCall, err)
		}
	}
	for _, call := range calls {
		r.addCallFragment(call)
	}
	return nil
}

// addContent takes a string, or the list of typed parts that Mistral sends.
func (r *eventReader) addContent(content json.RawMessage) {
	var parts []struct {
		Text     string
		Thinking []struct{ Text string }
	}
	if json.Unmarshal(content, &parts) != nil {
		r.addText(textOf(content))
	}
	for _, part := range parts {
		for _, thought := range part.Thinking {
			r.addThinking(thought.Text)
		}
		r.addText(part.Text)
	}
}

func (r *eventReader) addCallFragment(fragment object) {
	var function object
	var index *int
	// Any part may be missing from a fragment.
	_ = json.Unmarshal(fragment["function"], &function)
	_ = json.Unmarshal(fragment["index"], &index)
	args := textOf(function["arguments"])
	if bytes.HasPrefix(function["arguments"], []byte("{")) {
		args = string(function["arguments"])
	}
	id := textOf(fragment["id"])
	i := r.position(id, index)
	r.addToCall(i, id, textOf(function["name"]), args)
	if echo := echoIn(fragment); echo != nil {
		r.calls[i].Echo = echo
	}
}

// position returns the call that a fragment belongs to. Some servers leave out
// the index, or give every call the same one, so a new ID always starts a call.
func (r *eventReader) position(id string, index *int) int {
	i := len(r.calls) - 1
	known := i >= 0
	if id != "" {
		i, known = r.byID[id]
	} else if index != nil {
		i, known = r.byIndex[*index]
	}
	if known {
		return i
	}
	i = len(r.calls)
	r.byID[id] = i
	if index == nil {
		index = new(0)
	}
	r.byIndex[*index] = i
	return i
}

func echoIn(part object) Echo {
	var echo Echo
	for key, value := range part {
		if echoedKey.MatchString(key) && !slices.Contains([]string{"null", `""`, "[]"}, string(value)) {
			if echo == nil {
				echo = Echo{}
			}
			echo[key] = value
		}
	}
	return echo
}

// echo returns what the service may want back with this message.
func (r *eventReader) echo() Echo {
	if len(r.echoes) == 0 {
		return nil
	}
	echo := Echo{}
	for key, fragments := range r.echoes {
		echo[key] = joined(fragments)
	}
	return echo
}

// joined puts a streamed string or list together. Of any other value, the last counts.
func joined(fragments []json.RawMessage) json.RawMessage {
	var text strings.Builder
	var list []json.RawMessage
	for _, fragment := range fragments {
		var items []json.RawMessage
		if json.Unmarshal(fragment, &items) != nil {
			text.WriteString(textOf(fragment))
		}
		list = append(list, items...)
	}
	whole := fragments[len(fragments)-1]
	if text.Len() > 0 {
		whole, _ = json.Marshal(text.String())
	} else if list != nil {
		whole, _ = json.Marshal(list)
	}
	return whole
}

// textOf returns a JSON string's text, and "" for any other value.
func textOf(value json.RawMessage) string {
	var text string
	_ = json.Unmarshal(value, &text)
	return text
}
