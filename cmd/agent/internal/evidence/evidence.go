// Package evidence ranks the code that may have made the tests fail, and writes
// the account of it that a model reads first.
package evidence

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"countersign/cmd/agent/internal/runner"
	"countersign/cmd/agent/internal/source"
	"countersign/internal/pathkind"
	"countersign/workspace"
)

// Options are what Gather knows besides the report.
type Options struct {
	Hint     string                 // the user's own words about the fault
	Editable func(path string) bool // nil accepts every file that is not a test
}

// Line is a line of code that may be at fault.
type Line struct {
	File  *source.File
	Line  int
	Score float64 // in (0,1]; the likeliest line has 1
}

// Excerpt is a function, or a run of lines outside any.
type Excerpt struct {
	Path, Name    string
	Line, EndLine int
}

// Evidence is a ranking of the code behind one report.
type Evidence struct {
	report *runner.Report
	lines  []Line
}

// Gather ranks the workspace's code by what the report shows.
func Gather(_ context.Context, ws *workspace.Workspace, report *runner.Report, opts Options) *Evidence {
	places := slices.Clone(report.Places)
	for _, t := range report.Failures() {
		places = append(places, t.Frames...)
		for path, lines := range t.Lines {
			for _, line := range lines {
				places = append(places, runner.Place{Path: path, Line: line})
			}
		}
	}
	e := &Evidence{report: report}
	files, seen := map[string]*source.File{}, map[runner.Place]bool{}
	for _, p := range places {
		if seen[p] || pathkind.IsTest(p.Path) || opts.Editable != nil && !opts.Editable(p.Path) {
			continue
		}
		seen[p] = true
		if files[p.Path] == nil {
			if f, err := ws.Read(p.Path); err == nil {
				if text, err := workspace.Decode(f.Bytes); err == nil {
					files[p.Path] = source.Parse(p.Path, text.String())
				}
			}
		}
		if f := files[p.Path]; f != nil {
			e.lines = append(e.lines, Line{f, p.Line, 1 / float64(1+len(e.lines))})
		}
	}
	return e
}

// Lines returns the editable lines, likeliest first.
func (e *Evidence) Lines() []Line { return e.lines }

// Suspects returns all ranked functions, best first.
func (e *Evidence) Suspects() []Excerpt {
	var all []Excerpt
	for _, l := range e.lines {
		if fn := l.File.FuncAt(l.Line); fn != nil {
			if x := (Excerpt{l.File.Path, fn.Name, fn.Line, fn.EndLine}); !slices.Contains(all, x) {
				all = append(all, x)
			}
		}
	}
	return all
}

// Brief returns at most budget bytes: the failure and the top suspects.
func (e *Evidence) Brief(budget, page int) (text string, shown []Excerpt) {
	text = e.report.Text(budget / 4)
	for _, l := range e.lines {
		fn := l.File.FuncAt(l.Line)
		if fn == nil || page > 0 {
			continue
		}
		x := Excerpt{l.File.Path, fn.Name, fn.Line, fn.EndLine}
		part := fmt.Sprintf("\n\n%s, %s:\n```\n%s```", x.Path, cmp.Or(x.Name, "top level"), l.File.Text[fn.Start:fn.End])
		if !slices.Contains(shown, x) && len(text)+len(part) <= budget {
			text, shown = text+part, append(shown, x)
		}
	}
	return text, shown
}
