package sandbox

import (
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"countersign/cmd/agent/internal/run/sandbox/mirror"
)

// A file that would exceed either bound is left out: half a report is of no use.
const (
	maxCollectedBytes = 64 << 20
	maxCollectedFiles = 10_000
)

func validGlob(glob string) bool {
	base, pattern, _ := strings.Cut(glob, "/")
	if base != Root && base != Scratch {
		return false
	}
	return fs.ValidPath(pattern) && doublestar.ValidatePattern(pattern)
}

// matches visits the regular files that the plan's globs name. It goes through
// os.Root, as a run may have left links to what it could not read itself.
func (p *plan) matches(visit func(key string, stamp mirror.Stamp, open func() (*os.File, error))) {
	for _, glob := range p.Collect {
		base, pattern, _ := strings.Cut(glob, "/")
		dir := p.Root
		if base == Scratch {
			dir = p.Scratch
		}
		if realPath(dir) != dir {
			continue
		}
		root, err := os.OpenRoot(dir)
		if err != nil {
			continue
		}
		names, _ := doublestar.Glob(dirsOnly{root}, pattern, doublestar.WithNoFollow())
		for _, name := range names {
			if info, err := root.Lstat(name); err == nil && info.Mode().IsRegular() {
				visit(base+"/"+name, mirror.StampOf(info), func() (*os.File, error) { return root.Open(name) })
			}
		}
		root.Close()
	}
}

// dirsOnly is a file system for globbing that never opens a FIFO, which would
// hang.
type dirsOnly struct{ root *os.Root }

func (d dirsOnly) Stat(name string) (fs.FileInfo, error) { return d.root.Stat(name) }

func (d dirsOnly) Open(name string) (fs.File, error) {
	if info, err := d.root.Stat(name); err != nil || !info.IsDir() {
		return nil, fs.ErrNotExist
	}
	return d.root.Open(name)
}

// collector notes the files that match before a run, and returns a function
// that reads those written since.
func (p *plan) collector() func() map[string][]byte {
	before := map[string]mirror.Stamp{}
	p.matches(func(key string, stamp mirror.Stamp, _ func() (*os.File, error)) { before[key] = stamp })
	return func() map[string][]byte {
		files := map[string][]byte{}
		room := int64(maxCollectedBytes)
		p.matches(func(key string, stamp mirror.Stamp, open func() (*os.File, error)) {
			alreadySeen := before[key] == stamp || files[key] != nil
			overBounds := stamp.Size > room || len(files) == maxCollectedFiles
			if alreadySeen || overBounds {
				return
			}
			f, err := open()
			if err != nil {
				return
			}
			defer f.Close()
			data := make([]byte, stamp.Size)
			if _, err := io.ReadFull(f, data); err == nil {
				files[key] = data
				room = room - stamp.Size
			}
		})
		return files
	}
}
