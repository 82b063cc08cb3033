package snapshot

import (
	"os"
	"testing"
	"testing/fstest"

	"countersign/internal/state"
	"countersign/workspace"
)

func TestOnlyListedContentCounts(t *testing.T) {
	take := func(name, content string) string {
		dir := t.TempDir()
		files := fstest.MapFS{"a.py": {Data: []byte("1")}, ".gitignore": {Data: []byte("*.log")}, name: {Data: []byte(content)}}
		if err := os.CopyFS(dir, files); err != nil {
			t.Fatal(err)
		}
		ws, err := workspace.Open(dir)
		if err != nil {
			t.Fatal(err)
		}
		defer ws.Close()
		st, err := state.Open(t.TempDir(), dir)
		must(t, err)
		sum, err := Take(t.Context(), ws, st)
		if err != nil {
			t.Fatal(err)
		}
		return sum
	}
	clone := take("b.log", "x")
	if take("c.log", "y") != clone || take("b.py", "") == clone || take("b.py", "1") == take("b.py", "2") {
		t.Error("a snapshot must follow the listed files' names and content, and nothing else")
	}
}
