// Package draft holds a patch in the making, as the exact new bytes of some files.
//
// It matches nothing and guesses nothing: reply and refit find where a change belongs,
// and give the result to a Draft. It works in memory and writes nothing.
package draft

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/draft/advice"
	"countersign/internal/diff"
	"countersign/internal/edits"
	"countersign/proposal"
	"countersign/workspace"
)

// A File is one file of a draft.
type File struct {
	Path          string
	Action        proposal.Action
	Before, After []byte
	// OldText and NewText are Before and After as clean text.
	OldText, NewText string

	saved *workspace.Text // knows how the file is encoded
}

// A Draft is a patch in the making. It is a value: each change returns a new
// one. The zero Draft changes nothing.
type Draft struct {
	files   []File
	reasons []string
	notes   []string
}

// Because returns the draft with the reason for its latest change. The reasons
// for earlier changes stay.
func (d Draft) Because(reason string) Draft {
	if reason = strings.TrimSpace(reason); reason != "" && !slices.Contains(d.reasons, reason) {
		d.reasons = append(slices.Clip(d.reasons), reason)
	}
	return d
}

// WithoutReasons returns the draft with none of its reasons.
func (d Draft) WithoutReasons() Draft {
	d.reasons = nil
	return d
}

// Reasons returns why the draft changes what it does, oldest first.
func (d Draft) Reasons() []string { return d.reasons }

// Noting returns the draft with one more thing that its reader must check.
func (d Draft) Noting(note string) Draft {
	d.notes = append(slices.Clip(d.notes), note)
	return d
}

// Notes returns what the draft's reader must check.
func (d Draft) Notes() []string { return d.notes }

// Files returns the files that the draft changes, by path.
func (d Draft) Files() []File { return d.files }

// Open returns the file that name leads to, with the draft's changes in it. A
// file that does not exist yet has the action create.
func (d Draft) Open(ws *workspace.Workspace, name string) (File, error) {
	path, err := ws.Resolve(name)
	if err != nil {
		return File{}, err
	}
	if i := slices.IndexFunc(d.files, func(f File) bool { return f.Path == path }); i >= 0 {
		return d.files[i], nil
	}
	f := File{Path: path, Action: proposal.ActionCreate}
	switch onDisk, err := ws.Read(path); {
	case err == nil:
		f.Action = proposal.ActionEdit
		f.Before = onDisk.Bytes
	case !errors.Is(err, fs.ErrNotExist):
		return File{}, err
	}
	if f.saved, err = workspace.Decode(f.Before); err != nil {
		return File{}, fmt.Errorf("%s: %w", path, err)
	}
	f.After = f.Before
	f.OldText = f.saved.String()
	f.NewText = f.OldText
	return f, nil
}

// Rewrite returns the draft with text as the clean text of f.
func (d Draft) Rewrite(f File, text string) (Draft, error) {
	if strings.IndexByte(text, 0) >= 0 {
		return d, advice.With(fmt.Errorf("%s: the new text holds a NUL byte, which would make the file binary", f.Path),
			"write it as an escape sequence")
	}
	after, err := f.saved.Rewrite(text)
	if err != nil {
		return d, fmt.Errorf("%s: %w", f.Path, err)
	}
	if len(after) > workspace.MaxFileSize {
		return d, fmt.Errorf("%s would be over the limit of %d MiB", f.Path, workspace.MaxFileSize>>20)
	}
	f.After = after
	f.NewText = text
	return d.withContent(f), nil
}

// Delete returns the draft with f removed from the workspace.
func (d Draft) Delete(f File) Draft {
	existed := f.Action != proposal.ActionCreate
	f.Action = proposal.ActionDelete
	f.After = nil
	f.NewText = ""
	return d.with(f, existed)
}

// with returns the draft with f in place of any file at its path, or without that
// file if f is unchanged.
func (d Draft) with(f File, changed bool) Draft {
	files := slices.DeleteFunc(slices.Clone(d.files), func(other File) bool { return other.Path == f.Path })
	if changed {
		files = append(files, f)
		slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	}
	d.files = files
	return d
}

// Resume returns the draft that p was made from. It fails if a file has changed
// since.
func Resume(ws *workspace.Workspace, p *proposal.Proposal) (Draft, error) {
	d := Draft{reasons: strings.Split(p.Rationale, "\n")}
	for _, c := range p.Changes {
		f, err := d.Open(ws, c.Path)
		if err != nil {
			return d, err
		}
		if (f.Action == proposal.ActionCreate) != (c.Action == proposal.ActionCreate) {
			return d, fmt.Errorf("%s: %w", c.Path, proposal.ErrStale)
		}
		if f.After, err = c.Apply(f.Before); err != nil {
			return d, err
		}
		text, err := workspace.Decode(f.After)
		if err != nil {
			return d, err
		}
		f.Action = c.Action
		f.NewText = text.String()
		d = d.with(f, true)
	}
	return d, nil
}

// Changes returns the draft in the proposal format.
func (d Draft) Changes() []proposal.Change {
	changes := make([]proposal.Change, len(d.files))
	for i, f := range d.files {
		c := proposal.Change{Path: f.Path, Action: f.Action}
		if f.Action != proposal.ActionCreate {
			c.Before = proposal.Hash(f.Before)
		}
		if f.Action != proposal.ActionDelete {
			c.After = proposal.Hash(f.After)
			c.Edits = edits.Between(f.Before, f.After)
		}
		changes[i] = c
	}
	return changes
}

// Key is the same for two drafts exactly when they give the same workspace.
func (d Draft) Key() string {
	var key strings.Builder
	for _, f := range d.files {
		fmt.Fprintf(&key, "%s\x00%s\x00%s\x00", f.Path, f.Action, proposal.Hash(f.After))
	}
	return key.String()
}

// Summary returns a short account such as "notes.txt +1 -1".
func (d Draft) Summary() string {
	parts := make([]string, len(d.files))
	for i, f := range d.files {
		added, removed := diff.Count(diff.Lines(f.OldText, f.NewText))
		parts[i] = fmt.Sprintf("%s +%d -%d", f.Path, added, removed)
	}
	return strings.Join(parts, ", ")
}

// Listing returns the draft's changed lines under their places, for a person
// who must decide whether they may run.
func (d Draft) Listing() string {
	var out strings.Builder
	mark := func(sign, text string) {
		for line := range strings.Lines(text) {
			out.WriteString(sign + strings.TrimSuffix(line, "\n") + "\n")
		}
	}
	for _, f := range d.files {
		fmt.Fprintf(&out, "%s %q\n", f.Action, f.Path)
		for _, c := range diff.Lines(f.OldText, f.NewText) {
			fmt.Fprintf(&out, "@@ line %d\n", c.Old.Line)
			mark("-", f.OldText[c.Old.Start:c.Old.End])
			mark("+", f.NewText[c.New.Start:c.New.End])
		}
	}
	return out.String()
}

// Overwrite makes these the very bytes of a file.
func (d Draft) Overwrite(file File, after []byte) (Draft, error) {
	text, err := workspace.Decode(after)
	if err != nil {
		return d, err
	}
	if len(after) > workspace.MaxFileSize {
		return d, fmt.Errorf("it would be over the limit of %d MiB", workspace.MaxFileSize>>20)
	}
	file.After = after
	file.NewText = text.String()
	return d.withContent(file), nil
}

// withContent returns the draft with f as a file that exists. A file that is back at
// its old bytes leaves the draft.
func (d Draft) withContent(f File) Draft {
	if f.Action == proposal.ActionDelete {
		f.Action = proposal.ActionEdit
	}
	return d.with(f, f.Action == proposal.ActionCreate || !bytes.Equal(f.Before, f.After))
}

// Over returns base with the draft's files and reasons in place of its own. The other
// files of base stay.
func (d Draft) Over(base Draft) Draft {
	for _, f := range d.files {
		base = base.with(f, true)
	}
	base.reasons = d.reasons
	base.notes = d.notes
	return base
}

// Added returns the lines that the draft writes.
func (d Draft) Added() string {
	var added strings.Builder
	for _, f := range d.files {
		for _, c := range diff.Lines(f.OldText, f.NewText) {
			added.WriteString(f.NewText[c.New.Start:c.New.End])
		}
	}
	return added.String()
}

// Keep returns the draft with just the files that match.
func (d Draft) Keep(match func(File) bool) Draft {
	d.files = slices.DeleteFunc(slices.Clone(d.files), func(f File) bool { return !match(f) })
	return d
}
