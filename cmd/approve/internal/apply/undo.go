package apply

import (
	"context"
	"errors"
	"fmt"
)

// ErrProtected is wrapped when a redo would change a file that is never patched.
var ErrProtected = errors.New("is never patched")

// Undoable returns the IDs that start with prefix and have undo data, the
// latest applied first.
func (w *Writer) Undoable(prefix string) ([]string, error) { return idsIn(w.state.Undo(), prefix) }

// Redoable returns the IDs that start with prefix and have redo data, the
// latest undone first.
func (w *Writer) Redoable(prefix string) ([]string, error) { return idsIn(w.state.Redo(), prefix) }

// Applied describes the latest apply of a proposal that has undo data.
func (w *Writer) Applied(id string) (Result, error) {
	j, _, err := latestIn(w.state.Undo(), id)
	if err != nil {
		return Result{}, err
	}
	return j.result(), nil
}

// Undo reverses the latest apply of the proposal with this ID. If any file is
// no longer as applied, it changes nothing and returns a *StaleError.
func (w *Writer) Undo(ctx context.Context, id string) (Result, error) {
	applied, serial, err := latestIn(w.state.Undo(), id)
	if err != nil {
		return Result{}, err
	}
	return w.reverse(ctx, applied, &journal{Proposal: id, Undo: true, Serial: serial, Prune: applied.Made})
}

// Redo reverses the latest undo of the proposal with this ID. If any file is no longer
// as that left it, it changes nothing and returns a *StaleError. protected is as for Verify.
func (w *Writer) Redo(ctx context.Context, id string, protected func(path string) string) (Result, error) {
	undone, _, err := latestIn(w.state.Redo(), id)
	if err != nil {
		return Result{}, err
	}
	for _, s := range undone.Steps {
		if why := protected(s.Path); why != "" {
			return Result{}, fmt.Errorf("%s %w: %s", s.Path, ErrProtected, why)
		}
	}
	serial, err := nextSerial(w.state.Undo())
	if err != nil {
		return Result{}, err
	}
	return w.reverse(ctx, undone, &journal{Proposal: id, Redo: true, Serial: serial})
}

// reverse fills j with the steps that take back the finished transaction done, and
// carries j out.
func (w *Writer) reverse(ctx context.Context, done, j *journal) (Result, error) {
	for _, s := range done.Steps {
		now, err := w.expect(s.reversed(fileState{}))
		if err != nil {
			return Result{}, err
		}
		back := s.reversed(now)
		if back.Before != "" {
			back.before = w.inWorkspace(back)
		}
		j.Steps = append(j.Steps, back)
	}
	return j.result(), w.transact(ctx, j)
}
