package draft

import (
	"slices"

	"countersign/internal/diff"
)

// MayComeFrom reports whether the draft could be source, edited by hand. It must change no
// other file, and must change some of the same lines or their neighbours.
func (d Draft) MayComeFrom(source Draft) (overlaps bool) {
	for _, f := range d.files {
		i := slices.IndexFunc(source.files, func(other File) bool { return other.Path == f.Path })
		if i < 0 {
			return false
		}
		overlaps = overlaps || anyTouch(diff.Lines(f.OldText, f.NewText), diff.Lines(f.OldText, source.files[i].NewText))
	}
	return overlaps
}

// anyTouch reports whether two lists of changes to one text, each in order, meet anywhere.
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
