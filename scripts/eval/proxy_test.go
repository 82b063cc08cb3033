package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// numberingUpstream streams replies that differ each time it is asked.
func numberingUpstream(t *testing.T) *upstream {
	t.Helper()
	var n atomic.Int32
	return connectTo(t, func(w http.ResponseWriter, _ *http.Request, _ request) {
		fmt.Fprintf(w, "{\"response\":\"sample %d\"}\n", n.Add(1))
		fmt.Fprintln(w, `{"done":true,"prompt_eval_count":100,"eval_count":7}`)
	})
}

func connectTo(t *testing.T, answer func(http.ResponseWriter, *http.Request, request)) *upstream {
	t.Helper()
	server := startMock(answer)
	t.Cleanup(server.Close)
	u := &upstream{host: server.URL, model: mockModel, cache: t.TempDir()}
	if err := u.connect(t.Context()); err != nil {
		t.Fatal(err)
	}
	return u
}

// generate asks as a system does: it leaves when its time is up.
func generate(t *testing.T, p *proxy, prompt string) string {
	t.Helper()
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	go func() {
		select {
		case <-p.clock.up:
			leave()
		case <-ctx.Done():
		}
	}()
	asked := must(http.NewRequestWithContext(ctx, http.MethodPost, p.server.URL+"/api/generate", strings.NewReader(promptBody(prompt))))(t)
	response, err := p.server.Client().Do(asked)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	b, _ := io.ReadAll(response.Body)
	return string(b)
}

func promptBody(prompt string) string { return fmt.Sprintf(`{"prompt":%q}`, prompt) }

func TestProxyReplaysEachSample(t *testing.T) {
	u := numberingUpstream(t)
	for run, seconds := range []string{"0.12", "3.40"} {
		p := u.startProxy(startClock(time.Hour), run == 1)
		generate(t, p, "") // it only loads the model
		for _, want := range []string{"sample 1", "sample 2"} {
			if got := generate(t, p, "1 failed in "+seconds+"s"); !strings.Contains(got, want) {
				t.Errorf("run %d got %q, want %s", run, got, want)
			}
		}
		if got := must(p.finish())(t); got != (spending{Calls: 2, Replayed: 2 * run, PromptTokens: 200, ReplyTokens: 14}) {
			t.Errorf("run %d spent %+v", run, got)
		}
	}
	u.digest = "another import"
	p := u.startProxy(startClock(time.Hour), false)
	defer p.finish() //nolint:errcheck // the reply says enough
	if got := generate(t, p, "1 failed in 0.12s"); !strings.Contains(got, "sample 3") {
		t.Errorf("another model got %q", got)
	}
}

func TestReplayIsCharged(t *testing.T) {
	whole := reply{Status: http.StatusOK, Took: 2 * time.Hour, Lines: []replyLine{{2 * time.Hour, `{"response":"kept","done":true}`}}}
	cut := reply{Cut: true, Took: 2 * time.Hour}
	for _, tt := range []struct {
		known          reply
		limit, charged time.Duration
		want           string
	}{
		{whole, 5 * time.Hour, 2 * time.Hour, "kept"},
		{whole, time.Hour, time.Hour, ""},
		{cut, time.Hour, time.Hour, ""},
		{cut, 5 * time.Hour, 0, "sample 1"},
	} {
		u := numberingUpstream(t)
		key := requestKey(u.digest, "/api/generate", []byte(promptBody("p")))
		if err := writeJSON(filepath.Join(u.cache, key+"-1.json"), tt.known); err != nil {
			t.Fatal(err)
		}
		p := u.startProxy(startClock(tt.limit), false)
		got := generate(t, p, "p")
		must(p.finish())(t)
		if !strings.Contains(got, tt.want) || (got == "") != (tt.want == "") || p.clock.elapsed().Truncate(time.Hour) != tt.charged {
			t.Errorf("%+v got %q after %s", tt, got, p.clock.elapsed())
		}
	}
}

func TestServerThatDiesIsNoResult(t *testing.T) {
	u := connectTo(t, func(w http.ResponseWriter, _ *http.Request, _ request) {
		writeNow(w, "{\"response\":\"half\"}\n")
		panic(http.ErrAbortHandler)
	})
	p := u.startProxy(startClock(time.Hour), false)
	generate(t, p, "p")
	if _, err := p.finish(); err == nil || len(must(os.ReadDir(u.cache))(t)) > 0 {
		t.Errorf("got %v, or the reply was cached", err)
	}
}

func TestProxyLeadsNowhereElse(t *testing.T) {
	u := numberingUpstream(t)
	p := u.startProxy(startClock(time.Hour), false)
	defer p.finish() //nolint:errcheck // the status says enough
	client := http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(must(url.Parse(p.server.URL))(t))}}
	response, err := client.Get(u.host + "/api/version")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusForbidden {
		t.Errorf("got %s", response.Status)
	}
}
