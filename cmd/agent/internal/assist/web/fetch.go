// Package web fetches pages and searches, for the tools that a user may turn on.
//
// It reaches only the hosts that the user's config allows, and no private
// address unless that names it too. It sends no cookie or credential and uses no
// proxy. It cannot tell whether a URL carries private text.
package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"syscall"
	"time"
)

const (
	maxBody      = 10_000_000 // bytes, after decompression
	maxKept      = 100_000    // bytes of a page in the cache: more than a tool returns
	timeLimit    = 30 * time.Second
	maxRedirects = 5
	cacheLife    = 5 * time.Minute
)

// A Fetcher reads web pages, one at a time.
type Fetcher struct {
	guard  guard
	visit  func(url string) error
	client *http.Client
	cache  map[string]cached
}

type cached struct {
	text string
	at   time.Time
}

// NewFetcher returns a fetcher for the hosts, which may resolve to the private
// addresses or ranges. It calls visit before each request, redirects too, and
// makes the request only if that succeeds.
func NewFetcher(hosts, private []string, visit func(url string) error) (*Fetcher, error) {
	g, err := newGuard(hosts, private)
	if err != nil {
		return nil, err
	}
	f := &Fetcher{guard: g, visit: visit, cache: map[string]cached{}}
	dialer := &net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		dialled, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		return g.checkAddress(dialled.Addr())
	}}
	f.client = &http.Client{
		Timeout:   timeLimit,
		Transport: &http.Transport{DialContext: dialer.DialContext, ForceAttemptHTTP2: true},
		CheckRedirect: func(req *http.Request, via []*http.Request) error {
			if len(via) > maxRedirects {
				return fmt.Errorf("it redirects more than %d times", maxRedirects)
			}
			req.Header.Del("Referer")
			return f.admit(req.URL.String())
		},
	}
	return f, nil
}

// Hosts lists the allowed hosts.
func (f *Fetcher) Hosts() string { return strings.Join(f.guard.hosts, ", ") }

// admit returns an error unless a request to this URL may be made.
func (f *Fetcher) admit(raw string) error {
	u, err := f.guard.checkURL(raw)
	if err != nil {
		return err
	}
	return f.visit(u.String())
}

// Fetch returns the text of a page, as Markdown if it is HTML.
func (f *Fetcher) Fetch(ctx context.Context, address string) (string, error) {
	if err := f.admit(address); err != nil {
		return "", err
	}
	maps.DeleteFunc(f.cache, func(_ string, page cached) bool { return time.Since(page.at) > cacheLife })
	if page, ok := f.cache[address]; ok {
		return page.text, nil
	}
	resp, err := get(ctx, f.client, address)
	if err != nil {
		return "", err
	}
	text, err := readable(resp)
	if err != nil {
		return "", err
	}
	// The copy lets the rest of a large page be freed.
	text = strings.Clone(strings.ToValidUTF8(text[:min(len(text), maxKept)], ""))
	f.cache[address] = cached{text, time.Now()}
	return text, nil
}

type response struct {
	body        []byte
	contentType string
	url         *url.URL // after redirects
}

func get(ctx context.Context, client *http.Client, address string) (response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return response{}, err
	}
	req.Header.Set("User-Agent", "Countersign")
	resp, err := client.Do(req)
	if err != nil {
		return response{}, explain(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return response{}, fmt.Errorf("the server answered with status %d", resp.StatusCode)
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxBody+1))
	if err != nil {
		return response{}, explain(err)
	}
	if len(body) > maxBody {
		return response{}, fmt.Errorf("the page is over the limit of %d MB; fetch a smaller one", maxBody/1_000_000)
	}
	return response{body, resp.Header.Get("Content-Type"), resp.Request.URL}, nil
}

func explain(err error) error {
	if netErr, ok := errors.AsType[net.Error](err); ok && netErr.Timeout() {
		return fmt.Errorf("the server did not finish within the limit of %s", timeLimit)
	}
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return urlErr.Err
	}
	return err
}
