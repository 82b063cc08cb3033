package chat

import (
	"regexp"
	"strings"

	"countersign/cmd/agent/internal/model"
	"countersign/cmd/agent/internal/patch"
	"countersign/internal/safetext"
)

// verdictIn returns GaveUp or TestIsWrong with the model's words if a sentence of
// the reply says so, and otherwise Unfixed. Beside a patch only the first one
// counts: a later one may be a passing thought.
func verdictIn(reply model.Reply) (Outcome, string) {
	blocks, prose := patch.Blocks(reply.Text)
	start := `(?im)(^|[.!] )`
	if blocks != nil {
		start = `(?i)^`
	}
	says := func(phrase string) bool {
		return reply.Calls == nil && regexp.MustCompile(start+`[*#" ]*`+phrase).MatchString(prose)
	}
	switch {
	case says(`(I (think|believe) (that )?)?(the |this )?test (itself )?is (wrong|incorrect)`):
		return TestIsWrong, safetext.Cut(prose, 2000)
	case says(`(I )?(give up|cannot fix|can't fix)`):
		return GaveUp, safetext.Cut(prose, 2000)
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
