package chat

import (
	"regexp"
	"strings"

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
		return "The model gave no reason."
	}
	return first
}
