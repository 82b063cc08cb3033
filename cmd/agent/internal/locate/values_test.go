package locate

import (
	"strings"
	"testing"

	"countersign/cmd/agent/internal/run/testrun"
)

// step returns what the line that holds at led to.
func (s *scene) step(at string, ran []string, calls ...testrun.Call) testrun.Step {
	s.Helper()
	return testrun.Step{Place: s.at(at), Lines: s.ran("", testrun.Fail, ran...).Lines, Calls: calls}
}

func (s *scene) call(name, at, price, result string) testrun.Call {
	s.Helper()
	return testrun.Call{Name: name, Place: s.at(at), Depth: 1, Arguments: []testrun.Variable{{Name: "price", Value: price}}, Result: result}
}

const twoChecks = `
-- shop.py --
def net(price):
    return price * 2

def tax(price):
    return price * 3

def fee(price):
    return price * 4
-- test_shop.py --
def test_it():
    for price in (10, 20):
        assert net(price) == 20
        due = tax(price)
        fee(price)
        assert due == 61
`

func (s *scene) secondRoundFails() testrun.Test {
	failure := s.failedAt("test_it", "assert due")
	failure.Message, failure.Lines = "assert 60 == 61", s.ran("", testrun.Fail, "price * 2", "price * 3", "price * 4").Lines
	for _, round := range [][2]string{{"10", "30"}, {"20", "60"}} {
		failure.Steps = append(failure.Steps,
			s.step("for price", nil),
			s.step("assert net", []string{"price * 2"}),
			s.step("due = tax", []string{"price * 3"}, s.call("tax", "price * 3", round[0], round[1])),
			s.step("  fee(price)", []string{"price * 4"}),
			s.step("assert due", nil))
	}
	failure.Locals = []testrun.Locals{{Place: s.at("assert due"), Variables: []testrun.Variable{{Name: "price", Value: "20"}, {Name: "due", Value: "60"}}}}
	return failure
}

func TestWhatFeedsTheFailingCheckLeadsWithItsLastValues(t *testing.T) {
	s := newScene(t, twoChecks)
	e := s.gather(Options{}, s.secondRoundFails())
	first := e.Suspects()[0]
	if first.Name != "tax" || !e.Leads() {
		t.Fatalf("suspects = %v, want tax to lead", e.Suspects())
	}
	const want = "tax(price=20) returned 60\n"
	if got := e.Values(first, 500); got != want {
		t.Errorf("values = %q, want %q", got, want)
	}
	text, _ := e.Brief(9000, 0)
	wantText(t, text, []string{want, "fails at `assert due == 61`, with price=20:"}, []string{"returned 30"})
	for budget := range 40 {
		if got := e.Values(first, budget); cost(got) > budget {
			t.Errorf("values = %q, over the budget of %d", got, budget)
		}
	}
}

func TestEqualSuspectsShareTheSuspicionAndNoneLeads(t *testing.T) {
	s := newScene(t, "-- a.py --\n"+repeat(2, "def f%d(n):\n    return n < 1\n")+"-- test_a.py --\ndef test_it():\n    assert f0(1) + f1(1)\n")
	e := s.gather(Options{}, s.failedAt("test_it", "assert"))
	if all := e.Suspects(); len(all) != 2 || all[0].Share != 0.5 || all[1].Share != 0.5 || e.Leads() {
		t.Errorf("suspects = %v, and Leads = %v", all, e.Leads())
	}
}

func TestFailureAndValuesQuoteNoSuspectLine(t *testing.T) {
	s := newScene(t, shop)
	failure := s.failedAt("test_it", "price * 3", "assert gross")
	failure.Message = "TypeError: no product\n    return price * 3"
	failure.Locals = []testrun.Locals{{Place: s.at("price * 3"), Variables: []testrun.Variable{{Name: "rate", Value: "3"}, {Name: "price", Value: "None"}}}}
	e := s.gather(Options{}, failure)
	text := e.Failure(2000) + e.Values(e.Suspects()[0], 500)
	wantText(t, text, []string{"TypeError: no product", "assert gross(1)", "When it failed: price=None, rate=3"}, []string{"price * 3"})
}

func TestTestIsShownWithItsSetUp(t *testing.T) {
	for archive, want := range map[string][]string{
		shop + `
@fixture
def basket():
    return [11]

@fixture
def unused():
    return [44]

class TestOther:
    def setup_method(self):
        self.rate = 44

class TestShop:
    def setup_method(self):
        self.rate = 22

    @patch("shop.RATE", 33)
    def test_set_up(self, basket):
        assert gross(basket) == 1  # FAILS
`: {"[11]", "= 22", `@patch("shop.RATE", 33)`},
		`
-- a.js --
function gross(n) { return n; }
-- a.test.js --
describe("other", () => {
  beforeEach(() => { rate = 44; });
});
describe("shop", () => {
  beforeEach(() => { rate = 22; });
  it("test_set_up", () => {
    expect(gross(rate)).toBe(1); // FAILS
  });
});
`: {"= 22"},
	} {
		s := newScene(t, archive)
		wantText(t, s.gather(Options{}, s.failedAt("test_set_up", "FAILS")).Failure(2000), want, []string{"44"})
	}
}

func TestStubsAndMinifiedCodeAreNoSuspects(t *testing.T) {
	s := newScene(t, `
-- a.py --
@overload
def size(n: int) -> int: ...

class Base:
    def size(self):
        """Say how large."""
        raise NotImplementedError

def size(n):
    return later(n) + 1

def later(n):
    pass
-- a.min.py --
def size(n): return `+strings.Repeat("n+", 5000)+`1
-- test_a.py --
def test_it():
    assert size(1) == 3
`)
	all := s.gather(Options{}, s.failedAt("test_it", "assert")).Suspects()
	var lines []int
	for _, x := range all {
		if x.Name != "Base" {
			lines = append(lines, x.Line)
		}
	}
	if len(lines) != 2 || lines[0] != s.at("later(n) + 1").Line-1 || lines[1] != s.at("def later").Line {
		t.Errorf("suspects = %v, want the real size, and later, which has no namesake", all)
	}
}

func TestLongDocumentationIsCutToItsStart(t *testing.T) {
	s := newScene(t, "-- a.py --\ndef f(n):\n    \"\"\"Double it.\n\n"+repeat(30, "    Detail number %d.\n")+"    \"\"\"\n    return n.twice\n")
	text, shown := s.gather(Options{}, s.failedAt("it", "n.twice")).Brief(9000, 0)
	wantText(t, text, []string{"Double it.\n[... cut ...]\n    \"\"\"\n    return n.twice\n"}, []string{"Detail", "only parts"})
	if !shown[0].Cut {
		t.Errorf("shown = %v, want it marked as cut", shown)
	}
}
