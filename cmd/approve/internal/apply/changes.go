package apply

import (
	"bytes"
	"fmt"

	"countersign/proposal"
)

// A Change is what a finished apply did to one file.
type Change struct {
	Path   string // the real path
	Action proposal.Action

	earlier  content
	proposed proposal.Change
}

// Changes returns what the latest apply of p did, from its undo data.
func (w *Writer) Changes(p *proposal.Proposal) ([]Change, error) {
	j, _, err := latestIn(w.state.Undo(), p.ID())
	if err != nil {
		return nil, err
	}
	if len(j.Steps) != len(p.Changes) {
		return nil, fmt.Errorf("the undo data %w: it has other files than its proposal", ErrDamaged)
	}
	changes := make([]Change, len(j.Steps))
	for i, s := range j.Steps {
		changes[i] = Change{Path: s.Path, Action: s.action(), earlier: s.before, proposed: p.Changes[i]}
	}
	return changes, nil
}

// Bytes returns the file as it was just before and just after the apply, whatever
// has happened to it since. The Writer must still be open.
func (c Change) Bytes() (before, after []byte, err error) {
	var earlier bytes.Buffer
	if c.earlier != nil {
		if err := c.earlier(&earlier); err != nil {
			return nil, nil, err
		}
	}
	after, err = c.proposed.Apply(earlier.Bytes())
	return earlier.Bytes(), after, err
}
