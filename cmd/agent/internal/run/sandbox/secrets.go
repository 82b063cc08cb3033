package sandbox

import (
	"os"
	"path"
	"path/filepath"
	"sync"

	"countersign/cmd/agent/internal/run/sandbox/mirror"
)

// secrets keeps the list of a workspace's hidden paths current. The tree is
// read once. After that the kernel says whether any name has changed, and only
// if one has, or it cannot say, is each folder's stamp compared.
type secrets struct {
	root       string
	hidden     func(rel string) bool
	toolchains toolchains

	mu      sync.Mutex
	watcher watcher
	folders map[string]folder
	paths   []string
}

// folder is what one reading of a folder found.
type folder struct {
	stamp           mirror.Stamp
	hidden, subdirs []string
}

func (s *secrets) list() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.watcher.quiet() || s.folders == nil {
		old := s.folders
		s.folders = make(map[string]folder, len(old))
		s.paths = nil
		s.scan("", old)
	}
	return s.paths
}

// forget has the tree read again, since the rule for what is hidden has changed.
func (s *secrets) forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.folders = nil
}

func (s *secrets) scan(rel string, old map[string]folder) {
	dir := filepath.Join(s.root, rel)
	info, err := os.Lstat(dir)
	if err != nil || !info.IsDir() {
		return
	}
	f := old[rel]
	if stamp := mirror.StampOf(info); f.stamp != stamp {
		s.watcher.add(dir)
		settled := stamp.Settled()
		f = s.read(rel)
		if settled {
			f.stamp = stamp
		}
	}
	s.folders[rel] = f
	s.paths = append(s.paths, f.hidden...)
	for _, sub := range f.subdirs {
		s.scan(sub, old)
	}
}

func (s *secrets) read(rel string) (f folder) {
	entries, err := os.ReadDir(filepath.Join(s.root, rel))
	if err != nil && rel != "" {
		return folder{hidden: []string{rel}} // a file in it could still be opened by name
	}
	for _, entry := range entries {
		switch name := path.Join(rel, entry.Name()); {
		case s.hidden(name):
			f.hidden = append(f.hidden, name)
		case entry.IsDir() && !s.isInstalled(name):
			f.subdirs = append(f.subdirs, name)
		}
	}
	return f
}

// isInstalled reports whether a folder holds installed packages. They bring keys
// for their own tests, and certificates.
func (s *secrets) isInstalled(rel string) bool {
	return s.toolchains.packagesIn(path.Base(rel)) != nil || s.toolchains.isLibrary(filepath.Join(s.root, rel))
}

func (s *secrets) close() error { return s.watcher.close() }
