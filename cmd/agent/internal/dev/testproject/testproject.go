// Package testproject makes small projects for the tests of other packages.
package testproject

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"countersign/workspace"
)

// Files are texts by path.
type Files = map[string]string

// Open returns a new workspace with the files. Its path has a space in it.
func Open(t testing.TB, files Files) *workspace.Workspace {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "my project")
	Write(t, dir, files)
	ws, err := workspace.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { ws.Close() })
	return ws
}

// Write puts executable files in dir.
func Write(t testing.TB, dir string, files Files) {
	t.Helper()
	err := os.MkdirAll(dir, 0o755)
	for name, text := range files {
		name = filepath.Join(dir, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o755))
	}
	if err != nil {
		t.Fatal(err)
	}
}

// Install makes PATH hold only empty programs of these names, and returns their
// folder.
func Install(t *testing.T, programs ...string) string {
	dir := t.TempDir()
	for _, name := range programs {
		Write(t, dir, Files{name: "", name + ".exe": ""})
	}
	t.Setenv("PATH", dir)
	return dir
}
