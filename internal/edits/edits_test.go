package edits

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"countersign/proposal"
)

// apply makes the edits as approve does, which checks that each old text occurs
// once, that none overlap, and that the result is after.
func apply(before, after []byte, edits []proposal.Edit) error {
	change := proposal.Change{Path: "f", Action: proposal.ActionEdit, Before: proposal.Hash(before), After: proposal.Hash(after), Edits: edits}
	_, err := change.Apply(before)
	return err
}

func TestEditsTakeOnlyWhatMakesThemUnique(t *testing.T) {
	long := strings.Repeat("x", 2*longLine)
	for _, tt := range []struct {
		name, before, after string
		want                []proposal.Edit
	}{
		{"an empty file", "", "a\n", []proposal.Edit{{New: "a\n"}}},
		{"no change", "a\n", "a\n", nil},
		{"a unique line", "a\nb\nc\n", "a\nB\nc\n", []proposal.Edit{{Old: "b\n", New: "B\n"}}},
		{"two lines apart", "a\nb\nc\n", "A\nb\nC\n", []proposal.Edit{{Old: "a\n", New: "A\n"}, {Old: "c\n", New: "C\n"}}},
		{"a repeated line", "x\na\nx\nb\nc\n", "x\na\ny\nb\nc\n", []proposal.Edit{{Old: "a\nx\nb\n", New: "a\ny\nb\n"}}},
		{"an insertion", "a\nb\nc\n", "a\nnew\nb\nc\n", []proposal.Edit{{Old: "a\nb\n", New: "a\nnew\nb\n"}}},
		{"part of a long line", long + "1" + long, long + "2" + long, []proposal.Edit{{Old: "1", New: "2"}}},
	} {
		if got := Between([]byte(tt.before), []byte(tt.after)); !slices.Equal(got, tt.want) {
			t.Errorf("%s: got %.60q, want %q", tt.name, got, tt.want)
		}
	}
}

// This many changes are looked up in an index.
func TestManyChangesStayApart(t *testing.T) {
	const entries = 100
	lockFile := func(version int) (text []byte) {
		for i := range entries {
			text = fmt.Appendf(text, "package %d\nversion %d\nend\n\n", i, version)
		}
		return text
	}
	before, after := lockFile(1), lockFile(2)
	edits := Between(before, after)
	if err := apply(before, after, edits); err != nil || len(edits) != entries {
		t.Errorf("got %d edits, want %d: %v", len(edits), entries, err)
	}
}

func TestEditsAlwaysGiveTheNewBytes(t *testing.T) {
	piece := rapid.SampledFrom([]string{"a\n", "a\n", "b\n", "\n", "a\r\n", "a", "\xe9"})
	text := rapid.Map(rapid.SliceOf(piece), func(pieces []string) []byte { return []byte(strings.Join(pieces, "")) })
	rapid.Check(t, func(t *rapid.T) {
		before, after := text.Draw(t, "before"), text.Draw(t, "after")
		if bytes.Equal(before, after) {
			return
		}
		if err := apply(before, after, Between(before, after)); err != nil {
			t.Fatal(err)
		}
	})
}
