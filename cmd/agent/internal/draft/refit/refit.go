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
// Only exact text counts, though it may have moved.
type Fitted struct {
	draft.Draft
	Notes []string // on what was left out, or was placed by less than its whole hunk

	ws        *workspace.Workspace
	conflicts []string
}

// A ConflictError has a line for each of the first parts of a patch that do not fit.
type ConflictError struct{ Conflicts []string }

func (e *ConflictError) Error() string {
	return "the patch does not fit the files as they now are:\n" + listed(e.Conflicts)
}

func listed(lines []string) string {
	if len(lines) > hunk.MaxListed {
		return strings.Join(lines[:hunk.MaxListed], "\n") + "\nand more"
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
	return ctx.Err() != nil || len(f.conflicts) > hunk.MaxListed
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
	after, how, err := fitBytes(ctx, file, hunks)
	if err != nil {
		return nil, err
	}
	if how.Present > 0 {
		f.note("%s already has %d of the patch's changes", file.Path, how.Present)
	}
	for _, line := range how.Loose[:min(len(how.Loose), hunk.MaxListed)] {
		f.note("the lines round %s:%d are not all as the patch has them; check its place", file.Path, line)
	}
	if more := len(how.Loose) - hunk.MaxListed; more > 0 {
		f.note("check the places of %d more changes in %s too", more, file.Path)
	}
	return after, nil
}

// fitBytes fits hunks to a file's very bytes. If they were made for another encoding or
// other line ends, it fits them to its clean text.
func fitBytes(ctx context.Context, file draft.File, hunks []hunk.Hunk) ([]byte, *hunk.Fitter, error) {
	isClean := string(file.After) == file.NewText
	// An envelope's lines are always clean, so those that it adds take the file's line ends.
	if isEnvelope := len(hunks) > 0 && hunks[0].InOrder; isClean || !isEnvelope {
		text, how, err := hunk.Fit(ctx, string(file.After), hunks)
		if err == nil || isClean && !slices.ContainsFunc(hunks, hasReturns) {
			return []byte(text), how, err
		}
	}
	var clean []hunk.Hunk
	for _, h := range hunks {
		clean = append(clean, h.Cleaned())
	}
	text, how, err := hunk.Fit(ctx, file.NewText, clean)
	if err != nil {
		return nil, nil, err
	}
	if !utf8.ValidString(text) {
		return nil, nil, errors.New("the patch's new lines are in another encoding than the file")
	}
	saved, err := workspace.Decode(file.After)
	if err != nil {
		return nil, nil, err
	}
	after, err := saved.Rewrite(text)
	return after, how, err
}

func hasReturns(h hunk.Hunk) bool {
	return strings.ContainsAny(strings.Join(h.Before(), ""), "\r\ufeff")
}

func (f *Fitted) write(file draft.File, after []byte) (err error) {
	f.Draft, err = f.Overwrite(file, after)
	return err
}
