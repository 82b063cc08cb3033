// Package beside finds the projects that a workspace depends on by their paths.
// It knows no project file's format: a toolchain says which paths one names.
package beside

import (
	"os"
	"path/filepath"
	"slices"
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
			if dir = filepath.FromSlash(dir); !filepath.IsAbs(dir) {
				dir = filepath.Join(queue[i], dir)
			}
			if dir = filepath.Clean(dir); slices.Contains(queue, dir) || !isSmallFile(filepath.Join(dir, projectFile)) {
				continue
			}
			queue = append(queue, dir)
			if rel, err := filepath.Rel(workspace, dir); err != nil || !filepath.IsLocal(rel) {
				outside = append(outside, dir)
			}
		}
	}
	return outside
}

// Text returns the text of a project file in dir, or "" if there is none.
func Text(dir, name string) string {
	if name = filepath.Join(dir, name); !isSmallFile(name) {
		return ""
	}
	data, _ := os.ReadFile(name) // the tool itself reports one that cannot be read
	return string(data)
}

func isSmallFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular() && info.Size() <= maxFileSize
}
