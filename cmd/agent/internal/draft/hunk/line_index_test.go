package hunk

import (
	"math/rand/v2"
	"slices"
	"testing"

	"countersign/cmd/agent/internal/draft/linetext"
)

// The lines are few in kind, so that the index must go by longer stretches.
func TestTheIndexFindsWhatAPlainSearchDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	draw := func(n int) (lines []string) {
		for range n {
			lines = append(lines, []string{"a\n", "a\n", "b\n"}[random.IntN(3)])
		}
		return lines
	}
	lines := draw(2000)
	index := newLineIndex(t.Context(), lines)
	for range 500 {
		want, line := draw(1+random.IntN(20)), random.IntN(len(lines))
		all := linetext.Occurrences(lines, want, len(lines))
		first, _ := slices.BinarySearch(all, line)
		if got := index.find(want, line, len(lines)); !slices.Equal(got, all[first:]) {
			t.Fatalf("%q from line %d: got %v, want %v", want, line, got, all[first:])
		}
		nearest := -1
		distance := func(at int) int { return max(at-line, line-at) }
		for _, at := range all {
			if nearest < 0 || distance(at) <= distance(nearest) {
				nearest = at
			}
		}
		if got := index.nearest(want, line); got != nearest {
			t.Fatalf("%q near line %d: got %d, want %d", want, line, got, nearest)
		}
	}
}
