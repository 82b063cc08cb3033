package draft

import (
	"fmt"

	"countersign/cmd/agent/internal/draft/linetext"
	"countersign/internal/diff"
	"countersign/proposal"
)

// A Hunk is one run of lines that a draft changes in an existing file. Unlike a
// hunk.Hunk, it is already in its place.
type Hunk struct {
	file File
	diff.Change
}

// Hunks returns the draft's changes to existing files, in order.
func (d Draft) Hunks() []Hunk {
	var all []Hunk
	for _, f := range d.files {
		if f.Action != proposal.ActionEdit {
			continue
		}
		for _, c := range diff.Lines(f.OldText, f.NewText) {
			all = append(all, Hunk{f, c})
		}
	}
	return all
}

// Without returns the draft with one of its hunks taken back.
func (d Draft) Without(h Hunk) (Draft, error) {
	f := h.file
	return d.Rewrite(f, f.NewText[:h.New.Start]+f.OldText[h.Old.Start:h.Old.End]+f.NewText[h.New.End:])
}

// String names the hunk's lines as the file has them before the patch.
func (h Hunk) String() string {
	if h.Old.Count == 0 {
		return fmt.Sprintf("the lines added before %s:%d", h.file.Path, h.Old.Line)
	}
	return "the change at " + linetext.Location(h.file.Path, h.Old.Line, h.Old.Line+h.Old.Count-1)
}
