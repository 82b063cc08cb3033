package monorepo

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/pelletier/go-toml/v2"
)

func cargoLists(root, member string) (isRoot, listed bool) {
	workspace := readCargo(root).Workspace
	if workspace == nil {
		return false, false
	}
	holds := func(folder string) bool { return strings.HasPrefix(member+"/", path.Clean(folder)+"/") }
	// A member that is named in full outweighs an exclusion, and a glob does not.
	if slices.ContainsFunc(workspace.Exclude, holds) && !slices.ContainsFunc(workspace.Members, holds) {
		return true, false
	}
	if slices.ContainsFunc(workspace.Members, func(glob string) bool { return matches(glob, member) }) {
		return true, true
	}
	return true, dependsOn(root, workspace.Members, member)
}

// dependsOn reports whether path dependencies lead to member from the root or from
// what it lists. Cargo counts those as members too.
func dependsOn(root string, globs []string, member string) bool {
	folders := []string{"."}
	for _, glob := range globs {
		listed, _ := doublestar.Glob(os.DirFS(root), path.Clean(glob)) // a malformed glob lists nothing
		folders = append(folders, listed...)
	}
	for i := 0; i < len(folders); i++ {
		for _, dependency := range readCargo(filepath.Join(root, folders[i])).dependencyPaths() {
			folder := path.Join(folders[i], dependency)
			if folder == member {
				return true
			}
			if filepath.IsLocal(folder) && !slices.Contains(folders, folder) {
				folders = append(folders, folder)
			}
		}
	}
	return false
}

// A cargoManifest is what a Cargo.toml says about members and dependencies.
type cargoManifest struct {
	Workspace *cargoWorkspace // nil unless this is a root
	cargoDependencies
	Target map[string]cargoDependencies // by platform
}

type cargoWorkspace struct {
	Members, Exclude []string
	cargoDependencies
}

// cargoDependencies holds, for each name, a version or a table that may have a path.
// Editions before 2024 also take the keys with an underscore.
type cargoDependencies struct {
	Normal          map[string]any `toml:"dependencies"`
	Dev             map[string]any `toml:"dev-dependencies"`
	Build           map[string]any `toml:"build-dependencies"`
	DevUnderscore   map[string]any `toml:"dev_dependencies"`
	BuildUnderscore map[string]any `toml:"build_dependencies"`
}

// readCargo returns an empty manifest if folder has none that can be parsed.
func readCargo(folder string) cargoManifest {
	var manifest cargoManifest
	text, _ := read(folder, "Cargo.toml")
	if toml.Unmarshal([]byte(text), &manifest) != nil {
		return cargoManifest{}
	}
	return manifest
}

func (m cargoManifest) dependencyPaths() []string {
	paths := m.paths()
	if m.Workspace != nil {
		paths = append(paths, m.Workspace.paths()...)
	}
	for _, target := range m.Target {
		paths = append(paths, target.paths()...)
	}
	return paths
}

func (d cargoDependencies) paths() []string {
	var paths []string
	for _, section := range []map[string]any{d.Normal, d.Dev, d.Build, d.DevUnderscore, d.BuildUnderscore} {
		for _, dependency := range section {
			table, _ := dependency.(map[string]any)
			if folder, ok := table["path"].(string); ok {
				paths = append(paths, folder)
			}
		}
	}
	return paths
}
