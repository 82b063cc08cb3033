package node

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"countersign/cmd/agent/internal/dev/testproject"
	"countersign/cmd/agent/internal/run/sandbox"
)

func TestBeside(t *testing.T) {
	ws := testproject.Open(t, testproject.Files{
		"package.json":   `{"workspaces": ["m"], "dependencies": {"a": "file:../a", "private": "file:../private", "above": "file:..", "m": "file:m", "x": "1"}}`,
		"m/package.json": `{"devDependencies": {"b": "link:../../b"}}`,
	})
	above := filepath.Dir(ws.Dir())
	testproject.Write(t, above, testproject.Files{
		"package.json": "{}", "private/notes": "", "b/package.json": "{}",
		"a/package.json": `{"dependencies": {"c": "../c"}}`, "c/package.json": `{"dependencies": {"a": "file:../a"}}`,
	})
	if got := beside(ws.Dir()); !slices.Equal(got, sandbox.Under(above, "a b c")) {
		t.Errorf("got %q", got)
	}
}

func TestPlugAndPlayFindsTheCacheFromACopy(t *testing.T) {
	locations := func(all ...string) string {
		return `"packageLocation": "` + strings.Join(all, `", "packageLocation": "`)
	}
	ws := testproject.Open(t, testproject.Files{".pnp.cjs": locations("./own/", "../cache/a.zip/", "./.yarn/__virtual__/b-1/2/cache/b.zip/")})
	root := filepath.Join(filepath.Dir(ws.Dir()), "scratch", "copy")
	run := sandbox.Copy{Workspace: ws.Dir(), Root: root, Files: map[string][]byte{}}
	relocatePlugAndPlay(run)
	want := locations("./own/", "../../cache/a.zip/", "./.yarn/__virtual__/b-1/3/cache/b.zip/")
	if got := string(run.Files[filepath.Join(root, ".pnp.cjs")]); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
