package apply

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"countersign/internal/state"
)

// A Recovery says what became of a transaction that was cut short.
type Recovery struct {
	Result
	Finished bool     // the workspace is wholly after it; otherwise wholly before
	Edited   []string // files that the user has changed since, which were left alone
	Kept     string   // the folder that has their earlier bytes, if they had any
}

// Recover deals with the journal that a killed or failed run left, and returns
// nil if there is none. It finishes a transaction that had changed every file,
// and reverses any other.
func (w *Writer) Recover() (*Recovery, error) {
	j, err := readJournal(w.state.Journal())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, w.removeState("journal.tmp")
	} else if err != nil {
		return nil, err
	}
	r := &Recovery{Result: j.result()}
	var someSwapped, someWaiting bool
	for i, s := range j.Steps {
		now, err := w.inspect(s.Path)
		if err != nil {
			return nil, err
		}
		if now.hash == s.After {
			someSwapped = true
		}
		if now.hash == s.Before || w.exists(j.temp(i)) {
			someWaiting = true
		}
		if now.hash != s.Before && now.hash != s.After {
			if err := w.keepEarlier(j, s, r); err != nil {
				return nil, err
			}
		}
	}
	r.Finished = someSwapped && !someWaiting
	if !r.Finished {
		return r, w.rollBack(j, len(j.Steps))
	}
	if err := w.flushFolders(j); err != nil {
		return nil, err
	}
	return r, w.finish(j)
}

// keepEarlier saves the earlier bytes of a file that the user has edited since. The
// transaction may have replaced the file before that edit, and then the journal has
// the only copy.
func (w *Writer) keepEarlier(j *journal, s step, r *Recovery) error {
	r.Edited = append(r.Edited, s.Path)
	if s.Before == "" {
		return nil
	}
	r.Kept = w.state.Path("kept", j.Nonce)
	var earlier bytes.Buffer
	if err := s.before(&earlier); err != nil {
		return err
	}
	return w.do("keep", func() error { return state.WriteFile(w.state.Path("kept", j.Nonce, s.Path), earlier.Bytes()) })
}

// rollBack reverses a transaction that has changed no more than its first swapped
// files. It goes on after a failure, so that one stuck file does not keep the others
// from being restored.
func (w *Writer) rollBack(j *journal, swapped int) error {
	var failure error
	// The temporary files go first, which makes room on a full disk.
	for i := range j.Steps {
		if temp := j.temp(i); w.exists(temp) {
			if err := w.do("remove", func() error { return retryWhileBusy(func() error { return w.root.Remove(temp) }) }); err != nil {
				failure = cmp.Or(failure, fmt.Errorf("cannot remove %s: %w", temp, bareError(err)))
			}
		}
	}
	for i, s := range slices.Backward(j.Steps[:swapped]) {
		failure = cmp.Or(failure, w.restore(s, j.temp(i)))
	}
	if failure != nil {
		return failure
	}
	w.removeEmpty(j.Made)
	if err := w.flushFolders(j); err != nil {
		return err
	}
	return w.dropJournal()
}

// restore reverses s, if its file is just as s leaves it.
func (w *Writer) restore(s step, temp string) error {
	now, err := w.inspect(s.Path)
	if err != nil || now.hash != s.After {
		return err
	}
	s = s.reversed(now)
	if err := w.stage(s, temp); err != nil {
		return err
	}
	return w.swap(s, temp)
}

// reversed returns the step that undoes s. now is the file as s left it.
func (s step) reversed(now fileState) step {
	if now.access != nil {
		s.Access = now.access
	}
	return step{Path: s.Path, Before: s.After, After: s.Before, Size: now.size, Access: s.Access, after: s.before}
}

func (w *Writer) exists(temp string) bool {
	_, err := w.root.Lstat(temp)
	return err == nil && w.hasNoLink(path.Dir(temp))
}
