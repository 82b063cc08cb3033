package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"countersign/cmd/agent/internal/run/sandbox/mirror"
)

const (
	// sourceFile, in a cache folder, names the workspace that its copies are of.
	sourceFile = "copies-of"
	keepCopies = 30 * 24 * time.Hour
)

// pruneCopies removes the scratch copies of every workspace that has gone, or
// has not been used for a month. Whatever it cannot remove is tried next time.
func (s *Sandbox) pruneCopies() {
	state := realPath(s.opts.StateDir)
	if s.opts.StateDir == "" || !within(state, s.opts.CacheDir) {
		return
	}
	// Each workspace's cache lies equally deep in the state folder.
	depth := strings.Count(s.opts.CacheDir[len(state):], separator)
	records, _ := fs.Glob(os.DirFS(state), strings.Repeat("*/", depth)+sourceFile)
	for _, record := range records {
		record = filepath.Join(state, record)
		info, err := os.Stat(record)
		if err != nil {
			continue
		}
		_, err = os.Stat(readLine(record))
		unwanted := errors.Is(err, fs.ErrNotExist) || time.Since(info.ModTime()) > keepCopies
		if unwanted && removeCopies(filepath.Dir(record)) {
			_ = os.Remove(record)
		}
	}
}

// removeCopies reports whether it removed them all. It leaves those in use.
func removeCopies(cacheDir string) (all bool) {
	all = true
	locks, _ := fs.Glob(os.DirFS(cacheDir), "[0-9]*.lock")
	for _, name := range locks {
		lock := flock.New(filepath.Join(cacheDir, name))
		held := scratchCopy{dir: strings.TrimSuffix(lock.Path(), ".lock")}
		free, _ := lock.TryLock()
		if free {
			held.removeTemp()
		}
		removed := free && errors.Join(mirror.Remove(held.dir), mirror.Remove(held.dir+".ledger")) == nil
		all = all && removed
		_ = lock.Close() // closing the file lets go, whatever it returns
	}
	return all
}
