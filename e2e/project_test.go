package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// A project is a user's workspace from an archive. The lines above its files are settings, as "key: value".
type project struct {
	*user
	files    []txtar.File
	settings map[string][]string
}

// eachProject runs a test on each archive in a folder. It installs what an archive "borrows",
// and skips one that "needs" a missing program.
func eachProject(t *testing.T, folder string, test func(*testing.T, project)) {
	t.Helper()
	if !sandboxed() {
		t.Skip("there is no sandbox here")
	}
	names, _ := filepath.Glob(folder + "/*.txt")
	if len(names) == 0 {
		t.Fatal("no cases")
	}
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			t.Parallel()
			test(t, newProject(t, txtar.Parse([]byte(read(t, name)))))
		})
	}
}

func newProject(t *testing.T, archive *txtar.Archive) project {
	t.Helper()
	p := project{user: newUser(t, ""), files: archive.Files, settings: map[string][]string{}}
	p.env = []string{"GIT_CONFIG_GLOBAL=" + os.DevNull}
	for line := range strings.Lines(string(archive.Comment)) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		p.settings[key] = append(p.settings[key], value)
	}
	for _, program := range p.settings["needs"] {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("%s is not installed", program)
		}
	}
	for _, loan := range p.settings["borrows"] {
		from, to, _ := strings.Cut(loan, " ")
		p.must(t, 0, "cp", "-R", preparedTool(t, "../"+from), to)
	}
	return p
}

func (p project) setting(key string) string { return strings.Join(p.settings[key], " ") }

// writeFiles writes the version of each file that is made of its text in the archive.
func (p project) writeFiles(t *testing.T, version func(string) string) {
	t.Helper()
	for _, f := range p.files {
		p.write(t, f.Name, version(string(f.Data)))
	}
}

// commit starts a repository with one version of the files.
func (p project) commit(t *testing.T, version func(string) string) {
	t.Helper()
	p.write(t, ".gitignore", "node_modules\n.venv\n")
	p.writeFiles(t, version)
	p.must(t, 0, "git", "init", "-q")
	p.must(t, 0, "git", "add", ".")
	p.must(t, 0, "git", "-c", "user.name=t", "-c", "user.email=t@example.test", "commit", "-qm", "Start")
}
