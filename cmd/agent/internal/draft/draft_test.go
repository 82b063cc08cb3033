package draft

import (
	"flag"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"countersign/proposal"
)

func TestExactEditsGiveTheNewBytes(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	// Few and repeated pieces make unique surroundings hard to find.
	text := rapid.SliceOfN(rapid.SampledFrom([]string{"a\n", "a\n", "b\r\n", "\n", "\xe9", "a", strings.Repeat("x", 4096), strings.Repeat("a\nc\n", 40), strings.Repeat("a\nd\n", 40)}), 0, 14)
	rapid.Check(t, func(t *rapid.T) {
		before, after := []byte(strings.Join(text.Draw(t, "before"), "")), []byte(strings.Join(text.Draw(t, "after"), ""))
		if string(before) == string(after) {
			t.Skip("no change")
		}
		change := Draft{files: []File{{Path: "f", Action: proposal.ActionEdit, Before: before, After: after}}}.Changes()[0]
		if got, err := change.Apply(before); err != nil || string(got) != string(after) {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}
