package locate

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestWeightsAreInTheOrderOfTheClues(t *testing.T) {
	source, err := os.ReadFile("rank.go")
	if err != nil {
		t.Fatal(err)
	}
	priors, err := os.ReadFile("../dev/fit/ranking/priors.tsv")
	if err != nil {
		t.Fatal(err)
	}
	declared, _, _ := strings.Cut(string(source), "\tclueCount\n")
	want := firstGroups(`(?m)^\t(\w+) .*//`, declared)
	for name, text := range map[string]string{"weights.tsv": weightsFile, "priors.tsv": string(priors)} {
		if got := firstGroups(`(?m)^(\w+)(?:\t-?\d+(?:\.\d+)?){2}$`, text); len(want) != int(clueCount) || !slices.Equal(got, want) {
			t.Errorf("%s has rows for %q, want %q", name, got, want)
		}
	}
}

func firstGroups(pattern, text string) (groups []string) {
	for _, m := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		groups = append(groups, m[1])
	}
	return groups
}
