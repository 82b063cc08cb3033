package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ollama/ollama/api"
)

func TestOllamaPicksTheBestThatItHas(t *testing.T) {
	for _, c := range []struct {
		has        []string
		listStatus int
		want       string
		err        error
	}{
		{[]string{"other", "third", "second"}, 200, "second", nil},
		{[]string{"third"}, 404, "third", nil},
		{[]string{"third", "first"}, 501, "first", nil},
		{[]string{"other"}, 200, "first", ErrNoModel},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			var asked api.ShowRequest
			_ = json.NewDecoder(r.Body).Decode(&asked)
			switch {
			case r.URL.Path == "/api/tags":
				w.WriteHeader(c.listStatus)
				fmt.Fprintf(w, `{"models":[{"name":"%s"}]}`, strings.Join(c.has, `"},{"name":"`))
			case slices.Contains(c.has, asked.Model):
				fmt.Fprint(w, "{}")
			default:
				http.Error(w, `{"error":"model not found"}`, http.StatusNotFound)
			}
		}))
		o, _ := NewOllama(Options{Host: server.URL, Model: "first", Fallbacks: []string{"second", "third"}, Stall: time.Minute})
		info, err := o.Describe(t.Context())
		if info.Name != c.want || o.request().Model != c.want {
			t.Errorf("with %v: got %s, and asked for %s", c.has, info.Name, o.request().Model)
		}
		namesModel := err == nil || strings.Contains(err.Error(), c.want)
		if !errors.Is(err, c.err) || !namesModel {
			t.Errorf("with %v: got the error %v", c.has, err)
		}
		server.Close()
	}
}

func TestOpenAIPicksFromItsList(t *testing.T) {
	for list, want := range map[string]string{
		`{"id":"other"},{"id":"second"}`: "second",
		`{"id":"only.gguf"}`:             "only.gguf",
		`{"id":"one"},{"id":"another"}`:  "first",
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, `{"data":[%s]}`, list) }))
		o, _ := NewOpenAI(Options{Host: server.URL, Model: "first", Fallbacks: []string{"second"}, Stall: time.Minute})
		if info, err := o.Describe(t.Context()); info.Name != want || err != nil {
			t.Errorf("with %s: got %s, %v", list, info.Name, err)
		}
		server.Close()
	}
}

func TestOnlyThinks(t *testing.T) {
	const history = `{{ if and $.IsThinkSet .Thinking }}<think>{{ .Thinking }}</think>{{ end }}`
	for _, c := range []struct {
		shown api.ShowResponse
		want  bool
	}{
		{api.ShowResponse{Template: history + "assistant\n<think>\n{{ end }}"}, true},
		{api.ShowResponse{Template: `{%- if add_generation_prompt %}{{- 'assistant\n<think>\n' }}{%- endif %}`}, true},
		{api.ShowResponse{Template: "{{ .Prompt }}", Renderer: "qwen3-vl-thinking"}, true},
		{api.ShowResponse{ModelInfo: map[string]any{"general.finetune": "Thinking"}}, true},
		{api.ShowResponse{Template: history + "assistant\n"}, false},
		{api.ShowResponse{Template: history + "{{ if $.Think }}<think>{{ end }}"}, false},
		{api.ShowResponse{Template: "{% if enable_thinking %}<think>{% endif %}"}, false},
	} {
		if got := onlyThinks(&c.shown); got != c.want {
			t.Errorf("%+v: got %t", c.shown, got)
		}
	}
}

func TestSpeedLeavesOutWhatWasCached(t *testing.T) {
	s := &server{}
	b := s.newReply(Request{}, func() {})
	_ = b.addChunk(api.ChatResponse{Done: true, Metrics: api.Metrics{
		PromptEvalCount: 100, PromptEvalCachedCount: new(40), PromptEvalDuration: 2 * time.Second, EvalCount: 30, EvalDuration: 2 * time.Second,
	}})
	if got := s.finish(b).Speed; got != (Speed{Reading: 30, Writing: 15}) {
		t.Errorf("by the server's durations: got %+v", got)
	}
	b.Speed, b.written.pieces = Speed{}, 30
	b.firstPiece = b.sent.Add(6 * time.Second)
	b.latestPiece = b.firstPiece.Add(time.Second)
	if got := b.speed(); got != (Speed{Reading: 10, Writing: 29}) {
		t.Errorf("by the stream: got %+v", got)
	}
}
