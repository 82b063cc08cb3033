package trial

import (
	"slices"
	"strings"
	"unicode"

	"countersign/cmd/agent/internal/run/testrun"
)

// FailsAlike reports whether a run ended as an earlier one did, with no failure of another kind.
func FailsAlike(before, after *testrun.Report) bool {
	switch {
	case before.Status != after.Status:
		return false
	case before.Status == testrun.Incomplete: // every crash has the same gist
		return slices.Equal(crashes(before), crashes(after))
	}
	return before.Status != testrun.Failed || failAlike(after.Keep(testrun.Among(before.Failures())), before)
}

// crashes returns the first words of each failure. It leaves out numbers, because a patch moves lines.
func crashes(r *testrun.Report) (all []string) {
	const lines = 2
	for _, test := range r.Failures() {
		start := strings.SplitN(test.Message, "\n", lines+1)
		words := strings.FieldsFunc(strings.Join(start[:min(len(start), lines)], " "), unicode.IsDigit)
		all = append(all, test.Name+strings.Join(words, ""))
	}
	return all
}

// failAlike reports whether each test that fails in a also fails in b, with the same gist.
func failAlike(a, b *testrun.Report) bool {
	gists := map[string]string{}
	for _, test := range b.Failures() {
		gists[test.Name] = test.Gist()
	}
	return !slices.ContainsFunc(a.Failures(), func(test testrun.Test) bool {
		other, fails := gists[test.Name]
		return !fails || other != test.Gist()
	})
}
