// Package cases reads folders of broken projects whose fixes are known, in the layout of fixtures/cases.
package cases

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// A Case is the part of a case.json that fitting needs.
type Case struct {
	Name    string `json:"-"`
	Project string `json:"-"` // the folder of the broken code
	Kind    string
	Fix     []Edit
	Fault   struct { // set if the fault was injected
		Path string
		Line int
	}
	Real struct { // set if the fault comes from a package's history
		Goal, Path   string
		ChangedLines []int `json:"changed_lines"`
	}
}

// An Edit replaces a text that occurs once in a file.
type Edit struct {
	Path string
	Old  string `json:"old_text"`
	New  string `json:"new_text"`
}

// Read returns the cases of a folder. It leaves out those whose fault is in a test.
func Read(folder string) ([]Case, error) {
	manifests, _ := filepath.Glob(filepath.Join(folder, "*", "case.json"))
	if manifests == nil {
		return nil, fmt.Errorf("%s has no cases; docs/weights.md says how to make them", folder)
	}
	var all []Case
	for _, manifest := range manifests {
		data, err := os.ReadFile(manifest)
		if err != nil {
			return nil, err
		}
		dir := filepath.Dir(manifest)
		c := Case{Name: filepath.Base(dir), Project: filepath.Join(dir, "project")}
		if err := json.Unmarshal(data, &c); err != nil {
			return nil, fmt.Errorf("%s: %w", manifest, err)
		}
		if c.Kind != "wrong-test" {
			all = append(all, c)
		}
	}
	return all, nil
}

// Find returns the broken text of an edit's file, and the offset of the edit's old text in it.
func (c Case) Find(e Edit) (text string, offset int, err error) {
	data, err := os.ReadFile(filepath.Join(c.Project, e.Path))
	if err != nil {
		return "", 0, err
	}
	offset = strings.Index(string(data), e.Old)
	if offset < 0 {
		return "", 0, fmt.Errorf("%s of %s lacks the text that its fix replaces", e.Path, c.Name)
	}
	return string(data), offset, nil
}

// FaultyLines returns the lines that the fix must change. Of a fix with several edits, it takes the first.
func (c Case) FaultyLines() (path string, lines []int, err error) {
	switch {
	case c.Real.Path != "":
		return c.Real.Path, c.Real.ChangedLines, nil
	case c.Fault.Path != "":
		return c.Fault.Path, []int{c.Fault.Line}, nil
	case len(c.Fix) == 0:
		return "", nil, fmt.Errorf("%s has no fix", c.Name)
	}
	edit := c.Fix[0]
	text, offset, err := c.Find(edit)
	if err != nil {
		return "", nil, err
	}
	first := 1 + strings.Count(text[:offset], "\n")
	for i := range 1 + strings.Count(strings.TrimSuffix(edit.Old, "\n"), "\n") {
		lines = append(lines, first+i)
	}
	return edit.Path, lines, nil
}
