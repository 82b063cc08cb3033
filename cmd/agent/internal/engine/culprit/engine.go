package culprit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/engine"
	"countersign/cmd/agent/internal/trial"
	"countersign/internal/phrase"
	"countersign/proposal"
)

// Drafts implements engine.Engine. It offers the undoing of the change, if that mends the
// task. The task must be the one that Look was given.
func (c *Culprit) Drafts(_ context.Context, task *engine.Task) iter.Seq2[engine.Draft, error] {
	return task.Offering(func(offer engine.Offer) error {
		for _, file := range c.Undo.Files() {
			if task.Lab.Guard.Check(file) != nil {
				return nil //nolint:nilerr // an undo that is refused is simply no fix
			}
		}
		tried, err := offer(engine.Draft{Draft: c.Undo, Tentative: true})
		if errors.Is(err, trial.ErrUnwanted) {
			return nil
		} else if err != nil {
			return err
		}
		mendsItsShare := c.brokeOnlySome && tried.Verdict == proposal.Improves
		if !task.IsMendedBy(tried) && !mendsItsShare {
			task.Progress.Notice("to undo that change is no fix: %s", tried.Result)
			return nil
		}
		reason := "Nothing better was found, so this undoes your change at " + c.String() + ". " + phrase.CheckLoss
		_, err = offer(engine.Draft{Draft: c.Undo.Because(reason), Author: engine.Search})
		return err
	})
}

// UndoneBy returns the hunks that a draft takes back, whoever wrote it. Spacing does not count.
func (c *Culprit) UndoneBy(patch draft.Draft) (undone []Hunk) {
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	for _, h := range c.Hunks {
		i := slices.IndexFunc(patch.Files(), func(f draft.File) bool { return f.Path == h.Path })
		if i < 0 {
			continue
		}
		now := squeeze(patch.Files()[i].NewText)
		isAsItWas := strings.Contains(now, squeeze(h.around(h.Old))) && !strings.Contains(now, squeeze(h.around(h.New)))
		isWholeUndo := patch.Key() == c.Undo.Key()
		if isAsItWas || isWholeUndo || h.isRestoredIn(patch.Added()) {
			undone = append(undone, h)
		}
	}
	return undone
}

// isRestoredIn reports whether some text has a line that the hunk took away.
func (h Hunk) isRestoredIn(text string) bool {
	const shortest = 8 // a shorter line, such as "else:", may be anyone's
	for line := range strings.Lines(h.Old) {
		line = strings.TrimSpace(line)
		isGone := len(line) >= shortest && !strings.Contains(h.New, line)
		if isGone && strings.Contains(text, line) {
			return true
		}
	}
	return false
}

// Key is the same for a hunk once the lines round it have changed.
func (h Hunk) Key() string { return proposal.Hash([]byte(h.Path + "\x00" + cmp.Or(h.Old, h.New))) }

func (h Hunk) around(lines string) string { return h.above + lines + h.below }

// Beside returns the culprit with an undo that keeps what a later draft has mended in other files.
func (c *Culprit) Beside(patch draft.Draft) *Culprit {
	if !c.brokeOnlySome {
		return c // the undo mends all, so whatever else was edited only made up for the change
	}
	both := *c
	both.Undo = c.Undo.Over(patch)
	return &both
}

// Listing returns the change as the lines of a diff.
func (c *Culprit) Listing() string {
	const mostLines = 20
	var lines []string
	for _, h := range c.Hunks {
		for sign, text := range []string{h.Old, h.New} {
			for line := range strings.Lines(text) {
				lines = append(lines, "-+"[sign:sign+1]+strings.TrimSuffix(line, "\n")+"\n")
			}
		}
	}
	if len(lines) > mostLines {
		lines = append(lines[:mostLines], fmt.Sprintf("and %d more lines\n", len(lines)-mostLines))
	}
	return strings.Join(lines, "")
}
