// Package beside finds the projects that a workspace depends on by their paths.
// It knows no project file's format: a toolchain says which paths one names.
package beside

import (
	"path/filepath"
	"slices"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
)

// Bounds for a workspace that may be a stranger's.
const (
	maxProjects = 2000
	maxFileSize = 1 << 20
)

// Follow returns the folders outside the workspace that the starting folders lead
// to, directly or through others. named returns the paths that a folder's project
// depends on. Only a folder with the project file is followed.
func Follow(workspace, projectFile string, start []string, named func(dir string) []string) (outside []string) {
	queue := slices.Clone(start)
	for i := 0; i < min(len(queue), maxProjects); i++ {
		for _, dir := range named(queue[i]) {
			dir = sandbox.Absolute(queue[i], filepath.FromSlash(dir))
			if slices.Contains(queue, dir) || read(dir, projectFile) == nil {
				continue
			}
			queue = append(queue, dir)
			if !testrun.Within(workspace, dir) {
				outside = append(outside, dir)
			}
		}
	}
	return outside
}

// Text returns the text of a project file in dir, or "" if there is none.
func Text(dir, name string) string { return string(read(dir, name)) }

func read(dir, name string) []byte { return sandbox.ReadSmall(filepath.Join(dir, name), maxFileSize) }
