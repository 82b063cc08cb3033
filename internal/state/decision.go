package state

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"
)

// A Decision is what a person did with a proposal. approve leaves it for agent,
// which tells the model.
type Decision struct {
	Time     time.Time `json:"time"`
	Proposal string    `json:"proposal"`
	Outcome  string    `json:"outcome"` // "applied", "rejected" or "undone"
	Reason   string    `json:"reason,omitempty"`
	Paths    []string  `json:"paths,omitempty"`
}

// Decide leaves a decision, in place of any earlier one on the same proposal.
func (d Dir) Decide(decision Decision) error {
	data, err := json.Marshal(decision)
	if err != nil {
		return err
	}
	return WriteFile(d.Path("decisions", decision.Proposal+".json"), data)
}

// Decisions returns the decisions that have not been forgotten, oldest first.
func (d Dir) Decisions() ([]Decision, error) {
	entries, err := os.ReadDir(d.Path("decisions"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var all []Decision
	for _, entry := range entries {
		// A decision only informs the model, so one that cannot be read is skipped.
		if decision, ok := d.readDecision(entry.Name()); ok {
			all = append(all, decision)
		}
	}
	slices.SortFunc(all, func(a, b Decision) int { return a.Time.Compare(b.Time) })
	return all, nil
}

func (d Dir) readDecision(name string) (Decision, bool) {
	var decision Decision
	data, err := os.ReadFile(d.Path("decisions", name))
	if err != nil || json.Unmarshal(data, &decision) != nil {
		return Decision{}, false
	}
	return decision, decision.Proposal == strings.TrimSuffix(name, ".json")
}

// Forget drops decisions that the model has been told of. One that stays by
// mistake is merely told again.
func (d Dir) Forget(decisions []Decision) {
	for _, decision := range decisions {
		os.Remove(d.Path("decisions", decision.Proposal+".json"))
	}
}
