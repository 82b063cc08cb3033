package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"countersign/workspace/internal/grep"
)

const keyWithHit = "-----BEGIN OPENSSH PRIVATE KEY-----\nhit\n"

func wantSearch(t *testing.T, w *Workspace, q Query, want ...string) {
	t.Helper()
	matches, more, err := w.Search(t.Context(), q)
	var got []string
	for _, m := range matches {
		got = append(got, fmt.Sprintf("%s:%d:%s", m.Path, m.Line, m.Text))
	}
	if err != nil || more || !slices.Equal(got, want) {
		t.Errorf("%+v: got %q, %v, %v; want %q", q, got, more, err, want)
	}
}

func TestSearchPatterns(t *testing.T) {
	w := plant(t, map[string]string{"a": "f(x\r\n\r\nend\r\nEND.\r\nlast"})
	wantSearch(t, w, Query{Pattern: "f(x"}, "a:1:f(x")
	wantSearch(t, w, Query{Pattern: "(?i)^end$"}, "a:3:end")
	wantSearch(t, w, Query{Pattern: "^$"}, "a:2:")
	wantSearch(t, w, Query{Pattern: `D\.|t$`}, "a:4:END.", "a:5:last")
	wantSearch(t, w, Query{Pattern: `end\sEND`})
}

func TestSearchDecodes(t *testing.T) {
	w := plant(t, map[string]string{
		"1252": "caf\xe9 \x80", "8": "café", "8bom": "\ufeffcafé", "be": asUTF16("\ufeff\r\ncafé\r\n", true), "le": asUTF16("\ufeffcafé", false),
	})
	wantSearch(t, w, Query{Pattern: "^café( €)?$"}, "1252:1:café €", "8:1:café", "8bom:1:café", "be:2:café", "le:1:café")
}

func TestSearchChoosesFiles(t *testing.T) {
	w := plant(t, map[string]string{"a.go": "x", "src/b.go": "x", "src/c.py": "x", "src/sub/d.go": "x"})
	for q, want := range map[Query]string{
		{Glob: "*.go"}:                   "a.go src/b.go src/sub/d.go",
		{Glob: "{a,c}.*"}:                "a.go src/c.py",
		{Glob: "src/*.go"}:               "src/b.go",
		{Glob: "./*.go"}:                 "a.go",
		{Glob: "src/**/*.go"}:            "src/b.go src/sub/d.go",
		{Dir: "src", Glob: "sub/*"}:      "src/sub/d.go",
		{Dir: "src", Glob: "src/sub/*"}:  "src/sub/d.go",
		{Dir: "src/c.py"}:                "src/c.py",
		{Dir: "src/c.py", Glob: "*.go"}:  "",
		{Dir: "src/sub", Glob: "*.java"}: "",
	} {
		q.Pattern = "x"
		wantSearch(t, w, q, strings.Fields(strings.NewReplacer(".go", ".go:1:x", ".py", ".py:1:x").Replace(want))...)
	}
}

func TestSearchPassesOver(t *testing.T) {
	w := plant(t, map[string]string{
		".gitignore": "ignored", "ignored": "hit", ".env": "hit", ".git/x": "hit", "node_modules/x": "hit", "hidden": "hit",
		"key": keyWithHit, "key16": asUTF16("\ufeff"+keyWithHit, false), "binary": "hit\n\x00", "late": "hit" + strings.Repeat("\n", blockSize) + "\x00",
		"empty": "", "plain": "hit",
	}, "hidden")
	wantSearch(t, w, Query{Pattern: "hit"}, "plain:1:hit")
	wantSearch(t, w, Query{Pattern: "hit", Dir: "ignored"}, "ignored:1:hit")
	for dir, want := range map[string]error{"nope": fs.ErrNotExist, "..": ErrRefused, ".env": ErrRefused, "key": ErrRefused, "late": ErrBinary} {
		if matches, _, err := w.Search(t.Context(), Query{Pattern: "hit", Dir: dir}); matches != nil || !errors.Is(err, want) {
			t.Errorf("in %s: got %v, %v; want %v", dir, matches, err, want)
		}
	}
	plantLink(t, w, "link", "plain")
	wantSearch(t, w, Query{Pattern: "hit"}, "plain:1:hit")
}

func TestSearchErrors(t *testing.T) {
	w := plant(t, manyHits())
	if _, _, err := w.Search(t.Context(), Query{Pattern: "hit", Glob: "["}); err == nil || !strings.Contains(err.Error(), "not a valid glob") {
		t.Errorf("a bad glob: got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := w.Search(ctx, Query{Pattern: "hit"}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: got %v", err)
	}
}

func manyHits() map[string]string {
	files := map[string]string{}
	for i := range 300 {
		files[fmt.Sprintf("d%d/d%d/f%03d", i%2, i%5, i)] = strings.Repeat("miss\n", i%7*500) + strings.Repeat("hit\n", i%3)
	}
	return files
}

func TestSearchGivesTheFirstMatchesOfTheWalk(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	files := manyHits()
	files["d0/a"], files["d0/d2.txt"], files["z"] = "hit", "hit", "hit"
	w := plant(t, files)
	var all []Match
	for _, name := range walked(t, w, ".", 0) {
		for i, line := range strings.Split(files[name], "\n") {
			if line == "hit" {
				all = append(all, Match{Path: name, Line: i + 1, Text: line})
			}
		}
	}
	for _, limit := range []int{0, 1, 2, 17, 100, 200, len(all) - 1, len(all), len(all) + 1} {
		want := all
		if limit > 0 {
			want = all[:min(limit, len(all))]
		}
		for range 5 {
			got, more, err := w.Search(t.Context(), Query{Pattern: "hit", Limit: limit})
			if err != nil || !slices.Equal(got, want) || more != (len(want) < len(all)) {
				t.Fatalf("limit %d: got %d matches, %v, %v", limit, len(got), more, err)
			}
		}
	}
}

func TestSearchStopsOnceTheFirstMatchesAreKnown(t *testing.T) {
	w := plant(t, map[string]string{"a/x": "", "b/x": "", "c/x": ""})
	top, err := w.descend(".")
	if err != nil {
		t.Fatal(err)
	}
	stopped := false
	a := newAgenda(w.tasks(top, Query{}), 1, func() { stopped = true })
	first, second, third := a.take(), a.take(), a.take()
	defer a.finish(third, nil, nil)
	if a.finish(second, []Match{{Path: "b/x"}}, nil); stopped {
		t.Error("stopped while an earlier folder could still match")
	}
	if a.finish(first, nil, nil); !stopped {
		t.Error("did not stop")
	}
}

func TestSearchDoesNotOpenALinkThatIsSwappedIn(t *testing.T) {
	pattern, _ := grep.Compile("hit")
	for _, target := range []string{".env", filepath.Join(plant(t, map[string]string{"x": "hit"}).Dir(), "x")} {
		w := plant(t, map[string]string{".env": "hit", "a": "hit", "b": "hit"})
		top, err := w.descend(".")
		if err != nil {
			t.Fatal(err)
		}
		listed := w.tasks(top, Query{})[0]
		defer listed.in.release()
		if err := os.Remove(filepath.Join(w.Dir(), "a")); err != nil {
			t.Fatal(err)
		}
		plantLink(t, w, "a", target)
		if got := listed.search(t.Context(), pattern.NewScanner(), make([]byte, blockSize), 9); len(got) != 1 || got[0].Path != "b" {
			t.Errorf("with a link to %s: got %v", target, got)
		}
	}
}

func TestSearchInLinesLongerThanABlock(t *testing.T) {
	xs := func(n int) string { return strings.Repeat("x", n) }
	w := plant(t, map[string]string{"a": "one\n" + xs(blockSize-2) + "hit" + xs(2*blockSize) + "end\r\nhit\n"})
	wantSearch(t, w, Query{Pattern: "hit"}, "a:2:…"+xs(197)+"hit"+xs(100)+"…", "a:3:hit")
	wantSearch(t, w, Query{Pattern: "^x+hitx+end$"}, "a:2:…"+xs(297)+"end")
	wantSearch(t, w, Query{Pattern: "x$|^x*end"})
}
