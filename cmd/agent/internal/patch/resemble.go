package patch

import (
	"slices"

	"countersign/internal/diff"
)

// MayComeFrom reports whether the draft could be source, edited by hand: it has no
// other file, and changes some of the same lines or their neighbours.
func (d Draft) MayComeFrom(source Draft) (overlaps bool) {
	for _, f := range d.files {
		i := slices.IndexFunc(source.files, func(other File) bool { return other.Path == f.Path })
		if i < 0 {
			return false
		}
		theirs := diff.Lines(f.OldText, source.files[i].NewText)
		for _, c := range diff.Lines(f.OldText, f.NewText) {
			overlaps = overlaps || slices.ContainsFunc(theirs, func(t diff.Change) bool { return c.Old.Start <= t.Old.End && t.Old.Start <= c.Old.End })
		}
	}
	return overlaps
}
