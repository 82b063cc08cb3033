package cause

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"countersign/cmd/agent/internal/dev/testproject"
	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
)

const tests = `from shop import tax, total

def test_total():
    assert total(1) == 2

def test_tax():
    assert tax(1) == 2
`

const shop = `import os

def total(net):
    return net + tax(net)

def tax(net):
    return os.getenv("SHOP_REGION").lower()
`

func newInquiry(t *testing.T) *Inquiry {
	ws := testproject.Open(t, testproject.Files{"shop.py": shop, "test_shop.py": tests})
	services := func(_ context.Context, addresses []string) (all []sandbox.Service) {
		for _, address := range addresses {
			all = append(all, sandbox.Service{Address: address, Stopped: true})
		}
		return all
	}
	return &Inquiry{Project: testrun.Project{Workspace: ws}, Services: services}
}

// failing returns a test that fails at a line of its own, or at one of shop.py.
func failing(name, message string, line, shopLine int) testrun.Test {
	at := testrun.Place{Path: "test_shop.py", Line: line}
	test := testrun.Test{Name: name, Short: name, Outcome: testrun.Fail, Message: message, Place: at, Frames: []testrun.Place{at}}
	if shopLine > 0 {
		test.Frames = []testrun.Place{{Path: "shop.py", Line: shopLine}, at}
	}
	return test
}

func reportOf(failures ...testrun.Test) *testrun.Report {
	return &testrun.Report{Status: testrun.Failed, ExitCode: 1, Tests: failures}
}

func named(t *testing.T, q *Inquiry, report *testrun.Report) string {
	var lines []string
	for _, c := range q.Causes(t.Context(), draft.Draft{}, report) {
		lines = append(lines, string(c.Kind)+": "+c.String())
	}
	return strings.Join(lines, "\n")
}

func TestAMessageShowsTheKind(t *testing.T) {
	for _, c := range []struct {
		failure testrun.Test
		want    string
	}{
		{failing("a", "ConnectionRefusedError: cannot connect to 127.0.0.1:6543: Connection refused", 4, 4), "set-up: 1 test: the tests connect to 127.0.0.1:6543, where nothing answers"},
		{failing("a", "AttributeError: 'NoneType' object has no attribute 'lower'", 7, 7), "set-up: 1 test: the variable SHOP_REGION is not set"},
		{failing("a", "FileNotFoundError\ncommand not found: no-such-program", 4, 4), "set-up: 1 test: the program no-such-program was not found"},
		{failing("a", "FileNotFoundError: No such file or directory: 'dist/app.js'", 4, 4), "set-up: 1 test: dist/app.js comes from a build"},
		{failing("a", "FileNotFoundError: No such file or directory: 'rates.csv'", 4, 4), "fault: "},
		{failing("a", "AttributeError: 'NoneType' object has no attribute 'lower'", 4, 4), "fault: "},
		{failing("a", "ValueError: CURRENCY is required", 4, 4), "fault: "},
	} {
		if got := named(t, newInquiry(t), reportOf(c.failure)); !strings.HasPrefix(got, c.want) {
			t.Errorf("%q: got %s", c.failure.Message, got)
		}
	}
}

func TestAComparedValueMayQuoteAnyError(t *testing.T) {
	failure := failing("a", "assert 'Connection refused' == 'ok'", 4, 0)
	failure.Compared = []string{"'Connection refused'", "'ok'"}
	if got := named(t, newInquiry(t), reportOf(failure)); !strings.HasPrefix(got, "fault: ") {
		t.Error(got)
	}
}

func TestFailuresAreGroupedByWhatTheyShare(t *testing.T) {
	failures := []testrun.Test{failing("wrong_tax", "assert 1 == 2", 7, 0)}
	for i := range 300 {
		failures = append(failures, failing(fmt.Sprint("crash", i), fmt.Sprint("KeyError: ", i), 4, 4))
	}
	for i := range 2 {
		failures = append(failures, failing(fmt.Sprint("wrong_total", i), fmt.Sprint("assert 2 == ", i), 4, 0))
	}
	const want = "fault: 300 tests: crash0 fails with KeyError: 0, at shop.py:4\n" +
		"fault: 2 tests: wrong_total0 fails with assert 2 == 0\n" +
		"fault: 1 test: wrong_tax fails with assert 1 == 2"
	if got := named(t, newInquiry(t), reportOf(failures...)); got != want {
		t.Error(got)
	}
}

func TestWhatAChangeBrokeDependsOnWhetherItIsMeant(t *testing.T) {
	hunk := Hunk{Lines: Lines{"shop.py", 7, 1}, Name: "at shop.py:7"}
	wrongValue, crashInCaller := failing("a", "assert 1 == 2", 7, 0), failing("a", "TypeError: bad operand", 4, 4)
	found := Blame{Name: hunk.Name, Hunks: []Hunk{hunk}, Broke: []string{"a"}}
	for name, c := range map[string]struct {
		keep    bool
		blame   Blame
		failure testrun.Test
		want    Kind
	}{
		"not known to be meant":   {false, found, wrongValue, YourChange},
		"not narrowed down":       {false, Blame{Name: "after commit 1a2b3c4"}, wrongValue, YourChange},
		"a test of the change":    {true, found, wrongValue, Outdated},
		"a caller of the change":  {true, found, crashInCaller, Unfinished},
		"it fails without it too": {true, Blame{Name: hunk.Name, Hunks: []Hunk{hunk}, Spared: []string{"a"}}, wrongValue, Fault},
		"no change was found":     {true, Blame{}, wrongValue, Fault},
	} {
		q := newInquiry(t)
		q.Keep = c.keep
		q.NoteBlame(c.blame)
		if got := named(t, q, reportOf(c.failure)); !strings.HasPrefix(got, string(c.want)) {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestAServiceThatOneTestNamesExplainsOthersThatTryIt(t *testing.T) {
	const address = "127.0.0.1:6543"
	loud, quiet := failing("loud", "OSError: "+address+": Connection refused", 4, 4), failing("quiet", "assert 1 == 2", 7, 0)
	passing := testrun.Test{Name: "copes", Outcome: testrun.Pass}
	for want, report := range map[string]*testrun.Report{"set-up: 2 tests": reportOf(loud, quiet, passing), "fault: 1 test": reportOf(quiet, passing)} {
		q := newInquiry(t)
		report.Unreached = []string{address}
		everyTestTriesIt := func([]testrun.Test) ([]string, error) { return []string{address}, nil }
		err := q.FindSilentServices(t.Context(), q.Causes(t.Context(), draft.Draft{}, report), report, everyTestTriesIt)
		if got := named(t, q, report); err != nil || !strings.HasPrefix(got, want) {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
}

func TestWhatOnlyLooksLikeTheSetUp(t *testing.T) {
	for _, c := range []struct {
		code, test, message string
		want                Kind
	}{
		{`return u.get("title").upper() if not debug else ""`, "", "AttributeError: 'NoneType' object has no attribute 'upper'", Fault},
		{`return os.environ["APP_MOED"]`, `setenv("APP_MODE", "x")`, "KeyError\nthe environment variable APP_MOED is not set", Fault},
		{`return os.environ["APP_MOED"]`, "", "KeyError\nthe environment variable APP_MOED is not set", SetUp},
		{"return connect()", "Mock(side_effect=ConnectionRefusedError)", "ConnectionRefusedError: Connection refused", Fault},
		{"return connect()", "server.bind(address)", "OSError: 127.0.0.1:40000: Connection refused", Fault},
		{"return connect()", "server.bind(address)", "OSError: 127.0.0.1:6543: Connection refused", SetUp},
		{`return need(shutil.which("no-such-tool"))`, "", "RuntimeError: it is not installed", SetUp},
		{`return need(shutil.which("no-such-tool"))`, `patch("shutil.which")`, "RuntimeError: it is not installed", Fault},
	} {
		q := newInquiry(t)
		testproject.Write(t, q.Project.Dir(), testproject.Files{"shop.py": "def f(u):\n    debug = os.getenv(\"DEBUG\")\n    " + c.code + "\n", "test_shop.py": "f(1)\n" + c.test + "\n"})
		if got := named(t, q, reportOf(failing("a", c.message, 1, 3))); !strings.HasPrefix(got, string(c.want)) {
			t.Errorf("%s, %s: got %s", c.code, c.test, got)
		}
	}
}

func TestAFailedCheckMayQuoteAVariable(t *testing.T) {
	q := newInquiry(t)
	failure := failing("a", "assert 'APP_A_B' in '--b TEXT  [env var: APP_A-B]'", 1, 0)
	failure.IsAssertion = true
	if got := named(t, q, reportOf(failure)); !strings.HasPrefix(got, string(Fault)) {
		t.Errorf("got %s", got)
	}
}

func TestAFaultIsNotTakenForAnOutdatedTestForWantOfTime(t *testing.T) {
	for want, blame := range map[Kind]Blame{Outdated: {}, Fault: {OutOfTime: true}} {
		q := newInquiry(t)
		q.Keep, q.EditTests = true, true
		q.NoteBlame(blame)
		if got := named(t, q, reportOf(failing("a", "assert 1 == 2", 7, 0))); !strings.HasPrefix(got, string(want)) {
			t.Errorf("%+v: got %s", blame, got)
		}
	}
}
