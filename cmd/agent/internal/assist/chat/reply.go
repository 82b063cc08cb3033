package chat

import (
	"fmt"
	"regexp"
	"strings"

	"countersign/cmd/agent/internal/draft/reply"
	"countersign/cmd/agent/internal/locate"
	"countersign/internal/phrase"
	"countersign/internal/safetext"
)

// surrenderIn returns the ending if a sentence of a reply's prose gives up or
// blames the test, and otherwise Stuck. Beside code only the first sentence
// counts: a later one may be a passing thought.
func surrenderIn(prose string, besideCode bool) Ending {
	start := `(?im)(^|[.!] )`
	if besideCode {
		start = `(?i)^`
	}
	says := func(phrase string) bool { return regexp.MustCompile(start + `[*#" ]*` + phrase).MatchString(prose) }
	switch {
	case says(`(I (think|believe) (that )?)?(the |this )?test (itself )?is (wrong|incorrect)`):
		return Ending{TestIsWrong, safetext.Cut(prose, 2000)}
	case says(`(I )?(give up\b[*"]*( on\b| here\b| because\b| since\b| *[^\w ]|$)|cannot fix|can't fix)`):
		return Ending{GaveUp, safetext.Cut(prose, 2000)}
	}
	return Ending{}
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
		return phrase.NoReason
	}
	return first
}

// reportMerge shows the user where a patch departs from the reply. It returns the
// lines that tell the model.
func (a *attempt) reportMerge(merged reply.Merged) string {
	const most = 4
	for _, gap := range merged.Kept[:min(len(merged.Kept), most)] {
		a.Console.Step("model", fmt.Sprintf("kept %s, for which the reply has only a comment", gap))
	}
	unused := merged.Unused
	if len(unused) > most {
		unused = append(unused[:most-1:most-1], fmt.Sprintf("%d more pieces of code", len(unused)-most+1))
	}
	var told strings.Builder
	for _, what := range unused {
		a.Console.Step("model", "not used: "+what)
		told.WriteString("\nNot used: " + what + ".")
	}
	return told.String()
}

func placesOf(shown []locate.Excerpt) []reply.Place {
	places := make([]reply.Place, len(shown))
	for i, e := range shown {
		places[i] = reply.Place{Path: e.Path, Line: e.Line, EndLine: e.EndLine}
	}
	return places
}
