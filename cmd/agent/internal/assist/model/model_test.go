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
		isAddressed := r.URL.Path == "/v1/chat/completions" && r.Header.Get("Authorization") == "Bearer key-12345678"
		if !isAddressed || !strings.Contains(string(body), `"function":{"arguments":"{\"a\":1}","name":"t"},"id":"c","type":"function"}]},{"content":"r","role":"tool","tool_call_id":"c"}`) {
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
		{Role: Assistant, Calls: []Call{{ID: "c", Name: "t", Arguments: []byte(`{"a":1}`)}}}, {Role: Tool, Content: "r", CallID: "c", Name: "t"},
	}})
	if got := fmt.Sprintf("%s %s %d %d", reply.Text, listed(reply.Calls), reply.PromptTokens, reply.ReplyTokens); err != nil || got != `Hi a:one{"x":1} b:two{} c:three"{oops" 7 3` {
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
		{"a loop", 200, 99, `data: {"error":"prediction aborted, token repeat limit reached"}` + "\n\n", ErrRepeating, 1},
		{"a loop with no reason given", 200, 99, strings.Repeat(`data: {"choices":[{"delta":{"reasoning":"so "}}]}`+"\n\n", 31), ErrRepeating, 1},
		{"a refusal that nothing cures", 400, 99, `{"error":"no"}`, ErrServer, 4},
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
			if !errors.Is(err, c.want) || int(requests.Load()) != c.requests {
				t.Errorf("%v after %d requests, want %v after %d", err, requests.Load(), c.want, c.requests)
			}
			if strings.Contains(fmt.Sprint(err), "12345678") {
				t.Errorf("the key is in the error: %v", err)
			}
		})
	}
}

func TestAServerThatIsLoadingItsModelIsWaitedFor(t *testing.T) {
	var asked atomic.Int32
	service := openAI(t, func(w http.ResponseWriter, _ *http.Request) {
		if asked.Add(1) < 4*maxRetries {
			http.Error(w, `{"error":{"message":"Loading model"}}`, http.StatusServiceUnavailable)
			return
		}
		fmt.Fprint(w, `{"data":[]}`)
	})
	if _, err := service.Describe(t.Context()); err != nil {
		t.Errorf("after %d requests: %v", asked.Load(), err)
	}
}

func TestAWatcherEndsAReplyThatWouldNotEnd(t *testing.T) {
	for _, verdict := range []error{ErrEnough, ErrRepeating} {
		service := openAI(t, func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(w, `data: {"choices":[{"delta":{"content":"one\ntwo\nthr"}}]}`+"\n\n")
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		})
		got, err := service.Chat(t.Context(), Request{Watch: func(string) error { return verdict }})
		isKept := err == nil && got.Text == "one\ntwo" && got.ReplyTokens > 0
		if isKept != errors.Is(verdict, ErrEnough) || errors.Is(err, ErrRepeating) == isKept {
			t.Errorf("after %q: %+v, %v", verdict, got, err)
		}
	}
}

func TestAWatcherSeesALineThatWouldNotEnd(t *testing.T) {
	service := openAI(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, strings.Repeat(`data: {"choices":[{"delta":{"content":"It is wrong. It is right. "}}]}`+"\n\n", 25))
	})
	if got, err := service.Chat(t.Context(), Request{Watch: func(string) error { return ErrRepeating }}); !errors.Is(err, ErrRepeating) {
		t.Errorf("got %+v, %v", got, err)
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

func listed(calls []Call) string {
	var list []string
	for _, call := range calls {
		list = append(list, strings.TrimPrefix(call.ID+":"+call.Name+string(call.Arguments), ":"))
	}
	return strings.Join(list, " ")
}

func TestAStreamThatGetsNoFurtherStalls(t *testing.T) {
	for _, idle := range []string{
		`{"message":{"content":""}}`, `{"message":{"thinking":"\n"}}`,
		": ping", `data: {"choices":[]}`, `data: {"choices":[{"delta":{"content":" ","tool_calls":[{"index":0}]}}]}`,
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			for ; r.Context().Err() == nil; time.Sleep(time.Millisecond) {
				fmt.Fprintln(w, idle)
				w.(http.Flusher).Flush()
			}
		}))
		options := Options{Host: server.URL, Stall: 50 * time.Millisecond}
		ollama, _ := NewOllama(options)
		hosted, _ := NewOpenAI(options)
		chat := hosted.Chat
		if strings.HasPrefix(idle, "{") {
			chat = ollama.Chat
		}
		if _, err := chat(t.Context(), Request{}); !errors.Is(err, ErrStalled) {
			t.Errorf("%s: got %v", idle, err)
		}
		server.Close()
	}
}
