// Package cause says why the tests are red. It groups the failures by what they have in
// common, and names the kind of each group.
//
// It goes by the failures' messages, the project's recent history and what is installed.
// It asks no model and edits nothing. Where it finds no other kind, a failure is a fault.
package cause

import (
	"cmp"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/run/testrun"
	"countersign/internal/phrase"
)

// A Kind says what would turn some tests green.
type Kind string

// The kinds, as --json has them.
const (
	SetUp      Kind = "set-up"            // a service, variable, program or build is missing
	Unfinished Kind = "unfinished-change" // code still uses what the user or a dependency has changed
	Outdated   Kind = "outdated-test"     // the behaviour has changed on purpose
	YourChange Kind = "your-change"       // a change broke it, and may have been meant
	Fault      Kind = "fault"
)

// A Cause is some failures that have one reason.
type Cause struct {
	Kind Kind
	// Failures are tests, and what went wrong outside any. The latter have no name.
	Failures []testrun.Test
	Text     string // the reason, with the cure where there is one
	// Advice is what a model needs beside the failures in order to mend them.
	Advice string

	Renamed  bool // its users can be brought up to date with no model
	Upgraded bool // a dependency has changed, so no change of the project's is to blame
	// Meant are the lines of an unfinished change, which are no part of its cure.
	Meant []Lines
}

// Lines are Count lines of a file, from Line on.
type Lines struct {
	Path        string
	Line, Count int
}

// Tests returns the failures that are tests.
func (c Cause) Tests() []testrun.Test {
	return testrun.Filter(c.Failures, func(t testrun.Test) bool { return t.Name != "" })
}

// String returns one line, such as "2 tests: test_total fails with 3 != 4".
func (c Cause) String() string {
	tests, errors := len(c.Tests()), len(c.Failures)-len(c.Tests())
	switch {
	case errors == 0:
		return phrase.Count(tests, "test") + ": " + c.Text
	case tests == 0:
		return phrase.Count(errors, "error") + ": " + c.Text
	}
	return phrase.Count(tests, "test") + " and " + phrase.Count(errors, "error") + ": " + c.Text
}

// Of returns the causes of some kinds.
func Of(causes []Cause, kinds ...Kind) (found []Cause) {
	for _, c := range causes {
		if slices.Contains(kinds, c.Kind) {
			found = append(found, c)
		}
	}
	return found
}

// FailuresOf returns the failures of all the causes.
func FailuresOf(causes []Cause) (all []testrun.Test) {
	for _, c := range causes {
		all = append(all, c.Failures...)
	}
	return all
}

// Sample returns at most so many tests, with some of every cause.
func Sample(causes []Cause, most int) (sample []testrun.Test) {
	for _, c := range causes {
		sample = append(sample, testrun.Spread(c.Tests(), max(most/len(causes), 1))...)
	}
	return sample
}

// merged makes one cause of those that say the same, and puts the largest first.
func merged(causes []Cause) (all []Cause) {
	for _, c := range causes {
		if len(c.Failures) == 0 {
			continue
		}
		if i := slices.IndexFunc(all, func(other Cause) bool { return other.Kind == c.Kind && other.Text == c.Text }); i >= 0 {
			all[i].Failures = slices.Concat(all[i].Failures, c.Failures)
			all[i].Advice += newLines(c.Advice, all[i].Advice)
		} else {
			all = append(all, c)
		}
	}
	slices.SortStableFunc(all, func(a, b Cause) int { return cmp.Compare(len(b.Failures), len(a.Failures)) })
	return all
}

// newLines returns the lines of a text that another lacks.
func newLines(text, known string) (added string) {
	for line := range strings.Lines(text) {
		if !strings.Contains(known, line) {
			added += line
		}
	}
	return added
}
