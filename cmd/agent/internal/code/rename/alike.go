package rename

import (
	"cmp"
	"slices"

	"countersign/cmd/agent/internal/code/syntax"
)

// maxPairs bounds the comparisons, so that a rewrite of everything takes little time.
const maxPairs = 200_000

type pair[T comparable] struct {
	old, now T
	score    float64
}

// pairUp pairs each thing with at most one, the likeliest first. A score of 0 is no pair. Where
// two are as likely, neither is taken.
func pairUp[T comparable](old, now []T, score func(old, now T) float64) (chosen []pair[T]) {
	if len(old)*len(now) > maxPairs {
		return nil
	}
	var all []pair[T]
	for _, a := range old {
		for _, b := range now {
			if s := score(a, b); s > 0 {
				all = append(all, pair[T]{a, b, s})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b pair[T]) int { return cmp.Compare(b.score, a.score) })
	taken := map[T]bool{}
	isFree := func(p pair[T]) bool { return !taken[p.old] && !taken[p.now] }
	for i, p := range all {
		isRival := func(other pair[T]) bool {
			shares := other.old == p.old || other.now == p.now
			isTie := shares && other.score == p.score
			return isTie && isFree(other)
		}
		if isFree(p) {
			if !slices.ContainsFunc(all[i+1:], isRival) {
				chosen = append(chosen, p)
			}
			taken[p.old], taken[p.now] = true, true
		}
	}
	return chosen
}

// A fingerprint counts the pairs of tokens that follow one another in some code.
type fingerprint map[[2]string]int

// fingerprint leaves out what the code is called.
func (s *source) fingerprint(code syntax.Span, name string) fingerprint {
	f := fingerprint{}
	last := ""
	for i := code.Lo; i < code.Hi; i++ {
		word := s.word(i)
		if word == name && s.definedAt[i] != nil {
			word = ""
		}
		f[[2]string{last, word}]++
		last = word
	}
	return f
}

func (f fingerprint) likeness(other fingerprint) float64 {
	shared, total := 0, 0
	for key, n := range f {
		shared += min(n, other[key])
		total += n
	}
	for _, n := range other {
		total += n
	}
	if total == 0 {
		return 1
	}
	return 2 * float64(shared) / float64(total)
}
