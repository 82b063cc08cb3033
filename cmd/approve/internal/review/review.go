// Package review remembers what a person was shown, so that --approve takes that
// and nothing else.
//
// It knows what was printed, not what was read. Its caller holds the workspace's
// lock while it changes the record.
package review

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"countersign/internal/state"
	"countersign/proposal"
)

// maxPreviews is how many of the latest previews are remembered.
const maxPreviews = 100

// A Preview is one showing of a proposal.
type Preview struct {
	ID    string   `json:"id"`
	File  string   `json:"file,omitempty"` // absolute; empty for a pending proposal
	Paths []string `json:"paths"`          // the real paths that were named
	// AsTried says that the workspace was found to be as in the trial.
	AsTried bool `json:"as_tried,omitempty"`
}

// A Record holds the previews that no decision has followed.
type Record struct {
	Previews []Preview `json:"previews"` // oldest first
	// Open says that the last of Previews is the latest one shown, and still waits for a
	// decision.
	Open bool `json:"open"`
	// Passed has the IDs that were also pending when the latest preview was decided. A
	// repeated --approve must not go on to apply one of them. It may apply a proposal that
	// was made later.
	Passed []string `json:"passed,omitempty"`
}

// Load returns the record of the workspace. With an error it returns an empty
// one, which the next preview may replace.
func Load(st state.Dir) (*Record, error) {
	var r Record
	data, err := os.ReadFile(st.Path("previewed.json"))
	if err == nil {
		err = json.Unmarshal(data, &r)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return &Record{}, fmt.Errorf("the record of what was previewed cannot be read: %w", err)
	}
	return &r, nil
}

// Save replaces the record of the workspace.
func (r *Record) Save(st state.Dir) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return state.WriteFile(st.Path("previewed.json"), data)
}

// SavedAt returns when the workspace last saw a preview or a decision, or zero.
func SavedAt(st state.Dir) time.Time {
	info, err := os.Stat(st.Path("previewed.json"))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// Last returns the preview that --approve refers to, if there is one.
func (r *Record) Last() (Preview, bool) {
	if !r.Open || len(r.Previews) == 0 {
		return Preview{}, false
	}
	return r.Previews[len(r.Previews)-1], true
}

// Show notes a preview, in place of earlier ones of the same thing.
func (r *Record) Show(p Preview) {
	r.Previews = slices.DeleteFunc(r.Previews, func(old Preview) bool {
		sameSource := old.ID == p.ID && old.File == p.File
		return sameSource || SameFile(old.File, p.File)
	})
	r.Previews = append(r.Previews[max(len(r.Previews)+1-maxPreviews, 0):], p)
	r.Open = true
	r.Passed = nil
}

// Decide notes that the proposal with this ID was applied or rejected, while
// those in pending were waiting.
func (r *Record) Decide(id string, pending []string) {
	if last, ok := r.Last(); ok {
		// agent may have replaced the proposal that was shown. A decision on its
		// replacement closes the preview too.
		replaced := last.File == "" && !slices.Contains(pending, last.ID)
		if last.ID == id || replaced {
			r.Open = false
			r.Passed = slices.DeleteFunc(slices.Clone(pending), func(other string) bool { return other == id })
		}
	}
	r.Previews = slices.DeleteFunc(r.Previews, func(p Preview) bool { return p.ID == id })
}

// Check returns an error if now differs from what its preview showed. What was
// never previewed passes.
func (r *Record) Check(now Preview) error {
	for _, seen := range r.Previews {
		if seen.ID != now.ID && SameFile(seen.File, now.File) {
			return fmt.Errorf("%s was altered after its preview", now.File)
		}
	}
	if seen, ok := r.Find(now.ID); ok {
		return seen.Same(now)
	}
	return nil
}

// Find returns the latest preview of the proposal with this ID.
func (r *Record) Find(id string) (Preview, bool) {
	for _, seen := range slices.Backward(r.Previews) {
		if seen.ID == id {
			return seen, true
		}
	}
	return Preview{}, false
}

// Same returns an error unless now is the proposal that p showed, and leads to
// the same files.
func (p Preview) Same(now Preview) error {
	if p.ID != now.ID || len(p.Paths) != len(now.Paths) {
		return fmt.Errorf("proposal %s was altered after its preview", proposal.ShortID(p.ID))
	}
	for i, path := range now.Paths {
		if path != p.Paths[i] {
			return fmt.Errorf("a link has changed: the preview showed %s, and the patch would now go to %s", p.Paths[i], path)
		}
	}
	return nil
}

// SameFile reports whether two paths lead to one file or folder.
func SameFile(a, b string) bool {
	if a == "" || b == "" {
		return false
	}
	if a == b {
		return true
	}
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA != nil || errB != nil {
		return false
	}
	return os.SameFile(infoA, infoB)
}
