// Package hunk places changed lines in a text. A diff, a proposal's edit and a model's
// edit all become a Hunk, and Apply places it. A Tolerance says how far the text may
// differ from what the hunk expects.
//
// It reads no format, knows no language and opens no file.
package hunk

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/draft/linetext"
)

// A Hunk is one or more nearby changes to a text, with the unchanged lines round them.
// Each line includes its newline, if it has one.
type Hunk struct {
	Runs []Run

	// The other fields are what the patch says of the hunk's position.

	// IsNumbered says that the patch gives Line.
	IsNumbered bool
	// Line is where the hunk starts in the text that it was made for, counted from 1.
	// For a hunk with no old lines, it is the line above the new ones.
	Line int
	// EndsFile says that the hunk was at the end of that text.
	EndsFile bool
	// InOrder says that the hunk lies below the one before it.
	InOrder bool
	// Headings are lines that stand somewhere above the hunk, the outermost first.
	Headings []string
}

// A Run is one change: the lines that it removes and adds, and the context on either
// side. The context between two runs of a hunk belongs to both.
type Run struct{ Above, Removed, Added, Below []string }

// Replacing returns the hunk that turns one text into another, with no context.
func Replacing(old, replacement string) Hunk {
	return Hunk{Runs: []Run{{Removed: linetext.Lines(old), Added: linetext.Lines(replacement)}}}
}

// Keep appends a line of context.
func (h *Hunk) Keep(line string) {
	if run := h.lastRun(); run.changes() {
		run.Below = append(run.Below, line)
	} else {
		run.Above = append(run.Above, line)
	}
}

// Remove appends a line that only the old text has.
func (h *Hunk) Remove(line string) {
	run := h.runToChange()
	run.Removed = append(run.Removed, line)
}

// Add appends a line that only the new text has.
func (h *Hunk) Add(line string) {
	run := h.runToChange()
	run.Added = append(run.Added, line)
}

func (h *Hunk) lastRun() *Run {
	if len(h.Runs) == 0 {
		h.Runs = []Run{{}}
	}
	return &h.Runs[len(h.Runs)-1]
}

// runToChange starts a new run if context has ended the last one.
func (h *Hunk) runToChange() *Run {
	if context := h.lastRun().Below; context != nil {
		h.Runs = append(h.Runs, Run{Above: context})
	}
	return h.lastRun()
}

func (r Run) changes() bool { return len(r.Removed)+len(r.Added) > 0 }

// Changes reports whether the hunk removes or adds any line.
func (h Hunk) Changes() bool { return slices.ContainsFunc(h.Runs, Run.changes) }

// HasContextAbove reports whether the hunk starts with an unchanged line.
func (h Hunk) HasContextAbove() bool { return h.Runs[0].Above != nil }

// HasContextBelow reports whether the hunk ends with an unchanged line.
func (h Hunk) HasContextBelow() bool { return h.Runs[len(h.Runs)-1].Below != nil }

// Before returns the lines that the hunk expects, context included.
func (h Hunk) Before() []string { return h.side(func(r Run) []string { return r.Removed }) }

// After returns the lines that the hunk leaves, context included.
func (h Hunk) After() []string { return h.side(func(r Run) []string { return r.Added }) }

// OldText is Before as one string.
func (h Hunk) OldText() string { return strings.Join(h.Before(), "") }

// NewText is After as one string.
func (h Hunk) NewText() string { return strings.Join(h.After(), "") }

func (h Hunk) side(changed func(Run) []string) []string {
	if len(h.Runs) == 0 {
		return nil
	}
	lines := slices.Clone(h.Runs[0].Above)
	for _, run := range h.Runs {
		lines = append(lines, changed(run)...)
		lines = append(lines, run.Below...)
	}
	return lines
}

// Cleaned returns the hunk for a file's clean text, which has no CRLF and no byte order mark.
func (h Hunk) Cleaned() Hunk {
	clean := func(lines []string) (all []string) {
		for _, line := range lines {
			all = append(all, strings.ReplaceAll(strings.TrimPrefix(line, "\ufeff"), "\r\n", "\n"))
		}
		return all
	}
	var runs []Run
	for _, r := range h.Runs {
		runs = append(runs, Run{clean(r.Above), clean(r.Removed), clean(r.Added), clean(r.Below)})
	}
	h.Runs = runs
	return h
}
