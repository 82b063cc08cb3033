// Package sandbox runs a command on a throw-away view of a workspace.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// Level is how strongly a run is confined.
type Level string

// The levels.
const (
	Namespaces Level = "namespaces"
	Landlock   Level = "landlock"
	Seatbelt   Level = "seatbelt"
	None       Level = "none"
)

// Options describe a workspace and what the user's config opens.
type Options struct {
	Workspace, StateDir, CacheDir    string
	Hidden                           func(path string) bool
	Level                            Level
	Read, Write, Env                 []string
	Network                          bool
	MemoryMiB, Processes, ScratchMiB int
}

// Sandbox runs jobs for one workspace.
type Sandbox struct{ opts Options }

// New returns a sandbox.
func New(opts Options) *Sandbox { return &Sandbox{opts} }

// Child handles the re-exec.
func Child([]string) (code int, ok bool) { return 0, false }

// Level returns the level in force.
func (s *Sandbox) Level() (Level, string) { return None, "only a scratch copy is built" }

// Blame names the setting that would help.
func (s *Sandbox) Blame(string) string { return "" }

// Close frees what the sandbox holds.
func (s *Sandbox) Close() error { return nil }

// Run runs a job.
func (s *Sandbox) Run(ctx context.Context, job Job) (Result, error) {
	dir, err := os.MkdirTemp("", "countersign")
	if err != nil {
		return Result{}, err
	}
	defer os.RemoveAll(dir)
	root, scratch := filepath.Join(dir, "root"), filepath.Join(dir, "scratch")
	err = errors.Join(os.CopyFS(root, os.DirFS(s.opts.Workspace)), os.Mkdir(scratch, 0o700))
	put := func(name string, b []byte) {
		err = errors.Join(err, os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, b, 0o644))
	}
	for _, f := range job.Patch {
		if f.Delete {
			err = errors.Join(err, os.Remove(filepath.Join(root, f.Path)))
		} else {
			put(filepath.Join(root, f.Path), f.Bytes)
		}
	}
	for name, b := range job.Helpers {
		put(filepath.Join(scratch, name), b)
	}
	if err != nil {
		return Result{}, err
	}
	r := strings.NewReplacer(Scratch, scratch, Root, root)
	expand := func(in []string) (out []string) {
		for _, s := range in {
			out = append(out, r.Replace(s))
		}
		return out
	}
	limited := ctx
	if job.Timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, job.Timeout)
		defer cancel()
	}
	argv, start := expand(job.Argv), time.Now()
	cmd := exec.CommandContext(limited, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = root, append(os.Environ(), expand(job.Env)...), time.Second
	cmd.Stdout, cmd.Stderr = job.Stdout, job.Stderr
	if err := cmd.Run(); ctx.Err() != nil {
		return Result{}, ctx.Err()
	} else if cmd.ProcessState == nil {
		return Result{}, fmt.Errorf("%w: %w", ErrNotFound, err)
	}
	res := Result{ExitCode: cmd.ProcessState.ExitCode(), TimedOut: limited.Err() != nil, Root: root, Files: map[string][]byte{}, Elapsed: time.Since(start)}
	key := strings.NewReplacer(scratch, Scratch, root, Root, `\`, "/")
	for _, glob := range expand(job.Collect) {
		names, _ := filepath.Glob(glob)
		for _, name := range names {
			res.Files[key.Replace(name)], _ = os.ReadFile(name)
		}
	}
	return res, nil
}
