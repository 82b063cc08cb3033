package web

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	"countersign/internal/safetext"
)

const maxHits = 8

// A Hit is one result of a search.
type Hit struct {
	Title   string `json:"title"`
	URL     string `json:"url"`
	Snippet string `json:"content"`
}

// SearXNG searches through the user's own instance. Its address may be private,
// since the user's config names it; a redirect away from it is not followed.
type SearXNG struct {
	base   *url.URL
	client *http.Client
}

// NewSearXNG returns the instance at address.
func NewSearXNG(address string) (*SearXNG, error) {
	base, err := guard{hosts: []string{"*"}}.checkURL(address)
	if err != nil {
		return nil, fmt.Errorf("web.searxng: %w", err)
	}
	return &SearXNG{base, &http.Client{
		Timeout:       timeLimit,
		Transport:     &http.Transport{},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// Search returns the first results for query.
func (s *SearXNG) Search(ctx context.Context, query string) ([]Hit, error) {
	u := s.base.JoinPath("search")
	u.RawQuery = url.Values{"q": {query}, "format": {"json"}}.Encode()
	var found struct{ Results []Hit }
	resp, err := get(ctx, s.client, u.String())
	if err == nil {
		err = json.Unmarshal(resp.body, &found)
	}
	if err != nil {
		return nil, fmt.Errorf("the search failed: %w; the user should check web.searxng, and that its search.formats has json", err)
	}
	hits := []Hit{}
	for _, hit := range found.Results[:min(len(found.Results), maxHits)] {
		hits = append(hits, Hit{safetext.Cut(hit.Title, 150), safetext.Cut(hit.URL, 500), safetext.Cut(hit.Snippet, 300)})
	}
	return hits, nil
}
