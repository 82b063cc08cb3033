package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
)

const mockModel = "mock"

// A request is one that gives the model something to read.
type request struct {
	path string
	size int // of the whole body, tool schemas included
	text string
}

// startMock speaks enough of Ollama's protocol to be asked a question.
func startMock(answer func(http.ResponseWriter, *http.Request, request)) *httptest.Server {
	description := map[string]any{
		"capabilities": []string{"completion", "tools"},
		"model_info":   map[string]any{"general.architecture": "llama", "llama.context_length": 32768},
		"template":     "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}<|im_start|>assistant\n",
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/api/version", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintln(w, `{"version":"0.24.0"}`)
	})
	mux.HandleFunc("/api/tags", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"models":[{"name":"%s:latest","digest":"0"}]}`, mockModel)
	})
	mux.HandleFunc("/api/show", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(description)
	})
	ask := func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		switch text := promptOf(r.URL.Path, body); {
		case err != nil:
			http.Error(w, err.Error(), http.StatusBadRequest)
		case text == "":
			say(w, "")
		default:
			answer(w, r, request{r.URL.Path, len(body), text})
		}
	}
	mux.HandleFunc("/api/chat", ask)
	mux.HandleFunc("/api/generate", ask)
	return httptest.NewServer(mux)
}

// say writes a whole reply to a chat.
func say(w io.Writer, text string) {
	message := map[string]string{"role": "assistant", "content": text}
	_ = json.NewEncoder(w).Encode(map[string]any{"message": message, "done": true, "done_reason": "stop"})
}
