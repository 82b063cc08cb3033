package draft

import (
	"fmt"

	"countersign/cmd/agent/internal/draft/linetext"
	"countersign/internal/diff"
	"countersign/proposal"
)

// A Part is one run of lines that a draft changes in an existing file.
type Part struct {
	file File
	diff.Change
}

// Parts returns the draft's changes to existing files, in order.
func (d Draft) Parts() []Part {
	var all []Part
	for _, f := range d.files {
		if f.Action != proposal.ActionEdit {
			continue
		}
		for _, c := range diff.Lines(f.OldText, f.NewText) {
			all = append(all, Part{f, c})
		}
	}
	return all
}

// Without returns the draft with one of its parts taken back.
func (d Draft) Without(p Part) (Draft, error) {
	f := p.file
	return d.Rewrite(f, f.NewText[:p.New.Start]+f.OldText[p.Old.Start:p.Old.End]+f.NewText[p.New.End:])
}

// String names the part's lines as the file has them before the patch.
func (p Part) String() string {
	if p.Old.Count == 0 {
		return fmt.Sprintf("the lines added before %s:%d", p.file.Path, p.Old.Line)
	}
	return "the change at " + linetext.Location(p.file.Path, p.Old.Line, p.Old.Line+p.Old.Count-1)
}
