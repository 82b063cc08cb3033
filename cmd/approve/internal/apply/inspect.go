package apply

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"countersign/workspace"
)

// A fileState is what is at a path now.
type fileState struct {
	hash   string // "" if nothing is there
	size   int
	access *access
}

// notAFile takes the place of a hash where a path holds something that no transaction
// leaves: a link, a folder, or a file that is too large.
const notAFile = "foreign"

func (w *Writer) inspect(name string) (fileState, error) {
	info, err := w.root.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrPermission):
		return fileState{}, err
	case !w.hasNoLink(name):
		return fileState{hash: notAFile}, nil
	case errors.Is(err, fs.ErrNotExist):
		return fileState{}, nil
	case err != nil:
		return fileState{}, err
	case info.Mode()&(fs.ModeType&^fs.ModeIrregular) != 0, info.Size() > workspace.MaxFileSize:
		return fileState{hash: notAFile}, nil
	}
	f, err := w.root.Open(name)
	if err != nil {
		return fileState{}, err
	}
	defer f.Close()
	hash, size, err := copyHashed(io.Discard, f)
	return fileState{hash, size, accessOf(info)}, err
}

// hasNoLink reports whether name is in bounds and goes through no link.
func (w *Writer) hasNoLink(name string) bool {
	resolved, err := w.ws.Resolve(name)
	return err == nil && resolved == name
}

func (w *Writer) isFolder(name string) bool {
	info, err := w.root.Lstat(name)
	return err == nil && info.IsDir()
}

// expect returns the file that s starts from, or a *StaleError.
func (w *Writer) expect(s step) (fileState, error) {
	now, err := w.inspect(s.Path)
	switch {
	case err != nil:
		return now, err
	case now.hash == notAFile:
		return now, &StaleError{s.Path, "something else has taken its place, or that of its folder"}
	case now.hash != s.Before && s.Before == "":
		return now, &StaleError{s.Path, Exists}
	case now.hash != s.Before && now.hash == "":
		return now, &StaleError{s.Path, Missing}
	case now.hash != s.Before:
		return now, &StaleError{s.Path, Changed}
	case modesDiffer(now.access, s.Access):
		return now, &StaleError{s.Path, fmt.Sprintf("its mode has changed from %04o to %04o", s.Access.Mode, now.access.Mode)}
	}
	return now, nil
}

// modesDiffer is false unless both modes are known.
func modesDiffer(a, b *access) bool {
	if a == nil || b == nil {
		return false
	}
	return a.Mode != b.Mode
}
