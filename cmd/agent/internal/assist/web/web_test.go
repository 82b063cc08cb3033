package web

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"

	"countersign/workspace"
)

// The guard is called directly here: nothing is dialled.
func TestGuard(t *testing.T) {
	g, err := newGuard([]string{"Docs.test", "*.wiki.test"}, []string{"10.1.0.0/16"})
	if err != nil {
		t.Fatal(err)
	}
	for address, allowed := range map[string]bool{
		"1.2.3.4": true, "2a00::1": true, "10.1.2.3": true, "::ffff:10.1.2.3": true,
		"10.2.0.1": false, "127.0.0.1": false, "127.9.9.9": false, "0.0.0.0": false, "0.1.2.3": false, "172.16.0.1": false, "192.168.0.1": false,
		"169.254.0.1": false, "100.64.0.1": false, "224.0.0.1": false, "255.255.255.255": false,
		"::": false, "::1": false, "::ffff:127.0.0.1": false, "fe80::1%eth0": false, "fd00::1": false, "64:ff9b::7f00:1": false, "2002:7f00:1::": false,
	} {
		if err := g.checkAddress(netip.MustParseAddr(address)); (err == nil) != allowed {
			t.Errorf("%s: %v", address, err)
		}
	}
	for address, allowed := range map[string]bool{
		"https://DOCS.test./a?b": true, "http://en.wiki.test:8080/": true,
		"https://docs.test.other.test/": false, "https://notwiki.test/": false, "https://docs.test@other.test/": false,
		"https://me:pw@docs.test/": false, "file:///docs.test": false, "ftp://docs.test/": false, "docs.test": false,
		"https://docs.test/" + strings.Repeat("a", maxURL): false,
	} {
		if _, err := g.checkURL(address); (err == nil) != allowed {
			t.Errorf("%.50s: %v", address, err)
		}
	}
	if _, err := newGuard([]string{"https://docs.test"}, nil); err == nil {
		t.Error("a URL was taken for a host")
	}
}

func TestFetch(t *testing.T) {
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/page", http.StatusFound)
		case "/away": // this same server, under a name that is not allowed
			http.Redirect(w, r, "http://"+strings.Replace(r.Host, "127.0.0.1", "localhost", 1)+"/page", http.StatusFound)
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		case "/huge":
			fmt.Fprint(w, strings.Repeat("a", maxBody+1))
		case "/image":
			w.Header().Set("Content-Type", "image/png")
		case "/page":
			w.Header().Set("Content-Type", "text/html; charset=iso-8859-1")
			fmt.Fprint(w, "<script>x()</script><h2>Caf\xe9</h2>")
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	var visited []string
	visit := func(url string) error {
		visited = append(visited, strings.TrimPrefix(url, server.URL))
		return nil
	}

	closed, _ := NewFetcher([]string{"127.0.0.1"}, nil, visit)
	if _, err := closed.Fetch(t.Context(), server.URL+"/page"); !errors.Is(err, workspace.ErrRefused) || requests.Load() != 0 {
		t.Fatalf("an allowed host at a private address: %v, after %d requests", err, requests.Load())
	}

	f, _ := NewFetcher([]string{"127.0.0.1"}, []string{"127.0.0.1"}, visit)
	visited = nil
	for range 2 {
		if text, err := f.Fetch(t.Context(), server.URL+"/moved"); text != "## Café" {
			t.Errorf("got %q, %v", text, err)
		}
	}
	if got := strings.Join(visited, " "); got != "/moved /page /moved" || requests.Load() != 2 {
		t.Errorf("visited %s in %d requests; the second fetch should come from the cache", got, requests.Load())
	}
	for path, want := range map[string]string{"/away": "localhost is not under web.allow", "/loop": "redirects more than", "/huge": "10 MB", "/image": "not text", "/absent": "404"} {
		if _, err := f.Fetch(t.Context(), server.URL+path); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", path, err, want)
		}
	}
}

func TestUTF8WithNoCharsetIsKept(t *testing.T) {
	page := `{"padding": "` + strings.Repeat("a", 2000) + `", "name": "Café"}`
	got, err := readable(response{body: []byte(page), contentType: "application/json"})
	if err != nil || got != page {
		t.Errorf("the page ends with %q, and the error is %v", got[max(0, len(got)-20):], err)
	}
}
