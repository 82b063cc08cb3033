package main

import (
	"errors"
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
	p := &project{approve: approve, dir: filepath.Join(top, "work"), state: filepath.Join(top, "state"), patch: filepath.Join(top, "patch.json")}
	fix := proposal.Proposal{Trial: proposal.Trial{Verdict: proposal.NotTested}}
	written := map[string]string{}
	for i := range files {
		before := strings.Repeat(fmt.Sprintln("file", i), 200) + "old\n"
		after := strings.Replace(before, "old", "new", 1)
		c := proposal.Change{Path: fmt.Sprintf("d%d/f%d", i%7, i), Action: proposal.ActionEdit, Edits: []proposal.Edit{{Old: "old", New: "new"}},
			Before: proposal.Hash([]byte(before)), After: proposal.Hash([]byte(after))}
		switch i % 10 {
		case 3:
			c.Action, c.After, c.Edits, after = proposal.ActionDelete, "", nil, ""
		case 6:
			c.Path, c.Action, c.Before, c.Edits = "new/"+c.Path, proposal.ActionCreate, "", []proposal.Edit{{New: after}}
		}
		fix.Changes, written[c.Path] = append(fix.Changes, c), after
		if file := filepath.Join(p.dir, c.Path); c.Before != "" {
			if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(before), 0o644)); err != nil {
				return nil, err
			}
		}
	}
	data, err := fix.Marshal()
	if err != nil {
		return nil, err
	}
	if p.before, err = p.tree(); err != nil {
		return nil, err
	}
	p.after = maps.Clone(p.before)
	for name, content := range written {
		if p.after[name] = content; content == "" {
			delete(p.after, name)
		}
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			p.after[dir+"/"] = ""
		}
	}
	return p, os.WriteFile(p.patch, data, 0o644)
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
	timer := time.AfterFunc(limit, func() { _ = cmd.Process.Kill() }) // it may have just ended
	err = cmd.Wait()
	if killed = !timer.Stop() && err != nil && !strings.Contains(stderr.String(), "error:"); err != nil && !killed {
		return "", false, fmt.Errorf("approve %s: %w: %s", strings.Join(args, " "), err, &stderr)
	}
	return stderr.String(), killed, nil
}
