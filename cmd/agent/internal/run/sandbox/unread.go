package sandbox

import (
	"os"
	"path/filepath"
	"time"

	"countersign/cmd/agent/internal/run/sandbox/mirror"
)

// neverRead is the access time that a patched file is given. Reading the file
// moves it on.
func neverRead() time.Time { return time.Date(2001, time.January, 1, 0, 0, 0, 0, time.UTC) }

func isUnread(name string) bool {
	info, err := os.Lstat(name)
	return err == nil && mirror.Accessed(info).Equal(neverRead())
}

// unread returns the patched files that the run did not read. On a disk that
// keeps no access times it returns none.
func (p *plan) unread() (paths []string) {
	for _, c := range p.Changes {
		name := filepath.Join(p.Root, c.Path)
		if c.Delete || len(c.Bytes) == 0 {
			continue
		}
		if realPath(name) != name || !isUnread(name) {
			continue
		}
		// The run could have put a FIFO here, which would hang the read.
		if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() {
			continue
		}
		if _, err := os.ReadFile(name); err == nil && !isUnread(name) {
			paths = append(paths, c.Named)
		}
	}
	return paths
}
