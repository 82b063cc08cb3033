package main

import (
	"context"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"countersign/internal/snapshot"
	"countersign/internal/state"
	"countersign/proposal"
	"countersign/workspace"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // rapid defines it
	testscript.Main(m, map[string]func(){"approve": main})
}

// Each script starts in the workspace $WORK/w, whose state folder is $STATE.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Cd = filepath.Join(env.WorkDir, "w")
			if err := os.MkdirAll(filepath.Join(env.Cd, ".git"), 0o755); err != nil {
				return err
			}
			dir, err := filepath.EvalSymlinks(env.Cd)
			if err != nil {
				return err
			}
			st, err := state.Open(filepath.Join(env.WorkDir, "state"), dir)
			env.Values["state"], env.Values["clock"] = st, new(time.Unix(1e9, 0))
			env.Setenv("COUNTERSIGN_STATE_DIR", st.Root)
			env.Setenv("XDG_CONFIG_HOME", filepath.Join(env.WorkDir, "config"))
			env.Setenv("STATE", st.Path())
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"propose": propose, "exits": exits, "put": put, "is": is, "hash": hash, "cut-short": cutShort,
			"applied": applied, "paste": paste,
		},
	})
}

// exits CODE ARG... runs approve, which must exit with that code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec("approve", args[1:]...)
	if exit, ok := err.(interface{ ExitCode() int }); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// applied (PATH OLD NEW)... proposes and approves. $LINE gets the commit line.
func applied(ts *testscript.TestScript, _ bool, args []string) {
	propose(ts, false, append([]string{"P"}, args...))
	ts.Check(ts.Exec("approve", "-C", ts.MkAbs("."), ts.Getenv("P"), "--approve"))
	_, line, _ := strings.Cut(ts.ReadFile("stdout"), "Commit it with:\n")
	ts.Setenv("LINE", strings.TrimSpace(line))
}

// paste [WORD...] runs $LINE in a shell, with the words after it.
func paste(ts *testscript.TestScript, mustFail bool, words []string) {
	if ts.Getenv("LINE") == "" {
		ts.Fatalf("no commit line was printed")
	}
	err := ts.Exec("sh", "-c", ts.Getenv("LINE")+" "+strings.Join(words, " "))
	if failed := err != nil; failed != mustFail {
		ts.Fatalf("the commit line ended with: %v", err)
	}
}

// unescape reads the escapes of a Go string.
func unescape(ts *testscript.TestScript, s string) string {
	s, err := strconv.Unquote(`"` + strings.ReplaceAll(s, `"`, `\"`) + `"`)
	ts.Check(err)
	return s
}

// put FILE TEXT writes a file.
func put(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(unescape(ts, args[1])), 0o644))
}

// is FILE TEXT checks a file's bytes.
func is(ts *testscript.TestScript, _ bool, args []string) {
	if got, want := ts.ReadFile(args[0]), unescape(ts, args[1]); got != want {
		ts.Fatalf("%s has %q, want %q", args[0], got, want)
	}
}

// hash VAR FILE sets a variable to a file's SHA-256.
func hash(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv(args[0], proposal.Hash([]byte(ts.ReadFile(args[1]))))
}

// cut-short makes the only apply one that was killed before it retired its journal.
func cutShort(ts *testscript.TestScript, _ bool, _ []string) {
	st := ts.Value("state").(state.Dir)
	entries, err := os.ReadDir(st.Path("undo"))
	ts.Check(err)
	ts.Check(os.Rename(st.Path("undo", entries[0].Name()), st.Path("journal")))
}

// propose VAR (PATH OLD NEW)... stores a tried proposal, as agent would. An empty
// OLD creates the file, and the NEW "DELETE" deletes it. VAR gets the short ID,
// and VAR_FILE the stored file's path.
func propose(ts *testscript.TestScript, _ bool, args []string) {
	ws, err := workspace.Open(ts.MkAbs("."))
	ts.Check(err)
	defer ws.Close()
	p := &proposal.Proposal{Rationale: "reason " + args[0], Proposer: "a-model", Trial: proposal.Trial{
		Verdict: proposal.Passes, Sandbox: "namespaces", Before: proposal.Count{Passed: 2, Total: 3}, After: proposal.Count{Passed: 3, Total: 3},
	}}
	elsewhere, err := state.Open(ts.Getenv("WORK")+"-hashes", ws.Dir())
	ts.Check(err)
	ts.Defer(func() { os.RemoveAll(elsewhere.Root) })
	p.Trial.Snapshot, err = snapshot.Take(context.Background(), ws, elsewhere)
	ts.Check(err)
	for words := range slices.Chunk(args[1:], 3) {
		before, _ := os.ReadFile(ts.MkAbs(words[0]))
		p.Changes = append(p.Changes, change(words[0], string(before), unescape(ts, words[1]), unescape(ts, words[2])))
	}
	st, err := state.Open(ts.Getenv("COUNTERSIGN_STATE_DIR"), ws.Dir())
	ts.Check(err)
	pending := st.Pending()
	id, err := proposal.NewStore(pending).Put(p)
	ts.Check(err)
	// Files that are written together can get the same time.
	file, clock := filepath.Join(pending, id+".json"), ts.Value("clock").(*time.Time)
	*clock = clock.Add(time.Minute)
	ts.Check(os.Chtimes(file, *clock, *clock))
	ts.Setenv(args[0], proposal.ShortID(id))
	ts.Setenv(args[0]+"_FILE", file)
}

func change(path, before, old, replacement string) proposal.Change {
	c := proposal.Change{
		Path: path, Action: proposal.ActionEdit, Edits: []proposal.Edit{{Old: old, New: replacement}},
		Before: proposal.Hash([]byte(before)), After: proposal.Hash([]byte(strings.Replace(before, old, replacement, 1))),
	}
	if old == "" {
		c.Action, c.Before = proposal.ActionCreate, ""
	} else if replacement == "DELETE" {
		c.Action, c.After, c.Edits = proposal.ActionDelete, "", nil
	}
	return c
}
