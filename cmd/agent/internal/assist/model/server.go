package model

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	dialTimeout  = 5 * time.Second
	probeTimeout = 10 * time.Second // for what a server answers without the model
	maxRetries   = 3
	firstPause   = 500 * time.Millisecond
	maxPause     = 30 * time.Second
	maxLoading   = 5 * time.Minute // for a server that says that it is loading its model
	maxReply     = 4 << 20         // bytes of text and arguments; no token limit allows as much
)

// server is what both back ends need to reach a host.
type server struct {
	Options
	base  *url.URL
	http  *http.Client
	pause time.Duration // before the first retry

	wanted        []string // the models that will do, best first
	opensThinking bool     // the model's template opens the thinking, so a reply has only the closing tag
}

func newServer(opts Options) (*server, error) {
	base, err := parseHost(opts.Host)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{DialContext: (&net.Dialer{Timeout: dialTimeout}).DialContext, TLSHandshakeTimeout: 2 * dialTimeout}
	if !isLocal(base) {
		transport.Proxy = http.ProxyFromEnvironment
	}
	s := &server{Options: opts, base: base, pause: firstPause, wanted: append([]string{opts.Model}, opts.Fallbacks...)}
	s.http = &http.Client{Transport: roundTripper(func(req *http.Request) (*http.Response, error) { return s.send(transport, req) })}
	return s, nil
}

// Address returns the server's host and port.
func (s *server) Address() string { return s.base.Host }

// Local reports whether the server is on this machine.
func (s *server) Local() bool { return isLocal(s.base) }

// candidates returns the wanted models, with those that the server lists first.
func (s *server) candidates(listed []string) []string {
	var has, lacks []string
	for _, name := range s.wanted {
		if slices.ContainsFunc(listed, func(l string) bool { return strings.EqualFold(l, name) }) {
			has = append(has, name)
		} else {
			lacks = append(lacks, name)
		}
	}
	return append(has, lacks...)
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// A statusError is a reply that is not a success. Both back ends get it from
// the transport, since Ollama's client takes an empty 502 for a success.
type statusError struct {
	code int
	text string
}

func (e *statusError) Error() string {
	if e.code == http.StatusOK {
		return e.text // it came inside a stream
	}
	return strings.TrimSuffix(fmt.Sprintf("HTTP %d: %s", e.code, e.text), ": ")
}

func (e *statusError) isLoading() bool {
	return e.code == http.StatusServiceUnavailable && strings.Contains(strings.ToLower(e.text), "loading")
}

// send retries what a later try may cure. It follows no redirect, which would
// repeat the prompt to a host that the user never named.
func (s *server) send(next http.RoundTripper, req *http.Request) (*http.Response, error) {
	pause := s.pause
	start := time.Now()
	for try := 0; ; try++ {
		resp, err := next.RoundTrip(req)
		if err != nil {
			return nil, err
		}
		if resp.StatusCode < http.StatusMultipleChoices {
			return resp, nil
		}
		body, _ := io.ReadAll(io.LimitReader(resp.Body, 4096))
		resp.Body.Close()
		failure := &statusError{resp.StatusCode, errorText(body)}
		if resp.StatusCode < http.StatusBadRequest {
			failure.text = "it redirects to " + resp.Header.Get("Location") + "; name that host if you mean it"
		}
		worthRetrying := transient(resp.StatusCode) && kindOfText(failure.text) == nil
		if failure.isLoading() && time.Since(start) < maxLoading {
			try, pause = 0, s.pause
		}
		if !worthRetrying || try == maxRetries {
			return nil, failure
		}
		if seconds, err := strconv.Atoi(resp.Header.Get("Retry-After")); err == nil {
			pause = max(pause, min(time.Duration(seconds)*time.Second, maxPause))
		}
		stallTimer(req.Context()).resetAfter(pause)
		select {
		case <-req.Context().Done():
			return nil, req.Context().Err()
		case <-time.After(pause):
		}
		pause = min(2*pause, maxPause)
		req = req.Clone(req.Context())
		if req.GetBody != nil {
			if req.Body, err = req.GetBody(); err != nil {
				return nil, err
			}
		}
	}
}

func transient(code int) bool {
	isServerFault := code >= http.StatusInternalServerError && code != http.StatusNotImplemented
	return isServerFault || code == http.StatusTooManyRequests
}

// call runs one exchange, ends it if its stallTimer is not reset within
// patience, and gives its failure a kind.
func (s *server) call(ctx context.Context, patience time.Duration, exchange func(context.Context) error) error {
	watched, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timer := time.AfterFunc(patience, func() { cancel(ErrStalled) })
	defer timer.Stop()
	err := exchange(context.WithValue(watched, watchdogKey{}, watchdog{timer, patience}))
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(context.Cause(watched), ErrStalled):
		return fmt.Errorf("%w: %s sent nothing for %s", ErrStalled, s.Address(), patience)
	}
	return s.explain(err)
}
