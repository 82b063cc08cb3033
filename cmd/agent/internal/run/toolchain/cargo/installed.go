package cargo

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"countersign/cmd/agent/internal/run/testrun"
)

var crateFolder = testrun.Pattern(`^[\w-]+-\d[\w.+-]*$`)

func versions(file, text string) map[string]string {
	if path.Base(file) != "Cargo.lock" {
		return nil
	}
	return testrun.LockedVersions(text)
}

func installed(_ testrun.Project, name, version string) testrun.Package {
	found := testrun.Package{Modules: []string{strings.ReplaceAll(name, "-", "_")}}
	home, _ := os.UserHomeDir()
	cargoHome := needs(home).Env["CARGO_HOME"]
	folder := name + "-" + version
	if cargoHome == "" || !crateFolder().MatchString(folder) {
		return found
	}
	if all, _ := fs.Glob(os.DirFS(cargoHome), "registry/src/*/"+folder); all != nil {
		found.Root, found.Sources = filepath.Join(cargoHome, all[0]), []string{"src"}
	}
	return found
}
