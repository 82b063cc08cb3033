package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// An upstream is the Ollama server with the real model, and the cache of its replies.
type upstream struct {
	host, model, cache string

	client *http.Client
	digest string // of the model, so that another import under its name gets new replies
}

func (u *upstream) register(flags *flag.FlagSet) {
	flags.StringVar(&u.host, "host", "", "the Ollama server, as `host:port`")
	flags.StringVar(&u.model, "model", "", "the `name` of the model")
	flags.StringVar(&u.cache, "replies", inCache("countersign-replies"), "the `folder` in which the model's replies are cached")
}

func (u *upstream) connect(ctx context.Context) error {
	if u.host == "" || u.model == "" {
		return errors.New("an engine needs a model: give -host and -model")
	}
	if !strings.Contains(u.host, "://") {
		u.host = "http://" + u.host
	}
	// A transport of its own takes no proxy from the environment.
	u.client = &http.Client{Transport: &http.Transport{}}
	response, err := u.send(ctx, http.MethodGet, "/api/tags", nil)
	if err != nil {
		return fmt.Errorf("%w: start the server, or correct -host", err)
	}
	defer response.Body.Close()
	var tags struct {
		Models []struct{ Name, Digest string }
	}
	if err := json.NewDecoder(response.Body).Decode(&tags); err != nil {
		return fmt.Errorf("%s does not answer as Ollama does: %w", u.host, err)
	}
	for _, model := range tags.Models {
		if model.Name == u.model || model.Name == u.model+":latest" {
			u.digest = model.Digest
			return nil
		}
	}
	return fmt.Errorf("%s has no model called %s: correct -model", u.host, u.model)
}

func (u *upstream) send(ctx context.Context, method, path string, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, u.host+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	return u.client.Do(request)
}

// jitter is how much sooner the same request may come in another run.
const jitter = 3 * time.Second

// A proxy stands before the upstream for one attempt, on loopback.
type proxy struct {
	*upstream
	clock    *clock
	realTime bool // a replayed reply takes as long as it once did
	server   *httptest.Server

	mu    sync.Mutex
	asked map[string]int // a request that is sent again wants another sample
	spent spending
	fault error
}

func (u *upstream) startProxy(c *clock, realTime bool) *proxy {
	p := &proxy{upstream: u, clock: c, realTime: realTime, asked: map[string]int{}}
	p.server = httptest.NewServer(p)
	return p
}

// finish returns an error if the server or the cache failed, which is no result of the system's.
func (p *proxy) finish() (spending, error) {
	p.server.CloseClientConnections()
	p.server.Close()
	return p.spent, p.fault
}

func (p *proxy) locked(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f()
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// A system that is given this as its web proxy reaches nothing else.
	if r.Method == http.MethodConnect || r.URL.IsAbs() {
		http.Error(w, "the evaluation has no network", http.StatusForbidden)
		return
	}
	if err := p.serve(w, r); err != nil && r.Context().Err() == nil {
		p.locked(func() { p.fault = cmp.Or(p.fault, err) })
		p.clock.expire()
		panic(http.ErrAbortHandler)
	}
}

func (p *proxy) serve(w http.ResponseWriter, r *http.Request) error {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	if promptOf(r.URL.Path, body) == "" {
		_, err := p.forward(w, r, body)
		return err
	}
	key := requestKey(p.digest, r.URL.Path, body)
	p.locked(func() {
		p.asked[key]++
		key = fmt.Sprintf("%s-%d.json", key, p.asked[key])
	})
	file := filepath.Join(p.cache, key)
	var known reply
	found, err := readJSON(file, &known)
	if err != nil {
		return err
	}
	// A reply that was cut short will do if the time is up before its end again.
	if found && (!known.Cut || known.Took+jitter >= p.clock.left()) {
		p.replay(r.Context(), w, known)
		return nil
	}
	fresh, err := p.forward(w, r, body)
	if err != nil {
		return err
	}
	p.locked(func() { p.spent.add(fresh.Lines) })
	if fresh.Cut && fresh.Took > known.Took || !fresh.Cut && fresh.Status == http.StatusOK {
		return writeJSON(file, fresh)
	}
	return nil
}

// forward streams the server's reply to the client, and returns it.
func (p *proxy) forward(w http.ResponseWriter, r *http.Request, body []byte) (reply, error) {
	var got reply
	start := time.Now()
	response, err := p.send(r.Context(), r.Method, r.URL.RequestURI(), body)
	if err == nil {
		defer response.Body.Close()
		got.Status, got.ContentType = response.StatusCode, response.Header.Get("Content-Type")
		got.writeHeader(w)
		for reader := bufio.NewReader(response.Body); err == nil; {
			var text string
			if text, err = reader.ReadString('\n'); text != "" {
				got.Lines = append(got.Lines, replyLine{time.Since(start), text})
				writeNow(w, text)
			}
		}
	}
	got.Took = time.Since(start)
	if _, ended := lastOf(got.Lines); ended || errors.Is(err, io.EOF) {
		return got, nil
	}
	if got.Cut = r.Context().Err() != nil; got.Cut {
		return got, nil
	}
	return got, fmt.Errorf("the model server failed: %w", err)
}

func (p *proxy) replay(ctx context.Context, w http.ResponseWriter, known reply) {
	var sent int
	var at time.Duration
	for _, line := range known.Lines {
		if !p.pass(ctx, line.At-at) {
			break
		}
		if sent == 0 {
			known.writeHeader(w)
		}
		writeNow(w, line.Text)
		sent, at = sent+1, line.At
	}
	p.locked(func() {
		p.spent.add(known.Lines[:sent])
		p.spent.Replayed++
	})
	if known.Cut || sent < len(known.Lines) {
		p.pass(ctx, known.Took-at)
		<-ctx.Done()
	}
}

// pass lets the model's time go by, and reports whether the reply may go on.
func (p *proxy) pass(ctx context.Context, d time.Duration) bool {
	if !p.realTime {
		return ctx.Err() == nil && p.clock.charge(d)
	}
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

func (r reply) writeHeader(w http.ResponseWriter) {
	w.Header().Set("Content-Type", r.ContentType)
	w.WriteHeader(r.Status)
}

// writeNow ignores a client that has left, since its request's context says so.
func writeNow(w http.ResponseWriter, text string) {
	fmt.Fprint(w, text)
	_ = http.NewResponseController(w).Flush()
}

// promptOf returns all that a request gives the model to read. One that only loads
// the model has nothing, and nor has a request for anything else.
func promptOf(path string, body []byte) string {
	var request struct {
		Messages       []struct{ Content string }
		Prompt, Suffix string
	}
	if path != "/api/chat" && path != "/api/generate" || json.Unmarshal(body, &request) != nil {
		return ""
	}
	var text strings.Builder
	for _, message := range request.Messages {
		text.WriteString(message.Content + "\n")
	}
	return text.String() + request.Prompt + request.Suffix
}
