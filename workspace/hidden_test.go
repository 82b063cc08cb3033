package workspace

import (
	"os"
	"slices"
	"testing"
	"testing/fstest"
)

func TestHiddenFilesAreListedThoughGitIgnoresThem(t *testing.T) {
	files := fstest.MapFS{".gitignore": {Data: []byte("local/\n.env\n")}}
	for _, name := range []string{".env", "a.txt", "data/deep/rows", "local/id_rsa", "node_modules/p/a.pem", ".git/a.key"} {
		files[name] = &fstest.MapFile{}
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	w, err := Open(dir, "data")
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	got, err := w.HiddenFiles(t.Context())
	if want := []string{".env", "data/deep/rows", "local/id_rsa"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}
