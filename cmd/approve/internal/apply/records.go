package apply

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Undo data is kept for as many of the latest applies as fit both limits, and always
// for the very latest. The same holds for redo data.
const (
	maxUndos     = 50
	maxUndoBytes = 256 << 20
)

// A record is the journal of a finished transaction.
type record struct {
	file, id string
	serial   int
	size     int64
}

func recordName(serial int, id string) string { return fmt.Sprintf("%08d-%s", serial, id) }

// records returns the records in the folder of undo or redo data, newest first.
func records(folder string) ([]record, error) {
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var all []record
	for _, entry := range entries {
		number, id, _ := strings.Cut(entry.Name(), "-")
		serial, err := strconv.Atoi(number)
		if err != nil || !isHex(id, 64) {
			continue
		}
		if info, err := entry.Info(); err == nil {
			all = append(all, record{filepath.Join(folder, entry.Name()), id, serial, info.Size()})
		}
	}
	slices.SortFunc(all, func(a, b record) int { return cmp.Compare(b.serial, a.serial) })
	return all, nil
}

func nextSerial(folder string) (int, error) {
	all, err := records(folder)
	if len(all) == 0 {
		return 1, err
	}
	return all[0].serial + 1, nil
}

// idsIn returns the IDs that start with prefix and have a record, newest first.
func idsIn(folder, prefix string) ([]string, error) {
	all, err := records(folder)
	var ids []string
	for _, r := range all {
		if strings.HasPrefix(r.id, prefix) && !slices.Contains(ids, r.id) {
			ids = append(ids, r.id)
		}
	}
	return ids, err
}

// latestIn reads the newest record of a proposal, and returns it with its serial.
func latestIn(folder, id string) (*journal, int, error) {
	all, err := records(folder)
	if err != nil {
		return nil, 0, err
	}
	i := slices.IndexFunc(all, func(r record) bool { return r.id == id })
	if i < 0 {
		return nil, 0, fs.ErrNotExist
	}
	j, err := readJournal(all[i].file)
	return j, all[i].serial, err
}

// prune drops old records. What it cannot drop now, the next transaction will.
func (w *Writer) prune(folder string) {
	all, _ := records(folder)
	var total int64
	for i, r := range all {
		total += r.size
		overLimit := i >= maxUndos || total > maxUndoBytes
		if overLimit && i > 0 {
			_ = w.remove(r.file)
		}
	}
}

func (w *Writer) dropRedo(id string) error {
	all, err := records(w.state.Redo())
	for _, r := range all {
		if r.id == id {
			err = errors.Join(err, w.remove(r.file))
		}
	}
	return err
}
