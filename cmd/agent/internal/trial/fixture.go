package trial

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/internal/config"
	"countersign/internal/pathkind"
	"countersign/workspace"
)

// IsFixture reports whether a secret file is a key or certificate beside tests,
// which the config does not hide. If git tracks it, tests may read it.
func IsFixture(ws *workspace.Workspace, cfg *config.Config, name string) bool {
	base := strings.ToLower(path.Base(name))
	isKey := strings.HasPrefix(base, "id_") || slices.Contains([]string{".pem", ".key", ".p12", ".pfx", ".jks", ".keystore", ".ppk"}, path.Ext(base))
	if !isKey || pathkind.Matches(name, cfg.Hide) {
		return false
	}
	dir := path.Dir(name)
	if pathkind.InTestFolder(name) || slices.ContainsFunc(strings.Split(dir, "/"), isFixtureFolder) {
		return true
	}
	entries, _ := os.ReadDir(filepath.Join(ws.Dir(), dir)) // an unreadable folder shows no tests
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		isOtherFile := !entry.IsDir() && entry.Name() != path.Base(name)
		return isOtherFile && lang.IsTest(path.Join(dir, entry.Name()))
	})
}

func isFixtureFolder(name string) bool {
	name = strings.ToLower(name)
	holdsTests := name == "spec" || strings.HasPrefix(name, "test")
	return holdsTests || strings.Contains(name, "fixture")
}
