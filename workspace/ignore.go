package workspace

import (
	"io/fs"
	"runtime"
	"slices"
	"strings"
)

const (
	maxIgnoreFile = 1 << 20 // a larger one is passed over
	// git init sets core.ignoreCase on these systems' usual disks.
	ignoreCase = runtime.GOOS == "windows" || runtime.GOOS == "darwin"
)

// loadRules adds the folder's own ignore files to the rules that it inherited.
func (f *folder) loadRules() {
	if f.unruled {
		f.rules = nil
		return
	}
	if f.find(".git") != nil {
		f.rules = nil // an outer repository has no say in this one
		f.addRules(".git/info/exclude")
	}
	// Git follows no link here. Windows calls OneDrive's files irregular.
	if e := f.find(".gitignore"); e != nil && e.Type()&^fs.ModeIrregular == 0 {
		f.addRules(".gitignore")
	}
}

func (f *folder) addRules(rel string) {
	file, size, err := f.openBelow(rel)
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

// isDependency reports whether the sub-folder with this name holds what a tool
// fetched or made. A name that people also give to their own code, such as
// target or vendor, needs evidence.
func (f *folder) isDependency(name string) bool {
	switch name {
	case "node_modules", "bower_components", "jspm_packages", ".pnpm-store", ".yarn", ".next", ".nuxt", ".svelte-kit", ".turbo", ".parcel-cache", ".nyc_output",
		"__pycache__", "__pypackages__", "site-packages", ".venv", ".tox", ".nox", ".eggs", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".ipynb_checkpoints",
		".gradle", ".terraform", ".hg", ".svn", ".jj":
		return true
	case "target":
		return f.hasAny("Cargo.toml", "pom.xml", "build.sbt") || f.holdsAny(name, "CACHEDIR.TAG")
	case "build":
		return f.hasAny("build.gradle", "build.gradle.kts") || f.holdsAny(name, "CMakeCache.txt")
	case "vendor":
		return f.holdsAny(name, "modules.txt", "autoload.php") || f.hasAny("Cargo.lock") && f.holdsCrates(name)
	case "bundle":
		return strings.HasSuffix("/"+f.path, "/vendor")
	}
	return strings.HasSuffix(name, ".egg-info") || f.holdsAny(name, "pyvenv.cfg") ||
		strings.Contains(name, "env") && f.holdsAny(name, "conda-meta/history")
}

func (f *folder) hasAny(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return f.find(name) != nil })
}

// holdsAny reports whether the sub-folder dir holds one of these files.
func (f *folder) holdsAny(dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return f.exists(dir + "/" + name) })
}

// holdsCrates reports whether "cargo vendor" filled the sub-folder dir.
func (f *folder) holdsCrates(dir string) bool {
	sub, err := f.child(dir, true)
	if err != nil {
		return false
	}
	defer sub.release()
	for _, e := range sub.entries {
		if e.IsDir() {
			return sub.holdsAny(e.Name(), ".cargo-checksum.json")
		}
	}
	return false
}

// openBelow is open for a path of several names.
func (h handle) openBelow(rel string) (readAtCloser, int64, error) {
	name, rest, nested := strings.Cut(rel, "/")
	if !nested {
		return h.open(name)
	}
	sub, err := h.enter(name)
	if err != nil {
		return nil, 0, err
	}
	defer sub.close()
	return sub.openBelow(rest)
}
