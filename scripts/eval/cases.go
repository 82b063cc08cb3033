package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const (
	singleToken = "single-token"
	oneLine     = "one-line"
	wrongTest   = "wrong-test"
)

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
