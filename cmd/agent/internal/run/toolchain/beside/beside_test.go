package beside

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"countersign/cmd/agent/internal/dev/testproject"
)

func TestFollowPassesThroughProjectsAndNothingElse(t *testing.T) {
	top := t.TempDir()
	testproject.Write(t, top, testproject.Files{
		"app/deps": "inner ../plain ../absent", "app/inner/deps": "../../a",
		"a/deps": "../b", "b/deps": "../a ../app", "plain/notes": "", "unused/deps": "",
	})
	app := filepath.Join(top, "app")
	got := Follow(app, "deps", []string{app}, func(dir string) []string { return strings.Fields(Text(dir, "deps")) })
	if want := []string{filepath.Join(top, "a"), filepath.Join(top, "b")}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
