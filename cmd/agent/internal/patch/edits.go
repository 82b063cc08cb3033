package patch

import (
	"bytes"

	"countersign/internal/diff"
	"countersign/proposal"
)

// longLine is the length past which a line is not taken whole into an edit.
const longLine = 4096

// A region is a range of the old bytes, with how far its two ends have moved in
// the new.
type region struct{ start, end, startShift, endShift int }

// exactEdits returns edits that turn before into after, each with enough of its
// surroundings to occur exactly once, and none overlapping another.
func exactEdits(before, after []byte) []proposal.Edit {
	if len(before) == 0 {
		return []proposal.Edit{{New: string(after)}}
	}
	var regions []region
	for _, c := range diff.Lines(string(before), string(after)) {
		r := region{c.Old.Start, c.Old.End, c.New.Start - c.Old.Start, c.New.End - c.Old.End}
		if r.end-r.start > longLine {
			r = r.narrowed(before, after)
		}
		r = r.widened(before)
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
// are short, until the region occurs once. The whole file always does.
func (r region) widened(before []byte) region {
	for step := 1; ; step *= 2 {
		if _, err := proposal.Locate(before, string(before[r.start:r.end])); err == nil {
			return r
		}
		r.start, r.end = max(r.start-step, 0), min(r.end+step, len(before))
		if start := bytes.LastIndexByte(before[:r.start], '\n') + 1; r.start-start < longLine {
			r.start = start
		}
		if rest := bytes.IndexByte(before[r.end-1:], '\n'); rest >= 0 && rest < longLine {
			r.end += rest
		}
	}
}
