package search

import (
	"hash/maphash"
	"math"
	"sort"

	"countersign/cmd/agent/internal/syntax"
)

// idioms counts the short runs of tokens in the suspect files. Code repeats
// itself, so a fix tends to turn a run that is found nowhere else into one that is.
type idioms struct {
	seed   maphash.Seed
	counts map[uint64]int32
}

const longestRun = 5

func newIdioms() *idioms { return &idioms{maphash.MakeSeed(), map[uint64]int32{}} }

func (m *idioms) learn(c syntax.Code) {
	m.runs(m.hashes(nil, c, span{0, c.Len()}), span{0, c.Len()}, func(run uint64) { m.counts[run]++ })
}

func (m *idioms) hashes(to []uint64, c syntax.Code, s span) []uint64 {
	for i := s.lo; i < s.hi; i++ {
		to = append(to, maphash.String(m.seed, c.At(i).Text))
	}
	return to
}

// runs visits each run that overlaps the changed tokens, or spans the gap if
// there are none.
func (m *idioms) runs(tokens []uint64, changed span, visit func(uint64)) {
	for lo := range min(changed.hi, len(tokens)) {
		run := tokens[lo]
		for hi := lo + 1; hi < min(lo+longestRun, len(tokens)); hi++ {
			if run = run*1099511628211 + tokens[hi]; hi >= changed.lo {
				visit(run)
			}
		}
	}
}

// familiar returns the share of runs that occur more than own times.
func (m *idioms) familiar(tokens []uint64, changed span, own int32) float64 {
	seen, all := 0.0, 1.0
	m.runs(tokens, changed, func(run uint64) {
		if all++; m.counts[run] > own {
			seen++
		}
	})
	return seen / all
}

// weigh returns the factor by which an edit makes the code more idiomatic.
func (m *idioms) weigh(u *unit, e edit) float64 {
	index := func(offset int) int {
		return sort.Search(u.Len(), func(i int) bool { return u.At(i).Offset >= offset })
	}
	old, fresh := span{index(e.start), index(e.end)}, syntax.Parse(u.file.Path, e.text).Code
	if old.size() == 0 || fresh.Len() == 0 {
		return 1
	}
	added := span{0, fresh.Len()}
	for old.size() > 0 && added.size() > 0 && u.text(old.lo) == fresh.At(added.lo).Text {
		old.lo, added.lo = old.lo+1, added.lo+1
	}
	for old.size() > 0 && added.size() > 0 && u.text(old.hi-1) == fresh.At(added.hi-1).Text {
		old.hi, added.hi = old.hi-1, added.hi-1
	}
	const margin = longestRun - 1
	before := m.hashes(nil, u.Code, span{old.lo - margin, old.hi + margin})
	after := m.hashes(m.hashes(before[:margin:margin], fresh, added), u.Code, span{old.hi, old.hi + margin})
	gain := m.familiar(after, span{margin, margin + added.size()}, 0) - m.familiar(before, span{margin, margin + old.size()}, 1)
	if added.size() == 0 {
		gain = min(gain, 0) // shorter code is always more familiar, which says nothing
	}
	return math.Exp(2 * gain)
}
