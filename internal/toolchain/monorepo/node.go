package monorepo

import (
	"encoding/json"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// nodeLists reads the lists of pnpm, npm and Yarn.
func nodeLists(root, member string) (isRoot, listed bool) {
	globs := nodeGlobs(root)
	for _, glob := range globs {
		glob, negated := strings.CutPrefix(glob, "!")
		switch {
		case !matches(glob, member):
		case negated:
			return true, false
		default:
			listed = true
		}
	}
	installed := slices.Contains(strings.Split(member, "/"), "node_modules")
	return len(globs) > 0, listed && !installed
}

// nodeGlobs returns the globs that name root's members, if it has any.
func nodeGlobs(root string) []string {
	var list struct{ Packages []string }
	pnpm, _ := read(root, "pnpm-workspace.yaml")
	if yaml.Unmarshal([]byte(pnpm), &list) == nil && list.Packages != nil {
		return list.Packages
	}
	var manifest struct{ Workspaces json.RawMessage }
	if text, _ := read(root, "package.json"); json.Unmarshal([]byte(text), &manifest) != nil {
		return nil
	}
	// Yarn 1 also takes an object, with the list under "packages".
	if json.Unmarshal(manifest.Workspaces, &list.Packages) != nil && json.Unmarshal(manifest.Workspaces, &list) != nil {
		return nil
	}
	return list.Packages
}
