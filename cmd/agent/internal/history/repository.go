// Package history reads the commits of the git repository that holds a workspace.
//
// The repository may be a stranger's, and its config can name programs. So the only
// command that is ever started is "git cat-file", which runs no filter or hook and
// writes nothing. Whatever cannot be read is taken not to be there.
package history

import (
	"bufio"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"countersign/workspace"
)

// A Repository is not safe for concurrent use.
type Repository struct {
	ws      *workspace.Workspace
	top     string // the folder that has ".git"
	cmd     *exec.Cmd
	stop    context.CancelFunc
	names   io.Writer
	objects *bufio.Reader
}

// Top returns the folder that has the workspace's ".git", or "".
func Top(ws *workspace.Workspace) string {
	for top := ws.Dir(); ; top = filepath.Dir(top) {
		if _, err := os.Lstat(filepath.Join(top, ".git")); err == nil {
			return top
		}
		if filepath.Dir(top) == top {
			return ""
		}
	}
}

// Open returns nil if there is no repository, or no git outside it. Once ctx has
// ended, nothing more is found.
func Open(ctx context.Context, ws *workspace.Workspace) *Repository {
	top := Top(ws)
	if top == "" {
		return nil
	}
	git, err := exec.LookPath("git")
	if err != nil || holds(top, filepath.Dir(git)) || holds(top, git) {
		return nil
	}
	ctx, stop := context.WithCancel(ctx)
	r := &Repository{ws: ws, top: top, cmd: catFile(ctx, git, ws.Dir()), stop: stop}
	r.names, err = r.cmd.StdinPipe()
	objects, outErr := r.cmd.StdoutPipe()
	if err != nil || outErr != nil || r.cmd.Start() != nil {
		stop()
		return nil
	}
	r.objects = bufio.NewReader(objects)
	return r
}

// catFile guards against the one thing that cat-file may start: the fetch of a
// missing object, which older versions cannot be told to skip. The only protocol
// allowed is one whose name no config can have foreseen.
func catFile(ctx context.Context, git, dir string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, git, "-C", dir, "--no-pager",
		"-c", "core.fsmonitor=", "-c", "core.hooksPath="+os.DevNull, "cat-file", "--batch")
	cmd.Dir, cmd.WaitDelay = filepath.Dir(git), time.Second
	cmd.Env = append(
		slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(strings.ToUpper(v), "GIT_") }),
		"PATH="+filepath.Dir(git), "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL="+rand.Text(), "GIT_TERMINAL_PROMPT=0")
	return cmd
}

// holds reports whether name, with its links followed, is dir or lies in it. In
// doubt it does.
func holds(dir, name string) bool {
	outer, err := os.Stat(dir)
	name, linkErr := filepath.EvalSymlinks(name)
	if err != nil || linkErr != nil || !filepath.IsAbs(name) {
		return true
	}
	for ; ; name = filepath.Dir(name) {
		if info, err := os.Stat(name); err != nil || os.SameFile(outer, info) {
			return true
		}
		if filepath.Dir(name) == name {
			return false
		}
	}
}

// Close ends git.
func (r *Repository) Close() {
	r.stop()
	_ = r.cmd.Wait() // what was read is all that is wanted
}

// An object is one of git's. The zero object is one that was not found.
type object struct {
	id, kind string
	data     []byte // nil if it is too large
}

func (r *Repository) read(name string) (o object) {
	if strings.ContainsAny(name, "\r\n") {
		return o
	}
	fmt.Fprintln(r.names, name)
	header, _ := r.objects.ReadString('\n')
	var size int64
	if _, err := fmt.Sscanf(header, "%s %s %d\n", &o.id, &o.kind, &size); err != nil || size < 0 || strings.HasSuffix(header, " missing\n") {
		return object{}
	}
	if size > workspace.MaxFileSize {
		_, _ = io.CopyN(io.Discard, r.objects, size+1) // the next read meets any error again
		return o
	}
	o.data = make([]byte, size+1) // and a newline
	if _, err := io.ReadFull(r.objects, o.data); err != nil {
		return object{}
	}
	o.data = o.data[:size]
	return o
}

// Text returns a file's clean text at a commit, such as "HEAD". It reports whether
// the file is there, and whether it may be shown.
func (r *Repository) Text(commit, path string) (text string, exists, mayShow bool) {
	v := r.at(commit+":./", path)
	return v.text, v.exists, v.exists && !v.withheld
}

// A Commit is known by its ID. Its subject is the repository's own text, and not to be trusted.
type Commit struct{ ID, Subject string }

// Short returns the ID as people write it.
func (c Commit) Short() string { return c.ID[:min(len(c.ID), 7)] }

// Commits returns the last n at most, the latest first. At a merge it follows the first parent.
func (r *Repository) Commits(n int) (commits []Commit) {
	for next := "HEAD"; len(commits) < n; {
		o := r.read(next)
		if o.kind != "commit" {
			break
		}
		header, message, _ := strings.Cut(string(o.data), "\n\n")
		subject, _, _ := strings.Cut(message, "\n")
		commits = append(commits, Commit{o.id, subject})
		_, parents, _ := strings.Cut(header, "\nparent ")
		next, _, _ = strings.Cut(parents, "\n")
	}
	return commits
}
