package sandbox

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/sandbox/mirror"
)

// fillCopy puts the workspace, the warm folders and the patch in the slot.
func (s *Sandbox) fillCopy(ctx context.Context, slot *slot, p *plan) error {
	if _, err := s.syncCopy(ctx, slot, p); err != nil {
		return err
	}
	for _, w := range p.Warm {
		if _, err := slot.ledger(w.Program).Sync(ctx, w.files(), w.At, mirror.Filter{}); err != nil {
			return err
		}
		if p.Policy.Rules[w.At] = writable; w.Program == "cargo" {
			if err := forgetMovedCrates(w.At, slot.dir); err != nil {
				return err
			}
		}
	}
	for _, c := range p.Changes {
		if err := c.apply(p.Root); err != nil {
			return err
		}
	}
	return nil
}

// syncCopy brings the copy back to the workspace. Installed packages are too
// many to copy: the copy links to them, and the run may read them.
func (s *Sandbox) syncCopy(ctx context.Context, slot *slot, p *plan) (changed bool, err error) {
	workspace := s.opts.Workspace
	filter := mirror.Filter{
		MaxBytes: p.Disk,
		Entry:    func(rel string, entry fs.DirEntry) mirror.Action { return s.copyAction(p, rel, entry) },
		Target: func(rel, target string) string {
			abs := absolute(filepath.Dir(filepath.Join(workspace, rel)), target)
			if !within(workspace, abs) && within(workspace, realPath(abs)) {
				abs = realPath(abs)
			} else if within(workspace, abs) && !filepath.IsAbs(target) && filepath.IsLocal(filepath.Join(filepath.Dir(rel), target)) {
				return target
			}
			return rebase(abs, workspace, p.Root)
		},
	}
	for _, w := range p.Warm {
		filter.Spare += w.Inside
	}
	return slot.ledger("workspace").Sync(ctx, workspace, p.Root, filter)
}

func (s *Sandbox) copyAction(p *plan, rel string, entry fs.DirEntry) mirror.Action {
	name, parent := entry.Name(), path.Base(path.Dir(rel))
	installed := strings.Contains("/"+rel, "/node_modules/")
	switch {
	case !installed && s.hidden(rel):
		return mirror.Omit
	case parent == "__pycache__" && strings.Contains(name, "-pytest-"):
		return mirror.Omit // it holds the workspace's own path
	case !entry.IsDir():
		return mirror.Copy
	}
	dir := filepath.Join(s.opts.Workspace, rel)
	library := isLibrary(name) && exists(filepath.Dir(dir), "pyvenv.cfg")
	if library || name == "node_modules" {
		p.Policy.Rules[dir] = readable
	}
	patched := slices.ContainsFunc(p.Changes, func(c change) bool { return within(filepath.FromSlash(rel), c.Path) })
	switch {
	case patched:
		// An earlier run's link must not stand in the way.
		if _, err := os.Readlink(filepath.Join(p.Root, rel)); err == nil {
			_ = os.Remove(filepath.Join(p.Root, rel)) // applying the patch reports a link that stays
		}
		return mirror.Copy
	case library:
		return mirror.Link
	case parent == "node_modules" && slices.Contains([]string{".cache", ".vite", ".vite-temp"}, name):
		return mirror.Omit
	case installed && name != ".bin" && name[0] != '@':
		// Package by package, so that a link to the project's own package leads into the copy.
		return mirror.Link
	case name == "target" && exists(dir, "CACHEDIR.TAG"):
		return mirror.Omit
	}
	return mirror.Copy
}

// keepWarm saves what an unpatched run built, unless the workspace changed
// meanwhile: by its times, that build would pass for one of the newer code.
func (s *Sandbox) keepWarm(ctx context.Context, slot *slot, p *plan) error {
	changed, err := s.syncCopy(ctx, slot, p)
	for _, w := range p.Warm {
		if err == nil && !changed && realPath(w.At) == w.At && isDir(w.At) {
			_, err = slot.ledger(w.Program).Sync(ctx, w.At, w.files(), mirror.Filter{})
		}
	}
	return err
}

// forgetMovedCrates makes cargo rebuild the crates that have another slot's
// path compiled in, as by env!("CARGO_MANIFEST_DIR"). cargo does not notice.
func forgetMovedCrates(target, slotDir string) (err error) {
	built := os.DirFS(target)
	lists, _ := fs.Glob(built, "*/deps/*.d")
	for _, list := range lists {
		text, _ := fs.ReadFile(built, list)
		moved := false
		for line := range strings.Lines(strings.ReplaceAll(string(text), `\\`, `\`)) {
			key, value, _ := strings.Cut(line, "=")
			// OUT_DIR is for include!, and would rebuild half the dependencies.
			moved = moved || strings.HasPrefix(key, "# env-dep:") && key != "# env-dep:OUT_DIR" &&
				within(filepath.Dir(slotDir), value) && !within(slotDir, value)
		}
		if moved {
			unit := strings.TrimSuffix(list[strings.LastIndexByte(list, '-')+1:], ".d")
			prints, _ := fs.Glob(built, "*/.fingerprint/*-"+unit)
			for _, name := range prints {
				err = errors.Join(err, mirror.Remove(filepath.Join(target, name)))
			}
		}
	}
	return err
}
