package phrase

import "testing"

func TestBugIn(t *testing.T) {
	for goal, want := range map[string]string{
		`--bug 'it'\''s "0"'`: `it's "0"`,
		`--bug "it's ""0"""`:  `it's "0"`,
		`--bug crashes`:       "crashes",
		`--bug '`:             "'",
		`--test test_the_bug`: "",
	} {
		if got := BugIn(goal); got != want {
			t.Errorf("%s: got %q, want %q", goal, got, want)
		}
	}
}
