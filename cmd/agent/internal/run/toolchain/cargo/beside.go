package cargo

import (
	"path/filepath"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/run/toolchain/beside"
)

const manifest = "Cargo.toml"

// cratesBeside returns the folders of the path dependencies outside the workspace.
func cratesBeside(workspace string) []string {
	return beside.Follow(workspace, manifest, []string{workspace}, namedFolders)
}

// namedFolders returns the folders that the crate in dir names. It may return files
// too, as a target's path has the same key.
func namedFolders(dir string) []string {
	crate := testrun.ParseTOML(beside.Text(dir, manifest))
	config := testrun.ParseTOML(beside.Text(dir, ".cargo/config.toml"))
	folders := slices.Concat(pathsIn(crate), pathsIn(config))
	for _, member := range crate.Strings("workspace.members") {
		folders = append(folders, expand(dir, member)...)
	}
	if inherits(crate) {
		folders = append(folders, workspaceRoot(dir))
	}
	return folders
}

// pathsIn returns the value of each "path" and "workspace" key, at any depth.
func pathsIn(file testrun.TOML) (paths []string) {
	for _, entry := range file.Entries() {
		text, isText := entry.Value.(string)
		isPathKey := entry.Key == "path" || entry.Key == "workspace"
		if isText && isPathKey {
			paths = append(paths, text)
		}
	}
	return paths
}

// inherits reports whether a crate takes any setting or dependency from its workspace.
func inherits(crate testrun.TOML) bool {
	return slices.ContainsFunc(crate.Entries(), func(entry testrun.TOMLEntry) bool {
		return entry.Key == "workspace" && entry.Value == true
	})
}

func expand(dir, glob string) []string {
	if !strings.ContainsAny(glob, "*?") {
		return []string{glob}
	}
	matches, _ := filepath.Glob(filepath.Join(dir, glob)) // cargo reports a bad pattern
	return matches
}

// workspaceRoot returns the folder that a crate inherits from, or else its own.
func workspaceRoot(crate string) string {
	for dir := crate; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if testrun.ParseTOML(beside.Text(dir, manifest)).Has("workspace") {
			return dir
		}
	}
	return crate
}
