package cargo

import (
	"path/filepath"
	"strings"

	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/run/toolchain/beside"
)

const manifest = "Cargo.toml"

var (
	comment    = testrun.Pattern(`(?m)^\s*#.*`)
	pathKey    = testrun.Pattern(`(?m)(?:^|[\s{,.])(?:path|workspace)\s*=\s*["']([^"'\n]+)["']`)
	memberList = testrun.Pattern(`(?m)^\s*(?:workspace\.)?members\s*=\s*\[([^\]]*)\]`)
	quoted     = testrun.Pattern(`["']([^"'\n]+)["']`)
	inherits   = testrun.Pattern(`\bworkspace\s*=\s*true`)
	rootTable  = testrun.Pattern(`(?m)^\s*\[workspace[\].]`)
)

// cratesBeside returns the folders of the path dependencies outside the workspace.
func cratesBeside(workspace string) []string {
	return beside.Follow(workspace, manifest, []string{workspace}, namedFolders)
}

// namedFolders may return files too, as a target's path has the same key.
func namedFolders(dir string) (folders []string) {
	text := comment().ReplaceAllString(beside.Text(dir, manifest), "")
	for _, m := range pathKey().FindAllStringSubmatch(text+"\n"+beside.Text(dir, ".cargo/config.toml"), -1) {
		folders = append(folders, m[1])
	}
	for _, list := range memberList().FindAllStringSubmatch(text, -1) {
		for _, member := range quoted().FindAllStringSubmatch(list[1], -1) {
			folders = append(folders, expand(dir, member[1])...)
		}
	}
	if inherits().MatchString(text) {
		folders = append(folders, workspaceRoot(dir))
	}
	return folders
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
		if rootTable().MatchString(beside.Text(dir, manifest)) {
			return dir
		}
	}
	return crate
}
