package testrun

import (
	"fmt"
	"strings"
)

// Summary returns one line on a run, such as "2 of 3 pass: test_x fails with 2 != 2.5".
func (r *Report) Summary() string {
	if r.Status == BuildError {
		return r.Status.Describe() + r.Where() + ": " + r.FirstError()
	}
	line := r.Status.Describe()
	if line == "" {
		line = fmt.Sprintf("%d of %d pass", r.Count(Pass), r.Count(Pass)+r.Count(Fail))
	}
	failures := r.Failures()
	steps := r.FailedSteps()
	switch {
	case len(failures) > 0 && failures[0].Gist() != "":
		return line + ": " + failures[0].Short + " fails with " + failures[0].Gist()
	case len(failures) > 0:
		return line + ": " + failures[0].Short + " fails"
	case len(steps) > 0:
		return line + ", but " + steps[0].Name + " fails: " + r.FirstError()
	}
	return line + r.Where()
}

// Where returns the place at which a run went wrong outside its tests, as the end of a sentence.
func (r *Report) Where() string {
	if len(r.Places) == 0 || r.Status == Passed {
		return ""
	}
	return ", at " + r.Places[0].String()
}

// Describe says how a run ended, if that was not by running its tests.
func (s Status) Describe() string {
	switch s {
	case BuildError:
		return "the code does not build"
	case TimedOut:
		return "the run does not end within its time limit"
	case Incomplete:
		return "the run stops before its tests have ended"
	case MissingProgram:
		return "the test program is missing"
	case NoTests:
		return "no tests were found"
	}
	return ""
}

// Gist returns the first line of the test's message.
func (t Test) Gist() string {
	first, _, _ := strings.Cut(t.Message, "\n")
	return first
}

// Names returns the tests' names, in order.
func Names(tests []Test) []string {
	var all []string
	for _, t := range tests {
		all = append(all, t.Name)
	}
	return all
}

// Among returns a function that reports whether a test has the name of one of these.
func Among(tests []Test) func(Test) bool {
	known := make(map[string]bool, len(tests))
	for _, test := range tests {
		known[test.Name] = true
	}
	return func(test Test) bool { return known[test.Name] }
}

// With returns the tests that have this outcome, in order.
func (r *Report) With(outcome Outcome) []Test {
	return Filter(r.Tests, func(t Test) bool { return t.Outcome == outcome })
}

// Filter returns the tests that match, or nil.
func Filter(tests []Test, match func(Test) bool) (kept []Test) {
	for _, t := range tests {
		if match(t) {
			kept = append(kept, t)
		}
	}
	return kept
}

// Except returns the tests that do not match, or nil.
func Except(tests []Test, match func(Test) bool) []Test {
	return Filter(tests, func(t Test) bool { return !match(t) })
}

// WithoutEchoes leaves out the tests that failed only because a subtest did.
func WithoutEchoes(tests []Test) []Test { return Except(tests, func(t Test) bool { return t.Echo }) }
