package patch

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"countersign/proposal"
	"countersign/workspace"
)

// A Fitted is a diff or a proposal, made into a draft of the files as they now are.
// Only exact text counts, though it may have moved.
type Fitted struct {
	Draft
	Notes []string // on what was left out, or was placed by less than its whole hunk

	ws        *workspace.Workspace
	conflicts []string
}

// A ConflictError has a line for each part of a patch that does not fit.
type ConflictError struct{ Conflicts []string }

func (e *ConflictError) Error() string {
	const most = 8
	lines := slices.Clone(e.Conflicts[:min(len(e.Conflicts), most)])
	if more := len(e.Conflicts) - most; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return "the patch does not fit the files as they now are:\n" + strings.Join(lines, "\n")
}

func (f *Fitted) conflict(path string, err error) {
	for line := range strings.SplitSeq(err.Error(), "\n") {
		f.conflicts = append(f.conflicts, path+": "+line)
	}
}

func (f *Fitted) note(format string, args ...any) {
	f.Notes = append(f.Notes, fmt.Sprintf(format, args...))
}

func (f *Fitted) result() (*Fitted, error) {
	if f.conflicts != nil {
		return nil, &ConflictError{f.conflicts}
	}
	return f, nil
}

// edit fits hunks to a file's very bytes. If they were made for another encoding or
// other line ends, it fits them to its clean text.
func (f *Fitted) edit(file File, hunks []exactHunk) error {
	text, how, err := fitHunks(string(file.After), hunks)
	if err == nil {
		err = f.write(file, []byte(text))
	} else if string(file.After) != file.NewText || slices.ContainsFunc(hunks, hasReturns) {
		var clean []exactHunk
		for _, h := range hunks {
			clean = append(clean, h.cleaned())
		}
		if text, how, err = fitHunks(file.NewText, clean); err == nil && !utf8.ValidString(text) {
			err = errors.New("the patch's new lines are in another encoding than the file")
		} else if err == nil {
			f.Draft, err = f.Rewrite(file, text)
		}
	}
	if how.present > 0 {
		f.note("%s already has %d of the patch's changes", file.Path, how.present)
	}
	for _, line := range how.loose {
		f.note("the lines round %s:%d are not all as the patch has them; check its place", file.Path, line)
	}
	return err
}

func hasReturns(h exactHunk) bool {
	return strings.ContainsAny(strings.Join(h.before(), ""), "\r\ufeff")
}

// write makes these the very bytes of a file.
func (f *Fitted) write(file File, after []byte) error {
	text, err := workspace.Decode(after)
	if err != nil {
		return err
	}
	if len(after) > workspace.MaxFileSize {
		return fmt.Errorf("it would be over the limit of %d MiB", workspace.MaxFileSize>>20)
	}
	if file.After, file.NewText = after, text.String(); file.Action == proposal.ActionDelete {
		file.Action = proposal.ActionEdit
	}
	f.Draft = f.with(file, file.Action == proposal.ActionCreate || !bytes.Equal(file.Before, after))
	return nil
}
