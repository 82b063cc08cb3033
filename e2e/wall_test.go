package e2e

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestWallBetweenTheBinaries(t *testing.T) {
	for _, rule := range []struct {
		program, links string
		never          []string
	}{
		{"approve", "countersign/cmd/approve/internal/apply", []string{"net/http", "os/exec", "github.com/ollama", "countersign/cmd/agent"}},
		{"agent", "github.com/ollama/ollama/api", []string{"countersign/cmd/approve"}},
	} {
		for _, system := range []string{"linux", "darwin", "windows"} {
			list := exec.Command("go", "list", "-deps", "../cmd/"+rule.program)
			list.Env = append(os.Environ(), "GOOS="+system)
			out, err := list.Output()
			linked := strings.Fields(string(out))
			if err != nil || !slices.Contains(linked, rule.links) {
				t.Fatalf("%s on %s: %v; the list lacks %s", rule.program, system, err, rule.links)
			}
			for _, pkg := range linked {
				if slices.ContainsFunc(rule.never, func(banned string) bool { return strings.HasPrefix(pkg, banned) }) {
					t.Errorf("%s links %s on %s", rule.program, pkg, system)
				}
			}
		}
	}
}

// All that agent knows of a language or a toolchain is in its own folder.
func TestNoOtherFileNamesALanguageOrToolchain(t *testing.T) {
	names := regexp.MustCompile(`(?i:\b(python|javascript|typescript|jsx|java|jvm|rust|cargo|maven|gradle|cmake|ctest|npm|node_modules|jest|vitest|mocha|pytest|unittest|django|pyenv|venv)\b)|\bGo [a-z]|\bNode\.js|\w\.(py|rs|[cm]?js|ts|java)\b|go\.mod|_test\.go`)
	checked := 0
	err := filepath.WalkDir("../cmd/agent", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case slices.Contains([]string{"lang", "toolchain", "testdata"}, entry.Name()):
			return fs.SkipDir
		case entry.IsDir() || strings.HasSuffix(path, "_test.go"):
			return nil
		}
		if checked++; names.MatchString(read(t, path)) {
			t.Errorf("%s names %q", path, names.FindString(read(t, path)))
		}
		return nil
	})
	if err != nil || checked < 100 {
		t.Errorf("checked %d files: %v", checked, err)
	}
}
