package locate

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"countersign/cmd/agent/internal/dev/testproject"
)

// repository commits the archive in the folder sub of a new repository.
func repository(t *testing.T, sub, archive string) (s *scene, git func(...string) string) {
	top := t.TempDir()
	s = sceneIn(t, filepath.Join(top, sub), archive)
	git = func(args ...string) string { return testproject.Git(t, top, args...) }
	git("init")
	git("add", ".")
	git("commit", "-m", "Start")
	return s, git
}

func (s *scene) editShop(from, to string) {
	const path = "shop.py"
	s.texts[path] = strings.Replace(s.texts[path], from, to, 1)
	write(s, filepath.Join(s.ws.Dir(), path), s.texts[path])
}

func (s *scene) firstSuspect() string {
	return s.gather(Options{}, s.failedAt("test_it", "assert gross")).Suspects()[0].Name
}

func TestUncommittedChangeComesFirst(t *testing.T) {
	for _, sub := range []string{".", "a folder/deep"} {
		s, _ := repository(t, sub, shop)
		write(t, filepath.Join(s.ws.Dir(), "shop.py"), strings.ReplaceAll(s.texts["shop.py"], "\n", "\r\n"))
		if got := s.firstSuspect(); got != "gross" {
			t.Errorf("with only line ends changed, %s is first, want gross", got)
		}
		s.editShop("price * 3", "price * 30")
		if got := s.firstSuspect(); got != "tax" {
			t.Errorf("in %s, %s is first, want tax", sub, got)
		}
		t.Run("no git", func(t *testing.T) {
			t.Setenv("PATH", t.TempDir())
			if got := s.firstSuspect(); got != "gross" {
				t.Errorf("%s is first, want gross", got)
			}
		})
	}
}

func TestRemovedLineCountsAsAChange(t *testing.T) {
	s, _ := repository(t, ".", strings.Replace(shop, "    return price * 3", "    price += 1\n    return price * 3", 1))
	s.editShop("    price += 1\n", "")
	if got := s.firstSuspect(); got != "tax" {
		t.Errorf("%s is first, want tax", got)
	}
}

// tripwire writes a program at name, and returns a function that reports whether it has run.
func tripwire(t *testing.T, name string) (tripped func() bool) {
	if runtime.GOOS == "windows" {
		t.Skip("the test's program is a shell script")
	}
	mark := filepath.Join(t.TempDir(), "ran")
	write(t, name, "#!/bin/sh\n: > '"+mark+"'\nexit 1\n")
	if err := os.Chmod(name, 0o755); err != nil {
		t.Fatal(err)
	}
	return func() bool { return os.Remove(mark) == nil }
}

func TestRepositoryConfigRunsNoProgram(t *testing.T) {
	s, git := repository(t, ".", shop+"-- .gitattributes --\n* filter=x diff=x\n")
	program := filepath.Join(t.TempDir(), "program")
	tripped := tripwire(t, program)
	blob := git("rev-parse", "HEAD:shop.py")
	for _, key := range []string{"core.fsmonitor", "core.pager", "filter.x.clean", "filter.x.smudge", "diff.x.textconv", "remote.origin.uploadpack"} {
		git("config", key, program)
	}
	for key, value := range map[string]string{
		"core.repositoryformatversion": "1", "extensions.partialclone": "origin", "remote.origin.promisor": "true",
		"remote.origin.url": t.TempDir(), "protocol.file.allow": "always",
	} {
		git("config", key, value)
	}
	s.editShop("price * 3", "price * 30")
	if got := s.firstSuspect(); got != "tax" || tripped() {
		t.Errorf("%s is first, want tax, and no program run", got)
	}

	// An object that is missing would be fetched.
	if err := os.Remove(filepath.Join(s.ws.Dir(), ".git", "objects", blob[:2], blob[2:])); err != nil {
		t.Fatal(err)
	}
	if got := s.firstSuspect(); got != "gross" || tripped() {
		t.Errorf("with the object missing %s is first, want gross, and no program run", got)
	}
}

func TestGitIsNotTakenFromTheRepository(t *testing.T) {
	s, _ := repository(t, "sub", shop)
	for _, bin := range []string{filepath.Join(s.ws.Dir(), "bin"), filepath.Join(s.ws.Dir(), "..", "bin")} {
		tripped := tripwire(t, filepath.Join(bin, "git"))
		links := t.TempDir()
		if err := os.Symlink(filepath.Join(bin, "git"), filepath.Join(links, "git")); err != nil {
			t.Fatal(err)
		}
		for _, path := range []string{bin, links} {
			t.Setenv("PATH", path)
			if s.firstSuspect(); tripped() {
				t.Errorf("git ran from %s", path)
			}
		}
	}
}

const longTax = `
-- shop.py --
def gross(price):
    return price + tax(price) * 2 - 1

def tax(price):
    rate = price * 3 + 1 - 2
    extra = rate
    return extra
-- test_shop.py --
def test_it():
    assert gross(1) == 2
`

func TestTheCulpritsLineLeadsAndThenItsFunction(t *testing.T) {
	s := newScene(t, longTax)
	culprit := []Change{{Path: "shop.py", Line: s.at("extra = rate").Line, Count: 1}}
	e := s.gather(Options{Culprit: culprit}, s.failedAt("test_it", "assert gross"))
	s.wantOrder(e, "extra = rate", "rate = price", "price + tax")
}

func TestAnUncommittedChangeRaisesItsWholeFunction(t *testing.T) {
	s, _ := repository(t, ".", shop)
	s.editShop("def tax(price):", "def tax(price=0):")
	e := s.gather(Options{}, s.failedAt("test_it", "assert gross"))
	if changed, other := s.score(e, "price * 3"), s.score(e, "price * 2"); changed < 2*other {
		t.Errorf("the body of the changed function scores %v, and that of its twin %v", changed, other)
	}
}
