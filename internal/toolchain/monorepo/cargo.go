package monorepo

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

func cargoLists(root, member string) (isRoot, listed bool) {
	manifest := readCargo(root)
	if !manifest.isRoot {
		return false, false
	}
	holds := func(folder string) bool { return strings.HasPrefix(member+"/", path.Clean(folder)+"/") }
	// A member that is named in full outweighs an exclusion, and a glob does not.
	if slices.ContainsFunc(manifest.exclude, holds) && !slices.ContainsFunc(manifest.members, holds) {
		return true, false
	}
	if slices.ContainsFunc(manifest.members, func(glob string) bool { return matches(glob, member) }) {
		return true, true
	}
	return true, dependsOn(root, manifest.members, member)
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
		for _, dependency := range readCargo(filepath.Join(root, folders[i])).paths {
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

type cargoManifest struct {
	isRoot           bool
	members, exclude []string
	paths            []string // of dependencies
}

func readCargo(folder string) cargoManifest {
	var m cargoManifest
	text, _ := read(folder, "Cargo.toml")
	eachTOMLValue(text, func(key string, value token) {
		m.isRoot = m.isRoot || strings.HasPrefix(key+".", "workspace.")
		switch {
		case !value.quoted:
		case key == "workspace.members":
			m.members = append(m.members, value.text)
		case key == "workspace.exclude":
			m.exclude = append(m.exclude, value.text)
		case strings.Contains(key, "dependencies.") && strings.HasSuffix(key, ".path"):
			m.paths = append(m.paths, value.text)
		}
	})
	return m
}

// eachTOMLValue calls visit with each value and its dotted key, and with each
// table's name and no value.
func eachTOMLValue(text string, visit func(key string, value token)) {
	var table, key string
	var outer []string // the keys of the open arrays and inline tables
	all := tokens(text, hashComments)
	startsLine, inHeader := true, false
	for i, t := range all {
		switch {
		case t.is("[") && startsLine && len(outer) == 0:
			table, inHeader = "", true
		case inHeader && t.is("]"):
			visit(table, token{})
			inHeader = false
		case inHeader:
			table += strings.TrimPrefix(t.text, "[")
		case t.is("[") || t.is("{"):
			outer = append(outer, key)
		case t.is("]") || t.is("}"):
			outer = outer[:max(len(outer)-1, 0)]
		case i+1 < len(all) && all[i+1].is("="):
			parent := table
			if len(outer) > 0 {
				parent = outer[len(outer)-1]
			}
			key = strings.TrimPrefix(parent+"."+t.text, ".")
		default:
			visit(key, t)
		}
		startsLine = t.is("\n")
	}
}
