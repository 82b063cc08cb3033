package chat

import (
	"regexp"

	"countersign/cmd/agent/internal/engine"
	"countersign/internal/safetext"
)

// SurrenderIn returns the surrender if a sentence of a reply's prose gives up or
// blames the test, and otherwise nil. Beside code only the first sentence
// counts: a later one may be a passing thought.
func SurrenderIn(prose string, besideCode bool) *engine.Surrender {
	start := `(?im)(^|[.!] )`
	if besideCode {
		start = `(?i)^`
	}
	says := func(phrase string) bool { return regexp.MustCompile(start + `[*#" ]*` + phrase).MatchString(prose) }
	switch {
	case says(`(I (think|believe) (that )?)?(the |this )?test (itself )?is (wrong|incorrect)`):
		return &engine.Surrender{Reason: safetext.Cut(prose, 2000), BlamesTest: true}
	case says(`(I )?(give up\b[*"]*( on\b| here\b| because\b| since\b| *[^\w ]|$)|cannot fix|can't fix)`):
		return &engine.Surrender{Reason: safetext.Cut(prose, 2000)}
	}
	return nil
}
