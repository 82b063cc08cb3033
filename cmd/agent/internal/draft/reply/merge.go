// Package reply reads a model's reply, and turns it into a draft.
//
// It is the tolerant side of Countersign. It resolves a near miss when exactly one place
// fits, and otherwise says what to send instead. It works in memory and writes nothing.
//
// Blocks splits a reply, and Merge places the blocks. NewTest takes a new test from them
// instead. Replace makes the edit of one tool call.
package reply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/draft/advice"
	"countersign/internal/safetext"
	"countersign/workspace"
)

// A Place is some lines that a model was shown. With no lines, it is a file that
// the model may know of.
type Place struct {
	Path          string
	Line, EndLine int
}

// A Scope is where the blocks of a reply may belong.
type Scope struct {
	Workspace *workspace.Workspace
	Places    []Place // likeliest first
	Editable  func(path string) bool
	// FormCounts says that spacing, comments and quotes may be what has to change.
	FormCounts bool
}

// Merged is what a reply comes to.
type Merged struct {
	// Drafts are the ways to read the reply, the likelier first. The first keeps all that
	// the reply may not have meant to change. A second takes the reply at its word.
	Drafts []draft.Draft
	Kept   []Gap    // the gaps that the first draft fills with the old code
	Unused []string // each piece of code that is in no draft, and why
}

var (
	// ErrNoPlace means that no block of a reply stands for code in the workspace.
	ErrNoPlace = advice.With(errors.New("the reply has no code block with a function to fix"),
		"write the corrected function under its own name, and not the test")
	errOnlyCosmetic = advice.With(errors.New("the reply changes only spacing, comments or quotes"), "change what the code does")
)

// A merger works one reply into a draft.
type merger struct {
	Scope
	base           draft.Draft
	targets        []*target // likeliest first
	pieces         []*piece
	needed         set // the names that the placed code uses and does not define
	hunks, imports int // how many have been added so far
	unused         []string
}

// A piece is a block on its way to a place.
type piece struct {
	Block
	number int
	named  *target // the file that the reply names for it
	isEdit bool    // it is a diff, an envelope or a SEARCH/REPLACE block
	placed bool
	// These are set if the piece rewrites functions.
	outline  *outline
	rewrites []rewrite
	changing int // the index of the first rewrite that changes anything
}

// Merge works the blocks of a reply into base. A function replaces the one of the same
// name, and brings along what it needs. A diff or a SEARCH/REPLACE block is
// applied. Any other block replaces the lines that it is most like. Where two
// blocks rewrite the same code, the later wins.
//
// Merged.Unused is set even if there is an error.
func Merge(ctx context.Context, base draft.Draft, scope Scope, blocks []Block) (Merged, error) {
	if len(blocks) > maxBlocks {
		return Merged{}, advice.With(fmt.Errorf("the reply has over %d blocks of code", maxBlocks), "send the corrected function in one")
	}
	m := &merger{Scope: scope, base: base, needed: set{}}
	for _, place := range scope.Places {
		if t := m.open(place.Path); t != nil && place.Line > 0 {
			t.shown = append(t.shown, place)
		}
	}
	for i, block := range blocks {
		m.pieces = append(m.pieces, &piece{Block: block, number: i + 1, named: m.namedBy(block), isEdit: block.isEdit()})
	}
	if len(blocks) == 1 && blocks[0].isInWords {
		m.placeSentence(m.pieces[0])
		return m.readings(ctx)
	}
	for _, pass := range []func(context.Context, *piece) error{m.placeFunctions, m.noteEdit, m.placeFragment} {
		if err := m.eachUnplaced(ctx, pass); err != nil {
			return Merged{}, err
		}
	}
	if err := m.addDefinitions(ctx); err != nil {
		return Merged{}, err
	}
	for _, t := range m.targets {
		m.applySplices(t)
	}
	if err := m.eachUnplaced(ctx, m.applyEdit); err != nil {
		return Merged{}, err
	}
	merged, err := m.readings(ctx)
	merged.Unused = m.unused
	return merged, err
}

func (m *merger) eachUnplaced(ctx context.Context, do func(context.Context, *piece) error) error {
	for _, p := range m.pieces {
		if err := ctx.Err(); err != nil {
			return err
		}
		if p.placed {
			continue
		}
		if err := do(ctx, p); err != nil {
			return err
		}
	}
	return nil
}

// leaveOut notes that some code of a piece is not used.
func (m *merger) leaveOut(p *piece, code, why string) {
	const shown = 60
	first, _, _ := strings.Cut(strings.TrimSpace(code), "\n")
	m.unused = append(m.unused, fmt.Sprintf("`%s` in block %d, %s", safetext.Cut(first, shown), p.number, why))
}

// changes reports whether any block so far changes a file.
func (m *merger) changes() bool {
	return slices.ContainsFunc(m.targets, func(t *target) bool { return len(t.splices) > 0 }) ||
		slices.ContainsFunc(m.pieces, func(p *piece) bool { return p.isEdit })
}

// candidates returns the files that a piece may be for, the likeliest first.
func (m *merger) candidates(p *piece) []*target {
	all := slices.DeleteFunc(slices.Clone(m.targets), func(t *target) bool { return t == p.named || t.NewText == "" })
	// If files in two languages have a function of the same name, the fence's tag decides.
	if tagged := languageOf(p.Tag); tagged != nil {
		slices.SortStableFunc(all, func(a, b *target) int { return trueFirst(lang.Of(a.Path) == tagged, lang.Of(b.Path) == tagged) })
	}
	if p.named != nil && p.named.NewText != "" {
		all = slices.Insert(all, 0, p.named)
	}
	return all
}

// trueFirst orders what is true before what is not.
func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
