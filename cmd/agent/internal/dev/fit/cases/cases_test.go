package cases

import (
	"slices"
	"testing"

	"countersign/cmd/agent/internal/dev/testproject"
)

func TestTheFaultyLinesAreThoseThatTheFixReplaces(t *testing.T) {
	dir := t.TempDir()
	testproject.Write(t, dir, testproject.Files{
		"code/case.json":    `{"fix": [{"path": "a.py", "old_text": "two\nthree\n", "new_text": ""}]}`,
		"code/project/a.py": "one\ntwo\nthree\nfour\n",
		"test/case.json":    `{"kind": "wrong-test"}`,
	})
	all, err := Read(dir)
	if err != nil || len(all) != 1 {
		t.Fatalf("read %v, %v, want the one case whose code is wrong", all, err)
	}
	path, lines, err := all[0].FaultyLines()
	if err != nil {
		t.Fatal(err)
	}
	if path != "a.py" || !slices.Equal(lines, []int{2, 3}) {
		t.Errorf("got lines %v of %s, want 2 and 3 of a.py", lines, path)
	}
}
