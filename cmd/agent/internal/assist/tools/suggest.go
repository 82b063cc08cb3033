package tools

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"countersign/cmd/agent/internal/draft/advice"

	"github.com/xrash/smetrics"
)

// withSuggestion adds "did you mean" to an error about a missing path.
func (b *Toolbox) withSuggestion(ctx context.Context, missing string, err error) error {
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// A guess is not worth a wait, however large the workspace.
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	type guess struct {
		path     string
		distance int
	}
	var guesses []guess
	name := strings.ToLower(path.Base(missing))
	slack := 1 + len(name)/5
	for entry, walkErr := range b.Workspace.Walk(ctx, ".", 0) {
		if walkErr != nil {
			break
		}
		other := strings.ToLower(path.Base(entry.Path))
		if strings.TrimSuffix(other, path.Ext(other)) == strings.TrimSuffix(name, path.Ext(name)) ||
			max(len(other)-len(name), len(name)-len(other)) <= slack && smetrics.WagnerFischer(name, other, 1, 1, 1) <= slack {
			guesses = append(guesses, guess{entry.Path, 10*smetrics.WagnerFischer(name, other, 1, 1, 1) + smetrics.WagnerFischer(missing, entry.Path, 1, 1, 1)})
		}
	}
	if guesses == nil {
		return advice.With(err, "find it with list_files or search_files")
	}
	slices.SortStableFunc(guesses, func(a, b guess) int { return cmp.Compare(a.distance, b.distance) })
	var paths []string
	for _, g := range guesses[:min(len(guesses), 3)] {
		paths = append(paths, g.path)
	}
	return advice.With(err, "did you mean %s?", strings.Join(paths, " or "))
}
