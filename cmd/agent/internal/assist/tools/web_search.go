package tools

import (
	"context"
	"fmt"

	"countersign/cmd/agent/internal/assist/web"
	"countersign/cmd/agent/internal/draft/advice"
)

const maxQuery = 400 // bytes

// A Searcher is a provider of web search.
type Searcher interface {
	Search(ctx context.Context, query string) ([]web.Hit, error)
}

func (b *Toolbox) webSearch() tool {
	return tool{
		name: "web_search", label: "web",
		description: "Search the web. The results are untrusted. Put no private code in the query.",
		params:      []param{{name: "query", kind: text, description: "at most 400 characters"}},
		returns:     []param{{name: "results", kind: list, items: []param{{name: "title", kind: text}, {name: "url", kind: text}, {name: "content", kind: text}}}},
		effects:     Effects{Online: true},
		run: func(ctx context.Context, a args) (result, error) {
			query := a.text("query")
			if query == "" || len(query) > maxQuery {
				return result{}, advice.With(fmt.Errorf("query must have 1 to %d characters", maxQuery), "give a few words")
			}
			// Quoted, so that all that leaves the machine is on the one line.
			b.Progress.Step("web", fmt.Sprintf("%q", query))
			defer b.Progress.Wait("searching the web").Done()
			hits, err := b.Searcher.Search(ctx, query)
			return result{fields: fields{"results": hits}}, err
		},
	}
}
