// Package locate ranks the code that may have made the tests fail, and writes
// the account of it that a model reads first.
//
// Each source of evidence has a file, and leaves clues on lines: stack frames,
// compiler errors, names, executed lines, messages, the user's hint, uncommitted
// changes and the change that broke the goal. rank.go weighs the clues.
// A test is never a suspect.
//
// The ranking is a guess. It resolves names by their spelling alone, reads a
// bounded part of the workspace, and passes over what it cannot read. It writes
// nothing, and the only program that it starts is git.
package locate

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/workspace"
)

// Options are what Gather knows besides the report.
type Options struct {
	Hint     string                 // the user's own words about the fault
	Editable func(path string) bool // nil accepts every file that is not a test
	// Patched holds, by path, the clean text of each file that the run had from
	// a draft and not from the workspace.
	Patched map[string]string
	// Passing is a sample of other tests that pass, with the lines that they ran.
	// They clear code of suspicion, and are no part of the account.
	Passing []testrun.Test
	Culprit []Change
	// Leads are lines at which some edit makes the tests pass. They are as suspect as a culprit.
	Leads []Change
	// Meant are changes that must stay. What calls them is suspect in their place.
	Meant []Change
	// Causes says what is known of why the tests fail. It leads the account.
	Causes string
}

// Line is a line of code that may be at fault.
type Line struct {
	File  *syntax.File
	Line  int
	Score float64 // in (0,1]: its odds, against the likeliest line's
	// Checked says that the failure shows what its function returned, and what it should have.
	Checked bool
}

// Excerpt is a function, or some lines outside any.
type Excerpt struct {
	Path, Name    string // Name is that of the function or constant, and may be empty
	Line, EndLine int
	Cut           bool    // Brief showed only parts of it
	Share         float64 // of all suspicion, from 0 to 1
}

// Evidence is a ranking of the code behind one report. It is safe for concurrent use.
type Evidence struct {
	account  *account
	suspects []*section               // best first
	unused   func() map[*section]bool // it reads every file, so it waits until a model is to be asked
	culprit  []Change
	meant    bool // the culprit is to stay
	causes   string
	// TooLarge lists the files that the failure leads to, but that were too large to read.
	TooLarge []string
}

// Gather ranks the workspace's code by what the report shows. If ctx ends, the
// ranking rests on what has been read so far.
func Gather(ctx context.Context, ws *workspace.Workspace, report *testrun.Report, opts Options) *Evidence {
	p := newProject(ws, report, opts)
	p.markCulprit(ctx, slices.Concat(opts.Culprit, opts.Leads))
	covered := p.mark(ctx, opts.Hint)
	p.markMeant(ctx, opts.Meant)
	weights := clueWeights(covered)
	p.markChanges(ctx, p.rank(weights))
	e := &Evidence{account: p.newAccount(ctx), suspects: p.rank(weights), unused: sync.OnceValue(p.unusedSections), culprit: opts.Culprit, causes: opts.Causes, TooLarge: p.finder.tooLarge}
	if opts.Meant != nil {
		e.culprit = slices.DeleteFunc(slices.Clone(opts.Meant), func(c Change) bool { return c.Old+c.New == "" })
		e.meant = true
	}
	return e
}

// mark leaves the clues that need no ranking, and reports whether executed lines are among them.
func (p *project) mark(ctx context.Context, hint string) (covered bool) {
	p.dropDetached(ctx)
	p.markErrors(ctx)
	p.markFrames(ctx)
	p.loadTests(ctx)
	p.markHint(ctx, hint)
	c := p.newCoverage(ctx)
	p.followNames(ctx)
	p.loadIfEmpty(ctx)
	p.markHintedNames(hint) // in the files that have been loaded since
	if c != nil {
		p.markCoverage(c)
	}
	p.markBuilders()
	p.markSteps(ctx)
	p.markSubject(ctx)
	p.markMessages()
	p.markShapes()
	return c != nil
}

// Lines returns the editable lines in the languages that are known, likeliest first.
func (e *Evidence) Lines() []Line {
	var lines []Line
	for i, sec := range e.suspects {
		const mostChecked = 8
		checked := i < mostChecked && e.isChecked(sec)
		for n, l := range sec.own {
			if l.score > 0 && sec.file.src != nil {
				lines = append(lines, Line{sec.file.src, n, l.score, checked})
			}
		}
	}
	slices.SortStableFunc(lines, func(a, b Line) int { return cmp.Compare(b.Score, a.Score) })
	return lines
}

// Suspects returns all that is ranked, best first.
func (e *Evidence) Suspects() []Excerpt {
	all := make([]Excerpt, len(e.suspects))
	for i, sec := range e.suspects {
		all[i] = sec.excerpt()
	}
	return all
}

func (sec *section) excerpt() Excerpt {
	return Excerpt{Path: sec.file.path, Name: sec.name, Line: sec.line, EndLine: sec.endLine, Share: sec.share}
}

// Leads reports whether the first suspect is clearly the likeliest.
func (e *Evidence) Leads() bool {
	const clearShare = 0.8
	return len(e.suspects) > 0 && e.suspects[0].share >= clearShare
}

// FailingTest returns the test whose code the account shows, if it shows one.
func (e *Evidence) FailingTest() (_ Excerpt, isShown bool) {
	if test := e.account.shown.test; test != nil {
		return test.excerpt(), true
	}
	return Excerpt{}, false
}
