package main

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"countersign/internal/cli"
	"countersign/internal/state"
	"countersign/proposal"
)

// tester is what testing.TB and *rapid.T share.
type tester interface {
	Helper()
	Fatalf(string, ...any)
	Cleanup(func())
}

func must(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// A project is a workspace in which approve runs within the test's process.
type project struct {
	t     tester
	dir   string
	state state.Dir
}

func newProject(t tester, files map[string]string) project {
	t.Helper()
	top, err := os.MkdirTemp("", "approve")
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(top) })
	top, err = filepath.EvalSymlinks(top)
	must(t, err)
	p := project{t: t, dir: filepath.Join(top, "w")}
	must(t, os.Mkdir(p.dir, 0o755))
	for name, content := range files {
		p.write(name, content)
	}
	p.state, err = state.Open(filepath.Join(top, "state"), p.dir)
	must(t, err)
	return p
}

func (p project) write(name, content string) {
	must(p.t, os.MkdirAll(filepath.Dir(filepath.Join(p.dir, name)), 0o755))
	must(p.t, os.WriteFile(filepath.Join(p.dir, name), []byte(content), 0o644))
}

func (p project) wantFiles(want map[string]string, when string) {
	p.t.Helper()
	got := map[string]string{}
	must(p.t, fs.WalkDir(os.DirFS(p.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var data []byte
			data, err = os.ReadFile(filepath.Join(p.dir, name))
			got[name] = string(data)
		}
		return err
	}))
	if !maps.Equal(got, want) {
		p.t.Fatalf("%s, the files are\n%q\nwant\n%q", when, got, want)
	}
}

func (p project) propose(changes ...proposal.Change) string {
	p.t.Helper()
	id, err := proposal.NewStore(p.state.Pending()).Put(&proposal.Proposal{Trial: proposal.Trial{Verdict: proposal.NotTested}, Changes: changes})
	must(p.t, err)
	return id
}

func (p project) args(args ...string) []string {
	return append([]string{"approve", "-C", p.dir, "--state-dir", p.state.Root}, args...)
}

func (p project) verifyFile(args ...string) (code int, stdout, stderr string) {
	var out, errs bytes.Buffer
	code = run(cli.Streams{Out: &out, Err: &errs}, p.args(args...))
	return code, out.String(), errs.String()
}

func (p project) approve(args ...string) string {
	p.t.Helper()
	code, stdout, stderr := p.verifyFile(args...)
	if code != 0 {
		p.t.Fatalf("approve %v exits %d: %s", args, code, stderr)
	}
	return stdout
}

// noUserConfig keeps the config of whoever runs the tests out of them.
func noUserConfig(t testing.TB) { t.Setenv("XDG_CONFIG_HOME", t.TempDir()) }

func needGit(t testing.TB) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
}

func (p project) git(stdin string, args ...string) {
	p.t.Helper()
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Stdin = p.dir, strings.NewReader(stdin)
	if out, err := cmd.CombinedOutput(); err != nil {
		p.t.Fatalf("git %v: %v: %s\n%q", args, err, out, stdin)
	}
}

// randomChange draws files as people save them, and a proposal for them.
func randomChange(t *rapid.T) (before, after map[string]string, changes []proposal.Change) {
	piece := rapid.SampledFrom([]string{"a\n", "b\n", "c\n", "1\n2\n3\n4\n", "\n", "x\r\n", "\r", "\t ", "é", "\xe9", "-- a\n", "\\ No\n", "no end"})
	text := rapid.Map(rapid.SliceOfN(piece, 0, 12), func(pieces []string) string { return strings.Join(pieces, "") })
	names := []string{"f", "a b.txt", "d/é ü.py", "d/e/f", "a/b", "-x'; y"}
	before, after = map[string]string{}, map[string]string{}
	for _, name := range rapid.SliceOfNDistinct(rapid.SampledFrom(names), 1, 4, rapid.ID).Draw(t, "names") {
		bom := rapid.SampledFrom([]string{"", "", "\xef\xbb\xbf", "\xff\xfe"}).Draw(t, "bom")
		save := func(s string) string {
			if bom != "\xff\xfe" {
				return s
			}
			var b []byte
			for _, unit := range utf16.Encode([]rune(s)) {
				b = append(b, byte(unit), byte(unit>>8))
			}
			return string(b)
		}
		from, to := bom+save(text.Draw(t, "head")), ""
		c := proposal.Change{Path: name, Action: rapid.SampledFrom([]proposal.Action{"edit", "edit", "create", "delete"}).Draw(t, "action")}
		switch c.Action {
		case proposal.ActionCreate:
			to, c.Edits = from, []proposal.Edit{{New: from}}
		case proposal.ActionEdit:
			to = from
			for _, mark := range []string{"P", "Q", "R"}[:rapid.IntRange(1, 3).Draw(t, "edits")] {
				e, between := proposal.Edit{Old: save(mark + text.Draw(t, "old")), New: save(text.Draw(t, "new"))}, save(text.Draw(t, "between"))
				from, to, c.Edits = from+e.Old+between, to+e.New+between, append(c.Edits, e)
			}
		}
		if c.Action != proposal.ActionCreate {
			before[name], c.Before = from, proposal.Hash([]byte(from))
		}
		if c.Action != proposal.ActionDelete {
			after[name], c.After = to, proposal.Hash([]byte(to))
		}
		changes = append(changes, c)
	}
	return before, after, changes
}

func TestUndoAndRedoTakeEachOtherBack(t *testing.T) {
	noUserConfig(t)
	rapid.Check(t, func(t *rapid.T) {
		before, after, changes := randomChange(t)
		p := newProject(t, before)
		p.propose(changes...)
		p.approve()
		p.wantFiles(before, "after the preview")
		p.approve("--approve")
		p.wantFiles(after, "after --approve")
		p.approve("undo")
		p.wantFiles(before, "after the undo")
		p.approve("redo")
		p.wantFiles(after, "after the redo")
		p.approve("undo")
		p.wantFiles(before, "after the second undo")
	})
}

// The test above holds --approve to the same bytes, on the same cases.
func TestGitApplyGivesTheSameBytes(t *testing.T) {
	noUserConfig(t)
	needGit(t)
	rapid.Check(t, func(t *rapid.T) {
		before, after, changes := randomChange(t)
		p := newProject(t, before)
		p.propose(changes...)
		p.git(p.approve("--patch"), "apply")
		p.wantFiles(after, "after git apply")
	})
}

func TestPatchInASubfolderOfARepository(t *testing.T) {
	noUserConfig(t)
	needGit(t)
	p := newProject(t, map[string]string{"a": "1\n", "b": "1\n", "empty": ""})
	p.git("", "init", "-q", "..")
	fill := change("empty", "", "", "filled")
	fill.Action, fill.Before = proposal.ActionEdit, proposal.Hash(nil)
	p.propose(change("a", "1\n", "1\n", ""), change("b", "1\n", "1", "DELETE"), change("d/c", "", "", "3"), fill)
	p.git(p.approve("--patch"), "apply")
	p.wantFiles(map[string]string{"a": "", "d/c": "3", "empty": "filled"}, "after git apply")
}

func TestTheManualsExamplesApply(t *testing.T) {
	noUserConfig(t)
	page, err := os.ReadFile("../../docs/proposal-format.md")
	must(t, err)
	examples := regexp.MustCompile("(?s)```json\n(.*?)```").FindAllSubmatch(page, -1)
	if len(examples) != 2 {
		t.Fatalf("found %d examples, want one of each form", len(examples))
	}
	for _, example := range examples {
		p := newProject(t, map[string]string{"calculator.py": "return a // b\n", "../fix.json": string(example[1])})
		p.approve(filepath.Join(p.dir, "../fix.json"), "--approve")
		p.wantFiles(map[string]string{"calculator.py": "return a / b\n"}, "after the example")
	}
}

func TestOfRacingApprovalsOneApplies(t *testing.T) {
	noUserConfig(t)
	for range 5 {
		p := newProject(t, map[string]string{"seen": "1", "unseen": "1"})
		p.propose(change("unseen", "1", "1", "2"))
		p.approve(p.propose(change("seen", "1", "1", "2")))
		codes := make([]int, 4)
		var wg sync.WaitGroup
		for i := range codes {
			// Processes, since urfave/cli keeps its help flag in a global.
			cmd := exec.Command("approve", p.args("--approve")[1:]...)
			wg.Go(func() { _ = cmd.Run(); codes[i] = cmd.ProcessState.ExitCode() })
		}
		wg.Wait()
		if slices.Sort(codes); !slices.Equal(codes, []int{0, 3, 3, 3}) {
			t.Errorf("the exit codes are %v", codes)
		}
		p.wantFiles(map[string]string{"seen": "2", "unseen": "1"}, "after the race")
	}
}

func TestDecisionsAreLeftForAgent(t *testing.T) {
	noUserConfig(t)
	p := newProject(t, map[string]string{"a": "1"})
	for _, tt := range []struct {
		args            []string
		outcome, reason string
	}{{[]string{"reject", "--reason", "why\nnot"}, "rejected", "why\nnot"}, {[]string{"--approve"}, "applied", ""}, {[]string{"undo"}, "undone", ""}} {
		id := p.propose(change("a", "1", "1", "2"))
		p.approve(tt.args...)
		got, err := p.state.Decisions()
		must(t, err)
		if len(got) != 1 {
			t.Fatalf("got %d decisions, want 1", len(got))
		}
		rightProposal := got[0].Proposal == id && slices.Equal(got[0].Paths, []string{"a"})
		rightDecision := got[0].Outcome == tt.outcome && got[0].Reason == tt.reason
		if !rightProposal || !rightDecision {
			t.Errorf("after %v, got %+v", tt.args, got)
		}
	}
}
