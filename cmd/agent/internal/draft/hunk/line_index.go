package hunk

import (
	"context"
	"hash/maphash"
	"slices"
	"strings"
)

// A lineIndex finds runs of lines in a text. It looks only where the rarest part of a
// run stands, so that the cost of a search does not grow with the text.
//
// A search stops early when the context ends. The caller then drops its result.
type lineIndex struct {
	ctx   context.Context
	lines []string
	seed  maphash.Seed
	// These two are filled on first use. A hunk that fits at its stated line needs neither.
	stretches map[int]stretchIndex // by their size
	headings  map[string][]int
}

func newLineIndex(ctx context.Context, lines []string) lineIndex {
	return lineIndex{ctx: ctx, lines: lines, seed: maphash.MakeSeed(), stretches: map[int]stretchIndex{}}
}

func (x *lineIndex) hasAt(at int, want []string) bool {
	inRange := at >= 0 && at+len(want) <= len(x.lines)
	return inRange && slices.Equal(x.lines[at:at+len(want)], want)
}

// A stretchIndex has every stretch of lines of one length, by its hash.
type stretchIndex struct {
	hashes []uint64 // of the stretch that starts at each line
	places map[uint64][]int
}

// doubled turns the hashes of the stretches of one size into those of twice the size.
func (x *lineIndex) doubled(hashes []uint64, size int) []uint64 {
	longer := make([]uint64, max(len(hashes)-size, 0))
	for i := range longer {
		longer[i] = maphash.Comparable(x.seed, [2]uint64{hashes[i], hashes[i+size]})
	}
	return longer
}

func (x *lineIndex) hashed(lines []string) []uint64 {
	hashes := make([]uint64, len(lines))
	for i, line := range lines {
		hashes[i] = maphash.String(x.seed, line)
	}
	return hashes
}

// stretchesOf returns the places of the stretches of one size, by their hashes. It must
// have been called for half that size before.
func (x *lineIndex) stretchesOf(size int) map[uint64][]int {
	if index, ok := x.stretches[size]; ok {
		return index.places
	}
	index := stretchIndex{places: map[uint64][]int{}}
	if size == 1 {
		index.hashes = x.hashed(x.lines)
	} else {
		index.hashes = x.doubled(x.stretches[size/2].hashes, size/2)
	}
	for i, hash := range index.hashes {
		index.places[hash] = append(index.places[hash], i)
	}
	x.stretches[size] = index
	return index.places
}

// rarest returns the places where the rarest part of want may be, and that part's index
// in want. The part is one line, or a longer stretch if each line is a common one.
func (x *lineIndex) rarest(want []string) (places []int, offset int) {
	const few, longest = 32, 64
	hashes := x.hashed(want)
	for size := 1; size <= min(len(want), longest); size *= 2 {
		index := x.stretchesOf(size)
		for i, hash := range hashes {
			if found := index[hash]; i == 0 || len(found) < len(places) {
				places, offset = found, i
			}
		}
		if len(places) <= few {
			break
		}
		hashes = x.doubled(hashes, size)
	}
	return places, offset
}

// find returns the first few places at which want starts, from a line on.
func (x *lineIndex) find(want []string, from, limit int) (found []int) {
	places, offset := x.rarest(want)
	first, _ := slices.BinarySearch(places, from+offset)
	for _, place := range places[first:] {
		if len(found) == limit || x.ctx.Err() != nil {
			break
		}
		if x.hasAt(place-offset, want) {
			found = append(found, place-offset)
		}
	}
	return found
}

// first returns the first place at which want starts, from a line on, or nowhere.
func (x *lineIndex) first(want []string, from int) int {
	if found := x.find(want, from, 1); found != nil {
		return found[0]
	}
	return nowhere
}

// nearest returns the start of want that is nearest to a line, or nowhere. Of two that
// are as near, it takes the later, as git does.
func (x *lineIndex) nearest(want []string, line int) int {
	places, offset := x.rarest(want)
	middle := line + offset
	next, _ := slices.BinarySearch(places, middle)
	earlier, later := places[:next], places[next:]
	for len(earlier)+len(later) > 0 && x.ctx.Err() == nil {
		var place int
		last := len(earlier) - 1
		takesLater := len(later) > 0
		if takesLater && last >= 0 {
			takesLater = later[0]-middle <= middle-earlier[last]
		}
		if takesLater {
			place, later = later[0], later[1:]
		} else {
			place, earlier = earlier[last], earlier[:last]
		}
		if x.hasAt(place-offset, want) {
			return place - offset
		}
	}
	return nowhere
}

// heading returns the first line, from a line on, that a hunk's header may mean, or
// nowhere. The header may have the whole line, or only its start, as in "def total".
func (x *lineIndex) heading(text string, from int) int {
	if x.headings == nil {
		x.headings = map[string][]int{}
		for i, line := range x.lines {
			whole := strings.TrimSpace(line)
			x.headings[whole] = append(x.headings[whole], i)
			if start := headingStart(whole); start != whole {
				x.headings[start] = append(x.headings[start], i)
			}
		}
	}
	places := x.headings[text]
	if places == nil {
		places = x.headings[headingStart(text)]
	}
	if next, _ := slices.BinarySearch(places, from); next < len(places) {
		return places[next]
	}
	return nowhere
}

// headingStart leaves out a definition's parameters, and what opens its body.
func headingStart(line string) string {
	start, _, _ := strings.Cut(line, "(")
	return strings.TrimRight(start, ":{ ")
}
