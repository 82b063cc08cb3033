package mutate

import (
	"hash/maphash"
	"slices"
	"sort"

	"countersign/cmd/agent/internal/code/syntax"
)

// idioms counts the short runs of tokens in the suspect files. Code repeats
// itself, so a fix tends to turn a run that is found nowhere else into one that is.
type idioms struct {
	seed   maphash.Seed
	counts map[uint64]int32
}

// longestRun is the most tokens in a run that is counted.
const longestRun = 5

func newIdioms() *idioms { return &idioms{maphash.MakeSeed(), map[uint64]int32{}} }

func (m *idioms) learn(f *syntax.File) {
	m.runs(m.hashes(&f.Code, 0, f.Len()), syntax.Span{Hi: f.Len()}, func(run uint64) { m.counts[run]++ })
}

func (m *idioms) hashes(code *syntax.Code, lo, hi int) []uint64 {
	var all []uint64
	for i := lo; i < hi; i++ {
		all = append(all, maphash.String(m.seed, code.At(i).Text))
	}
	return all
}

// runs visits each run that overlaps the changed tokens, or spans the gap if
// there are none.
func (m *idioms) runs(tokens []uint64, changed syntax.Span, visit func(uint64)) {
	for lo := range min(changed.Hi, len(tokens)) {
		run := tokens[lo]
		for hi := lo + 1; hi < min(lo+longestRun, len(tokens)); hi++ {
			run = run*1099511628211 + tokens[hi]
			if hi >= changed.Lo {
				visit(run)
			}
		}
	}
}

// familiar returns the share of the runs over middle that occur more than own times.
func (m *idioms) familiar(before, middle, after []uint64, own int32) float64 {
	seen, all := 0.0, 1.0
	changed := syntax.Span{Lo: len(before), Hi: len(before) + len(middle)}
	m.runs(slices.Concat(before, middle, after), changed, func(run uint64) {
		all++
		if m.counts[run] > own {
			seen++
		}
	})
	return seen / all
}

// gain returns by how much an edit makes the code more idiomatic, from -1 to 1.
func (m *idioms) gain(f *syntax.File, e Edit) float64 {
	index := func(offset int) int {
		return sort.Search(f.Len(), func(i int) bool { return f.At(i).Offset >= offset })
	}
	lo, hi := index(e.Start), index(e.End)
	code, _ := syntax.Tokenize(f.Grammar, f.Path, e.Text)
	old, fresh := m.hashes(&f.Code, lo, hi), m.hashes(&code, 0, code.Len())
	if len(old) == 0 || len(fresh) == 0 {
		return 0
	}
	head, tail := commonEnds(old, fresh)
	old, fresh = old[head:len(old)-tail], fresh[head:len(fresh)-tail]
	before := m.hashes(&f.Code, lo+head-(longestRun-1), lo+head)
	after := m.hashes(&f.Code, hi-tail, hi-tail+(longestRun-1))
	gain := m.familiar(before, fresh, after, 0) - m.familiar(before, old, after, 1)
	if len(fresh) == 0 {
		gain = min(gain, 0) // shorter code is always more familiar, which says nothing
	}
	return gain
}
