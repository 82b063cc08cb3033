package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	singleToken = "single-token"
	oneLine     = "one-line"
	wrongTest   = "wrong-test"
)

func kinds() []string {
	return []string{singleToken, oneLine, "distant", "missing-logic", "two-file", wrongTest}
}

// A testCase is a folder with a broken project; fixtures/cases/README.md has
// the layout.
type testCase struct {
	Language    string   `json:"language"`
	Runner      string   `json:"runner"`
	Kind        string   `json:"kind"`
	SingleToken bool     `json:"single_token,omitempty"`
	Summary     string   `json:"summary"`
	Command     []string `json:"command"`
	Fix         []edit   `json:"fix"`
	Fault       *fault   `json:"fault,omitempty"` // injected cases only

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
	}
	_, err = c.fixed()
	return c, err
}

// A selection is the flags that choose cases.
type selection struct{ dir, name, kind, language string }

func (s *selection) register(flags *flag.FlagSet) {
	flags.StringVar(&s.dir, "cases", "fixtures/cases", "the `folder` of cases")
	flags.StringVar(&s.name, "name", "", "only cases whose name matches this `regexp`")
	flags.StringVar(&s.kind, "kind", "", "only these kinds, with commas between: "+strings.Join(kinds(), ", "))
	flags.StringVar(&s.language, "language", "", "only these languages, with commas between")
}

func (s *selection) load() ([]*testCase, error) {
	name, err := regexp.Compile(s.name)
	if err != nil {
		return nil, fmt.Errorf("-name: %w", err)
	}
	entries, err := os.ReadDir(s.dir)
	if err != nil {
		return nil, fmt.Errorf("%w: run this in the repository's root, or give -cases", err)
	}
	listed := func(list, item string) bool { return list == "" || slices.Contains(strings.Split(list, ","), item) }
	var cases []*testCase
	for _, entry := range entries {
		if !entry.IsDir() || !name.MatchString(entry.Name()) {
			continue
		}
		c, err := loadCase(filepath.Join(s.dir, entry.Name()))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", entry.Name(), err)
		}
		if listed(s.kind, c.Kind) && listed(s.language, c.Language) {
			cases = append(cases, c)
		}
	}
	if len(cases) == 0 {
		return nil, fmt.Errorf("no case in %s is selected: check -name, -kind and -language", s.dir)
	}
	return cases, nil
}

// runnable leaves out, by name, the selected cases whose toolchain is missing.
func (s *selection) runnable(log io.Writer) ([]*testCase, error) {
	cases, err := s.load()
	cases = slices.DeleteFunc(cases, func(c *testCase) bool {
		why := c.missing()
		if why != "" {
			fmt.Fprintf(log, "%s: skipped, because %s\n", c.name(), why)
		}
		return why != ""
	})
	if err == nil && len(cases) == 0 {
		err = errors.New("every selected case was skipped: install a toolchain named above")
	}
	return cases, err
}

// missing says what this machine lacks to run the case's tests, if anything.
func (c *testCase) missing() string {
	const unprepared = "its packages are missing: run scripts/prepare-cases.sh"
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
	return inTemp(func(dir string) error {
		project := filepath.Join(dir, "project")
		if err := os.CopyFS(project, os.DirFS(c.project())); err != nil {
			return err
		}
		return f(project, dir)
	})
}

// addHidden copies the hidden tests into a copy of the project.
func (c *testCase) addHidden(project string) error {
	return os.CopyFS(project, os.DirFS(filepath.Join(c.dir, "hidden")))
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
