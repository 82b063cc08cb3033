package fix

import (
	"slices"
	"strings"
	"testing"
)

func guess(old, replacement string) []string {
	return []string{" subtracts. Then it goes on", "\n" + old + "\n```\nand on", "\n" + replacement + "\n"}
}

func TestOfManyShortReplacementsOnlyOneThatPassesIsFiled(t *testing.T) {
	f, _ := newSumFix(t)
	f.Engines = ModelOnly
	unneeded := guess("total = a - b", "total = (a + b)")
	parts := slices.Concat(guess("total = a - b", "total = a * b"), guess("not in the file", "")[:2], guess("total = a-b", "total = a + b"), unneeded)
	fakeModel{attempt: stuck, parts: &parts}.join(f)
	end, err := f.Run(t.Context())
	must(t, err)
	if end.Outcome != Proposed || end.Best.Draft.Files()[0].NewText != "total = a + b\n" || !slices.Equal(parts, unneeded) {
		t.Errorf("ended with %+v, and left %q", end, parts)
	}
	if p := onlyPending(t, f); !strings.Contains(p.Rationale, "` subtracts. ") || strings.Contains(p.Rationale, "goes on") {
		t.Errorf("the reason is %q", p.Rationale)
	}
}

func TestAModelThatDoesNotGoOnWithAReplyIsSoonLeftAlone(t *testing.T) {
	f, _ := newSumFix(t)
	f.Engines = ModelOnly
	parts := slices.Repeat([]string{""}, 40)
	fakeModel{attempt: stuck, parts: &parts}.join(f)
	if end, err := f.Run(t.Context()); err != nil || end.Best != nil || len(parts) != 35 {
		t.Errorf("ended with %+v, %v, after %d requests", end, err, 40-len(parts))
	}
}
