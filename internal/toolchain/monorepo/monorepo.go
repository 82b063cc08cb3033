// Package monorepo finds the root that lists a project as one of its members.
//
// It reads only the lists of members, and runs no tool. A member that a build script
// computes, or that lies outside its root's folder, is not found. A manifest that
// cannot be parsed lists no member.
package monorepo

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const maxManifest = 4 << 20

// A kind is one toolchain's way to list members.
type kind struct {
	markers []string // a member has one of these
	// lists reports whether the folder root is a root of this kind, and whether it
	// lists member, a path from it with forward slashes.
	lists func(root, member string) (isRoot, listed bool)
	// nests says that a root may itself be a member of a wider root. Otherwise the search
	// ends at the nearest root.
	nests bool
}

func kinds() []kind {
	return []kind{
		{markers: []string{"Cargo.toml"}, lists: cargoLists},
		{markers: []string{"go.mod"}, lists: goLists},
		{markers: []string{"pom.xml"}, lists: mavenLists, nests: true},
		{markers: []string{"build.gradle", "build.gradle.kts"}, lists: gradleLists},
		{markers: []string{"package.json"}, lists: nodeLists, nests: true},
	}
}

// Roots returns the root that lists folders[0], then the one that lists that root,
// and so on. The other folders are those above it, nearest first. Where several
// toolchains have a root for it, the widest counts.
func Roots(folders []string) []string {
	var widest []string
	for _, k := range kinds() {
		if !has(folders[0], k.markers...) {
			continue
		}
		if roots := k.roots(folders); reach(roots, folders) > reach(widest, folders) {
			widest = roots
		}
	}
	return widest
}

// reach returns how many folders up the last of roots lies.
func reach(roots, folders []string) int {
	if len(roots) == 0 {
		return 0
	}
	return slices.Index(folders, roots[len(roots)-1])
}

func (k kind) roots(folders []string) []string {
	var roots []string
	member := folders[0]
	for _, folder := range folders {
		rel, err := filepath.Rel(folder, member)
		if err != nil {
			break
		}
		isRoot, listed := k.lists(folder, filepath.ToSlash(rel))
		if listed && folder != member {
			roots = append(roots, folder)
			member = folder
		}
		if isRoot && !k.nests {
			break
		}
	}
	return roots
}

func has(folder string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, ok := read(folder, name)
		return ok
	})
}

// read returns the text of a manifest. It opens only a regular file, since reading a
// pipe might never end.
func read(folder, name string) (string, bool) {
	file := filepath.Join(folder, name)
	info, err := os.Stat(file)
	if err != nil {
		return "", false
	}
	if !info.Mode().IsRegular() || info.Size() > maxManifest {
		return "", false
	}
	data, err := os.ReadFile(file)
	return strings.TrimPrefix(string(data), "\uFEFF"), err == nil
}

// isPath reports whether a path as a manifest gives it leads from root to member.
func isPath(root, given, member string) bool {
	if filepath.IsAbs(given) {
		return filepath.Clean(given) == filepath.Join(root, member)
	}
	return path.Clean(filepath.ToSlash(given)) == member
}

func matches(glob, member string) bool {
	ok, _ := doublestar.Match(path.Clean(filepath.ToSlash(glob)), member) // a malformed glob lists nothing
	return ok
}
