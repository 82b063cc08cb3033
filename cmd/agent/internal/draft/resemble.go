package draft

import (
	"slices"

	"countersign/internal/diff"
)

// MayComeFrom reports whether the draft could be a copy of source that someone has edited.
// It must change only files that source changes, and some of the same lines or their neighbours.
func (d Draft) MayComeFrom(source Draft) bool {
	overlaps := false
	for _, f := range d.files {
		i := slices.IndexFunc(source.files, func(other File) bool { return other.Path == f.Path })
		if i < 0 {
			return false
		}
		if !overlaps {
			ours := diff.Lines(f.OldText, f.NewText)
			theirs := diff.Lines(f.OldText, source.files[i].NewText)
			overlaps = anyTouch(ours, theirs)
		}
	}
	return overlaps
}

// anyTouch reports whether two lists of changes to one text, each in order, overlap or
// adjoin anywhere.
func anyTouch(ours, theirs []diff.Change) bool {
	for len(ours) > 0 && len(theirs) > 0 {
		switch {
		case ours[0].Old.End < theirs[0].Old.Start:
			ours = ours[1:]
		case theirs[0].Old.End < ours[0].Old.Start:
			theirs = theirs[1:]
		default:
			return true
		}
	}
	return false
}
