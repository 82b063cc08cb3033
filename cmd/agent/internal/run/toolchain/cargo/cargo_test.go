package cargo

import (
	"path/filepath"
	"slices"
	"testing"

	"countersign/cmd/agent/internal/dev/testproject"
	"countersign/cmd/agent/internal/run/testrun"
)

func TestSelectFindsEachKindOfTestFunction(t *testing.T) {
	const text = "fn plain() {}\n#[test]\nfn a() {}\n#[tokio::test(flavor = \"x\")]\n#[ignore]\npub async fn b() {}\n#[test] fn c() {}"
	if got := filters(selectTests("", text, "")); !slices.Equal(got, []string{"a", "b", "c"}) {
		t.Errorf("got %q", got)
	}
	if got := filters([]testrun.Test{{Name: "m::tests::a", Key: "tests::a"}}); !slices.Equal(got, []string{"--exact", "tests::a"}) {
		t.Errorf("a known test is picked by %q", got)
	}
}

func TestAForeignTargetFolderIsLeftAlone(t *testing.T) {
	for file, want := range map[string]string{"src/lib.rs": "target", "target/CACHEDIR.TAG": "target", "target/notes.txt": ""} {
		if _, inside := locateTarget(testproject.Open(t, testproject.Files{"Cargo.toml": "", file: ""}).Dir()); inside != want {
			t.Errorf("with %s: got %q", file, inside)
		}
	}
}

func TestCratesBeside(t *testing.T) {
	top := t.TempDir()
	testproject.Write(t, top, testproject.Files{
		"app/Cargo.toml":          "[workspace]\nmembers = [\n  \"crates/*\",\n]\n# old = { path = \"../old\" }\n",
		"app/crates/a/Cargo.toml": "[lib]\npath = \"src/a.rs\"\n[dependencies]\nutil = { path = \"../../../util\" }\nplain.path = '../../../plain'\n",
		"util/Cargo.toml":         "[dependencies.member]\npath = \"../other/member\"\n",
		"other/member/Cargo.toml": "[package]\nedition.workspace = true\n",
		"other/Cargo.toml":        "[workspace]\n", "old/Cargo.toml": "", "plain/file": "",
	})
	var got []string
	for _, dir := range cratesBeside(filepath.Join(top, "app")) {
		got = append(got, filepath.Base(dir))
	}
	if !slices.Equal(got, []string{"util", "member", "other"}) {
		t.Errorf("got %q", got)
	}
}
