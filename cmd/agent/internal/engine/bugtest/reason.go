package bugtest

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/locate"
	"countersign/cmd/agent/internal/run/testrun"
)

var (
	errorName = regexp.MustCompile(`\b[A-Z]\w*(?:Error|Exception)\b`)
	// raised matches the line that says an error was raised, but not one that says it was only expected.
	raised       = regexp.MustCompile(`(?m)^(?:E +|Uncaught |Exception in thread "[^"]*" )?(?:\w+\.)*((?:[A-Z]\w*)?(?:Error|Exception)|panic)(?: \[\w+\])?(?::|$)`)
	crashWords   = regexp.MustCompile(`(?i)\b(crash|raise|throw|threw|panic|error|exception|fail|blow|die[sd]|abort|reject|refuse|break|broke|can(no|')t|(not|\w+n't) (work|compile|load))`)
	neverStarted = regexp.MustCompile(`fixture '[^']*' not found|async def functions are not natively supported`)
	expectsError = regexp.MustCompile(`\.throws\(|\.raises\(|assertRaises|assertThrows|toThrow|should_panic`)
	// A call with no parentheses inside it. The group is its arguments.
	call = regexp.MustCompile(`\w\(([^()]*)\)`)
	// A string or a whole number. One of the three groups holds the value.
	literal = regexp.MustCompile(`"([^"]+)"|'([^']+)'|\b(\d+)\b`)
	// Words that are spelled as code: `quoted`, called(, snake_case, camelCase or dotted.name.
	asCode = regexp.MustCompile("`[^`]+`|\\w+\\(|\\w+_\\w+|[a-z]+[A-Z]\\w*|\\w+\\.\\w+")
)

// A Report is a bug in a person's words, with the code that they lead to.
type Report struct {
	Text     string
	Suspects []locate.Excerpt
}

// Objection says why a run of new tests, whose source is code, does not show the bug.
// It returns "" if it does. The run should have its executed lines, where there are any.
func (r Report) Objection(run *testrun.Report, code string) string {
	failures := run.OwnFailures()
	switch {
	case run.Status == testrun.BuildError:
		return "it does not build or load"
	case run.Status == testrun.Passed:
		return "it passes, so it does not show the bug"
	case len(failures) == 0:
		return "no new test ran"
	}
	for _, test := range failures {
		if why := r.objectTo(test, code); why != "" {
			return why
		}
	}
	return ""
}

func (r Report) objectTo(test testrun.Test, code string) string {
	got, want := errorIn(gist(test.Message)), errorIn(r.Text)
	inTest := len(test.Frames) == 0 || lang.IsTest(test.Frames[0].Path)
	named := slices.DeleteFunc(errorName.FindAllString(r.Text, -1), isAssertion)
	isReported := got == want || slices.Contains(named, got)
	// A report that speaks of a crash, but names no error, may mean any error.
	speaksOfCrash := crashWords.MatchString(r.Text)
	meansAnyError := len(named) == 0 && speaksOfCrash
	meansNoError := len(named) == 0 && !speaksOfCrash
	switch {
	case neverStarted.MatchString(test.Message):
		return "the runner could not start it"
	case got != "" && isReported:
		return ""
	case want != "" && !strings.Contains(test.Message, want):
		return fmt.Sprintf("it does not fail with the %s of the report", want)
	case got == "Error": // some runners have no other name for a failed assertion
	case got != "" && inTest:
		return fmt.Sprintf("the test itself has a mistake, which gives %s", got)
	case got != "" && !meansAnyError:
		return fmt.Sprintf("it fails with %s, which the report does not speak of", got)
	case expectsError.MatchString(code) && meansNoError:
		return "it expects an error, and the report does not"
	}
	return cmp.Or(r.objectToSubject(test, code), r.objectToInput(code))
}

// objectToInput wants the test to have one of the values that the report passes in a call.
// The calls in a traceback are the code's own.
func (r Report) objectToInput(code string) string {
	var values []string
	for _, arguments := range call.FindAllStringSubmatch(r.Text, -1) {
		for _, m := range literal.FindAllStringSubmatch(arguments[1], -1) {
			values = append(values, m[1]+m[2]+m[3])
		}
	}
	hasTraceback := errorIn(r.Text) != ""
	if values == nil || hasTraceback {
		return ""
	}
	if slices.ContainsFunc(values, func(value string) bool { return hasWord(code, value) }) {
		return ""
	}
	return "it does not use the input of the report"
}

// objectToSubject wants the test to run a function that the report spells as code, or
// else any of the project's.
func (r Report) objectToSubject(test testrun.Test, code string) string {
	spelled := strings.Join(asCode.FindAllString(r.Text, -1), " ")
	subjects := slices.DeleteFunc(slices.Clone(r.Suspects), func(s locate.Excerpt) bool { return !hasWord(spelled, s.Name) })
	runs := func(s locate.Excerpt) bool {
		isInside := func(line int) bool { return s.Line <= line && line <= s.EndLine }
		return hasWord(code, s.Name) || slices.ContainsFunc(test.Lines[s.Path], isInside)
	}
	runsSource := false
	for path := range test.Lines {
		runsSource = runsSource || !lang.IsTest(path)
	}
	runsOnlyTests := len(test.Lines) > 0 && !runsSource
	switch {
	case len(subjects) > 0 && !slices.ContainsFunc(subjects, runs):
		return fmt.Sprintf("it never runs %s, which the report is about", subjects[0].Name)
	case runsOnlyTests && !slices.ContainsFunc(r.Suspects, runs):
		return "it runs none of the project's code"
	}
	return ""
}

// errorIn returns the last error that a text shows being raised, unless it is a failed assertion.
func errorIn(text string) string {
	all := raised.FindAllStringSubmatch(text, -1)
	if len(all) == 0 || isAssertion(all[len(all)-1][1]) {
		return ""
	}
	return all[len(all)-1][1]
}

func isAssertion(name string) bool { return strings.HasPrefix(name, "Assert") }

// gist leaves out what a message quotes further down. After a crash, the error
// is on the second line.
func gist(message string) string {
	first, rest, _ := strings.Cut(message, "\n")
	if first == testrun.Crashed {
		first, _, _ = strings.Cut(rest, "\n")
	}
	return first
}
