package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestParseHost(t *testing.T) {
	for host, want := range map[string]string{
		"":                      "http://127.0.0.1:11434 local",
		"localhost":             "http://localhost:11434 local",
		"http://localhost":      "http://localhost:80 local",
		":1234":                 "http://127.0.0.1:1234 local",
		"0.0.0.0":               "http://127.0.0.1:11434 local",
		"::1":                   "http://[::1]:11434 local",
		"https://gpu.test/v1/":  "https://gpu.test:443/v1 remote",
		"localhost.gpu.test":    "http://localhost.gpu.test:11434 remote",
		"192.0.2.1:1":           "http://192.0.2.1:1 remote",
		"host:99999":            "refused",
		"ftp://host":            "refused",
		"http://me:pw@gpu.test": "refused",
	} {
		got := "refused"
		if u, err := parseHost(host); err == nil {
			got = u.String() + map[bool]string{true: " local", false: " remote"}[isLocal(u)]
		}
		if got != want {
			t.Errorf("%q: got %s, want %s", host, got, want)
		}
	}
}

func openAI(t *testing.T, handler http.HandlerFunc) *OpenAI {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	o, err := NewOpenAI(Options{Host: server.URL, Model: "m", APIKey: "key-12345678", Stall: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	o.pause = time.Millisecond
	return o
}

const finished = `data: {"choices":[{"delta":{"content":"Hi"},"finish_reason":"stop"}]}` + "\n\n"

func TestOpenAIJoinsStreamedCalls(t *testing.T) {
	o := openAI(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.URL.Path != "/v1/chat/completions" || r.Header.Get("Authorization") != "Bearer key-12345678" ||
			!strings.Contains(string(body), `"function":{"name":"t","arguments":"{\"a\":1}"}}]},{"role":"tool","content":"r","tool_call_id":"c"}`) {
			t.Errorf("%s got %s", r.URL, body)
		}
		for _, delta := range []string{
			`{"reasoning_content":"hm"}`,
			`{"tool_calls":[{"index":0,"id":"a","function":{"name":"one","arguments":"{\"x\""}}]}`,
			`{"tool_calls":[{"index":1,"id":"b","function":{"name":"two"}}]}`,
			`{"tool_calls":[{"index":0,"function":{"arguments":":1}"}}]}`,
			`{"tool_calls":[{"index":0,"id":"c","function":{"name":"three","arguments":"{oops"}}]}`,
		} {
			fmt.Fprintf(w, ": ping\r\ndata: {\"choices\":[{\"delta\":%s}]}\r\n\r\n", delta)
		}
		fmt.Fprint(w, finished+`data: {"choices":[],"usage":{"prompt_tokens":7,"completion_tokens":3}}`+"\n\ndata: [DONE]\n\n")
	})
	reply, err := o.Chat(t.Context(), Request{Messages: []Message{
		{Role: Assistant, Calls: []Call{{"c", "t", []byte(`{"a":1}`)}}}, {Role: Tool, Content: "r", CallID: "c", Name: "t"},
	}})
	if got := fmt.Sprintf("%s %s %d %d", reply.Text, reply.Calls, reply.PromptTokens, reply.ReplyTokens); err != nil || got != `Hi [{a one {"x":1}} {b two {}} {c three "{oops"}] 7 3` {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestFailures(t *testing.T) {
	for _, c := range []struct {
		name         string
		status, upTo int // the first upTo requests fail
		body         string
		want         error
		requests     int
	}{
		{"busy, then well", 429, 2, "", nil, 3},
		{"always down", 503, 99, "", ErrServer, 1 + maxRetries},
		{"a wrong key", 401, 99, `{"error":{"message":"bad key key-12345678"}}`, ErrDenied, 1},
		{"no such model", 404, 99, `{"error":{"message":"model m not found"}}`, ErrNoModel, 1},
		{"no tools", 500, 99, `{"error":{"message":"tools param requires --jinja flag"}}`, ErrNoTools, 1},
		{"too long", 400, 99, `{"message":"This model's maximum context length is 8"}`, ErrTooLong, 1},
		{"a redirect", 307, 99, "", ErrServer, 1},
		{"an option refused", 400, 1, `{"error":{"message":"Unsupported parameter: 'max_tokens'"}}`, nil, 2},
		{"no end", 200, 99, `data: {"choices":[{"delta":{"content":"H"}}]}` + "\n\n", ErrCutShort, 1},
		{"an end without a reason", 200, 99, `data: {"choices":[{"delta":{"content":"H"}}]}` + "\n\ndata: [DONE]\n\n", nil, 1},
		{"half an event", 200, 99, `data: {"choi`, ErrCutShort, 1},
		{"an error in mid-stream", 200, 99, `data: {"error":{"message":"out of memory"}}` + "\n\n", ErrServer, 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			var requests atomic.Int64
			o := openAI(t, func(w http.ResponseWriter, r *http.Request) {
				if body, _ := io.ReadAll(r.Body); !json.Valid(body) {
					t.Errorf("a retry lost its body: %q", body)
				}
				if int(requests.Add(1)) > c.upTo {
					fmt.Fprint(w, finished)
					return
				}
				w.Header().Set("Location", "/elsewhere")
				w.WriteHeader(c.status)
				fmt.Fprint(w, c.body)
			})
			_, err := o.Chat(t.Context(), Request{})
			if !errors.Is(err, c.want) || int(requests.Load()) != c.requests || strings.Contains(fmt.Sprint(err), "12345678") {
				t.Errorf("%v after %d requests, want %v after %d", err, requests.Load(), c.want, c.requests)
			}
		})
	}
}

func TestPullNeedsSuccess(t *testing.T) {
	for last, want := range map[string]error{"success": nil, "verifying": ErrCutShort} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, "{\"status\":\"pulling\",\"total\":9,\"completed\":4}\n{\"status\":%q}\n", last)
		}))
		o, _ := NewOllama(Options{Host: server.URL})
		var seen int64
		if err := o.Pull(t.Context(), func(done, _ int64) { seen = done }); !errors.Is(err, want) || seen != 4 {
			t.Errorf("ending in %s: %v, with progress %d", last, err, seen)
		}
		server.Close()
	}
}

// stream reads text a byte at a time.
func stream(text string) (reply Reply, shown string) {
	r := newReading(Request{Tools: []Spec{{Name: "f"}}, OnText: func(s string) { shown += s }})
	for i := range len(text) {
		_ = r.text(text[i:i+1], "")
	}
	r.done = true
	reply = r.reply()
	return reply, shown
}

func TestCallsInText(t *testing.T) {
	const call = `{"name": "f", "arguments": {"a": 1}}`
	for _, c := range []struct{ text, calls, shown string }{
		{call, `[{ f {"a": 1}}]`, ""},
		{"So:\n<tool_call>\n" + call + "\n</tool_call>", `[{ f {"a": 1}}]`, "So:\n"},
		{"```json\n[" + call + ", " + call + "]\n```", `[{ f {"a": 1}} { f {"a": 1}}]`, ""},
		{`{"name":"f","parameters":"{\"a\":1}"}`, `[{ f {"a":1}}]`, ""},
		{"{\"name\":\"f\",\"arguments\":{\"a\":\"x\ny}\"}}", `[{ f {"a":"x\ny}"}}]`, ""},
		{"<function=f>\n<parameter=a>\n  x\n</parameter>\n</function>", `[{ f {"a":"  x"}}]`, ""},
		{"<think>" + call + "</think>\nNo.", "[]", "No."},
		{"<think>" + call, "[]", ""},
		{`{"name":"build","parameters":{}}`, "[]", `{"name":"build","parameters":{}}`},
		{"x = " + call, "[]", "x = " + call},
		{`{"name":"f","parameters":{"properties":{}}}`, "[]", `{"name":"f","parameters":{"properties":{}}}`},
		{`{"name":"f","arguments":{"a":`, "[]", `{"name":"f","arguments":{"a":`},
	} {
		if reply, shown := stream(c.text); fmt.Sprintf("%s", reply.Calls) != c.calls || shown != c.shown {
			t.Errorf("%q: the calls are %s, and %q was shown", c.text, reply.Calls, shown)
		}
	}
	if reply, _ := stream("Perhaps " + call + " but no.</think>\nNo."); reply.Calls != nil || !reply.Thought || reply.Text != "No." {
		t.Errorf("thinking that the template opened was used: %+v", reply)
	}
}

func FuzzCallsInText(f *testing.F) {
	f.Add(`a {"name":"f","arguments":"{}"} <function=g><parameter=a>1</function>`)
	f.Fuzz(func(t *testing.T, text string) {
		rest, calls := recoverCalls(text, nil)
		for _, call := range calls {
			if !json.Valid(call.Arguments) {
				t.Errorf("invalid arguments %q", call.Arguments)
			}
		}
		if calls == nil && rest != text {
			t.Errorf("text without a call became %q", rest)
		}
	})
}
