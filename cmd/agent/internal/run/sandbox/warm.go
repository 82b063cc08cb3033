package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"countersign/cmd/agent/internal/run/sandbox/mirror"
)

// warmFolder is a build cache that lasts from run to run. Only a run with no
// patch adds to it; a patched run starts from it, and what it writes is thrown
// away. So no trial can poison a later run, or leave it a stale build.
type warmFolder struct {
	Store  string // its lasting files are in Store/files
	Seed   string // the user's own cache, which is only read; or ""
	Inside string // its path in the workspace, if it belongs there
	At     string // where this run finds it

	cache    *Cache
	expected bool // the workspace has the tool's marker file
}

func (w warmFolder) files() string { return filepath.Join(w.Store, "files") }

func warmFolders(workspace string, all toolchains) (folders []warmFolder) {
	for _, t := range all {
		if t.Cache != nil {
			nested, _ := fs.Glob(os.DirFS(workspace), "*/"+t.Cache.Marker)
			folders = append(folders, warmFolder{cache: t.Cache, expected: exists(workspace, t.Cache.Marker) || len(nested) > 0})
		}
	}
	return folders
}

func neededFolders(all []warmFolder, program string) (needed []warmFolder) {
	for _, w := range all {
		if w.expected || strings.TrimSuffix(filepath.Base(program), ".exe") == w.cache.Program {
			needed = append(needed, w)
		}
	}
	return needed
}

// lockWarm readies the plan's warm folders, and holds them against other runs
// and other agents: alone if this run may add to them, else shared.
func (s *Sandbox) lockWarm(ctx context.Context, p *plan) (unlock func(), err error) {
	if len(p.Warm) == 0 {
		return func() {}, nil
	}
	lock := flock.New(filepath.Join(s.opts.CacheDir, "warm.lock"))
	unpatched := len(p.Changes) == 0 && !p.HasInput
	if unpatched && !p.Control {
		p.Lasting, err = lock.TryLock()
	}
	if !p.Lasting && err == nil {
		_, err = lock.TryRLockContext(ctx, 10*time.Millisecond)
	}
	for i := 0; i < len(p.Warm) && err == nil; i++ {
		w := &p.Warm[i]
		w.Store = filepath.Join(s.opts.CacheDir, "warm", string(p.Level), w.cache.Program)
		w.Seed, w.Inside = w.cache.Locate(s.opts.Workspace)
		err = w.refresh(p)
	}
	unlock = func() {
		for _, w := range p.Warm {
			if p.Lasting && w.Store != "" {
				// The overlay leaves a folder of mode 0, which would keep a plain user
				// from deleting the cache. The next run tries again.
				_ = mirror.Remove(filepath.Join(w.Store, "work"))
			}
		}
		_ = lock.Close() // closing the file lets go, whatever it returns
	}
	if err != nil {
		unlock()
		return nil, fmt.Errorf("cannot use the build cache: %w; remove %s", err, s.opts.CacheDir)
	}
	return unlock, nil
}

// refresh empties the folder once a month, since no tool trims it, and when the
// user has built in the folder that it lies over.
func (w *warmFolder) refresh(p *plan) error {
	key := ""
	liesOverSeed := w.Seed != "" && p.Level == Namespaces
	if liesOverSeed && w.cache.Version != nil {
		key = w.cache.Version(w.Seed)
	}
	marker := filepath.Join(w.Store, "key")
	old, _ := os.ReadFile(marker)
	info, err := os.Stat(marker)
	matchesSeed := err == nil && string(old) == key
	isRecent := err == nil && time.Since(info.ModTime()) < 30*24*time.Hour
	switch {
	case matchesSeed && isRecent:
	case matchesSeed && !p.Lasting: // only a run that may write can empty the folder
	case p.Lasting:
		return errors.Join(mirror.Remove(w.Store), os.MkdirAll(w.files(), 0o755), os.WriteFile(marker, []byte(key), 0o600))
	default:
		w.Store = filepath.Join(filepath.Dir(w.Store), "empty")
	}
	return os.MkdirAll(w.files(), 0o755)
}
