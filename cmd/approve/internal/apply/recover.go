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
	var done, undone bool
	for i, s := range j.Steps {
		now, err := w.look(s.Path)
		if err != nil {
			return nil, err
		}
		done = done || now.hash == s.After
		undone = undone || now.hash == s.Before || w.exists(j.temp(i))
		if now.hash != s.Before && now.hash != s.After {
			if err := w.keep(j, s, r); err != nil {
				return nil, err
			}
		}
	}
	if r.Finished = done && !undone; !r.Finished {
		return r, w.back(j, len(j.Steps))
	}
	if err := w.flushFolders(j); err != nil {
		return nil, err
	}
	return r, w.finish(j)
}

// keep saves the earlier bytes of a file that the user has edited since. It may
// have been replaced first, and then the journal has the only copy.
func (w *Writer) keep(j *journal, s step, r *Recovery) error {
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

// back reverses a transaction that changed at most its first swapped files. It
// does all that it can, so that one file that is stuck leaves the rest right.
func (w *Writer) back(j *journal, swapped int) error {
	var failure error
	// The temporary files go first, which makes room on a full disk.
	for i := range j.Steps {
		if temp := j.temp(i); w.exists(temp) {
			if err := w.do("remove", func() error { return patiently(func() error { return w.root.Remove(temp) }) }); err != nil {
				failure = cmp.Or(failure, fmt.Errorf("cannot remove %s: %w", temp, cause(err)))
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
	now, err := w.look(s.Path)
	if err != nil || now.hash != s.After {
		return err
	}
	s = s.reversed(now)
	if err := w.stage(s, temp); err != nil {
		return err
	}
	return w.swap(s, temp)
}

// reversed returns the step that leads from now, which s left, to what s found.
func (s step) reversed(now found) step {
	if now.access != nil {
		s.Access = now.access
	}
	return step{Path: s.Path, Before: s.After, After: s.Before, Size: now.size, Access: s.Access, after: s.before}
}

func (w *Writer) exists(temp string) bool {
	_, err := w.root.Lstat(temp)
	return err == nil && w.direct(path.Dir(temp))
}
