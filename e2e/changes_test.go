package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// A case in testdata/changes is a project. «old|new» is the user's own change, and ‹old|new›
// is all that the proposal may add. The lines above the files say how it is run.
var (
	usersChange = regexp.MustCompile(`(?s)«(.*?)\|(.*?)»`)
	followUp    = regexp.MustCompile(`(?s)‹(.*?)\|(.*?)›`)
)

func TestAChangeIsFinishedWithEachRunner(t *testing.T) {
	if !sandboxed() {
		t.Skip("there is no sandbox here")
	}
	names, _ := filepath.Glob("testdata/changes/*.txt")
	if len(names) == 0 {
		t.Fatal("no cases")
	}
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			t.Parallel()
			finishChange(t, txtar.Parse([]byte(read(t, name))))
		})
	}
}

func finishChange(t *testing.T, archive *txtar.Archive) {
	u := newUser(t, "")
	text := func(f txtar.File, change, follow string) string {
		return followUp.ReplaceAllString(usersChange.ReplaceAllString(string(f.Data), change), follow)
	}
	args := []string{"fix", "--engine", "search"}
	exit := 0
	for line := range strings.Lines(string(archive.Comment)) {
		switch words := strings.Fields(line); words[0] {
		case "needs:":
			if _, err := exec.LookPath(words[1]); err != nil {
				t.Skipf("%s is not installed", words[1])
			}
		case "borrows:":
			u.must(t, 0, "cp", "-R", preparedTool(t, "../"+words[1]), words[2])
		case "flags:":
			args = append(args, words[1:]...)
		case "exit:":
			exit, _ = strconv.Atoi(words[1])
		}
	}
	u.write(t, ".gitignore", "node_modules\n.venv\n")
	for _, f := range archive.Files {
		u.write(t, f.Name, text(f, "$1", "$1"))
	}
	u.env = []string{"GIT_CONFIG_GLOBAL=" + os.DevNull}
	u.must(t, 0, "git", "init", "-q")
	u.must(t, 0, "git", "add", ".")
	u.must(t, 0, "git", "-c", "user.name=t", "-c", "user.email=t@example.test", "commit", "-qm", "Start")
	for _, f := range archive.Files {
		u.write(t, f.Name, text(f, "$2", "$1"))
	}

	said := u.must(t, exit, "agent", args...)
	u.must(t, 0, "approve", "--approve")
	for _, f := range archive.Files {
		if got, want := read(t, u.dir, f.Name), text(f, "$2", "$2"); got != want {
			t.Errorf("%s is\n%s\nwant\n%s\nagent said\n%s", f.Name, got, want, said)
		}
	}
}
