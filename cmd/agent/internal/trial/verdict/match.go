package verdict

import (
	"cmp"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/run/testrun"
)

// A matching says which test of one run stands for which of an earlier run. A
// name may hold parameters, which change from run to run or with the patch.
type matching struct {
	earlier map[string]string // the earlier name of a test, by its new one
	spare   map[string]bool   // earlier cases with no match, of a function that still runs others
}

var (
	// caseSuffix is what runners add to a function's name for one of its cases.
	caseSuffix = testrun.Pattern(`(\[.*\]| \(subtest \d+\)| #\d+)+$`)
	// titleValue is a part of a title that is likely to come from a variable.
	titleValue = testrun.Pattern(`"[^"]*"|'[^']*'|\[[^\]]*\]|\{[^}]*\}|-?[\w.:-]*\d[\w.:-]*`)
)

// isTitled reports whether a test is named by a sentence, and not by an identifier.
func isTitled(test testrun.Test) bool {
	return strings.Contains(test.Short, " ") && strings.Contains(withoutCase(test.Short), " ")
}

func withoutCase(name string) string {
	if !strings.ContainsAny(name, "[(#") { // the pattern is slow on a suite of many tests
		return name
	}
	return caseSuffix().ReplaceAllString(name, "")
}

// functionOf names the code that a test is one case of. It returns "" for a test
// that is no case of anything.
func functionOf(test testrun.Test) string {
	name := withoutCase(test.Name)
	if key, _, _ := strings.Cut(test.Key, "/"); key != "" && !isTitled(test) {
		if at := strings.Index(name, key+"/"); at >= 0 { // a subtest, after its parent's name
			name = name[:at+len(key)]
		}
	}
	if isTitled(test) {
		name = titleValue().ReplaceAllString(name, "_")
	}
	if name == test.Name {
		return ""
	}
	return test.Group + "\x00" + name
}

// match pairs the tests whose names only one of the runs has. Unless the patch
// has a hand in the tests themselves, a function may also end up with fewer cases,
// and a file's titles may change altogether.
func match(before, after *testrun.Report, patch Patch) matching {
	m := matching{earlier: map[string]string{}, spare: map[string]bool{}}
	gone := slices.DeleteFunc(slices.Clone(before.Tests), testrun.Among(after.Tests))
	if len(gone) == 0 {
		return m
	}
	fresh := slices.DeleteFunc(slices.Clone(after.Tests), testrun.Among(before.Tests))
	gone, fresh = m.pair(gone, fresh, functionOf, false)
	if patch.EditsTests {
		m.pairRenamed(gone, fresh, patch.Renamed)
		return m
	}
	gone, _ = m.pair(gone, fresh, fileOfTitle, true)
	running := group(slices.DeleteFunc(slices.Clone(after.Tests), isSkipped), functionOf)
	for _, test := range gone {
		m.spare[test.Name] = running[functionOf(test)] != nil
	}
	return m
}

func fileOfTitle(test testrun.Test) string {
	if !isTitled(test) {
		return ""
	}
	return test.Group
}

func isSkipped(test testrun.Test) bool { return test.Outcome == testrun.Skip }

// pair matches tests with the same key, and returns those that are left. With
// evenly, it leaves a key that the two sides do not have equally often.
func (m matching) pair(gone, fresh []testrun.Test, key func(testrun.Test) string, evenly bool) (_, _ []testrun.Test) {
	paired := map[string]bool{}
	candidates := group(fresh, key)
	for k, olds := range group(gone, key) {
		news := candidates[k]
		if evenly && len(news) != len(olds) {
			continue
		}
		for i := range min(len(olds), len(news)) {
			m.earlier[news[i].Name] = olds[i].Name
			paired[news[i].Name] = true
			paired[olds[i].Name] = true
		}
	}
	isPaired := func(test testrun.Test) bool { return paired[test.Name] }
	return slices.DeleteFunc(gone, isPaired), slices.DeleteFunc(fresh, isPaired)
}

// group sorts tests by a key that is not empty. Failures come first in each group,
// so that a case which fails under two names is not taken for a new failure.
func group(tests []testrun.Test, key func(testrun.Test) string) map[string][]testrun.Test {
	groups := map[string][]testrun.Test{}
	for _, test := range tests {
		if k := key(test); k != "" {
			groups[k] = append(groups[k], test)
		}
	}
	order := []testrun.Outcome{testrun.Fail, testrun.Pass, testrun.Skip}
	for _, members := range groups {
		slices.SortStableFunc(members, func(a, b testrun.Test) int {
			return cmp.Compare(slices.Index(order, a.Outcome), slices.Index(order, b.Outcome))
		})
	}
	return groups
}

// name returns the name that a test of the later run had in the earlier one.
func (m matching) name(test testrun.Test) string { return cmp.Or(m.earlier[test.Name], test.Name) }

// outcomes returns the outcomes of the later run, by the earlier names.
func (m matching) outcomes(after *testrun.Report) map[string]testrun.Outcome {
	byName := make(map[string]testrun.Outcome, len(after.Tests))
	for _, test := range after.Tests {
		byName[m.name(test)] = test.Outcome
	}
	return byName
}

// OutcomesOf returns how some tests or steps did in another run of theirs, by their first names.
func OutcomesOf(tests []testrun.Test, run *testrun.Report) map[string]testrun.Outcome {
	run = &testrun.Report{Tests: run.TestsAndSteps()}
	return match(&testrun.Report{Tests: tests}, run, Patch{}).outcomes(run)
}

// StandsFor returns a function that reports whether a test of the run is one of these,
// under whatever name.
func StandsFor(tests []testrun.Test, run *testrun.Report) func(testrun.Test) bool {
	m := match(&testrun.Report{Tests: tests}, run, Patch{})
	known := testrun.Among(tests)
	return func(test testrun.Test) bool { return known(testrun.Test{Name: m.name(test)}) }
}
