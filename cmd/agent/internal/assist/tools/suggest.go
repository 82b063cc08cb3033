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
	for entry, walkErr := range b.Workspace.Walk(ctx, ".", 0) {
		if walkErr != nil {
			break
		}
		other := strings.ToLower(path.Base(entry.Path))
		if isNearMiss(name, other) {
			guesses = append(guesses, guess{entry.Path, 10*editDistance(name, other) + editDistance(missing, entry.Path)})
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

// isNearMiss reports whether two file names differ only in their extension, or by a few letters.
func isNearMiss(name, other string) bool {
	if strings.TrimSuffix(other, path.Ext(other)) == strings.TrimSuffix(name, path.Ext(name)) {
		return true
	}
	slack := 1 + len(name)/5
	lengthGap := max(len(other)-len(name), len(name)-len(other))
	return lengthGap <= slack && editDistance(name, other) <= slack
}

func editDistance(a, b string) int {
	return smetrics.WagnerFischer(a, b, 1, 1, 1)
}
