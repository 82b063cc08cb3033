package locate

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// A Change is a hunk that is known to have broken the goal: Old has become New,
// which is Count lines from Line on.
type Change struct {
	Path        string
	Line, Count int
	Old, New    string
}

// Place returns where the change is, as in "cart.ext:12-14".
func (c Change) Place() string {
	if c.Count > 1 {
		return fmt.Sprintf("%s:%d-%d", c.Path, c.Line, c.Line+c.Count-1)
	}
	return fmt.Sprintf("%s:%d", c.Path, c.Line)
}

func (p *project) markCulprit(ctx context.Context, changes []Change) {
	for _, c := range changes {
		f := p.load(ctx, c.Path)
		if f == nil {
			continue
		}
		for n := range changedLines(c.Line, c.Count) {
			if f.mayHoldCode(n) {
				f.lines[n].clues[broke] = 1
				f.sectionAt(n).clues[sectionBroke] = 1
				f.sectionAt(n).implicated = true
			}
		}
	}
}

// markMeant clears the functions that the user has changed on purpose, and blames the lines that call them.
func (p *project) markMeant(ctx context.Context, changes []Change) {
	var names []string
	for _, c := range changes {
		f := p.load(ctx, c.Path)
		if f == nil || !f.mayHoldCode(c.Line) {
			continue
		}
		first, last := c.Line, c.Line+c.Count-1
		if sec := f.sectionAt(c.Line); sec != nil {
			names = append(names, sec.defines...)
			first, last = sec.line, max(last, sec.endLine)
		}
		for n := first; n <= last && f.has(n); n++ {
			f.lines[n].meant = true
		}
	}
	for sec := range p.sections {
		for n, l := range sec.own {
			words := wordSet(sec.file.slice(n, n))
			if !l.meant && slices.ContainsFunc(names, func(name string) bool { return words[name] }) {
				l.clues[broke] = 1
				sec.clues[sectionBroke] = 1
				sec.implicated = true
			}
		}
	}
}

// Culprit shows the change that broke the goal as a diff, at a cost of at most budget.
// It is empty if none is known.
func (e *Evidence) Culprit(budget int) string {
	if len(e.culprit) == 0 {
		return ""
	}
	text := "This passed before the following change, which may have been meant, in part or whole:\n"
	if e.meant {
		text = "The following change is meant. Leave it, and bring what uses it up to date:\n"
	}
	each := (budget - cost(text)) / len(e.culprit)
	for _, c := range e.culprit {
		if heading := c.Place() + "\n"; each > 2*cost(heading) {
			text += heading + marked("-", c.Old, (each-cost(heading))/2) + marked("+", c.New, (each-cost(heading))/2)
		}
	}
	return text
}

func marked(sign, lines string, budget int) string {
	var text strings.Builder
	for line := range strings.Lines(lines) {
		text.WriteString(sign + strings.TrimSuffix(line, "\n") + "\n")
	}
	if cost(text.String()) <= budget {
		return text.String()
	}
	return clip(text.String(), budget-2) + "\n"
}
