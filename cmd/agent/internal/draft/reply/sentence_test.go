package reply

import (
	"strings"
	"testing"

	"countersign/cmd/agent/internal/dev/testproject"
	"countersign/cmd/agent/internal/draft"
)

func TestAChangeInWords(t *testing.T) {
	const code = "def f(n, most):\n    if n < most and n <= 9:\n        return n // 2\n\ndef g(n):\n    return n // 2\n"
	ws := testproject.Open(t, testproject.Files{"m.py": code})
	scope := Scope{Workspace: ws, Places: []Place{{Path: "m.py", Line: 1, EndLine: 3}}, Editable: func(string) bool { return true }}
	for sentence, want := range map[string][2]string{
		"Replace `//` with `/`.":                          {"//", "/"},
		"It floors. Change the `n // 2` on line 3 to `n`": {"n // 2", "n"},
		"You should use `>` instead of `<`.":              {"<", ">"},
		"`n <= 9` should be `n < 9`.":                     {"n <= 9", "n < 9"},
		"Replace `n` with `m`.":                           {}, // it stands in several places
		"The function returns `2` for `5`.":               {},
	} {
		got := code
		if merged, err := Merge(t.Context(), draft.Draft{}, scope, InWords(sentence)); err == nil {
			got = merged.Drafts[0].Files()[0].NewText
		}
		if got != strings.Replace(code, want[0], want[1], 1) {
			t.Errorf("%s gives\n%s", sentence, got)
		}
	}
}

func TestATableOfNumbersIsNoListing(t *testing.T) {
	for _, code := range []string{"1: one,\n2: two,\n", "2 * x\n1 + y\n", "404: missing,\n"} {
		if got := withoutLineNumbers(code); got != code {
			t.Errorf("%q becomes %q", code, got)
		}
	}
}
