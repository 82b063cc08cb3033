//go:build unix

package e2e

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

type treeFile struct {
	text       string
	executable bool
}

// A tree is files by their paths.
type tree map[string]treeFile

func (files tree) paths() []string { return slices.Sorted(maps.Keys(files)) }

// writeTo leaves dir with these files and no others, but for git's own.
func (files tree) writeTo(t *testing.T, dir string) {
	t.Helper()
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	must(os.MkdirAll(dir, 0o755))
	entries, err := os.ReadDir(dir)
	must(err)
	for _, entry := range entries {
		if entry.Name() != ".git" {
			must(os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	for name, file := range files {
		mode := fs.FileMode(0o644)
		if file.executable {
			mode = 0o755
		}
		must(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(os.WriteFile(filepath.Join(dir, name), []byte(file.text), mode))
	}
}

func treeIn(t *testing.T, dir string) tree {
	t.Helper()
	files := tree{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name == ".git":
			return fs.SkipDir
		case entry.IsDir():
			return nil
		}
		info, err := entry.Info()
		if err == nil {
			files[name] = treeFile{read(t, dir, name), info.Mode()&0o100 != 0}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// A treeMaker draws trees whose names and lines look like the parts of a diff.
type treeMaker struct {
	*rand.Rand
	// simple trees have only what an envelope can say: no modes, and lines that end in LF.
	simple bool
}

func (m treeMaker) pick(choices ...string) string { return choices[m.IntN(len(choices))] }

// name draws a path. The same file name occurs in several folders, and some of those
// are named like a diff's prefixes or like the workspace.
func (m treeMaker) name() string {
	return m.pick("", "", "", "a/", "b/", "src/", "src/src/", "ws/", "my dir/") + m.pick("f.txt", "f.txt", "g.txt", "h i.txt", "é.txt")
}

func (m treeMaker) line() string {
	if m.IntN(3) > 0 {
		return fmt.Sprintf("this is line %d\n", m.IntN(1000))
	}
	return m.pick("\n", "\n", "}\n", "}\n", "-- a\n", "++ b\n", "- \n", "-\n", "@@ -1 +1 @@\n", "\\ No\n", "diff --git a/x b/x\n", "*** End Patch\n", "  é\n", "```\n")
}

func (m treeMaker) file() treeFile {
	var text string
	for range []int{0, 1, 5, 40, 40, 60}[m.IntN(6)] {
		text += m.line()
	}
	if m.simple {
		return treeFile{text: text}
	}
	switch m.IntN(10) {
	case 0:
		text = strings.ReplaceAll(text, "\n", "\r\n")
	case 1:
		text += "no end"
	case 2:
		text = "\ufeff" + text
	case 3:
		text += text
	}
	return treeFile{text, m.IntN(12) == 0}
}

func (m treeMaker) edited(file treeFile) treeFile {
	lines := slices.Collect(strings.Lines(file.text))
	for range 1 + m.IntN(4) {
		at := m.IntN(len(lines) + 1)
		lines = slices.Delete(lines, at, min(at+m.IntN(3), len(lines)))
		for range m.IntN(3) {
			lines = slices.Insert(lines, at, m.line())
		}
	}
	file.text = strings.Join(lines, "")
	return file
}

func (m treeMaker) first() tree {
	files := tree{}
	for len(files) < 4 {
		files[m.name()] = m.file()
	}
	return files
}

// next returns a tree that differs from before.
func (m treeMaker) next(before tree) tree {
	after := maps.Clone(before)
	paths := before.paths()
	isUsable := func() bool { return len(after) > 0 && !maps.Equal(after, before) }
	for changes := 1 + m.IntN(4); changes > 0 || !isUsable(); changes-- {
		path, other := m.pick(paths...), m.pick(paths...)
		file := before[path]
		switch m.IntN(12) {
		case 0:
			after[m.name()] = m.file()
		case 1:
			delete(after, path)
		case 2: // a rename
			delete(after, path)
			after[m.name()] = file
		case 3: // a rename with an edit
			delete(after, path)
			after[m.name()] = m.edited(file)
		case 4: // a copy of a file that is edited too
			after[path], after[m.name()] = m.edited(file), m.edited(file)
		case 5: // a swap
			after[path], after[other] = before[other], file
		case 6: // a rename, and a new file under the old name
			after[path], after[m.name()] = m.file(), file
		case 7:
			after[path] = treeFile{file.text, !m.simple && m.IntN(3) == 0}
		default:
			after[path] = m.edited(file)
		}
	}
	return after
}

// drifted adds lines in the middle of the longer files.
func (m treeMaker) drifted(files tree) tree {
	files = maps.Clone(files)
	for _, path := range files.paths() {
		if lines := slices.Collect(strings.Lines(files[path].text)); len(lines) > 10 {
			lines = slices.Insert(lines, 1+m.IntN(len(lines)-2), m.line(), m.line())
			files[path] = treeFile{strings.Join(lines, ""), files[path].executable}
		}
	}
	return files
}

// A diffKind is one way to write the difference between the first and the last of three commits.
type diffKind struct {
	name  string
	write []string // a command to run in the repository, beside which "old" and "new" hold the trees
	apply []string // what git needs to apply its output
	// recast makes what agent is given out of what git is given.
	recast func(diff string, before, after tree) string
	// loses says that the output may lack a change: a mode, an empty file or a lone one.
	loses bool
	// drifts says that each file has gained some lines since the diff was made.
	drifts bool
	// mayRefuse matches the causes for which agent may refuse, other than a mode.
	mayRefuse string
}

func diffKinds() []diffKind {
	gitDiff := func(flags ...string) []string { return append([]string{"git", "diff", "HEAD~2", "HEAD"}, flags...) }
	replacing := func(pattern, with string) func(string, tree, tree) string {
		return func(diff string, _, _ tree) string { return regexp.MustCompile(pattern).ReplaceAllString(diff, with) }
	}
	const unplaced = "fit in . places|nothing says"
	apply := []string{"apply"}
	return []diffKind{
		{name: "no renames", write: gitDiff("--no-renames"), apply: apply},
		{name: "renames", write: gitDiff("-M"), apply: apply},
		{name: "copies", write: gitDiff("-C", "--find-copies-harder"), apply: apply},
		{name: "rewrites", write: gitDiff("-B", "-M"), apply: apply, mayRefuse: "and it exists"},
		{name: "no prefix", write: gitDiff("-C", "--no-prefix"), apply: []string{"apply", "-p0"}},
		{name: "other prefixes", write: gitDiff("-C", "--src-prefix=i/", "--dst-prefix=src/"), apply: apply},
		{name: "no context", write: gitDiff("-C", "-U0"), apply: []string{"apply", "--unidiff-zero"}},
		{name: "one line of context", write: gitDiff("-U1"), apply: apply},
		{name: "mails", write: []string{"git", "format-patch", "--stdout", "-C", "HEAD~2"}, apply: []string{"am", "--keep-cr"}},
		{name: "indented", write: gitDiff(), apply: apply, recast: replacing(`(?m)^(.)`, "    $1")},
		{name: "CRLF", write: gitDiff(), apply: apply, recast: replacing(`\n`, "\r\n")},
		{name: "wrong counts", write: gitDiff(), apply: apply, recast: replacing(`(?m)^(@@ -\d+),[1-9]\d* (\+\d+),\d+`, "$1,1 $2,999")},
		{name: "bare headers", write: gitDiff(), apply: apply, recast: replacing(`(?m)^@@ .*`, "@@"), mayRefuse: unplaced},
		{name: "two folders by git", write: []string{"git", "-C", "..", "diff", "--no-index", "--no-renames", "old", "new"}, apply: []string{"apply", "-p2"}, mayRefuse: "does not exist"},
		{name: "lines have moved", write: gitDiff(), apply: apply, drifts: true},
		{name: "diff -ru", write: []string{"sh", "-c", "cd .. && diff -ru old new"}, apply: apply, loses: true, mayRefuse: "Only in|has no"},
		{name: "diff -ruN", write: []string{"sh", "-c", "cd .. && diff -ruN old new"}, apply: apply, loses: true, mayRefuse: "has no"},
		{name: "envelope", write: gitDiff("-M"), apply: apply, recast: envelopeOf, mayRefuse: unplaced},
	}
}

// envelopeOf rewrites git's diff, with its hunks' headings and without their numbers.
func envelopeOf(diff string, before, after tree) string {
	out := "*** Begin Patch\n"
	for _, section := range regexp.MustCompile(`(?m)^diff --git a/`).Split(diff, -1)[1:] {
		names, _, _ := strings.Cut(section, "\n")
		from, to, _ := strings.Cut(names, " b/")
		_, existed := before[from]
		_, exists := after[to]
		switch {
		case !existed:
			out += "*** Add File: " + to + "\n"
			for line := range strings.Lines(after[to].text) {
				out += "+" + line
			}
			continue
		case !exists:
			out += "*** Delete File: " + from + "\n"
			continue
		}
		out += "*** Update File: " + from + "\n"
		if from != to {
			out += "*** Move to: " + to + "\n"
		}
		if at := strings.Index(section, "\n@@ "); at >= 0 {
			out += regexp.MustCompile(`(?m)^@@ -.*? @@`).ReplaceAllString(section[at+1:], "@@")
		}
	}
	return out + "*** End Patch\n"
}

// needsMode reports whether a file is executable where none was, or the other way round.
func needsMode(before, after tree) bool {
	return slices.ContainsFunc(after.paths(), func(path string) bool { return after[path].executable != before[path].executable })
}

func TestTryLeavesTheTreeThatGitDoes(t *testing.T) {
	for _, program := range []string{"git", "diff"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip(program + " is not installed")
		}
	}
	seeds := 3
	if os.Getenv("COUNTERSIGN_SLOW_TESTS") != "" {
		seeds = 40
	}
	for i, kind := range diffKinds() {
		t.Run(kind.name, func(t *testing.T) {
			t.Parallel()
			applied := 0
			for seed := range seeds {
				t.Run(fmt.Sprint(seed), func(t *testing.T) {
					if tryBesideGit(t, kind, treeMaker{rand.New(rand.NewPCG(uint64(seed), uint64(i))), kind.name == "envelope"}) {
						applied++
					}
				})
			}
			t.Logf("%d of %d were applied", applied, seeds)
		})
	}
}

// tryBesideGit reports whether agent took the diff.
func tryBesideGit(t *testing.T, kind diffKind, maker treeMaker) bool {
	base := t.TempDir()
	u := &user{home: base, dir: filepath.Join(base, "ws"), env: []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "LC_ALL=C"}}
	git := func(args ...string) *exec.Cmd {
		return u.command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	}
	mustGit := func(args ...string) {
		if out, err := git(args...).CombinedOutput(); err != nil {
			t.Fatalf("git %q: %v\n%s", args, err, out)
		}
	}
	before := maker.first()
	middle := maker.next(before)
	after := maker.next(middle)
	onlyAdds := !slices.ContainsFunc(before.paths(), func(path string) bool { return after[path] != before[path] })
	hidesPrefix := onlyAdds && slices.Contains(kind.write, "--no-index")
	if maps.Equal(before, after) || hidesPrefix {
		t.Skip("the diff is empty, or nothing in it shows that its first folder is a prefix")
	}
	for i, files := range []tree{before, middle, after} {
		files.writeTo(t, u.dir)
		if i == 0 {
			mustGit("init")
		}
		mustGit("add", "-A")
		mustGit("commit", "-m", "Change it\n\n@@ is how a hunk starts.\n- and a list\nOnly in old: a sentence")
	}
	before.writeTo(t, filepath.Join(base, "old"))
	after.writeTo(t, filepath.Join(base, "new"))
	write := u.command(kind.write[0], kind.write[1:]...)
	write.Env = append(write.Env, fmt.Sprint("GIT_CONFIG_PARAMETERS='core.quotePath=", !maker.simple, "'"))
	out, _ := write.Output() // diff exits with 1 if there is a difference
	diff := string(out)
	file := filepath.Join(base, "x.diff")
	save := func() {
		if err := os.WriteFile(file, []byte(diff), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	save()
	mustGit("reset", "--hard", "HEAD~2")
	if kind.drifts {
		before = maker.drifted(before)
		before.writeTo(t, u.dir)
	}
	// git cannot apply all that it writes. The tree from which the diff was made is then the truth.
	want := after
	if err := git(append(kind.apply, file)...).Run(); err == nil {
		want = treeIn(t, u.dir)
	} else if kind.drifts || kind.loses {
		t.Skip("git refuses the diff, and nothing else says what it should give")
	}
	before.writeTo(t, u.dir)
	if kind.recast != nil {
		diff = kind.recast(diff, before, after)
		save()
	}

	try := u.command("agent", "try", file)
	said, _ := try.CombinedOutput()
	code := try.ProcessState.ExitCode()
	if code == 3 {
		changesMode := needsMode(before, after) || needsMode(before, middle)
		forMode := changesMode && strings.Contains(string(said), "holds no mode")
		forOther := kind.mayRefuse != "" && regexp.MustCompile(kind.mayRefuse).Match(said)
		if !forMode && !forOther {
			t.Errorf("it was refused for no good cause:\n%s\n%s", said, diff)
		}
		return false
	}
	u.must(t, 0, "approve", "--approve")
	if got := treeIn(t, u.dir); !maps.Equal(got, want) {
		t.Errorf("after exit code %d the tree is\n%#v\nwant\n%#v\n%s\n%s", code, got, want, said, diff)
	}
	return true
}
