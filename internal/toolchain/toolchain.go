// Package toolchain has the names that toolchains give to their files and folders,
// where both programs must know them. approve cannot import what agent knows of
// toolchains, since that starts processes.
package toolchain

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Markers returns the manifests that mark a folder as a project's.
func Markers() []string {
	return []string{"go.mod", "pyproject.toml", "package.json", "Cargo.toml", "pom.xml"}
}

// RootMarkers returns the files that mark the top of a build, which need have no
// manifest.
func RootMarkers() []string {
	return []string{"go.work", "pnpm-workspace.yaml", "settings.gradle", "settings.gradle.kts"}
}

// FolderMarkers returns the files that a project has in its sub-folders as well.
// They mark a project only where no other lies above.
func FolderMarkers() []string {
	return []string{"CMakeLists.txt", "build.gradle", "build.gradle.kts"}
}

// IsBuildFile reports whether p says how the project is built or what it depends on.
func IsBuildFile(p string) bool {
	p = strings.ToLower(p)
	if strings.Contains("/"+p, "/.cargo/") || strings.Contains("/"+p, "/.mvn/") {
		return true
	}
	return slices.ContainsFunc([]string{
		"{gnu,}makefile", "*.mk", "cmakelists.txt", "*.cmake", "meson.build", "justfile", "dockerfile*", "{docker-,}compose*.y*ml",
		"pyproject.toml", "setup.{py,cfg}", "{requirements,constraints}*.txt", "pipfile", "{tox,pytest}.ini", "noxfile.py", "*.pth", "sitecustomize.py",
		"go.{mod,sum,work}", "cargo.toml", "build.rs", "*.lock",
		"package{,-lock}.json", "pnpm-{lock,workspace}.yaml", "tsconfig*.json", "*.config.{js,cjs,mjs,ts,mts}",
		"pom.xml", "*.gradle{,.kts}", "{mvnw,gradlew}*", "gemfile", "*.csproj", ".gitmodules", ".gitattributes",
	}, func(glob string) bool { return doublestar.MatchUnvalidated(glob, path.Base(p)) })
}

// A Folder answers questions about its entries.
type Folder interface {
	Path() string
	// Has reports whether the folder has one of the files.
	Has(names ...string) bool
	// Holds reports whether its sub-folder dir has one of them.
	Holds(dir string, names ...string) bool
	// FirstHolds reports whether the first folder inside dir has the file.
	FirstHolds(dir, name string) bool
}

// IsDependency reports whether the sub-folder of f with this name holds what a
// tool fetched or made. A name that people also give to their own code, such as
// target or vendor, needs evidence.
func IsDependency(f Folder, name string) bool {
	switch name {
	case "node_modules", "bower_components", "jspm_packages", ".pnpm-store", ".yarn", ".next", ".nuxt", ".svelte-kit", ".turbo", ".parcel-cache", ".nyc_output",
		"__pycache__", "__pypackages__", "site-packages", ".venv", ".tox", ".nox", ".eggs", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".ipynb_checkpoints",
		".gradle", ".terraform", ".hg", ".svn", ".jj":
		return true
	case "target":
		return f.Has("Cargo.toml", "pom.xml", "build.sbt") || f.Holds(name, "CACHEDIR.TAG")
	case "build":
		return f.Has("build.gradle", "build.gradle.kts") || f.Holds(name, "CMakeCache.txt")
	case "vendor":
		if f.Holds(name, "modules.txt", "autoload.php") {
			return true
		}
		return f.Has("Cargo.lock") && f.FirstHolds(name, ".cargo-checksum.json")
	case "bundle":
		return strings.HasSuffix("/"+f.Path(), "/vendor")
	}
	return strings.HasSuffix(name, ".egg-info") || isPythonEnvironment(f, name)
}

// isPythonEnvironment knows a virtual environment and one of conda's.
func isPythonEnvironment(f Folder, name string) bool {
	if f.Holds(name, "pyvenv.cfg") {
		return true
	}
	return strings.Contains(name, "env") && f.Holds(name, "conda-meta/history")
}
