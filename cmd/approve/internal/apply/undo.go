package apply

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
)

// Undo data is kept for the latest applies that fit both limits, and always for
// the very latest.
const (
	maxUndos     = 50
	maxUndoBytes = 256 << 20
)

// A record is the undo data of one apply.
type record struct {
	name, id string
	serial   int
	size     int64
}

// records returns the undo data, newest first.
func (w *Writer) records() ([]record, error) {
	entries, err := os.ReadDir(w.state.Undo())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var all []record
	for _, entry := range entries {
		number, id, _ := strings.Cut(entry.Name(), "-")
		serial, numberErr := strconv.Atoi(number)
		if info, err := entry.Info(); err == nil && numberErr == nil && isHex(id, 64) {
			all = append(all, record{entry.Name(), id, serial, info.Size()})
		}
	}
	slices.SortFunc(all, func(a, b record) int { return cmp.Compare(b.serial, a.serial) })
	return all, nil
}

// prune drops old undo data. What it cannot drop now, the next apply will.
func (w *Writer) prune() {
	records, _ := w.records()
	var total int64
	for i, r := range records {
		if total += r.size; i >= maxUndos || i > 0 && total > maxUndoBytes {
			_ = w.removeState("undo", r.name)
		}
	}
}

// Undoable returns the IDs that start with prefix and have undo data, the
// latest applied first.
func (w *Writer) Undoable(prefix string) ([]string, error) {
	records, err := w.records()
	var ids []string
	for _, r := range records {
		if strings.HasPrefix(r.id, prefix) && !slices.Contains(ids, r.id) {
			ids = append(ids, r.id)
		}
	}
	return ids, err
}

// Undo reverses the latest apply of the proposal with this ID. If any file is
// no longer as applied, it changes nothing and returns a *StaleError.
func (w *Writer) Undo(ctx context.Context, id string) (Result, error) {
	records, err := w.records()
	if err != nil {
		return Result{}, err
	}
	i := slices.IndexFunc(records, func(r record) bool { return r.id == id })
	if i < 0 {
		return Result{}, fs.ErrNotExist
	}
	applied, err := readJournal(w.state.Path("undo", records[i].name))
	if err != nil {
		return Result{}, err
	}
	j := &journal{Proposal: id, Undo: true, Serial: records[i].serial, Prune: applied.Made}
	for _, s := range applied.Steps {
		now, err := w.expect(s.reversed(found{}))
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
