package testrun

import (
	"slices"
	"strings"
	"testing"
)

func TestANameIsWholeLevelsOfAnID(t *testing.T) {
	for _, c := range []struct{ id, is, isNot string }{
		{"tests/test_a.py::Cart::test_total[1-a]", "test_total|Cart|Cart.test_total|Cart::test_total[1-a]", "total|test_tot|test_total[1]"},
		{"tests.test_a.Cart.test_sum (subtest 2)", "test_sum|test_a.Cart|Cart::test_sum (subtest 2)", "test_sum (subtest 1)"},
		{"pkg/cart.TestTotal/with_tax", "TestTotal|cart.TestTotal|TestTotal/with tax|with_tax", "Total|TestTotal/with"},
		{"a.test.js > cart > adds tax #2", "adds tax|cart > adds tax|cart", "adds|tax"},
		{"a.test.js > cart > adds tax", "cart adds tax", "cart adds"},
		{"app.CartTest$Empty.total(int)[1]", "CartTest|Empty#total|total", "Cart"},
	} {
		for want, names := range map[bool]string{true: c.is, false: c.isNot} {
			for name := range strings.SplitSeq(names, "|") {
				if Name(name).isIn(c.id) != want {
					t.Errorf("%q in %q is not %v", name, c.id, want)
				}
			}
		}
	}
}

func TestNearest(t *testing.T) {
	tests := []Test{
		{Name: "t.py::test_total[1]", Short: "test_total", Place: Place{"t.py", 1}}, {Name: "t.py::test_total[2]", Short: "test_total"},
		{Name: "t.py::test_tax", Short: "test_tax"}, {Name: "t.py::unrelated", Short: "unrelated"}, {Name: "t.py::other_thing", Short: "other_thing"},
	}
	if got := Nearest("test_totl", tests); !slices.Equal(got[:2], []string{"t.py::test_total", "t.py::test_tax"}) {
		t.Errorf("got %q", got)
	}
}

func TestKeepJudgesByTheKeptTestsAlone(t *testing.T) {
	tests := []Test{{Name: "good", Outcome: Pass}, {Name: "bad", Outcome: Fail}}
	for _, c := range []struct {
		report Report
		keep   string
		want   Status
	}{
		{Report{Status: Failed, Tests: tests}, "good", Passed},
		{Report{Status: Failed, Tests: tests}, "bad", Failed},
		{Report{Status: Failed, Tests: tests}, "absent", NoTests},
		{Report{Status: BuildError, Tests: tests}, "good", Passed},
		{Report{Status: BuildError, Tests: tests, Partial: true}, "good", BuildError},
		{Report{Status: BuildError, Tests: tests}, "absent", BuildError},
		{Report{Status: TimedOut, Tests: tests}, "good", TimedOut},
	} {
		if got := c.report.Keep(func(t Test) bool { return t.Name == c.keep }).Status; got != c.want {
			t.Errorf("%s of a run that is %s: got %s, want %s", c.keep, c.report.Status, got, c.want)
		}
	}
}

func TestProgressMarksLeaveTheOutput(t *testing.T) {
	var outcomes []Outcome
	var rest strings.Builder
	run := &Run{Request: Request{Progress: func(o Outcome) { outcomes = append(outcomes, o) }}}
	_, err := progressFilter{run, &rest}.Write([]byte("a\x06\x15é\x06"))
	isFiltered := rest.String() == "aé" && slices.Equal(outcomes, []Outcome{Pass, Fail, Pass})
	if err != nil || !isFiltered {
		t.Errorf("got %q and %v, %v", rest.String(), outcomes, err)
	}
}
