package gitindex

import (
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"countersign/cmd/agent/internal/testproject"
)

func TestEachFormatThatGitWrites(t *testing.T) {
	want := []string{"a.go", "later.txt", "tests/" + strings.Repeat("deep/", 30) + "key.pem", "tests/ü.key"}
	for _, hash := range []string{"sha1", "sha256"} {
		for _, version := range []string{"3", "4"} {
			dir := t.TempDir()
			testproject.Write(t, dir, testproject.Files{want[0]: "", want[1]: "", want[2]: "", want[3]: "", "loose.key": ""})
			for _, args := range [][]string{
				{"init", "--object-format", hash}, {"add", "a.go", "tests"}, {"add", "-N", "later.txt"}, {"update-index", "--index-version", version},
			} {
				if out, err := exec.Command("git", append([]string{"-C", dir}, args...)...).CombinedOutput(); err != nil {
					t.Fatalf("git %s: %v\n%s", args, err, out)
				}
			}
			index, err := os.ReadFile(filepath.Join(dir, ".git", "index"))
			if err != nil {
				t.Fatal(err)
			}
			if got := slices.Sorted(maps.Keys(Entries(index))); !slices.Equal(got, want) {
				t.Errorf("%s, version %s: %q", hash, version, got)
			}
			damage(t, index, len(want))
		}
	}
}

// damage shows that a cut or garbled index never panics, and invents no entries.
func damage(t *testing.T, whole []byte, entries int) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		data := slices.Clone(whole[:1+random.IntN(len(whole))])
		data[random.IntN(len(data))] = byte(random.Uint32())
		if got := parse(data, 20); len(got) > entries {
			t.Fatalf("%d entries in %q", len(got), data)
		}
	}
}
