package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"
)

// A reply is one step of a scripted model.
type reply struct {
	Text     string
	Thinking string
	Calls    []call
	// Fault is "cut", "stall", "length", "empty502" or "malformed".
	Fault string
	// Forever repeats the reply, with the call's number in place of $N.
	Forever bool
}

type call struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
}

// scripted is an Ollama server on loopback that plays replies in order.
type scripted struct {
	Capabilities []string
	Context      int
	RemoteHost   string
	Missing      bool
	Thinking     any
	Template     string
	Only         string // the only model that the server has; "" means that it has them all
	Parameters   float64
	// Lines maps the end of a raw prompt to the text that continues it.
	Lines map[string]string

	replies []reply
	record  func(n int, request []byte)

	mu sync.Mutex
	n  int
}

func newScripted(replies ...reply) *scripted {
	return &scripted{Capabilities: []string{"completion", "tools"}, Context: 32768, replies: replies, record: func(int, []byte) {}}
}

func (s *scripted) calls() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.n
}

func (s *scripted) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var request struct {
		Model    string
		Messages []any
		Prompt   string
		Raw      bool
	}
	_ = json.Unmarshal(body, &request)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case r.URL.Path == "/api/pull":
		s.Missing = false
		fmt.Fprint(w, `{"status":"pulling","total":2000000,"completed":1000000}`+"\n"+`{"status":"success"}`+"\n")
	case s.Missing, s.Only != "" && request.Model != s.Only:
		http.Error(w, `{"error":"model 'x' not found"}`, http.StatusNotFound)
	case r.URL.Path == "/api/show":
		send(w, map[string]any{
			"capabilities": s.Capabilities, "remote_host": s.RemoteHost, "thinking": s.Thinking, "template": s.Template,
			"model_info": map[string]any{"general.architecture": "t", "t.context_length": s.Context, "general.parameter_count": s.Parameters},
		})
	case r.URL.Path == "/api/generate" && s.Lines == nil:
		http.NotFound(w, r)
	case r.URL.Path == "/api/generate" && request.Raw:
		rest := " # nothing"
		for end, line := range s.Lines {
			if strings.HasSuffix(request.Prompt, end) {
				rest = line
			}
		}
		send(w, map[string]any{"done": true, "response": rest, "prompt_eval_count": len(request.Prompt) / 4, "eval_count": 8})
	case len(request.Messages) == 0:
		send(w, map[string]any{"done": true, "done_reason": "load"})
	case len(s.replies) == 0:
		http.Error(w, `{"error":"the script has no more replies"}`, http.StatusBadRequest)
	default:
		s.n++
		s.record(s.n, body)
		next := s.replies[0]
		n := s.n
		if !next.Forever {
			s.replies = s.replies[1:]
		}
		s.mu.Unlock()
		next.play(w, r, n, len(body))
		s.mu.Lock()
	}
}

func (next reply) play(w http.ResponseWriter, r *http.Request, n, size int) {
	switch next.Fault {
	case "empty502":
		w.WriteHeader(http.StatusBadGateway)
		return
	case "malformed":
		http.Error(w, `{"error":"error parsing tool call: raw='{', err=unexpected end"}`, http.StatusInternalServerError)
		return
	}
	chunk := func(key string, value any) {
		send(w, map[string]any{"message": map[string]any{"role": "assistant", key: value}})
	}
	chunk("thinking", next.Thinking)
	for word := range strings.SplitAfterSeq(next.Text, " ") {
		chunk("content", word)
	}
	for _, c := range next.Calls {
		c.Arguments = []byte(strings.ReplaceAll(string(c.Arguments), "$N", fmt.Sprint(n)))
		chunk("tool_calls", []any{map[string]any{"function": c}})
	}
	switch next.Fault {
	case "stall":
		<-r.Context().Done()
	case "cut":
	default:
		// It claims to read 30 tokens a second, and to write 10.
		send(w, map[string]any{
			"done": true, "done_reason": next.Fault, "prompt_eval_count": size / 4, "eval_count": 20,
			"prompt_eval_duration": time.Duration(size/4) * time.Second / 30, "eval_duration": 2 * time.Second,
		})
	}
}

func send(w http.ResponseWriter, v any) {
	_ = json.NewEncoder(w).Encode(v)
	w.(http.Flusher).Flush()
}

// closedAddress returns the address of a server that the test has just closed.
func closedAddress() string {
	server := httptest.NewServer(http.NotFoundHandler())
	server.Close()
	return server.Listener.Addr().String()
}

func propose(path, old, replacement string) call {
	args, _ := json.Marshal(map[string]string{"relative_path": path, "old_text": old, "new_text": replacement, "rationale": "Because."})
	return call{"propose_patch", args}
}
