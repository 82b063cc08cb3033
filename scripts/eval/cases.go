package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const (
	singleToken = "single-token"
	oneLine     = "one-line"
	wrongTest   = "wrong-test"
	realKind    = "real"
)

func kinds() []string {
	return []string{singleToken, oneLine, "distant", "missing-logic", "two-file", wrongTest, realKind}
}

// A testCase is a folder with a broken project; fixtures/cases/README.md has
// the layout.
type testCase struct {
	Language    string     `json:"language"`
	Runner      string     `json:"runner"`
	Kind        string     `json:"kind"`
	SingleToken bool       `json:"single_token,omitempty"`
	Summary     string     `json:"summary"`
	Command     []string   `json:"command"`
	Fix         []edit     `json:"fix"`
	Fault       *fault     `json:"fault,omitempty"` // injected cases only
	Real        *realFault `json:"real,omitempty"`

	dir string
}

type edit struct {
	Path    string `json:"path"`
	OldText string `json:"old_text"`
	NewText string `json:"new_text"`
}

type fault struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	Kind string `json:"kind"`
	Goal string `json:"goal,omitempty"` // a test that it turns red, if others are red without it
}

func (c *testCase) name() string    { return filepath.Base(c.dir) }
func (c *testCase) project() string { return filepath.Join(c.dir, "project") }

func loadCase(dir string) (*testCase, error) {
	b, err := os.ReadFile(filepath.Join(dir, "case.json"))
	if err != nil {
		return nil, err
	}
	c := &testCase{dir: dir}
	decoder := json.NewDecoder(bytes.NewReader(b))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(c); err != nil {
		return nil, err
	}
	switch {
	case !slices.Contains(kinds(), c.Kind):
		return nil, fmt.Errorf("unknown kind %q: use one of %s", c.Kind, strings.Join(kinds(), ", "))
	case len(c.Command) == 0 || len(c.Fix) == 0:
		return nil, errors.New("case.json needs a command and a fix")
	case (c.Kind == realKind) != (c.Real != nil):
		return nil, errors.New("the kind real and the key real go together")
	}
	_, err = c.fixed()
	return c, err
}

// missing says what this machine lacks to run the case's tests, if anything.
func (c *testCase) missing() string {
	const unprepared = "its packages are missing: run scripts/prepare-cases.sh"
	if exists(filepath.Join(c.project(), c.Command[0])) { // the case's own environment
		return ""
	}
	if _, err := exec.LookPath(c.Command[0]); err != nil {
		return c.Command[0] + " is not installed"
	}
	switch c.Runner {
	case "pytest":
		if exec.Command(c.Command[0], "-c", "import pytest").Run() != nil {
			return "pytest is not installed"
		}
	case "jest", "vitest":
		if !exists(filepath.Join(c.project(), "node_modules")) {
			return unprepared
		}
	case "maven":
		if home, err := os.UserHomeDir(); err != nil || !exists(filepath.Join(home, ".m2/repository/.countersign-cases")) {
			return unprepared
		}
	}
	return ""
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// inCopy calls f with a copy of the case's project, and a private folder that
// is not inside it.
func (c *testCase) inCopy(f func(project, private string) error) error {
	return inTemp(func(dir string) error { return c.copyTo(dir, f) })
}

// inFixedCopy is inCopy at the same path each time, since a path in a request is
// part of its key. The path hides the case's name, which can tell the fault.
func (c *testCase) inFixedCopy(ctx context.Context, f func(project, private string) error) error {
	dir := filepath.Join(os.TempDir(), "countersign-eval-"+hash(c.name())[:8])
	lock := flock.New(dir + ".lock")
	if _, err := lock.TryLockContext(ctx, time.Second); err != nil {
		return err
	}
	defer lock.Close()
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	return c.copyTo(dir, f)
}

func (c *testCase) copyTo(dir string, f func(project, private string) error) error {
	project := filepath.Join(dir, "project")
	if err := os.CopyFS(project, os.DirFS(c.project())); err != nil {
		return err
	}
	return f(project, dir)
}

// addHidden copies the hidden tests over a copy of the project.
func (c *testCase) addHidden(project string) error {
	return overwrite(project, filepath.Join(c.dir, "hidden"), func(string) bool { return true })
}

// overwrite copies the chosen files of one folder into another, dependencies apart.
func overwrite(to, from string, chosen func(path string) bool) error {
	paths, err := ownFiles(from)
	if err != nil {
		return err
	}
	files := map[string]string{}
	for _, path := range filter(paths, chosen) {
		b, err := os.ReadFile(filepath.Join(from, path))
		if err != nil {
			return err
		}
		files[path] = string(b)
	}
	return writeFiles(to, files)
}

func dependencyFolders() []string { return []string{".venv", "node_modules", "target"} }

// ownFiles lists a project's files, without what it depends on or builds.
func ownFiles(dir string) (paths []string, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains(dependencyFolders(), path):
			return fs.SkipDir
		case entry.Type().IsRegular():
			paths = append(paths, path)
		}
		return nil
	})
	return paths, err
}

// once reports whether part occurs exactly once in text, overlaps counted.
func once(text, part string) bool {
	i := strings.Index(text, part)
	return i >= 0 && i == strings.LastIndex(text, part)
}

// fixed returns the text of each file that the case's fix changes, as it is
// after the fix.
func (c *testCase) fixed() (map[string]string, error) {
	files := map[string]string{}
	for _, e := range c.Fix {
		text, ok := files[e.Path]
		if !ok {
			b, err := os.ReadFile(filepath.Join(c.project(), e.Path))
			if err != nil {
				return nil, err
			}
			text = string(b)
		}
		if !once(text, e.OldText) {
			return nil, fmt.Errorf("old_text must occur exactly once in %s: %q", e.Path, e.OldText)
		}
		files[e.Path] = strings.Replace(text, e.OldText, e.NewText, 1)
	}
	return files, nil
}

func (c *testCase) applyFix(project string) error {
	fixed, err := c.fixed()
	if err != nil {
		return err
	}
	return writeFiles(project, fixed)
}

func writeFiles(dir string, files map[string]string) error {
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}
