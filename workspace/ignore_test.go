package workspace

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestWalkIgnoresWhatGitIgnores(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	var made, kept int
	for seed := range uint64(6) {
		gen := repoGenerator{rand.New(rand.NewPCG(seed, 0)), map[string]string{}}
		for i := range 25 {
			gen.folder(fmt.Sprint("t", i), 2)
		}
		gen.files[".gitignore"] = gen.rules(2)
		gen.files[".git/info/exclude"] = gen.rules(2)
		w := plant(t, gen.files)
		runGit(t, w, "init", "--template=")
		want := strings.FieldsFunc(runGit(t, w, "ls-files", "-z", "--others", "--exclude-standard"), func(r rune) bool { return r == 0 })
		made, kept = made+len(gen.files), kept+len(want)

		// A walk that starts in any folder that git enters must agree too.
		starts := map[string]bool{".": true}
		for _, file := range want {
			starts[path.Dir(file)] = true
		}
		for start := range starts {
			got := slices.DeleteFunc(walked(t, w, start, 0), func(p string) bool { return strings.HasSuffix(p, "/") })
			for _, file := range slices.Concat(got, want) {
				inGit := slices.Contains(want, file)
				underStart := start == "." || strings.HasPrefix(file, start+"/")
				if underStart && slices.Contains(got, file) != inGit {
					t.Fatalf("seed %d, from %q: git lists %q: %v\n%s", seed, start, file, inGit, gen.rulesFor(file))
				}
			}
		}
	}
	if t.Logf("git kept %d of %d files", kept, made); kept < made/5 || kept > made*9/10 {
		t.Error("the rules test too little")
	}
}

func runGit(t *testing.T, w *Workspace, args ...string) string {
	t.Helper()
	none := filepath.Join(t.TempDir(), "none")
	git := exec.Command("git", append([]string{"-c", "core.excludesFile=" + none, "-c", fmt.Sprint("core.ignoreCase=", ignoreCase)}, args...)...)
	git.Dir = w.Dir()
	git.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "GIT_") })
	out, err := git.Output()
	if err != nil {
		t.Fatalf("git %v: %v", args, err)
	}
	return string(out)
}

type repoGenerator struct {
	*rand.Rand
	files map[string]string
}

func (g repoGenerator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g repoGenerator) folder(dir string, depth int) {
	if g.IntN(4) > 0 {
		g.files[dir+"/.gitignore"] = g.rules(6)
	}
	names := []string{"a", "b", "ab", "a.o", "b.o", "C", "1", "é", "a b", "a ", "#a", "!a", "[a]", "a*", "-", "{a,b}"}
	for _, i := range g.Perm(len(names))[:5] {
		if name := dir + "/" + names[i]; unsafeOnHost(name) != "" {
			continue
		} else if depth > 0 && i < 4 {
			g.folder(name, depth-1)
		} else {
			g.files[name] = ""
		}
	}
}

func (g repoGenerator) rules(most int) string {
	text := g.pick("", "", "\ufeff")
	for range 1 + g.IntN(most) {
		names := make([]string, 1+g.IntN(3)*g.IntN(2))
		for i := range names {
			names[i] = g.name()
		}
		text += g.pick("", "", "", "", "!", "!", "#") + g.pick("", "", "/") + strings.Join(names, "/") +
			g.pick("", "", "", "/") + g.pick("", "", "", "", "", " ", `\ `, `\  `) + g.pick("\n", "\n", "\r\n")
	}
	return text
}

func (g repoGenerator) name() string {
	if g.IntN(3) > 0 {
		return g.pick("a", "b", "ab", "a.o", "C", "é", "a b", "*", "*", "**", "**", "***", "*.o", "a*", "?", "??", `\#a`, `\!a`, `\[a]`, `a\*`, "{a,b}", "a**b")
	}
	name := g.pick("", "[", "[", "[!", "[^")
	for range 1 + g.IntN(3) {
		name += g.pick("a", "b", "a-c", "b-a", "-", "]", `\]`, `\`, "[", "[:digit:]", "[:punct:]", "[:alpha:]", "[:x:]", "[:", "?", "1")
	}
	return name + g.pick("]", "]", "]*", "")
}

func (g repoGenerator) rulesFor(file string) string {
	text := fmt.Sprintf("exclude: %q\n", g.files[".git/info/exclude"])
	for file != "." {
		file = path.Dir(file)
		text += fmt.Sprintf("%s: %q\n", file, g.files[path.Join(file, ".gitignore")])
	}
	return text
}

func TestNestedRepositoryHasItsOwnRules(t *testing.T) {
	w := plant(t, map[string]string{".gitignore": "*.a", "x.a": "", "sub/.git/info/exclude": "*.b", "sub/x.a": "", "sub/x.b": "", "x.b": ""})
	wantWalk(t, w, ".", 0, ".gitignore sub/ sub/x.a x.b")
}

func TestWalkSkipsDependencies(t *testing.T) {
	files := map[string]string{}
	for name := range strings.FieldsSeq(`
		go/vendor/modules.txt java/pom.xml java/target/A.class js/node_modules/m/i.js own/target/t.py own/vendor/v.py own/venv/v.py own/build/b.py
		py/__pycache__/a.pyc py/.tox/log py/p.egg-info/PKG-INFO py/any/pyvenv.cfg py/env/conda-meta/history
		rs/Cargo.lock rs/Cargo.toml rs/target/out rs/vendor/c/.cargo-checksum.json`) {
		files[name] = ""
	}
	wantWalk(t, plant(t, files), ".", 0, "go/ java/ java/pom.xml js/ own/ own/build/ own/build/b.py own/target/ own/target/t.py "+
		"own/vendor/ own/vendor/v.py own/venv/ own/venv/v.py py/ rs/ rs/Cargo.lock rs/Cargo.toml")
}

func TestWalkEntersASkippedFolderThatIsNamed(t *testing.T) {
	w := plant(t, map[string]string{
		".gitignore": "dist/\n*.js", "dist/a.js": "", "node_modules/m/i.js": "", "node_modules/m/.env": "",
		".venv/.gitignore": "*", ".venv/lib/a.py": "", ".venv/lib/__pycache__/a.pyc": "",
	})
	wantWalk(t, w, "dist", 0, "dist/a.js")
	wantWalk(t, w, "node_modules/m", 0, "node_modules/m/i.js")
	wantWalk(t, w, ".venv", 0, ".venv/.gitignore .venv/lib/ .venv/lib/a.py")
}
