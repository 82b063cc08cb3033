package workspace

import (
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"

	"countersign/internal/gitindex"
	"countersign/internal/toolchain"
)

const (
	maxIgnoreFile = 1 << 20 // a larger one is skipped
	// git init sets core.ignoreCase on these systems' usual disks.
	ignoreCase = runtime.GOOS == "windows" || runtime.GOOS == "darwin"
)

// loadRules adds the folder's own ignore files to the rules that it inherited.
func (f *folder) loadRules() {
	if f.noIgnoreRules {
		f.rules = nil
		return
	}
	if f.find(".git") != nil {
		f.rules = nil // an outer repository has no say in this one
		f.rules = f.rules.With(f.path, gitindex.Excludes(filepath.Join(f.ws.dir, f.path)), ignoreCase)
	}
	// Git does not read a .gitignore that is a link. ModeIrregular is allowed, since
	// Windows reports it for OneDrive's files.
	if e := f.find(".gitignore"); e != nil && e.Type()&^fs.ModeIrregular == 0 {
		f.addRules(".gitignore")
	}
}

func (f *folder) addRules(name string) {
	file, size, err := f.open(name)
	if err != nil {
		return
	}
	defer file.Close()
	if size <= maxIgnoreFile {
		text := make([]byte, size)
		n, _ := file.ReadAt(text, 0)
		f.rules = f.rules.With(f.path, string(text[:n]), ignoreCase)
	}
}

func (f *folder) isDependency(name string) bool { return toolchain.IsDependency(f, name) }

// Path, Has, Holds and FirstHolds make a folder a toolchain.Folder.
func (f *folder) Path() string { return f.path }

func (f *folder) Has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return f.find(name) != nil })
}

func (f *folder) Holds(dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return f.exists(dir + "/" + name) })
}

func (f *folder) FirstHolds(dir, name string) bool {
	sub, err := f.child(dir, true)
	if err != nil {
		return false
	}
	defer sub.release()
	for _, e := range sub.entries {
		if e.IsDir() {
			return sub.Holds(e.Name(), name)
		}
	}
	return false
}
