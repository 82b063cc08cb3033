// Package edits turns two versions of a file into the edits of a proposal.
package edits

import (
	"bytes"
	"fmt"
	"index/suffixarray"

	"countersign/internal/diff"
	"countersign/proposal"
)

// longLine is the length past which a line is not taken whole into an edit.
const longLine = 4096

// A region is a range of the old bytes. Adding its shifts to its two ends gives the
// matching range of the new bytes.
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
		previousEnd := 0
		if n := len(regions); n > 0 {
			previousEnd = regions[n-1].end
		}
		r = r.widened(before, previousEnd, isUnique)
		for n := len(regions); n > 0 && r.start < regions[n-1].end; n-- {
			last := regions[n-1]
			r.start, r.end = min(r.start, last.start), max(r.end, last.end)
			r.startShift = last.startShift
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
	bothHaveBytes := func() bool { return r.start < r.end && r.start+r.startShift < r.end+r.endShift }
	for bothHaveBytes() && before[r.start] == after[r.start+r.startShift] {
		r.start++
	}
	for bothHaveBytes() && before[r.end-1] == after[r.end-1+r.endShift] {
		r.end--
	}
	return r
}

// widened grows the region until its text occurs only once in before, which is always
// true of the whole file. It grows to whole lines, unless they are long. It also stops
// on reaching the previous region, which ends at previousEnd: that one is unique
// already, and the caller joins the two.
func (r region) widened(before []byte, previousEnd int, isUnique func([]byte) bool) region {
	for step := 1; r.start >= previousEnd && !isUnique(before[r.start:r.end]); step *= 2 {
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

// uniqueIn returns a function that reports whether a part of text occurs in it only
// once. For many changes, an index is quicker than a pass over the text for each.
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

// Key is the same for two lists of changes that make the same edits, whatever else their files hold.
func Key(changes []proposal.Change) string {
	var all []byte
	for _, c := range changes {
		all = fmt.Appendf(all, "%q %s %q\n", c.Path, c.Action, c.Edits)
	}
	return proposal.Hash(all)
}
