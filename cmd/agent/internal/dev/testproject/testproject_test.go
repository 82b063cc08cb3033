package testproject

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestOpenWritesFilesInFolders(t *testing.T) {
	ws := Open(t, Files{"a/b/c.txt": "text"})
	file, err := ws.Read("a/b/c.txt")
	if err != nil {
		t.Fatal(err)
	}
	if string(file.Bytes) != "text" {
		t.Errorf("the file holds %q", file.Bytes)
	}
	if !strings.Contains(ws.Dir(), " ") {
		t.Errorf("%s has no space in it", ws.Dir())
	}
}

func TestInstallHidesOtherPrograms(t *testing.T) {
	dir := Install(t, "tool")
	if found, err := exec.LookPath("tool"); err != nil || filepath.Dir(found) != dir {
		t.Errorf("tool is at %q: %v", found, err)
	}
	if found, err := exec.LookPath("go"); err == nil {
		t.Errorf("go is still found, at %s", found)
	}
}
