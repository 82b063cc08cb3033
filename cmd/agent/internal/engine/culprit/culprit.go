// Package culprit finds the change that broke a goal, in any language.
//
// It looks for a recent version of the code with which the goal is met, and then for
// the fewest hunks since that must be undone to meet it. The tests stay as they are
// today. As an engine, it offers the undoing of those hunks.
package culprit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"countersign/cmd/agent/internal/code/history"
	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/locate"
	"countersign/workspace"
)

// An Outcome is how the goal fared with some changes undone.
type Outcome uint8

// The outcomes.
const (
	FailsAlike       Outcome = iota // with the same error as today
	FailsDifferently                // with a different error
	Passes
)

// Options say where to look, and how to try what is found.
type Options struct {
	Workspace *workspace.Workspace
	// Base is a draft that counts as a part of today's code.
	Base draft.Draft
	// Editable says which files may be put back. Tests are not among them.
	Editable func(path string) bool
	// Suspects and their Lines put the hunks in order, which saves runs. There need be none.
	Suspects []locate.Excerpt
	Lines    []locate.Line
	Try      func(context.Context, draft.Draft) (Outcome, error)
	// NarrowTime bounds the narrowing down of a version that meets the goal. 0 is no bound.
	NarrowTime time.Duration
}

// A Culprit is the hunks that broke the goal. Undoing all of them meets it, and undoing fewer does not.
type Culprit struct {
	Hunks []Hunk
	Undo  draft.Draft
	Runs  int // how often the goal was run to find it

	brokeOnlySome bool // other tests fail without it too
}

// A Hunk is one change, as lines of today's file.
type Hunk struct {
	locate.Change
	Commit history.Commit // the zero Commit if the change is not committed
	// Broke are the tests that pass once this hunk alone is undone, where Look has tried that.
	Broke []string

	undo         draft.Draft
	above, below string // the line on either side
}

var (
	// ErrOutOfTime is wrapped when the time runs out before the culprit is found.
	ErrOutOfTime = errors.New("there was no time to find which change broke it")
	// ErrIncomplete is wrapped when nothing was found, and a part of the history could not be tried.
	ErrIncomplete = errors.New("no change that broke it was found, but not all could be tried")
)

// notNarrowed is ErrOutOfTime, once a commit is known whose code meets the goal.
type notNarrowed struct{ goodCommit string }

func (e notNarrowed) Error() string {
	return fmt.Sprintf("the goal is met with the code of %s, but %v", e.goodCommit, ErrOutOfTime)
}

func (notNarrowed) Unwrap() error { return ErrOutOfTime }

// maxCommits is how many commits are tried: the last one, and the 64 before it.
const maxCommits = 65

type finder struct {
	Options
	repository *history.Repository
	commits    []history.Commit
	changed    []string // the files that have changed since the last commit
	known      map[string]Outcome
	runs       int
	goodCommit string // a commit whose code meets the goal, once one is known
	mostFiles  int    // the most files by which any version differed from today's
}

// Find returns nil if no recent version meets the goal. It ends as soon as ctx does,
// and takes a deadline of ctx for the end of its budget.
func Find(ctx context.Context, opts Options) (*Culprit, error) {
	f := &finder{Options: opts, repository: history.Open(ctx, opts.Workspace), known: map[string]Outcome{}}
	if f.repository == nil {
		return nil, nil
	}
	defer f.repository.Close()
	found, err := f.find(ctx)
	// Once ctx has ended git is gone, so nothing that was read since can be trusted.
	err = cmp.Or(ctx.Err(), err)
	switch {
	case errors.Is(err, context.DeadlineExceeded) && f.goodCommit != "":
		return nil, notNarrowed{f.goodCommit}
	case errors.Is(err, context.DeadlineExceeded):
		return nil, ErrOutOfTime
	case err != nil:
		return nil, err
	case found == nil:
		return nil, f.whyIncomplete()
	}
	return found, nil
}

func (f *finder) find(ctx context.Context) (*Culprit, error) {
	// Most of the time is kept for when there is something to narrow down.
	looking := ctx
	if deadline, bounded := ctx.Deadline(); bounded {
		var stop context.CancelFunc
		looking, stop = context.WithTimeout(ctx, time.Until(deadline)/3)
		defer stop()
	}
	if f.commits = f.repository.Commits(maxCommits); f.commits == nil {
		return nil, nil
	}
	age, hunks, err := f.findGoodVersion(looking, ctx)
	if err != nil || hunks == nil {
		return nil, err
	}
	f.goodCommit = f.commits[age].Short()
	if f.NarrowTime > 0 {
		var stop context.CancelFunc
		ctx, stop = context.WithTimeout(ctx, f.NarrowTime)
		defer stop()
	}
	if hunks, err = f.narrow(ctx, hunks); err != nil || hunks == nil {
		return nil, err
	}
	return f.describe(age, hunks), nil
}

// whyIncomplete returns nil if every recent version was tried as it was.
func (f *finder) whyIncomplete() error {
	gaps := slices.Clone(f.repository.Gaps())
	if f.repository.IsShallow(maxCommits) {
		gaps = append(gaps, `this shallow clone lacks older commits; "git fetch --deepen 64" gets them`)
	}
	if f.mostFiles > filesAtOnce {
		gaps = append(gaps, fmt.Sprintf("%d files have changed, and only %d were put back at a time", f.mostFiles, filesAtOnce))
	}
	if gaps == nil {
		return nil
	}
	return fmt.Errorf("%w: %s", ErrIncomplete, strings.Join(gaps, "; and "))
}

// try runs the goal with these hunks undone, unless that has been done.
func (f *finder) try(ctx context.Context, hunks []*hunk) (Outcome, error) {
	if err := ctx.Err(); err != nil {
		return FailsAlike, err
	}
	patch := f.undo(hunks)
	if patch.Key() == f.Base.Key() {
		return FailsAlike, nil
	}
	key := patch.Key()
	if outcome, known := f.known[key]; known {
		return outcome, nil
	}
	f.runs++
	outcome, err := f.Try(ctx, patch)
	f.known[key] = outcome
	return outcome, cmp.Or(ctx.Err(), err)
}

func (f *finder) describe(age int, hunks []*hunk) *Culprit {
	c := &Culprit{Undo: f.undo(hunks), Runs: f.runs}
	for _, h := range hunks {
		change := locate.Change{Path: h.file.Path, Line: h.New.Line, Count: h.New.Count, Old: h.oldText(), New: h.file.NewText[h.New.Start:h.New.End]}
		above := strings.TrimSpace(h.file.NewText[:h.New.Start])
		below, _, _ := strings.Cut(strings.TrimSpace(h.file.NewText[h.New.End:]), "\n")
		c.Hunks = append(c.Hunks, Hunk{
			Change: change, Commit: f.commitOf(h, age), undo: f.undo([]*hunk{h}),
			above: above[strings.LastIndexByte(above, '\n')+1:], below: below,
		})
	}
	slices.SortFunc(c.Hunks, func(a, b Hunk) int { return cmp.Or(strings.Compare(a.Path, b.Path), a.Line-b.Line) })
	return c
}

// Changes returns the hunks without their commits. It accepts a nil Culprit.
func (c *Culprit) Changes() (changes []locate.Change) {
	if c != nil {
		for _, h := range c.Hunks {
			changes = append(changes, h.Change)
		}
	}
	return changes
}

// String names the hunk, as in "cart.ext:12 (not committed)".
func (h Hunk) String() string { return (&Culprit{Hunks: []Hunk{h}}).String() }

// String names the hunks, as in "cart.ext:12 (not committed)".
func (c *Culprit) String() string {
	const most = 4
	var parts []string
	for i, h := range c.Hunks[:min(len(c.Hunks), most)] {
		part := h.Place()
		switch {
		case i+1 < min(len(c.Hunks), most) && c.Hunks[i+1].Commit == h.Commit:
		case h.Commit.ID == "":
			part += " (not committed)"
		default:
			part += fmt.Sprintf(" (commit %s, %.60q)", h.Commit.Short(), h.Commit.Subject)
		}
		parts = append(parts, part)
	}
	if len(c.Hunks) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(parts, ", "), len(c.Hunks)-most)
	}
	return strings.Join(parts, ", ")
}
