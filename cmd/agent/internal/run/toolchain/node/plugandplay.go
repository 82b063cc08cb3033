package node

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
)

// plugAndPlayFiles hold Yarn's map of packages, which takes the place of node_modules.
func plugAndPlayFiles() []string { return []string{".pnp.cjs", ".pnp.data.json"} }

func (k pkg) isPlugAndPlay() bool { return k.Has(".pnp.cjs") }

func (k pkg) plugAndPlayHas(name string) bool {
	for _, file := range plugAndPlayFiles() {
		if strings.Contains(readMap(k.Abs(file)), `["`+name+`", [`) {
			return true
		}
	}
	return false
}

func readMap(name string) string {
	if !isFile(name) {
		return ""
	}
	data, _ := os.ReadFile(name) // if it cannot be read, Node will say so
	return string(data)
}

// outsideLocation matches a package that lies above the workspace. One with peer
// dependencies has a virtual path, with the number of levels up from .yarn.
// Group 1 is the key. Then comes group 2, a run of "../", or else groups 3 and 4: the
// start of the virtual path, and its number.
var outsideLocation = testrun.Pattern(`("packageLocation": ")(?:((?:\.\./)+)|(\./\.yarn/__virtual__/[^/"]+/)([2-9]|\d\d+)/)`)

// relocatePlugAndPlay mends the map in a scratch copy. Its paths to Yarn's global
// cache are relative to the workspace.
func relocatePlugAndPlay(run sandbox.Copy) {
	for _, file := range plugAndPlayFiles() {
		text := readMap(filepath.Join(run.Workspace, file))
		moved := outsideLocation().ReplaceAllStringFunc(text, func(location string) string {
			m := outsideLocation().FindStringSubmatch(location)
			levels := len(m[2]) / len("../")
			if m[3] != "" {
				levels, _ = strconv.Atoi(m[4])
				levels--
			}
			const mostLevels = 100
			above := filepath.Join(run.Workspace, strings.Repeat("../", min(levels, mostLevels)))
			rel, err := filepath.Rel(run.Root, above)
			if err != nil {
				return location
			}
			rel = filepath.ToSlash(rel) + "/"
			if m[3] == "" {
				return m[1] + rel
			}
			return m[1] + m[3] + strconv.Itoa(strings.Count(rel, "../")+1) + "/" + strings.ReplaceAll(rel, "../", "")
		})
		if moved != text {
			run.Files[filepath.Join(run.Root, file)] = []byte(moved)
		}
	}
}
