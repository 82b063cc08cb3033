package model

import (
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"time"
)

// completing returns the options of a server that gives one answer at one path, and
// a function that gives the request.
func completing(t *testing.T, path, answer string) (Options, func() string) {
	requests := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != path {
			http.NotFound(w, r)
			return
		}
		body, _ := io.ReadAll(r.Body)
		requests <- string(body)
		_, _ = io.WriteString(w, answer+"\n")
	}))
	t.Cleanup(server.Close)
	return Options{Host: server.URL, Model: "m", Stall: time.Minute}, func() string { return <-requests }
}

func TestOllamaContinuesALineAndTellsItsForks(t *testing.T) {
	opts, request := completing(t, "/api/generate", `{"response":" / b","done":true,"eval_count":2,"logprobs":[`+
		`{"token":" /","top_logprobs":[{"token":" /"},{"token":" *"}]},{"token":" b","top_logprobs":[{"token":" c"}]}]}`)
	ollama, err := NewOllama(opts)
	if err != nil {
		t.Fatal(err)
	}
	got, err := ollama.Continue(t.Context(), Opening{Text: "return a"})
	want := Line{Text: " / b", ReplyTokens: 2, Forks: []Fork{{0, " *", 1}, {2, " c", 1}}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, %v", got, err)
	}
	if sent := request(); !strings.Contains(sent, `"raw":true`) || !strings.Contains(sent, `"stop":["\n"]`) {
		t.Errorf("sent %s", sent)
	}
}

func TestTheOpenAIProtocolContinuesALine(t *testing.T) {
	opts, request := completing(t, "/v1/completions", `{"choices":[{"text":" / b","finish_reason":"length"}],"usage":{"prompt_tokens":3}}`)
	service, err := NewOpenAI(opts)
	if err != nil {
		t.Fatal(err)
	}
	got, err := service.Continue(t.Context(), Opening{Text: "return a"})
	if err != nil || !reflect.DeepEqual(got, Line{Text: " / b", Truncated: true, PromptTokens: 3}) {
		t.Fatalf("got %+v, %v", got, err)
	}
	if sent := request(); !strings.Contains(sent, `"prompt":"return a"`) {
		t.Errorf("sent %s", sent)
	}
}

func TestALineEndsThoughTheServerWritesOn(t *testing.T) {
	opts, _ := completing(t, "/v1/completions", `{"choices":[{"text":" / b\ndef g","finish_reason":"length","logprobs":{"content":[`+
		`{"token":" / b","top_logprobs":[{"token":" *"}]},{"token":"\n"},{"token":"def","top_logprobs":[{"token":"class"}]}]}}]}`)
	service, err := NewOpenAI(opts)
	if err != nil {
		t.Fatal(err)
	}
	got, err := service.Continue(t.Context(), Opening{Text: "return a"})
	if err != nil || !reflect.DeepEqual(got, Line{Text: " / b", Forks: []Fork{{0, " *", 1}}}) {
		t.Errorf("got %+v, %v", got, err)
	}
}
