package locate

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"pgregory.net/rapid"

	"countersign/cmd/agent/internal/run/testrun"
	"countersign/workspace"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // rapid defines it
	m.Run()
}

// A scene is a workspace made from a txtar archive.
type scene struct {
	testing.TB
	ws    *workspace.Workspace
	texts map[string]string
}

func newScene(t testing.TB, archive string) *scene {
	t.Helper()
	return sceneIn(t, t.TempDir(), archive)
}

func sceneIn(t testing.TB, dir, archive string) *scene {
	t.Helper()
	s := &scene{TB: t, texts: map[string]string{}}
	for _, f := range txtar.Parse([]byte(archive)).Files {
		s.texts[f.Name] = string(f.Data)
		write(t, filepath.Join(dir, f.Name), string(f.Data))
	}
	var err error
	if s.ws, err = workspace.Open(dir); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.ws.Close() })
	return s
}

func write(t testing.TB, name, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

// at returns the place of the only line that holds part.
func (s *scene) at(part string) testrun.Place {
	s.Helper()
	var found []testrun.Place
	for path, text := range s.texts {
		for i, line := range strings.Split(text, "\n") {
			if strings.Contains(line, part) {
				found = append(found, testrun.Place{Path: path, Line: i + 1})
			}
		}
	}
	if len(found) != 1 {
		s.Fatalf("%q is at %v, want one place", part, found)
	}
	return found[0]
}

// ran returns a test that executed the lines which hold the parts.
func (s *scene) ran(name string, outcome testrun.Outcome, parts ...string) testrun.Test {
	s.Helper()
	t := testrun.Test{Name: name, Short: name, Outcome: outcome, Lines: map[string][]int{}}
	for _, part := range parts {
		place := s.at(part)
		t.Lines[place.Path] = append(t.Lines[place.Path], place.Line)
	}
	return t
}

// failedAt returns a test that failed with this stack, the innermost frame first.
func (s *scene) failedAt(name string, parts ...string) testrun.Test {
	s.Helper()
	t := testrun.Test{Name: name, Short: name, Outcome: testrun.Fail, Message: "wrong"}
	for _, part := range parts {
		t.Place = s.at(part)
		t.Frames = append(t.Frames, t.Place)
	}
	return t
}

func (s *scene) gather(opts Options, tests ...testrun.Test) *Evidence {
	return Gather(s.Context(), s.ws, &testrun.Report{Status: testrun.Failed, Tests: tests}, opts)
}

// wantOrder checks that the lines which hold the parts are ranked, each above the next.
func (s *scene) wantOrder(e *Evidence, parts ...string) {
	s.Helper()
	previous := 2.0
	for _, part := range parts {
		score := s.score(e, part)
		if score >= previous || score == 0 && part == parts[0] {
			s.Errorf("%q scores %.4f after %.4f, want the order %q", part, score, previous, parts)
		}
		previous = score
	}
}

func (s *scene) score(e *Evidence, part string) float64 {
	s.Helper()
	place := s.at(part)
	for _, l := range e.Lines() {
		if l.File.Path == place.Path && l.Line == place.Line {
			return l.Score
		}
	}
	return 0
}

func names(excerpts []Excerpt) []string {
	var all []string
	for _, x := range excerpts {
		all = append(all, x.Name)
	}
	return all
}

const shop = `
-- shop.py --
def net(price):
    return price * 2

def tax(price):
    return price * 3

def gross(price):
    return net(price) + tax(price)

def discount(price):
    return price * 4
-- test_shop.py --
from shop import *

def test_it():
    assert gross(1) == 6
`

func TestRankingIsTheSameEachTime(t *testing.T) {
	s := newScene(t, shop+farAway)
	failures := []testrun.Test{s.failedAt("test_it", "assert gross"), s.failedAt("test_it", "assert ration")}
	want, _ := s.gather(Options{}, failures...).Brief(9000, 0)
	for range 10 {
		if got, _ := s.gather(Options{}, failures...).Brief(9000, 0); got != want {
			t.Fatalf("first:\n%s\nthen:\n%s", want, got)
		}
	}
}

func TestLinesAreSortedAndInRange(t *testing.T) {
	s := newScene(t, shop)
	lines := s.gather(Options{}, s.failedAt("test_it", "assert gross")).Lines()
	if len(lines) == 0 || lines[0].Score != 1 {
		t.Fatalf("lines = %v, want the first to score 1", lines)
	}
	for i, l := range lines[1:] {
		if l.Score <= 0 || l.Score > lines[i].Score {
			t.Errorf("line %d scores %v after %v", l.Line, l.Score, lines[i].Score)
		}
	}
}

func TestNeverSuspect(t *testing.T) {
	s := newScene(t, `
-- src/lib.rs --
pub fn double(n: u32) -> u32 {
    frozen(n) * 3
}

#[cfg(test)]
mod tests {
    fn helper() -> u32 { super::double(1) }

    #[test]
    fn doubles() {
        assert_eq!(helper(), 2);
    }
}
-- src/frozen.rs --
pub fn frozen(n: u32) -> u32 {
    n.checked_sub(9).unwrap()
}
-- tests/common.rs --
pub fn shared() { unreachable!() }
`)
	failure := s.failedAt("doubles", "unreachable", "checked_sub", "frozen(n) * 3", "fn helper", "assert_eq")
	if os.Symlink(filepath.Join("tests", "common.rs"), filepath.Join(s.ws.Dir(), "alias.rs")) == nil {
		failure.Frames = append(failure.Frames, testrun.Place{Path: "alias.rs", Line: 1})
	}
	e := s.gather(Options{
		Hint:     "helper shared frozen tests/common.rs:1 src/lib.rs:7",
		Editable: func(path string) bool { return path != "src/frozen.rs" },
	}, failure)
	if got := names(e.Suspects()); !slices.Equal(got, []string{"double"}) {
		t.Errorf("suspects = %q, want only double", got)
	}
}

func TestSecretsAreNotShown(t *testing.T) {
	s := newScene(t, "-- .env --\nTOKEN=hunter2\n")
	report := &testrun.Report{Status: testrun.Failed, Places: []testrun.Place{s.at("TOKEN")}}
	if text, shown := Gather(t.Context(), s.ws, report, Options{Hint: ".env:1"}).Brief(9000, 0); strings.Contains(text, "hunter2") || shown != nil {
		t.Errorf("brief shows a secret:\n%s", text)
	}
}

func TestPlacesThatDoNotExist(t *testing.T) {
	s := newScene(t, shop+"-- empty.py --\n-- blob.py --\n\x00\x01\n")
	places := []testrun.Place{
		{}, {Path: "gone.py", Line: 1}, {Path: "shop.py", Line: 999}, {Path: "shop.py", Line: -1},
		{Path: "../shop.py", Line: 1}, {Path: "empty.py", Line: 1}, {Path: "blob.py", Line: 1},
	}
	failure := s.failedAt("test_it", "assert gross")
	failure.Frames, failure.Lines = places, map[string][]int{"shop.py": {-1, 0, 999}, "gone.py": {1}}
	e := Gather(t.Context(), s.ws, &testrun.Report{Status: testrun.Failed, Tests: []testrun.Test{failure}, Places: places}, Options{})
	s.wantOrder(e, "net(price) + tax", "price * 4")
}

func TestCancelledGatherStillTellsTheFailure(t *testing.T) {
	s := newScene(t, shop)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	report := &testrun.Report{Status: testrun.Failed, Tests: []testrun.Test{s.failedAt("test_it", "assert gross")}}
	if text, shown := Gather(ctx, s.ws, report, Options{}).Brief(9000, 0); !strings.Contains(text, "FAIL test_it") || shown != nil {
		t.Errorf("brief shows %v:\n%s", shown, text)
	}
}

// crowd adds folders of files that have nothing to do with the failure.
func crowd(t testing.TB, dir string, folders, each int) {
	for i := range folders * each {
		name := filepath.Join(dir, fmt.Sprintf("area%d/part%d/file%d.py", i/each/10, i/each, i))
		write(t, name, fmt.Sprintf("def other%d(price):\n    return price\n", i))
	}
}

const farAway = `
-- zoo/tests/test_feed.py --
from zoo.keep.feed import ration

def test_it():
    assert ration(2) == 4
-- zoo/keep/feed.py --
from zulu.units.mass import grams

def ration(n):
    return grams(n)
-- zulu/units/mass.py --
def grams(n):
    return n * 100
`

func TestLargeWorkspaceIsNotReadWhole(t *testing.T) {
	s := newScene(t, farAway)
	crowd(t, s.ws.Dir(), 2*maxFolders, 4)
	p := newProject(s.ws, &testrun.Report{Tests: []testrun.Test{s.failedAt("test_it", "assert ration")}}, Options{})
	e := &Evidence{account: &account{}, suspects: p.rank(clueWeights(p.mark(t.Context(), "")))}
	if s.score(e, "n * 100") < 0.05 {
		t.Errorf("suspects = %q, want grams high among them", names(e.Suspects()))
	}
	if listed, read := len(p.finder.listed), len(p.finder.texts); listed >= 2*maxFolders || read > 2*maxScannedFiles || len(p.files) > maxFound {
		t.Errorf("listed %d folders, read %d files and parsed %d", listed, read, len(p.files))
	}
}

// BenchmarkGather shows how little the time grows with the workspace.
func BenchmarkGather(b *testing.B) {
	for _, files := range []int{0, 1000, 100000} {
		b.Run(fmt.Sprint(files, "-other-files"), func(b *testing.B) {
			s := newScene(b, farAway)
			crowd(b, s.ws.Dir(), files/50, 50)
			failure := s.failedAt("test_it", "assert ration")
			for b.Loop() {
				if _, shown := s.gather(Options{}, failure).Brief(9000, 0); !slices.Contains(names(shown), "grams") {
					b.Fatalf("shown = %v", shown)
				}
			}
		})
	}
}

func TestBrokenCodeIsSafeToRank(t *testing.T) {
	pieces := append(strings.Fields("def class func fn function test if else case a b 1 ( ) [ ] { } = : , ; . => ` ${ ' #[test] @"), "\n", "\n", "\n  ")
	rapid.Check(t, func(rt *rapid.T) {
		path := "a" + rapid.SampledFrom([]string{".py", ".go", ".js", ".rs", ".java"}).Draw(rt, "extension")
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 80).Draw(rt, "text"), " ") + "\nz\n"
		failure := testrun.Test{Name: "a", Short: "a", Outcome: testrun.Fail, Lines: map[string][]int{}}
		for n := 1; n <= strings.Count(text, "\n"); n++ {
			failure.Frames = append(failure.Frames, testrun.Place{Path: path, Line: n})
			failure.Lines[path] = append(failure.Lines[path], n)
		}
		e := newScene(t, "").gather(Options{Patched: map[string]string{path: text}}, failure)
		for _, l := range e.Lines() {
			if l.Line < 1 || l.Line > len(failure.Frames) || !(l.Score > 0 && l.Score <= 1) {
				rt.Errorf("line %d scores %v", l.Line, l.Score)
			}
		}
		if brief, _ := e.Brief(9000, 0); !strings.Contains(brief, "FAIL a") {
			rt.Errorf("brief:\n%s", brief)
		}
	})
}
