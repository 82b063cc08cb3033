// Package refit reads a diff, and fits it or a proposal to the files as they now are.
//
// The lines that a patch changes may have moved, but their text must be exact: see
// Tolerance. It works in memory and writes nothing.
package refit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/draft/hunk"
	"countersign/workspace"
)

// A Fitted is a diff or a proposal, made into a draft of the files as they now are.
type Fitted struct {
	draft.Draft
	Notes []string // on what was left out, or was placed by less than its whole hunk

	ws        *workspace.Workspace
	conflicts []string
}

// A ConflictError says which parts of a patch do not fit, in a line for each of the first few.
type ConflictError struct{ Conflicts []string }

func (e *ConflictError) Error() string {
	return "the patch does not fit the files as they now are:\n" + listed(e.Conflicts)
}

// maxListed is how many conflicts or notes of one kind are shown.
const maxListed = hunk.MaxConflicts

func listed(lines []string) string {
	if len(lines) > maxListed {
		return strings.Join(lines[:maxListed], "\n") + "\nand more"
	}
	return strings.Join(lines, "\n")
}

func (f *Fitted) conflict(path string, err error) {
	for line := range strings.SplitSeq(err.Error(), "\n") {
		f.conflicts = append(f.conflicts, path+": "+line)
	}
}

func (f *Fitted) note(format string, args ...any) {
	f.Notes = append(f.Notes, fmt.Sprintf(format, args...))
}

func (f *Fitted) shouldStop(ctx context.Context) bool {
	return ctx.Err() != nil || len(f.conflicts) > maxListed
}

func (f *Fitted) result(ctx context.Context) (*Fitted, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if f.conflicts != nil {
		return nil, &ConflictError{f.conflicts}
	}
	return f, nil
}

// patched returns the bytes that hunks make of a file, and notes how they were placed.
func (f *Fitted) patched(ctx context.Context, file draft.File, hunks []hunk.Hunk) ([]byte, error) {
	result, err := fitBytes(ctx, file, hunks)
	if err != nil {
		return nil, err
	}
	if result.AlreadyApplied > 0 {
		f.note("%s already has %d of the patch's changes", file.Path, result.AlreadyApplied)
	}
	for _, line := range result.Unsure[:min(len(result.Unsure), maxListed)] {
		f.note("the lines round %s:%d are not all as the patch has them; check its place", file.Path, line)
	}
	if more := len(result.Unsure) - maxListed; more > 0 {
		f.note("check the places of %d more changes in %s too", more, file.Path)
	}
	return []byte(result.Text), nil
}

// Tolerance returns what a file may differ in from the one that some hunks were made for.
// The changed lines may have moved, lost their context or been changed already. Their own
// text must be exact.
func Tolerance(hunks []hunk.Hunk) hunk.Tolerance {
	tolerance := hunk.Tolerance{Position: hunk.NearStated, Context: true, Applied: true}
	if fromEnvelope(hunks) { // An envelope cannot say that a last line lacks its newline.
		tolerance.WhiteSpace = hunk.FinalNewline
	}
	return tolerance
}

func fromEnvelope(hunks []hunk.Hunk) bool { return len(hunks) > 0 && hunks[0].InOrder }

// fitBytes applies hunks to the bytes of a file. If they were made for another encoding or
// other line ends, it applies them to the clean text. Either way, the result's text is in
// the file's own encoding.
func fitBytes(ctx context.Context, file draft.File, hunks []hunk.Hunk) (hunk.Result, error) {
	isClean := string(file.After) == file.NewText
	// An envelope's lines are always clean. Those that it adds must take the file's line ends.
	if isClean || !fromEnvelope(hunks) {
		result, err := hunk.Apply(ctx, string(file.After), hunks, Tolerance(hunks))
		if err == nil {
			return result, nil
		}
		if isClean && !slices.ContainsFunc(hunks, needsCleaning) {
			return hunk.Result{}, err
		}
	}
	return fitCleanText(ctx, file, hunks)
}

func needsCleaning(h hunk.Hunk) bool { return strings.ContainsAny(h.OldText(), "\r\ufeff") }

func fitCleanText(ctx context.Context, file draft.File, hunks []hunk.Hunk) (hunk.Result, error) {
	var clean []hunk.Hunk
	for _, h := range hunks {
		clean = append(clean, h.Cleaned())
	}
	result, err := hunk.Apply(ctx, file.NewText, clean, Tolerance(clean))
	if err != nil {
		return hunk.Result{}, err
	}
	if !utf8.ValidString(result.Text) {
		return hunk.Result{}, errors.New("the patch's new lines are in another encoding than the file")
	}
	saved, err := workspace.Decode(file.After)
	if err != nil {
		return hunk.Result{}, err
	}
	encoded, err := saved.Rewrite(result.Text)
	result.Text = string(encoded)
	return result, err
}

func (f *Fitted) write(file draft.File, after []byte) (err error) {
	f.Draft, err = f.Overwrite(file, after)
	return err
}
