package bugtest

import (
	"strings"
	"testing"

	"countersign/cmd/agent/internal/dev/testproject"
	"countersign/cmd/agent/internal/locate"
	"countersign/cmd/agent/internal/run/testrun"
)

var suspects = []locate.Excerpt{{Path: "shop/cart.py", Name: "net_total", Line: 5, EndLine: 9, Share: .9}}

func TestTheExampleIsAPlainTestInAFileThatKnowsTheSuspect(t *testing.T) {
	ws := testproject.Open(t, testproject.Files{
		"tests/test_a.py": "def test_short():\n    pass\n",
		"tests/test_b.py": "from shop.cart import net_total\n\nclass Sums(Case):\n    def helper(self):\n        net_total()\n\n" +
			"    def test_rows(self, row, other):\n        pass\n\n    def test_plain(self):\n        a = 1\n        assert a\n",
	})
	got, _ := FindExample(testrun.Project{Workspace: ws}, &testrun.Report{}, suspects, func(string) bool { return true })
	want := Example{"tests/test_b.py", 10, "from shop.cart import net_total\n\nclass Sums(Case):\n    def test_plain(self):\n        a = 1\n        assert a\n"}
	if got != want {
		t.Errorf("got %#v", got)
	}
	if _, found := FindExample(testrun.Project{Workspace: ws}, &testrun.Report{}, suspects, func(string) bool { return false }); found {
		t.Error("it takes a file that cannot be added to")
	}
}

func TestTheExampleIsATestThatRan(t *testing.T) {
	const near = "from shop.cart import net_total\n\ndef test_odd():\n    net_total()\n"
	ws := testproject.Open(t, testproject.Files{
		"shop/tests.py":      near, // which the runner does not collect
		"tests/test_cart.py": near,
		"tests/test_far.py":  "def test_odd():\n    pass\n",
		"web/far.test.js":    "test('all', (t) => { t.test('is far', () => {}) })\n",
	})
	skipped := testrun.Test{Short: "test_odd", Outcome: testrun.Skip, Place: testrun.Place{Path: "tests/test_cart.py"}}
	for want, ran := range map[string]testrun.Test{
		"tests/test_far.py": {Short: "test_odd", Outcome: testrun.Pass, Place: testrun.Place{Path: "tests/test_far.py"}},
		"web/far.test.js":   {Short: "is far", Outcome: testrun.Pass},
	} {
		suite := &testrun.Report{Tests: []testrun.Test{skipped, ran}}
		if got, _ := FindExample(testrun.Project{Workspace: ws}, suite, suspects, func(string) bool { return true }); got.Path != want {
			t.Errorf("the example is in %s, want %s", got.Path, want)
		}
	}
}

func TestTheExampleMayUseAPublicName(t *testing.T) {
	ws := testproject.Open(t, testproject.Files{"test_a.py": "def test_one():\n    render('upper')\n\ndef test_two():\n    render('title')\n"})
	got, _ := FindExample(testrun.Project{Workspace: ws}, &testrun.Report{}, []locate.Excerpt{{Path: "b.py", Name: "do_title"}}, func(string) bool { return true })
	if got.Line != 4 {
		t.Errorf("got %+v", got)
	}
}

func TestTheExampleIsNearTheFirstSuspectAndNotTheMost(t *testing.T) {
	ws := testproject.Open(t, testproject.Files{
		"test_a.py": "def test_one():\n    list(item())\n",
		"test_b.py": "def test_two():\n    contents()\n",
	})
	ranked := []locate.Excerpt{{Name: "contents", Share: .7}, {Name: "list", Share: .1}, {Name: "list", Share: .1}, {Name: "item", Share: .1}}
	if got, _ := FindExample(testrun.Project{Workspace: ws}, &testrun.Report{}, ranked, func(string) bool { return true }); got.Path != "test_b.py" {
		t.Errorf("got %+v", got)
	}
}

func TestObjection(t *testing.T) {
	const inCart, inTest = "shop/cart.py", "tests/test_a.py"
	for _, tt := range []struct {
		report, message, frame string
		line                   int // that it runs in the suspect's file
		want                   string
	}{
		{"net_total() gives 2", "assert 2 == 3", inTest, 6, ""},
		{"net_total() gives 2", "assert 2 == 3", inTest, 20, "never runs net_total"},
		{`net_total("a", 4) gives 2`, "assert 2 == 3", inTest, 6, "the input of the report"},
		{`net_total("a", 7) gives 2`, "assert 2 == 3", inTest, 6, ""},
		{"the sum is wrong", "assert 2 == 3", inTest, 20, ""},
		{"the sum is wrong", "assert False", inTest, 0, "none of the project's code"},
		{"the sum is wrong", "TypeError: bad operand", inCart, 6, "does not speak of"},
		{"the sum crashes", "TypeError: bad operand", inCart, 6, ""},
		{"the sum doesn't work on words", "TypeError: bad operand", inCart, 6, ""},
		{"a template does not compile", "IndentationError: no block", inCart, 6, ""},
		{"the sum crashes", "fixture 'self' not found", inTest, 6, "could not start it"},
		{"the sum crashes", "Failed: async def functions are not natively supported.", inTest, 6, "could not start it"},
		{"the sum crashes", "NameError: no net", inTest, 6, "the test itself"},
		{"it raises KeyError", "TypeError: bad operand", inCart, 6, "does not speak of"},
		{"it should raise KeyError", "KeyError not raised", inTest, 6, ""},
		{"Traceback:\n  ...\nKeyError: 'a'", "KeyError: 'b'", inCart, 20, ""},
		{"Traceback:\n  ...\nKeyError: 'a'", "assert 2 == 3", inTest, 6, "with the KeyError"},
		{"panic: runtime error", "panic: nil map", inCart, 6, ""},
		{"it throws TypeError", testrun.Crashed + "\nTypeError: x is null", inCart, 6, ""},
	} {
		test := testrun.Test{Outcome: testrun.Fail, Message: tt.message, Frames: []testrun.Place{{Path: tt.frame}}, Lines: map[string][]int{inTest: {1}}}
		if tt.line > 0 {
			test.Lines[inCart] = []int{tt.line}
		}
		got := Report{tt.report, suspects}.Objection(&testrun.Report{Status: testrun.Failed, Tests: []testrun.Test{test}}, "check(7)")
		if !strings.Contains(got, tt.want) || (got == "") != (tt.want == "") {
			t.Errorf("%q with %q: got %q, want %q", tt.report, tt.message, got, tt.want)
		}
	}
}

func TestATestMayNotExpectAnErrorThatTheReportLacks(t *testing.T) {
	run := &testrun.Report{Status: testrun.Failed, Tests: []testrun.Test{{Outcome: testrun.Fail, Message: "nothing was thrown"}}}
	for report, objects := range map[string]bool{"the sum is wrong": true, "it should refuse that": false} {
		if got := (Report{Text: report}).Objection(run, "t.throws(sum)"); (got != "") != objects {
			t.Errorf("%q: got %q", report, got)
		}
	}
}
