// Package apply is the only code that writes to a workspace.
//
// An apply, an undo or a redo is one transaction: it changes all of its files or none,
// whenever it fails or is killed, and it never overwrites bytes that it did not
// expect. docs/proposal-format.md gives the write order.
//
// Other programs can see some files changed and others not while it runs. It
// cannot stop one that writes a file in the instant between the last check of
// that file and its replacement.
package apply

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"countersign/internal/audit"
	"countersign/internal/state"
	"countersign/workspace"
)

// A Kind is what a transaction is for.
type Kind string

// The kinds.
const (
	Apply Kind = "apply"
	Undo  Kind = "undo"
	Redo  Kind = "redo"
)

// A Result describes a transaction.
type Result struct {
	Proposal string
	Kind     Kind
	Files    []audit.File
}

// An Observer hears what a Writer does.
type Observer interface {
	// Notice gets a remark for the user.
	Notice(text string)
	// Settle is called once all files have changed, and before the journal is
	// retired. After a kill it may be called again for the same transaction.
	Settle(Result)
}

// A Writer holds the lock of one workspace.
type Writer struct {
	ws       *workspace.Workspace
	root     *os.Root
	state    state.Dir
	lock     *flock.Flock
	observer Observer
	// do runs every operation that writes, so that tests can fail each in turn.
	do func(kind string, op func() error) error
}

// Open waits for the lock of the workspace in dir. Call Recover next.
func Open(ctx context.Context, dir string, st state.Dir, observer Observer) (*Writer, error) {
	w := &Writer{state: st, observer: observer, lock: flock.New(st.Lock())}
	w.do = func(_ string, op func() error) error { return op() }
	locked, err := w.lock.TryLock()
	if err == nil && !locked {
		observer.Notice("waiting for another approve in this workspace")
		_, err = w.lock.TryLockContext(ctx, 10*time.Millisecond)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot lock the workspace: %w", err)
	}
	if w.ws, err = workspace.Open(dir); err != nil {
		return nil, errors.Join(err, w.lock.Close())
	}
	if w.root, err = os.OpenRoot(w.ws.Dir()); err != nil {
		return nil, errors.Join(err, w.ws.Close(), w.lock.Close())
	}
	return w, nil
}

// Close releases the lock.
func (w *Writer) Close() error { return errors.Join(w.root.Close(), w.ws.Close(), w.lock.Close()) }

// Apply writes the verified files of the proposal with this ID.
func (w *Writer) Apply(ctx context.Context, id string, files []File) (Result, error) {
	serial, err := nextSerial(w.state.Undo())
	if err != nil {
		return Result{}, err
	}
	j := &journal{Proposal: id, Serial: serial}
	for _, f := range files {
		j.Steps = append(j.Steps, w.stepOf(f))
	}
	return j.result(), w.transact(ctx, j)
}

func (w *Writer) stepOf(f File) step {
	s := f.step
	switch {
	case s.Before == "": // a new file has no earlier content
	case f.reload == nil:
		s.before = inMemory(f.Before)
	default:
		s.before = w.inWorkspace(s)
	}
	if s.After != "" {
		s.after = func(out io.Writer) error {
			loaded, err := f.Loaded()
			if err != nil {
				return err
			}
			return inMemory(loaded.After)(out)
		}
	}
	return s
}

func (j *journal) result() Result {
	r := Result{Proposal: j.Proposal, Kind: Apply}
	if j.Undo {
		r.Kind = Undo
	} else if j.Redo {
		r.Kind = Redo
	}
	for _, s := range j.Steps {
		r.Files = append(r.Files, audit.File{Path: s.Path, Action: s.action(), Before: s.Before, After: s.After})
	}
	return r
}

func (w *Writer) transact(ctx context.Context, j *journal) error {
	var nonce [8]byte
	rand.Read(nonce[:])
	j.Version = journalVersion
	j.Nonce = hex.EncodeToString(nonce[:])
	j.Made = w.missingFolders(j)

	if swapped, err := w.swapAll(ctx, j); err != nil {
		if backErr := w.rollBack(j, swapped); backErr != nil {
			return fmt.Errorf("%s; putting things back failed too (%w), so mend the cause and run approve again, which recovers", err.Error(), backErr)
		}
		return fmt.Errorf("%w; no file was changed", err)
	}
	if err := w.finish(j); err != nil {
		w.observer.Notice(fmt.Sprintf("every file was changed, but the next approve has to finish the records: %v", err))
	}
	return nil
}

// swapAll changes the files, and returns how many it changed. Everything that needs
// disk space is done before the first file changes.
func (w *Writer) swapAll(ctx context.Context, j *journal) (swapped int, err error) {
	if err := w.saveJournal(j); err != nil {
		return 0, fmt.Errorf("cannot write the journal: %w", err)
	}
	for i, s := range j.Steps {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		if err := w.stage(s, j.temp(i)); err != nil {
			return 0, err
		}
	}
	for i, s := range j.Steps {
		if err := w.swap(s, j.temp(i)); err != nil {
			return i, err
		}
	}
	return len(j.Steps), w.flushFolders(j)
}

// finish retires the journal of a transaction whose files have all changed. The
// journal of an apply or a redo becomes undo data, and that of an undo becomes redo
// data.
func (w *Writer) finish(j *journal) error {
	w.removeEmpty(j.Prune)
	w.observer.Settle(j.result())
	if err := w.dropRedo(j.Proposal); err != nil {
		return err
	}
	folder := w.state.Undo()
	serial := j.Serial
	if j.Undo {
		err := w.remove(filepath.Join(folder, recordName(serial, j.Proposal)))
		if err != nil {
			return err
		}
		folder = w.state.Redo()
		if serial, err = nextSerial(folder); err != nil {
			return err
		}
	}
	err := w.do("retire", func() error {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return err
		}
		return retryWhileBusy(func() error {
			return os.Rename(w.state.Journal(), filepath.Join(folder, recordName(serial, j.Proposal)))
		})
	})
	if err != nil {
		return err
	}
	w.prune(folder)
	return w.flushState()
}

func (w *Writer) missingFolders(j *journal) []string {
	var missing []string
	for _, s := range j.Steps {
		for dir := path.Dir(s.Path); dir != "."; dir = path.Dir(dir) {
			if _, err := w.root.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
				break
			}
			missing = append(missing, dir)
		}
	}
	slices.Sort(missing)
	return slices.Compact(missing)
}
