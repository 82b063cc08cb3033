package apply

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"countersign/proposal"
	"countersign/workspace"
)

// maxHeld is how many bytes of a proposal's files stay in memory. The rest are
// read again when they are needed.
const maxHeld = 4 << 20

// A File is one verified change.
type File struct {
	Path          string // the real path, with links followed
	Named         string // the path as the proposal gives it
	Action        proposal.Action
	Before, After []byte      // see Loaded
	Mode          fs.FileMode // zero for a create
	HardLinked    bool

	step   step
	info   fs.FileInfo
	reload func() (File, error) // nil if it has its bytes
}

// Loaded returns f with its bytes: those that were verified, and the very ones
// that will be written. The workspace of Verify must still be open.
func (f File) Loaded() (File, error) {
	if f.reload == nil {
		return f, nil
	}
	again, err := f.reload()
	f.Before, f.After = again.Before, again.After
	f.reload = nil
	return f, err
}

// A StaleError says that a file is not as it was expected to be.
type StaleError struct{ Path, Why string }

func (e *StaleError) Error() string { return e.Path + ": " + e.Why }

// Why a file is stale.
const (
	Changed = "its content has changed"
	Missing = "it no longer exists"
	Exists  = "it exists, and was to be created"
)

// Verify checks every change of p against ws, and writes nothing. protected
// says why a path is never patched, or returns "".
func Verify(ws *workspace.Workspace, p *proposal.Proposal, protected func(path string) string) ([]File, error) {
	files := make([]File, len(p.Changes))
	size := 0
	for i, c := range p.Changes {
		f, err := verify(ws, c, protected)
		if err != nil {
			return nil, err
		}
		for _, other := range files[:i] {
			if os.SameFile(f.info, other.info) { // false for a file to create, which has no info
				return nil, fmt.Errorf("%s and %s are one file", other.Named, f.Named)
			}
		}
		size += len(f.Before) + len(f.After)
		if size > maxHeld && len(files) > 1 {
			f.Before, f.After = nil, nil
			f.reload = func() (File, error) { return verify(ws, c, protected) }
		}
		files[i] = f
	}
	if !slices.ContainsFunc(files, func(f File) bool { return f.Path != f.Named }) {
		return files, nil
	}
	// Links can bring two new paths together, so the format's own rule that
	// paths are distinct must hold for the real ones too.
	resolved := *p
	resolved.Changes = slices.Clone(p.Changes)
	for i, f := range files {
		resolved.Changes[i].Path = f.Path
	}
	if _, err := resolved.Marshal(); err != nil {
		return nil, err
	}
	return files, nil
}

// IsStale reports whether any file of p is not as p expects it.
func IsStale(ws *workspace.Workspace, p *proposal.Proposal) bool {
	return slices.ContainsFunc(p.Changes, func(c proposal.Change) bool {
		_, err := verify(ws, c, func(string) string { return "" })
		_, stale := errors.AsType[*StaleError](err)
		return stale
	})
}

func verify(ws *workspace.Workspace, c proposal.Change, protected func(string) string) (File, error) {
	path, err := ws.Resolve(c.Path)
	if err != nil {
		return File{}, err
	}
	for _, name := range []string{c.Path, path} {
		if why := protected(name); why != "" {
			return File{}, fmt.Errorf("%s is never patched: %s", name, why)
		}
	}
	if c.Action == proposal.ActionDelete && path != c.Path {
		return File{}, fmt.Errorf("%s leads to %s, and a file is deleted only by its real path", c.Path, path)
	}
	f := File{Path: path, Named: c.Path, Action: c.Action, step: step{Path: path, Before: c.Before, After: c.After}}
	if err := f.read(ws); err != nil {
		return File{}, err
	}
	f.After, err = c.Apply(f.Before)
	switch {
	case errors.Is(err, proposal.ErrStale):
		return File{}, &StaleError{path, Changed}
	case err != nil:
		return File{}, err
	case len(f.After) > workspace.MaxFileSize:
		return File{}, fmt.Errorf("%s would grow past the limit of %d MiB", path, workspace.MaxFileSize>>20)
	case f.info != nil && f.Mode&0o200 == 0:
		// A rename could replace a read-only file, but someone made it read-only for a reason.
		return File{}, fmt.Errorf("%s is read-only; make it writable if it is meant to change", path)
	}
	return f, nil
}

func (f *File) read(ws *workspace.Workspace) error {
	file, err := ws.Read(f.Path)
	missing := errors.Is(err, fs.ErrNotExist)
	create := f.Action == proposal.ActionCreate
	switch {
	case missing && create:
		return nil
	case missing:
		return &StaleError{f.Path, Missing}
	case err != nil:
		return err
	case create:
		return &StaleError{f.Path, Exists}
	}
	f.Before = file.Bytes
	f.info = file.Info
	f.Mode = file.Info.Mode()
	f.HardLinked = hardLinked(ws.Dir(), file)
	f.step.Size = len(file.Bytes)
	f.step.Access = accessOf(file.Info)
	return nil
}
