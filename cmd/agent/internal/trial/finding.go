package trial

import (
	"fmt"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial/verdict"
	"countersign/internal/phrase"
)

// A finding is some blind tests, with the withheld resources that they need.
type finding struct {
	tests   []testrun.Test
	loading bool // the tests do not even load
	needs   []resource
	// connects are the addresses that the tests try only once they have those. No control
	// run reaches one, so it is not known how they would end.
	connects []string
}

func (f finding) isEmpty() bool { return len(f.tests) == 0 && !f.loading }

// keep narrows the finding to the tests whose outcome changed in a run. If wantChanged is
// false, it keeps those whose outcome did not.
func (f *finding) keep(result controlResult, wantChanged bool) {
	hasChanged := testrun.Among(result.changed)
	f.tests = slices.DeleteFunc(f.tests, func(test testrun.Test) bool { return hasChanged(test) != wantChanged })
	f.loading = f.loading && result.loads == wantChanged
}

// isCuredIn reports whether a run saw all that the finding's tests need.
func (f finding) isCuredIn(result controlResult) bool {
	if f.loading && !result.loads {
		return false
	}
	if len(testrun.Intersection(f.connects, result.unreached)) < len(f.connects) {
		return false
	}
	return len(testrun.Except(f.tests, testrun.Among(result.changed))) == 0
}

func (f finding) blind() verdict.Blind {
	return verdict.Blind{Tests: f.tests, Why: f.sentence(), Cure: f.cure()}
}

// neededNames lists what the tests need, as in ".env, the variable TOKEN".
func (f finding) neededNames() string {
	var all []string
	for _, t := range f.needs {
		if t.isVariable {
			all = append(all, "the variable "+t.name)
		} else {
			all = append(all, t.name)
		}
	}
	return phrase.List(all)
}

// sentence tells the user what the sandbox does to the tests.
func (f finding) sentence() string {
	if f.loading {
		return "the tests do not load in the sandbox, which withholds " + f.neededNames()
	}
	if f.connects != nil {
		return "the tests get as far as a connection only with " + f.neededNames() + ", which the sandbox withholds"
	}
	own := testrun.WithoutEchoes(f.tests)
	has := func(outcome testrun.Outcome) bool {
		return slices.ContainsFunc(own, func(test testrun.Test) bool { return test.Outcome == outcome })
	}
	var what string
	switch {
	case has(""): // only furtherTests has no outcome
		return "some tests exist only outside the sandbox, which withholds " + f.neededNames()
	case has(testrun.Fail):
		what = phrase.TestsThat(len(own), "fails", "fail")
	case has(testrun.Pass):
		what = phrase.TestsThat(len(own), "passes", "pass")
	default:
		what = phrase.TestsThat(len(own), "is", "are") + " skipped"
	}
	return fmt.Sprintf("%s only in the sandbox, which withholds %s: %s", what, f.neededNames(), phrase.List(testrun.Names(own)))
}

// cure tells the user which settings give the tests what they need.
func (f finding) cure() string {
	var settings []string
	w := withheldOf(f.needs)
	if w.Paths != nil {
		settings = append(settings, "sandbox.read: ["+phrase.List(w.Paths)+"]")
	}
	if w.Variables != nil {
		settings = append(settings, "sandbox.env: ["+phrase.List(w.Variables)+"]")
	}
	return "to open that, put " + strings.Join(settings, " and ") + " in your own config"
}
