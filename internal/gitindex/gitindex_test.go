package gitindex

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestEachFormatThatGitWrites(t *testing.T) {
	want := []string{"a.go", "later.txt", "tests/" + strings.Repeat("deep/", 30) + "key.pem", "tests/ü.key"}
	for _, hash := range []string{"sha1", "sha256"} {
		for _, version := range []string{"3", "4"} {
			dir := t.TempDir()
			create(t, dir, append(want, "loose.key")...)
			for _, args := range [][]string{
				{"init", "--object-format", hash}, {"add", "a.go", "tests"}, {"add", "-N", "later.txt"}, {"update-index", "--index-version", version},
			} {
				git(t, dir, args...)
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
		if got := Entries(data); len(got) > entries {
			t.Fatalf("%d entries in %q", len(got), data)
		}
	}
}

func TestTrackedFollowsGit(t *testing.T) {
	dir := t.TempDir()
	for i := range 300 {
		create(t, dir, fmt.Sprintf("d%d/f%03d", i/140, i))
	}
	var cache Cache
	for _, args := range [][]string{
		{"init"},
		{"add", "d0", "d1"},
		{"config", "splitIndex.maxPercentChange", "100"},
		{"update-index", "--split-index"},
		{"rm", "--cached", "d1/f141", "d1/f270"},
		{"update-index", "--chmod=+x", "d1/f200"},
		{"add", "d2"},
		{"rm", "-r", "--cached", "d0"},
		{"update-index", "--index-version", "4"},
		{"update-index", "--no-split-index"},
	} {
		git(t, dir, args...)
		if got, want := cache.Tracked(dir), strings.Fields(git(t, dir, "ls-files")); !slices.Equal(got, want) {
			t.Fatalf("after git %s: %q, want %q", args, got, want)
		}
	}
}

func create(t *testing.T, dir string, names ...string) {
	t.Helper()
	for _, name := range names {
		name = filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, nil, 0o644)); err != nil {
			t.Fatal(err)
		}
	}
}

func git(t *testing.T, dir string, args ...string) string {
	t.Helper()
	out, err := exec.Command("git", append([]string{"-C", dir}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("git %s: %v\n%s", args, err, out)
	}
	return string(out)
}
