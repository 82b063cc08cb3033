package model

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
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
	maxReply     = 4 << 20 // bytes of text and arguments; no token limit allows as much
)

// server is what both back ends need to reach a host.
type server struct {
	Options
	base  *url.URL
	http  *http.Client
	pause time.Duration // before the first retry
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
	s := &server{Options: opts, base: base, pause: firstPause}
	s.http = &http.Client{Transport: roundTripper(func(req *http.Request) (*http.Response, error) { return s.send(transport, req) })}
	return s, nil
}

// Address returns the server's host and port.
func (s *server) Address() string { return s.base.Host }

// Local reports whether the server is on this machine.
func (s *server) Local() bool { return isLocal(s.base) }

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// A statusError is a reply that is not a success. Both back ends get it from
// the transport, since Ollama's client takes an empty 502 for a success.
type statusError struct {
	code int
	text string
}

func (e *statusError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("HTTP %d: %s", e.code, e.text), ": ")
}

// send retries what a later try may cure. It follows no redirect, which would
// repeat the prompt to a host that the user never named.
func (s *server) send(next http.RoundTripper, req *http.Request) (*http.Response, error) {
	pause := s.pause
	for try := 0; ; try++ {
		resp, err := next.RoundTrip(req)
		if err != nil {
			return nil, err
		}
		alive, _ := req.Context().Value(aliveKey{}).(func(time.Duration))
		if resp.StatusCode < http.StatusMultipleChoices {
			resp.Body = watchedBody{resp.Body, alive}
			return resp, nil
		}
		body, _ := io.ReadAll(io.LimitReader(resp.Body, 4096))
		resp.Body.Close()
		failure := &statusError{resp.StatusCode, errorText(body)}
		if resp.StatusCode < http.StatusBadRequest {
			failure.text = "it redirects to " + resp.Header.Get("Location") + "; name that host if you mean it"
		}
		transient := resp.StatusCode == http.StatusTooManyRequests || resp.StatusCode >= http.StatusInternalServerError
		if !transient || try == maxRetries || kindOfText(failure.text) != nil {
			return nil, failure
		}
		if seconds, err := strconv.Atoi(resp.Header.Get("Retry-After")); err == nil {
			pause = max(pause, min(time.Duration(seconds)*time.Second, maxPause))
		}
		alive(pause)
		select {
		case <-req.Context().Done():
			return nil, req.Context().Err()
		case <-time.After(pause):
		}
		if pause, req = min(2*pause, maxPause), req.Clone(req.Context()); req.GetBody != nil {
			if req.Body, err = req.GetBody(); err != nil {
				return nil, err
			}
		}
	}
}

type aliveKey struct{}

type watchedBody struct {
	io.ReadCloser
	alive func(extra time.Duration)
}

func (b watchedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.alive(0)
	return n, err
}

// call runs one exchange, ends it if the server is silent for longer than
// patience, and gives its failure a kind.
func (s *server) call(ctx context.Context, patience time.Duration, exchange func(context.Context) error) error {
	watched, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timer := time.AfterFunc(patience, func() { cancel(ErrStalled) })
	defer timer.Stop()
	err := exchange(context.WithValue(watched, aliveKey{}, func(extra time.Duration) { timer.Reset(patience + extra) }))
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
