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

// nodeGlobs returns none for a manifest that its own tool could not read either.
func nodeGlobs(root string) []string {
	var list struct{ Packages []string }
	if text, ok := read(root, "pnpm-workspace.yaml"); ok && yaml.Unmarshal([]byte(text), &list) == nil && list.Packages != nil {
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
