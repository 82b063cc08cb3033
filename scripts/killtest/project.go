package main

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"time"

	"countersign/proposal"
)

const files = proposal.MaxFiles

// A project is a workspace, and a proposal that edits, creates and deletes in it.
type project struct {
	approve, dir, state, patch string
	before, after              map[string]string // as tree gives them
	undone                     bool              // there is something to redo
}

func newProject(top, approve string) (*project, error) {
	p := &project{
		approve: approve,
		dir:     filepath.Join(top, "work"),
		state:   filepath.Join(top, "state"),
		patch:   filepath.Join(top, "patch.json"),
		before:  map[string]string{"./": ""},
		after:   map[string]string{"./": ""},
	}
	fix := proposal.Proposal{Trial: proposal.Trial{Verdict: proposal.NotTested}}
	for i := range files {
		change, before, after := nthChange(i)
		fix.Changes = append(fix.Changes, change)
		addFile(p.before, change.Path, before)
		addFile(p.after, change.Path, after)
		if before == "" {
			continue
		}
		file := filepath.Join(p.dir, change.Path)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			return nil, err
		}
		if err := os.WriteFile(file, []byte(before), 0o644); err != nil {
			return nil, err
		}
	}
	data, err := fix.Marshal()
	if err != nil {
		return nil, err
	}
	return p, os.WriteFile(p.patch, data, 0o644)
}

// nthChange returns a change with its file's text before and after, which is empty
// where there is no file. Of ten changes, one deletes and one creates.
func nthChange(n int) (change proposal.Change, before, after string) {
	change.Path = fmt.Sprintf("d%d/f%d", n%7, n)
	before = strings.Repeat(fmt.Sprintln("file", n), 200) + "old\n"
	after = strings.Replace(before, "old", "new", 1)
	switch n % 10 {
	case 3:
		change.Action = proposal.ActionDelete
		change.Before = proposal.Hash([]byte(before))
		return change, before, ""
	case 6:
		change.Action = proposal.ActionCreate
		change.Path = "new/" + change.Path
		change.After = proposal.Hash([]byte(after))
		change.Edits = []proposal.Edit{{New: after}}
		return change, "", after
	default:
		change.Action = proposal.ActionEdit
		change.Before = proposal.Hash([]byte(before))
		change.After = proposal.Hash([]byte(after))
		change.Edits = []proposal.Edit{{Old: "old", New: "new"}}
		return change, before, after
	}
}

// addFile puts a file and its folders in a tree, unless its content is empty.
func addFile(tree map[string]string, name, content string) {
	if content == "" {
		return
	}
	tree[name] = content
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		tree[dir+"/"] = ""
	}
}

// tree returns the content of each file. A folder is a name that ends in "/".
func (p *project) tree() (map[string]string, error) {
	tree := map[string]string{}
	return tree, fs.WalkDir(os.DirFS(p.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			tree[name+"/"] = ""
			return err
		}
		data, err := os.ReadFile(filepath.Join(p.dir, name))
		tree[name] = string(data)
		return err
	})
}

// countChanged returns how many files are new, gone or different in b.
func countChanged(a, b map[string]string) (n int) {
	both := maps.Clone(a)
	maps.Copy(both, b)
	for name := range both {
		if a[name] != b[name] {
			n++
		}
	}
	return n
}

// run runs approve, kills it if it outlasts limit, and returns its standard error.
func (p *project) run(limit time.Duration, args ...string) (said string, killed bool, err error) {
	var stderr strings.Builder
	cmd := exec.Command(p.approve, append([]string{"-C", p.dir, "--state-dir", p.state}, args...)...)
	cmd.Stderr = &stderr
	if err := cmd.Start(); err != nil {
		return "", false, err
	}
	timer := time.AfterFunc(limit, func() { _ = cmd.Process.Kill() }) // The process may have just ended.
	err = cmd.Wait()
	timeWasUp := !timer.Stop()
	said = stderr.String()
	switch {
	case err == nil:
		return said, false, nil
	case timeWasUp && !strings.Contains(said, "error:"):
		return said, true, nil
	default:
		return "", false, fmt.Errorf("approve %s: %w: %s", strings.Join(args, " "), err, said)
	}
}
