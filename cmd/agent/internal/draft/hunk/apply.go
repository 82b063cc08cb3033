package hunk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/draft/linetext"
	"countersign/proposal"
)

// MaxConflicts is how many conflicts are worth showing. Apply stops at the one after,
// since each costs a pass over the text.
const MaxConflicts = 8

// A Result is a text with hunks applied, and an account of how they were placed.
type Result struct {
	Text string
	// AlreadyApplied counts the changes that the text had before.
	AlreadyApplied int
	// Unsure lists the lines of the changes that were placed without all of their context.
	Unsure []int
}

// Apply places each hunk in the text as it is given, and then makes all their changes.
// Its error has a line for each hunk that does not fit.
func Apply(ctx context.Context, text string, hunks []Hunk, tolerance Tolerance) (Result, error) {
	p := newPlacer(ctx, text, tolerance)
	var conflicts []error
	for _, h := range hunks {
		err := p.place(h)
		if ctx.Err() != nil {
			return Result{}, ctx.Err()
		}
		if err != nil {
			conflicts = append(conflicts, err)
		}
		if len(conflicts) > MaxConflicts {
			break
		}
	}
	if conflicts != nil {
		return Result{}, errors.Join(conflicts...)
	}
	patched, err := p.patchedText()
	if err != nil {
		return Result{}, err
	}
	if tolerance.WhiteSpace >= FinalNewline && text != "" {
		patched = linetext.EndedAs(text, patched)
	}
	return Result{Text: patched, AlreadyApplied: p.alreadyApplied, Unsure: p.unsure}, nil
}

// A placer finds the places of hunks in one text. It counts lines from 0.
type placer struct {
	lineIndex // of the lines as they are compared
	tolerance Tolerance
	text      string
	original  []string // the lines as the text has them
	offsets   []int    // where each line starts in the text, and where the last one ends

	drift   int // how far the latest hunk was from its stated line
	reached int // the line after the latest change

	placed         []placement
	alreadyApplied int
	unsure         []int
}

// A placement replaces the bytes of the text from start up to end.
type placement struct {
	start, end int
	lines      []string
}

func newPlacer(ctx context.Context, text string, tolerance Tolerance) *placer {
	if tolerance.WhiteSpace >= FinalNewline {
		text = linetext.Terminated(text)
	}
	p := &placer{tolerance: tolerance, text: text}
	if tolerance.PartialLines { // That search goes by bytes, and needs no lines.
		return p
	}
	p.original = linetext.Lines(text)
	p.offsets = make([]int, len(p.original)+1)
	for i, line := range p.original {
		p.offsets[i+1] = p.offsets[i] + len(line)
	}
	p.lineIndex = newLineIndex(ctx, p.compared(p.original))
	return p
}

// compared returns lines without the white space that may differ.
func (p *placer) compared(lines []string) []string {
	if p.tolerance.WhiteSpace == LineEdges {
		return linetext.Trimmed(lines)
	}
	return lines
}

// place looks for the whole hunk first, and for its single runs only if that fails.
func (p *placer) place(h Hunk) error {
	if p.tolerance.PartialLines {
		return p.placeByBytes(h)
	}
	if p.tolerance.WhiteSpace == LineEdges {
		h.Runs = []Run{{Removed: linetext.Split(h.OldText()), Added: linetext.Split(h.NewText())}}
	}
	before := p.compared(h.Before())
	if len(before) == 0 && p.tolerance.Position == NearStated {
		return p.insert(h)
	}
	at, err := p.locate(h, before)
	if err != nil {
		return err
	}
	if p.tolerance.Applied {
		applied, err := p.isApplied(h, at)
		if err != nil {
			return err
		}
		if applied {
			p.alreadyApplied++
			return nil
		}
	}
	if at == nowhere {
		return p.placeRuns(h)
	}
	if h.Line > 0 {
		p.drift = at - (h.Line - 1)
	}
	at += len(h.Runs[0].Above)
	for _, run := range h.Runs {
		p.put(at, run)
		p.reached = at + len(run.Removed)
		at = p.reached + len(run.Below)
	}
	return nil
}

// put records that a run's removed lines start at a line.
func (p *placer) put(at int, run Run) {
	end := at + len(run.Removed)
	lines := run.Added
	if p.tolerance.WhiteSpace == LineEdges {
		lines = reindent(p.original, p.original[at:end], run)
	}
	p.placed = append(p.placed, placement{p.offsets[at], p.offsets[end], lines})
}

// putUnsure is put for a run that was placed without all of its context.
func (p *placer) putUnsure(at int, run Run) {
	p.put(at, run)
	p.unsure = append(p.unsure, at+1)
}

// placeByBytes places a hunk whose old text may start or end within a line.
func (p *placer) placeByBytes(h Hunk) error {
	old := h.OldText()
	start, err := proposal.Locate([]byte(p.text), old)
	if err != nil {
		return err
	}
	p.placed = append(p.placed, placement{start, start + len(old), h.After()})
	return nil
}

func (p *placer) patchedText() (string, error) {
	slices.SortStableFunc(p.placed, func(a, b placement) int { return cmp.Compare(a.start, b.start) })
	var parts []string
	done := 0
	for _, change := range p.placed {
		if change.start < done {
			return "", fmt.Errorf("two hunks change line %d", strings.Count(p.text[:change.start], "\n")+1)
		}
		if change.start > done {
			parts = append(parts, p.text[done:change.start])
		}
		parts = append(parts, change.lines...)
		done = change.end
	}
	if done < len(p.text) {
		parts = append(parts, p.text[done:])
	}
	if !p.tolerance.PartialLines {
		if err := checkLineEnds(parts); err != nil {
			return "", err
		}
	}
	return strings.Join(parts, ""), nil
}

// checkLineEnds refuses parts of a text of which any but the last ends without a newline.
func checkLineEnds(parts []string) error {
	for _, part := range parts[:max(len(parts)-1, 0)] {
		if !strings.HasSuffix(part, "\n") {
			line := part[strings.LastIndexByte(part, '\n')+1:]
			return fmt.Errorf("%s has no line end, and would be joined to the next line", linetext.Quote(line))
		}
	}
	return nil
}
