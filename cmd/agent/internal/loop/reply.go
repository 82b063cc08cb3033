package loop

import (
	"strings"

	"countersign/cmd/agent/internal/model"
	"countersign/cmd/agent/internal/patch"
	"countersign/internal/safetext"
)

// verdictIn returns GaveUp or TestIsWrong with the model's words if the reply
// says so, and otherwise Unfixed. Beside a patch only the agreed opening counts:
// "the test is wrong" may then be a passing thought.
func verdictIn(reply model.Reply) (Outcome, string) {
	blocks, prose := patch.Blocks(reply.Text)
	words := strings.ToLower(strings.TrimLeft(prose, "*#\" "))
	says := strings.HasPrefix
	if blocks == nil {
		says = strings.Contains
	}
	for _, known := range []struct {
		phrase  string
		outcome Outcome
	}{
		{"test is wrong", TestIsWrong}, {"test itself is wrong", TestIsWrong}, {"test is incorrect", TestIsWrong},
		{"give up", GaveUp}, {"cannot fix", GaveUp}, {"can't fix", GaveUp},
	} {
		if reply.Calls == nil && says(words, known.phrase) {
			return known.outcome, safetext.Cut(prose, 2000)
		}
	}
	return Unfixed, ""
}

// rationaleIn returns the first paragraph of a reply's prose, without the
// sentence that only announces the code.
func rationaleIn(prose string) string {
	first, _, _ := strings.Cut(prose, "\n\n")
	if strings.HasSuffix(first, ":") {
		if end := strings.LastIndex(strings.ReplaceAll(first, ".\n", ". "), ". "); end >= 0 {
			first = first[:end+1]
		}
	}
	if first == "" {
		return "The model gave no reason."
	}
	return first
}
