package apply

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"countersign/internal/state"
	"countersign/proposal"
	"countersign/workspace"
)

// tester is what testing.TB and *rapid.T share.
type tester interface {
	Helper()
	Fatal(...any)
	Fatalf(string, ...any)
	Cleanup(func())
}

// A bench is a workspace with its state folder. It is its own Observer.
type bench struct {
	t       tester
	dir     string
	state   state.Dir
	settled []Result
	notices []string
}

func (b *bench) Notice(text string) { b.notices = append(b.notices, text) }
func (b *bench) Settle(r Result)    { b.settled = append(b.settled, r) }

func must(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newBench(t tester, files map[string]string) *bench {
	t.Helper()
	top, err := os.MkdirTemp("", "apply")
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(top) })
	top, err = filepath.EvalSymlinks(top)
	must(t, err)
	b := &bench{t: t, dir: filepath.Join(top, "work")}
	must(t, os.Mkdir(b.dir, 0o755))
	for name, content := range files {
		b.write(name, content)
	}
	b.state, err = state.Open(filepath.Join(top, "state"), b.dir)
	must(t, err)
	return b
}

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }

func (b *bench) write(name, content string) {
	b.t.Helper()
	must(b.t, os.MkdirAll(filepath.Dir(b.path(name)), 0o755))
	must(b.t, os.WriteFile(b.path(name), []byte(content), 0o644))
}

func (b *bench) read(name string) string {
	b.t.Helper()
	data, err := os.ReadFile(b.path(name))
	must(b.t, err)
	return string(data)
}

// tree returns every entry of the workspace, with its mode and content.
func (b *bench) tree() map[string]string {
	b.t.Helper()
	tree := map[string]string{}
	must(b.t, fs.WalkDir(os.DirFS(b.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		must(b.t, err)
		info, err := entry.Info()
		must(b.t, err)
		if tree[name] = info.Mode().String(); info.Mode().IsRegular() {
			tree[name] += " " + b.read(name)
		}
		return nil
	}))
	return tree
}

func (b *bench) wantTree(want map[string]string, when string) {
	b.t.Helper()
	if got := b.tree(); !maps.Equal(got, want) {
		b.t.Fatalf("%s, the workspace is\n%q\nwant\n%q", when, got, want)
	}
}

type hook func(kind string, op func() error) error

// run is one run of the program, whose writes go through do. Without a hook
// they are only spared their flushes, which no test can observe.
func (b *bench) run(do hook, work func(*Writer) error) error {
	b.t.Helper()
	w, err := Open(context.Background(), b.dir, b.state, b)
	must(b.t, err)
	defer w.Close()
	if w.do = do; do == nil {
		w.do = unflushed
	}
	return work(w)
}

func unflushed(kind string, op func() error) error {
	if kind == "flush" {
		return nil
	}
	return op()
}

func (b *bench) verify(changes ...proposal.Change) ([]File, error) {
	b.t.Helper()
	ws, err := workspace.Open(b.dir)
	must(b.t, err)
	b.t.Cleanup(func() { ws.Close() })
	p := &proposal.Proposal{Trial: proposal.Trial{Verdict: proposal.NotTested}, Changes: changes}
	return Verify(ws, p, func(path string) string { return map[string]string{"guarded": "the test says so"}[path] })
}

func (b *bench) apply(do hook, id string, changes ...proposal.Change) error {
	b.t.Helper()
	files, err := b.verify(changes...)
	must(b.t, err)
	return b.run(do, func(w *Writer) error { _, err := w.Apply(context.Background(), id, files); return err })
}

func (b *bench) undo(do hook, id string) error {
	b.t.Helper()
	return b.run(do, func(w *Writer) error { _, err := w.Undo(context.Background(), id); return err })
}

func (b *bench) redo(do hook, id string) error {
	b.t.Helper()
	return b.run(do, func(w *Writer) error {
		_, err := w.Redo(context.Background(), id, func(string) string { return "" })
		return err
	})
}

func (b *bench) recover(do hook) (r *Recovery, err error) {
	b.t.Helper()
	err = b.run(do, func(w *Writer) error { r, err = w.Recover(); return err })
	return r, err
}

func (b *bench) undoable() (ids []string) {
	b.t.Helper()
	must(b.t, b.run(nil, func(w *Writer) (err error) { ids, err = w.Undoable(""); return err }))
	return ids
}

func (b *bench) wantNoJournal() {
	b.t.Helper()
	left, err := filepath.Glob(b.state.Path("journal*"))
	if must(b.t, err); len(left) > 0 {
		b.t.Fatalf("left behind: %v", left)
	}
}

func idOf(n int) string { return proposal.Hash(fmt.Append(nil, n)) }

func hashOf(s string) string { return proposal.Hash([]byte(s)) }

func edit(path, before, after string) proposal.Change {
	return proposal.Change{Path: path, Action: proposal.ActionEdit, Before: hashOf(before), After: hashOf(after), Edits: []proposal.Edit{{Old: before, New: after}}}
}

func create(path, content string) proposal.Change {
	return proposal.Change{Path: path, Action: proposal.ActionCreate, After: hashOf(content), Edits: []proposal.Edit{{New: content}}}
}

func remove(path, content string) proposal.Change {
	return proposal.Change{Path: path, Action: proposal.ActionDelete, Before: hashOf(content)}
}

// mixedBench returns a workspace and a change of every kind for it.
func mixedBench(t tester) (*bench, []proposal.Change) {
	b := newBench(t, map[string]string{"a.txt": "a\n", "lib/gone.sh": "gone\n", "lib/z.txt": "z\n", "bystander": "same\n"})
	must(t, os.Chmod(b.path("lib/gone.sh"), 0o750))
	must(t, os.Chmod(b.path("a.txt"), 0o600))
	return b, []proposal.Change{edit("a.txt", "a\n", "A\n"), remove("lib/gone.sh", "gone\n"), create("new/deep/n.txt", "n\n"), edit("lib/z.txt", "z\n", "Z\n")}
}

func needLink(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Skipf("cannot make links here: %v", err)
	}
}
