package library

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/dev/testproject"
)

const engine = `class Engine:
    def connect(self, timeout=None):
        """Return a new connection."""
        return "its body"

    def execution_options(self):
        pass
`

func TestOnlyThePackagesOwnSignaturesAreGivenOut(t *testing.T) {
	root := t.TempDir()
	testproject.Write(t, root, testproject.Files{"db/engine.py": engine, "other/engine.py": "def elsewhere(secret): pass\n"})
	_ = os.Symlink(filepath.Join("..", "other", "engine.py"), filepath.Join(root, "db", "link.py")) // not every system has links
	ask := func(name string, said ...string) string {
		return Describe(t.Context(), Query{Root: root, Sources: []string{"db"}, Language: lang.Of("a.py"), Names: []string{name}, Said: said})
	}
	if got := ask("connect"); got != "Engine.connect(self, timeout=None)\n    Return a new connection.\n" {
		t.Error(got)
	}
	if got := ask("execute", "Engine", "execute"); !strings.HasPrefix(got, "Engine has no execute. Its nearest names: execution_options") {
		t.Error(got)
	}
	if got := ask("elsewhere"); got != "" {
		t.Errorf("another package was read: %s", got)
	}
}
