package main

import (
	"os"
	"slices"
	"testing"
	"testing/fstest"

	"countersign/workspace"
)

func TestPathsLike(t *testing.T) {
	dir := t.TempDir()
	files := fstest.MapFS{}
	for _, name := range []string{".env", ".editorconfig", "src/a.py", "src/a.csv", "my docs/read me.txt", "mypy.ini"} {
		files[name] = &fstest.MapFile{}
	}
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	w, err := workspace.Open(dir, "**/*.csv")
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	for word, want := range map[string][]string{
		`s`:               {`src/`},
		`@src/`:           {`@src/a.py`},
		`@src\a`:          {`@src/a.py`},
		`@"src/a`:         {`@"src/a.py"`},
		`@.e`:             {`@.editorconfig`},
		`@m`:              {`@"my docs/`, `@"mypy.ini"`},
		`@"my docs/read `: {`@"my docs/read me.txt"`},
		`@../`:            nil,
	} {
		if got := pathsLike(t.Context(), w, word); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", word, got, want)
		}
	}
}
