package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"countersign/cmd/agent/internal/run/sandbox/mirror"
)

// change is a patched file, ready to lay over a view.
type change struct {
	File
	Named    string // its path in the patch, which may go through a link
	Mode     fs.FileMode
	Modified time.Time
}

// resolvePatch follows links to the files that a patch really changes, and sees
// to it that no compiled form of their old text is taken for fresh.
func (s *Sandbox) resolvePatch(patch []File) ([]change, error) {
	var changes []change
	for _, f := range patch {
		name := realPath(filepath.Join(s.opts.Workspace, f.Path))
		rel, err := filepath.Rel(s.opts.Workspace, name)
		inside := filepath.IsLocal(f.Path) && filepath.IsLocal(rel)
		reachable := inside && !s.hidden(filepath.ToSlash(rel))
		if err != nil || !reachable {
			return nil, fmt.Errorf("cannot patch %q: it is outside the workspace, or hidden", f.Path)
		}
		c := change{File: f, Named: f.Path, Mode: 0o644, Modified: time.Now()}
		c.Path = rel
		switch info, err := os.Lstat(name); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return nil, fmt.Errorf("cannot patch %q: %w", f.Path, err)
		case !info.Mode().IsRegular():
			return nil, fmt.Errorf("cannot patch %q: it is not a regular file", f.Path)
		default:
			c.Mode = info.Mode().Perm()
			// Some tools compare whole seconds.
			if next := info.ModTime().Add(time.Second); next.After(c.Modified) {
				c.Modified = next
			}
		}
		changes = append(append(changes, c), s.compiledFrom(name)...)
	}
	return changes, nil
}

// compiledFrom returns the changes that delete what the toolchains have made of a file's old text.
func (s *Sandbox) compiledFrom(source string) (changes []change) {
	for _, t := range s.host.toolchains {
		if t.Compiled == nil {
			continue
		}
		for _, name := range t.Compiled(source) {
			if rel, err := filepath.Rel(s.opts.Workspace, name); err == nil && realPath(name) == name {
				changes = append(changes, change{File: File{Path: rel, Delete: true}})
			}
		}
	}
	return changes
}

// apply makes the change under root. The old file is removed, not written to,
// so it may be read-only.
func (c change) apply(root string) error {
	name := filepath.Join(root, c.Path)
	if dir := filepath.Dir(name); realPath(dir) != dir {
		return fmt.Errorf("cannot patch %q: a link in the view leads elsewhere", c.Path)
	}
	if err := mirror.Remove(name); err != nil || c.Delete {
		return err
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, c.Bytes, 0o600)); err != nil {
		return fmt.Errorf("cannot patch %q: %w", filepath.ToSlash(c.Path), err)
	}
	return errors.Join(os.Chtimes(name, neverRead(), c.Modified), os.Chmod(name, c.Mode))
}
