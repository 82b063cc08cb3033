package model

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
)

// A rule makes a server refuse each request that matches "has" and does not match "unless".
type rule struct {
	has, unless string
	status      int
	refusal     string
}

func TestRefusalsAreLearnedFrom(t *testing.T) {
	history := []Message{
		{Role: System, Content: "Help."}, {Role: User, Content: "Why?"},
		{
			Role: Assistant, Echo: Echo{"reasoning_content": []byte(`"hm"`), "reasoning_details": []byte(`[1]`)},
			Calls: []Call{{ID: "a", Name: "f", Arguments: []byte("{}"), Echo: Echo{"extra_content": []byte(`{"sign":1}`)}}},
		},
		{Role: Tool, Content: "r", CallID: "a"}, {Role: User, Content: "Go on."},
	}
	for name, c := range map[string]struct {
		rules []rule
		keeps string
	}{
		"extra keys": {[]rule{
			{"chat_template_kwargs", "", 422, `{"message":{"detail":[{"loc":["body","chat_template_kwargs"]}]}}`},
			{"stream_options", "", 400, `[{"error":{"message":"Unknown name \"stream_options\""}}]`},
		}, `"max_tokens":9000,.*"stream":true,"temperature":0`},
		"a reasoning model": {[]rule{
			{`"max_tokens`, "", 400, `{"error":{"message":"Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."}}`},
			{"temperature", "", 400, `{"error":{"message":"Only the default (1) is supported.","param":"temperature"}}`},
			{"tools", `"reasoning_effort":"none"`, 400, `{"error":"Function tools with reasoning_effort are not supported"}`},
		}, `"max_completion_tokens":9000`},
		"a lower limit":     {[]rule{{`"max_tokens":9000`, "", 400, `{"error":"the valid range of max_tokens is [1, 8192]"}`}}, `"max_tokens":8192`},
		"no stream":         {[]rule{{`"stream`, "", 400, `{"error":"You must be verified to stream this model"}`}}, `"temperature"`},
		"no reason given":   {[]rule{{"chat_template_kwargs", "", 400, `{"error":"Bad request"}`}}, `extra_content.*stream_options`},
		"inside the stream": {[]rule{{"temperature", "", 200, `data: {"error":{"message":"temperature is not allowed"}}`}}, `max_tokens`},
		"its thinking back": {[]rule{{".", `"reasoning_content":"hm"`, 400, `{"error":"The reasoning_content must be passed back."}`}}, `"reasoning_details":\[1\].*"extra_content":{"sign":1}`},
		"another's keys":    {[]rule{{"extra_content", "", 400, `{"error":"property 'extra_content' is unsupported"}`}}, `reasoning_details`},
		"no system role":    {[]rule{{`"system"`, "", 400, `{"error":"System role not supported"}`}}, `Help.\\n\\nWhy`},
		"no empty text":     {[]rule{{`"content":""`, "", 400, `{"error":"text content blocks must be non-empty"}`}}, `tool_calls`},
		"roles in order":    {[]rule{{`"tool_call_id":"a"},{"content":"Go`, "", 400, `{"error":"Unexpected role 'user' after role 'tool'"}`}}, `Go on`},
	} {
		t.Run(name, func(t *testing.T) {
			var requests atomic.Int64
			o := openAI(t, func(w http.ResponseWriter, r *http.Request) {
				requests.Add(1)
				body, _ := io.ReadAll(r.Body)
				matches := func(pattern string) bool { return pattern != "" && regexp.MustCompile(pattern).Match(body) }
				for _, rule := range c.rules {
					if matches(rule.has) && !matches(rule.unless) {
						w.WriteHeader(rule.status)
						fmt.Fprint(w, rule.refusal)
						return
					}
				}
				if !matches(c.keeps) {
					t.Errorf("%s lacks %s", body, c.keeps)
				}
				if matches(`"stream":true`) {
					fmt.Fprint(w, finished)
				} else {
					fmt.Fprint(w, `{"choices":[{"message":{"content":"Hi"},"finish_reason":"stop"}]}`)
				}
			})
			for range 2 {
				requests.Store(0)
				reply, err := o.Chat(t.Context(), Request{Messages: history, Tools: []Spec{{Name: "f"}}, MaxTokens: 9000})
				if err != nil || reply.Text != "Hi" {
					t.Fatalf("got %q, %v", reply.Text, err)
				}
			}
			if requests.Load() != 1 {
				t.Errorf("the second call took %d requests", requests.Load())
			}
		})
	}
}

func TestWhatAServiceMayWantBackIsKept(t *testing.T) {
	o := openAI(t, func(w http.ResponseWriter, _ *http.Request) {
		for _, delta := range []string{
			`{"reasoning_content":"h","reasoning_details":[{"a":1}],"refusal":"x"}`,
			`{"reasoning_content":"m","reasoning_details":[{"b":2}],"content":[{"thinking":[{"text":"hm"}]},{"text":"Oh. "}]}`,
			`{"reasoning_content":null,"tool_calls":[{"id":"a","function":{"name":"f","arguments":{"x":1}}}]}`,
			`{"tool_calls":[{"extra_content":{"sign":1}}]}`,
		} {
			fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":%s}]}\n\n", delta)
		}
		fmt.Fprint(w, finished)
	})
	reply, err := o.Chat(t.Context(), Request{})
	saved, _ := json.Marshal(Message{Content: reply.Text, Calls: reply.Calls, Echo: reply.Echo})
	want := `"Oh. Hi","calls":[{"id":"a","name":"f","arguments":{"x":1},"echo":{"extra_content":{"sign":1}}}],` +
		`"echo":{"reasoning_content":"hm","reasoning_details":[{"a":1},{"b":2}]}}`
	if err != nil || !strings.HasSuffix(string(saved), want) {
		t.Errorf("got %s, %v", saved, err)
	}
}
