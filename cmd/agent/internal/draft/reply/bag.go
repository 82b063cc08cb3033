package reply

import (
	"hash/maphash"
	"slices"
)

// A bag is the sorted hashes of some words.
type bag []uint64

var seed = maphash.MakeSeed()

func bagOfWords(words []word) bag {
	b := make(bag, len(words))
	for i, w := range words {
		b[i] = maphash.String(seed, w.key)
	}
	slices.Sort(b)
	return b
}

func bagOf(text string) bag { return bagOfWords(fields(text)) }

// bagOfRow looks inside strings, since many lines hold little else.
func bagOfRow(r row, limit int) bag {
	var words []word
	for _, w := range r.words {
		if len(words) < limit {
			words = append(words, fields(w.key)...)
		}
	}
	return bagOfWords(words[:min(len(words), limit)])
}

// distance returns how many words only one of the bags has.
func (b bag) distance(other bag) int {
	n := len(b) + len(other)
	for len(b) > 0 && len(other) > 0 {
		switch {
		case b[0] < other[0]:
			b = b[1:]
		case b[0] > other[0]:
			other = other[1:]
		default:
			b, other = b[1:], other[1:]
			n -= 2
		}
	}
	return n
}

// likeness returns the share of their words that the bags have in common.
func (b bag) likeness(other bag) float64 {
	return 1 - float64(b.distance(other))/float64(max(len(b)+len(other), 1))
}
