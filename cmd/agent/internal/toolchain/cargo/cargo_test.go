package cargo

import (
	"slices"
	"testing"

	"countersign/cmd/agent/internal/testproject"
	"countersign/cmd/agent/internal/testrun"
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
