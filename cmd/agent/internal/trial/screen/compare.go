package screen

import (
	"slices"
	"strings"
	"unicode"

	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/run/worker"
)

// compare says what became of some failing tests.
func compare(before, after []worker.Check) Finding {
	mended, further, worse, differs := 0, 0, false, false
	for i, now := range after {
		was := before[i]
		hasLines := now.Line > 0 && was.Line > 0
		switch {
		case now.Failures == 0:
			mended++
		case now.Failures < was.Failures, now.Failures == was.Failures && hasLines && now.Line > was.Line:
			further++
		case now.Failures > was.Failures, hasLines && now.Line < was.Line:
			worse = true
		}
		differs = differs || now.Failures != was.Failures || now.Line != was.Line || steady(now.Message) != steady(was.Message)
	}
	switch {
	case mended == len(after):
		return Finding{Outcome: Mends, Gain: 1}
	case mended+further > 0 && !worse:
		return Finding{Outcome: Closer, Gain: (float64(mended) + float64(further)/2) / float64(len(after))}
	case differs:
		return Finding{Outcome: Different}
	}
	return Finding{Outcome: Same}
}

var address = testrun.Pattern(`0x[0-9a-f]{6,}`)

func steady(message string) string {
	if !strings.Contains(message, "0x") {
		return message
	}
	return address().ReplaceAllString(message, "")
}

// checksIn returns how each of the tests went in a report.
func checksIn(report *testrun.Report, tests []testrun.Test) []worker.Check {
	checks := make([]worker.Check, len(tests))
	for i, wanted := range tests {
		switch t := find(report.Tests, wanted.Name); {
		case t == nil && report.Status != testrun.Passed:
			checks[i].Failures = worker.Countless
		case t != nil && t.Outcome == testrun.Fail:
			checks[i] = worker.Check{Failures: 1, Line: t.Place.Line, Message: t.Message}
		}
	}
	return checks
}

func find(tests []testrun.Test, name string) *testrun.Test {
	if i := slices.IndexFunc(tests, func(t testrun.Test) bool { return t.Name == name }); i >= 0 {
		return &tests[i]
	}
	return nil
}

// failsAlike reports whether a worker's failure is that of a fresh run. Each words
// it in its own way, so most words of one's gist must be in the other.
func failsAlike(fresh testrun.Test, check worker.Check) bool {
	return check.Failures > 0 && (echoes(check.Message, fresh.Message) || echoes(fresh.Message, check.Message))
}

func echoes(text, other string) bool {
	const most = 12
	gist, _, _ := strings.Cut(strings.TrimSpace(other), "\n")
	words := strings.FieldsFunc(steady(gist), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	words = words[:min(len(words), most)]
	missing := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return strings.Contains(text, word) })
	return 3*len(missing) <= len(words)
}
