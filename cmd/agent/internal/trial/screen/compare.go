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
	var mended, further int
	var worse, differs bool
	for i, now := range after {
		was := before[i]
		hasLines := now.Line > 0 && was.Line > 0
		failsLater := hasLines && now.Line > was.Line
		failsSooner := hasLines && now.Line < was.Line
		switch {
		case now.Failures == 0:
			mended++
		case now.Failures < was.Failures, now.Failures == was.Failures && failsLater:
			further++
		case now.Failures > was.Failures, failsSooner:
			worse = true
		}
		differs = differs || !failsTheSame(was, now)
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

func failsTheSame(a, b worker.Check) bool {
	if a.Failures != b.Failures || a.Line != b.Line {
		return false
	}
	return withoutAddresses(a.Message) == withoutAddresses(b.Message)
}

// address matches a memory address, which differs from run to run.
var address = testrun.Pattern(`0x[0-9a-f]{6,}`)

func withoutAddresses(message string) string {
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
			checks[i].Failures = worker.CrashFailures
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
	if check.Failures == 0 {
		return false
	}
	return hasGistOf(check.Message, fresh.Message) || hasGistOf(fresh.Message, check.Message)
}

func hasGistOf(text, other string) bool {
	const most = 12
	gist, _, _ := strings.Cut(strings.TrimSpace(other), "\n")
	words := strings.FieldsFunc(withoutAddresses(gist), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	words = words[:min(len(words), most)]
	missing := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return strings.Contains(text, word) })
	return 3*len(missing) <= len(words)
}
