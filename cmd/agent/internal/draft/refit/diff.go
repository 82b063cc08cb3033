package refit

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/draft/hunk"
)

// A Diff is a patch that a person or another tool wrote: a unified diff, a series
// of them, or an envelope that starts with "*** Begin Patch".
type Diff struct {
	Reason string // what stands above it, such as a commit's message
	Files  []FileDiff
}

// A FileDiff is what a diff says of one file.
type FileDiff struct {
	form   diffForm
	Action FileAction
	// The names of the two sides are spelled as the header has them, with any prefix.
	// A side that the header does not name is empty.
	oldName, newName string
	// From and To are the paths of the source and the result in the workspace. Until
	// findPaths has run, only a rename, a copy and an envelope have them.
	From, To string
	Hunks    []hunk.Hunk

	// Only git's header gives these.
	oldMode, newMode uint64
	oldBlob, newBlob string // the start of the hash of each side
	isRewrite        bool   // the new text owes nothing to the old

	startsCommit   bool // it builds on all that comes before it in the diff
	lastLineIsOpen bool // the diff ends, with no newline, on a line that this adds
}

type diffForm int

const (
	plainForm diffForm = iota
	gitForm
	envelopeForm
)

// A FileAction is what a diff does with a file.
type FileAction int

// A rename or a copy may edit the file too.
const (
	EditsFile FileAction = iota
	CreatesFile
	DeletesFile
	RenamesFile
	CopiesFile
)

func (d FileDiff) hasSource() bool { return d.Action != CreatesFile }

func (d FileDiff) removesSource() bool { return d.Action == DeletesFile || d.Action == RenamesFile }

func (d FileDiff) takesNewName() bool { return d.Action == RenamesFile || d.Action == CopiesFile }

// IsBare reports whether the diff is as "approve --patch" prints one: with no text above
// it, and none of git's headers for a file that has lines.
func (d Diff) IsBare() bool {
	isFromAnotherTool := func(f FileDiff) bool { return f.form != plainForm && f.Hunks != nil }
	return d.Reason == "" && !slices.ContainsFunc(d.Files, isFromAnotherTool)
}

// NewText returns the text of a file that the diff creates.
func (d FileDiff) NewText() string {
	var lines []string
	for _, h := range d.Hunks {
		lines = append(lines, h.After()...)
	}
	return strings.Join(lines, "")
}
