package workspace

import (
	"io/fs"
	"os"
	"path"
)

// A handle is an open folder. A Root follows links that stay inside it, so
// what is opened is checked again.
type handle struct {
	w    *Workspace
	root *os.Root
	path string
}

func (w *Workspace) topHandle() (handle, error) {
	return handle{w: w, root: w.root, path: "."}.enter(".")
}

func (h handle) enter(name string) (handle, error) {
	root, err := h.root.OpenRoot(name)
	return handle{w: h.w, root: root, path: path.Join(h.path, name)}, err
}

func (h handle) list() ([]fs.DirEntry, error) {
	f, _, err := h.openChecked(".")
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.ReadDir(-1)
}

func (h handle) close() { h.root.Close() }

// open returns the regular file with this name, and its size.
func (h handle) open(name string) (readAtCloser, int64, error) {
	f, info, err := h.openChecked(name)
	if err != nil {
		return nil, 0, err
	}
	if err := checkRegular(name, info, nil); err != nil {
		f.Close()
		return nil, 0, err
	}
	return f, info.Size(), nil
}

func (h handle) openChecked(name string) (*os.File, fs.FileInfo, error) {
	f, err := h.root.Open(name)
	if err != nil {
		return nil, nil, err
	}
	info, err := f.Stat()
	if err == nil {
		err = h.w.checkHandle(f, path.Join(h.path, name), info)
	}
	if err != nil {
		f.Close()
		return nil, nil, err
	}
	return f, info, nil
}

// exists reports whether there is anything at rel.
func (h handle) exists(rel string) bool {
	_, err := h.root.Lstat(rel)
	return err == nil
}
