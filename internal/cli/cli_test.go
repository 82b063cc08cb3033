package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	urfave "github.com/urfave/cli/v2"
)

func TestArrange(t *testing.T) {
	app := &urfave.App{Flags: Flags(), Commands: []*urfave.Command{{Name: "reject", Flags: []urfave.Flag{&urfave.StringFlag{Name: "reason"}}}}}
	for args, want := range map[string]string{
		"id --json":                        "[--json] [id]",
		"reject id --reason --json -C dir": "[-C dir reject --reason --json] [id]",
		"--reason=x reject":                "[reject --reason=x] []",
		"-C reject why reject":             "[-C reject] [why reject]",
		"-- reject --json":                 "[] [reject --json]",
	} {
		if flags, positional, err := arrangeArgs(app, strings.Fields(args)); fmt.Sprint(flags, positional) != want || err != nil {
			t.Errorf("%s: got %v %v, %v", args, flags, positional, err)
		}
	}
}

func TestTheHomeFolderIsNoProject(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	for _, dir := range []string{".git", "loose/sub", "project/.git", "project/sub"} {
		if err := os.MkdirAll(filepath.Join(home, dir), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	for from, want := range map[string]string{"loose/sub": "loose/sub", "project/sub": "project"} {
		if got := findWorkspace(filepath.Join(home, from)); got != filepath.Join(home, want) {
			t.Errorf("from %s: got %s", from, got)
		}
	}
}
