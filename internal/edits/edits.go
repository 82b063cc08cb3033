// Package edits turns two versions of a file into the edits of a proposal.
package edits

import (
	"bytes"
	"index/suffixarray"

	"countersign/internal/diff"
	"countersign/proposal"
)

// longLine is the length past which a line is not taken whole into an edit.
const longLine = 4096

// A region is a range of the old bytes, with how far its two ends have moved in
// the new.
type region struct{ start, end, startShift, endShift int }

// Between returns edits that turn before into after, each with enough of its
// surroundings to occur exactly once, and none overlapping another.
func Between(before, after []byte) []proposal.Edit {
	if len(before) == 0 {
		return []proposal.Edit{{New: string(after)}}
	}
	changes := diff.Lines(string(before), string(after))
	isUnique := uniqueIn(before, len(changes))
	var regions []region
	for _, c := range changes {
		r := region{c.Old.Start, c.Old.End, c.New.Start - c.Old.Start, c.New.End - c.Old.End}
		if r.end-r.start > longLine {
			r = r.narrowed(before, after)
		}
		taken := 0
		if n := len(regions); n > 0 {
			taken = regions[n-1].end
		}
		r = r.widened(before, taken, isUnique)
		for n := len(regions); n > 0 && r.start < regions[n-1].end; n-- {
			last := regions[n-1]
			r.start, r.end, r.startShift = min(r.start, last.start), max(r.end, last.end), last.startShift
			regions = regions[:n-1]
		}
		regions = append(regions, r)
	}
	edits := make([]proposal.Edit, len(regions))
	for i, r := range regions {
		edits[i] = proposal.Edit{Old: string(before[r.start:r.end]), New: string(after[r.start+r.startShift : r.end+r.endShift])}
	}
	return edits
}

// narrowed drops the bytes that both sides start and end with.
func (r region) narrowed(before, after []byte) region {
	open := func() bool { return r.start < r.end && r.start+r.startShift < r.end+r.endShift }
	for open() && before[r.start] == after[r.start+r.startShift] {
		r.start++
	}
	for open() && before[r.end-1] == after[r.end-1+r.endShift] {
		r.end--
	}
	return r
}

// widened takes in more and more of the surroundings, in whole lines where they
// are short, until the region occurs once. The whole file always does. So does a
// region that starts before taken, once it is joined with the one that ends there.
func (r region) widened(before []byte, taken int, isUnique func([]byte) bool) region {
	for step := 1; r.start >= taken && !isUnique(before[r.start:r.end]); step *= 2 {
		r.start, r.end = max(r.start-step, 0), min(r.end+step, len(before))
		from := max(r.start-longLine, 0)
		if at := bytes.LastIndexByte(before[from:r.start], '\n'); at >= 0 || from == 0 {
			r.start = from + at + 1
		}
		if rest := bytes.IndexByte(before[r.end-1:min(r.end-1+longLine, len(before))], '\n'); rest >= 0 {
			r.end += rest
		}
	}
	return r
}

// uniqueIn returns a test of whether a part of text occurs there only once. For
// many changes an index is quicker than a pass over the text for each.
func uniqueIn(text []byte, changes int) func(part []byte) bool {
	const few = 32
	if changes > few {
		index := suffixarray.New(text)
		return func(part []byte) bool { return len(index.Lookup(part, 2)) == 1 }
	}
	return func(part []byte) bool {
		first := bytes.Index(text, part)
		return len(part) > 0 && !bytes.Contains(text[first+1:], part)
	}
}
