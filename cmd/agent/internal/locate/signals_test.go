package locate

import (
	"runtime"
	"slices"
	"strings"
	"testing"

	"countersign/cmd/agent/internal/run/testrun"
)

func TestFrames(t *testing.T) {
	s := newScene(t, `
-- a.py --
def inner(items, n):
    other = n + 2
    index = n + 1
    return items[index]

def outer(items, n):
    return inner(items, n)

def check(n, m):
    m = m + 1
    if n > 3:
        raise ValueError("n is too large")
-- test_a.py --
def test_it():
    run()
`)
	e := s.gather(Options{}, s.failedAt("test_it", "items[index]", "return inner", "run()"))
	s.wantOrder(e, "items[index]", "index = n", "other = n", "m = m + 1")
	s.wantOrder(e, "items[index]", "return inner", "m = m + 1")

	failure := s.failedAt("test_it", "raise", "run()")
	failure.Message = "ValueError: n is too large"
	e = s.gather(Options{}, failure)
	s.wantOrder(e, "n > 3", "raise")
	s.wantOrder(e, "n > 3", "m = m + 1")
}

func TestCompilerErrors(t *testing.T) {
	s := newScene(t, `
-- a.go --
package a

import "fmt"

func First(n int) int {
	n = n + 1
	n = n + 2
	return missing + 1
}

func Second(n int) int {
	return absent + 1
}
`)
	for _, parts := range [][]string{{"missing", "absent"}, {`"fmt"`}} {
		report := &testrun.Report{Status: testrun.BuildError, Output: "a.go: undefined"}
		for _, part := range parts {
			report.Places = append(report.Places, s.at(part))
		}
		e := Gather(t.Context(), s.ws, report, Options{})
		s.wantOrder(e, append(parts, "n + 1")...)
		if text, _ := e.Brief(9000, 0); !strings.Contains(text, "a.go: undefined") || !strings.Contains(text, ", fails at `") {
			t.Errorf("brief lacks the error or its line:\n%s", text)
		}
	}
}

func TestAnErrorRaisesItsFunctionAboveWhatItCalls(t *testing.T) {
	s := newScene(t, `
-- a.py --
def top(n):
    m = n + 11
    return bottom(m, missing)

def bottom(n, k):
    return n * k + 22
`)
	e := Gather(t.Context(), s.ws, &testrun.Report{Status: testrun.BuildError, Places: []testrun.Place{s.at("missing")}}, Options{})
	if own, called := s.score(e, "+ 11"), s.score(e, "+ 22"); own < 10*called {
		t.Errorf("a line near the error scores %v, and one in the function that it calls %v", own, called)
	}
}

func TestErrorInATestLeadsToWhatItCalls(t *testing.T) {
	s := newScene(t, shop)
	e := Gather(t.Context(), s.ws, &testrun.Report{Status: testrun.BuildError, Places: []testrun.Place{s.at("assert gross")}}, Options{})
	if text, shown := e.Brief(9000, 0); shown[0].Name != "gross" || !strings.Contains(text, "def test_it():") {
		t.Errorf("brief:\n%s", text)
	}
}

// In each language the test calls early, then fails on a call of top, which
// leads through middle to bottom in another file.
func TestNames(t *testing.T) {
	for language, archive := range map[string]string{
		"python": `
-- tests/test_a.py --
from app.a import early, top
def test_it():
    assert early(1) == 1
    assert top(1) == 2  # FAILS
-- app/a.py --
from .b import bottom
def early(n):
    return n + 11
def top(n):
    return middle(n) + 22
def middle(n):
    return bottom(n)
def idle(n):
    return n + 44
-- app/b.py --
def bottom(n):
    return n + 33
`,
		"javascript": `
-- test/a.test.js --
import { early, top, idle } from "../src/a.js";
describe("a", () => {
  it("other", () => { expect(idle(1)).toBe(1); });
  it("test_it", () => {
    expect(early(1)).toBe(1);
    expect(top(1)).toBe(2); // FAILS
  });
});
-- src/a.js --
import { bottom } from "./deep/b.js";
export const early = (n) => {
  return n + 11;
};
export function top(n) {
  return middle(n) + 22;
}
function middle(n) {
  return ` + "`${bottom(n)}`" + `;
}
export function idle(n) {
  return n + 44;
}
-- src/deep/b.js --
export function bottom(n) {
  return n + 33;
}
`,
		"rust": `
-- tests/a.rs --
#[test]
fn test_it() {
    assert_eq!(app::early(1), 1);
    assert_eq!(app::top(1), 2); // FAILS
}
-- src/lib.rs --
mod b;
pub fn early(n: u32) -> u32 {
    n + 11
}
pub fn top(n: u32) -> u32 {
    middle(n) + 22
}
fn middle(n: u32) -> u32 {
    b::bottom(n)
}
pub fn idle(n: u32) -> u32 {
    n + 44
}
-- src/b.rs --
pub fn bottom(n: u32) -> u32 {
    n + 33
}
`,
		"java": `
-- src/test/java/app/ATest.java --
package app;
class ATest {
  @Test
  void test_it() {
    assertEquals(1, A.early(1));
    assertEquals(2, A.top(1)); // FAILS
  }
}
-- src/main/java/app/A.java --
package app;
class A {
  static int early(int n) {
    return n + 11;
  }
  static int top(int n) {
    return middle(n) + 22;
  }
  static int middle(int n) {
    return new B(n).value;
  }
  static int idle(int n) {
    return n + 44;
  }
}
-- src/main/java/app/B.java --
package app;
class B {
  int value;
  B(int n) {
    value = n + 33;
  }
}
`,
	} {
		t.Run(language, func(t *testing.T) {
			s := newScene(t, archive)
			e := s.gather(Options{}, s.failedAt("test_it", "FAILS"))
			s.wantOrder(e, "+ 22", "+ 11", "+ 44")
			s.wantOrder(e, "+ 22", "+ 33", "+ 44")
			if text, _ := e.Brief(9000, 0); !strings.Contains(text, "+ 33") || !strings.Contains(text, "early(1)") {
				t.Errorf("brief lacks the test or the deepest function:\n%s", text)
			}
		})
	}
}

func TestNameInsideAStringLeadsToItsFile(t *testing.T) {
	s := newScene(t, `
-- test_a.py --
def test_it():
    assert top() == "2"
-- a.py --
def top():
    return f"{bottom()}"
-- b.py --
def bottom():
    return 1 + 33
`)
	s.wantOrder(s.gather(Options{}, s.failedAt("test_it", "assert top")), "+ 33")
}

func TestTestWithNoPlaceIsFoundByName(t *testing.T) {
	s := newScene(t, shop)
	e := s.gather(Options{}, testrun.Test{Name: "suite.test_it", Short: "test_it", Outcome: testrun.Fail})
	s.wantOrder(e, "net(price) + tax", "price * 2", "price * 4")
}

func TestDocTest(t *testing.T) {
	s := newScene(t, `
-- src/lib.rs --
pub fn idle(n: u32) -> u32 {
    n + 44
}

/// `+"```"+`
/// assert_eq!(app::top(1), 2);
/// `+"```"+`
pub fn top(n: u32) -> u32 {
    n + 22
}
`)
	s.wantOrder(s.gather(Options{}, s.failedAt("doc", "assert_eq")), "+ 22", "+ 44")
}

func TestReportWithNoTests(t *testing.T) {
	s := newScene(t, shop)
	e := Gather(t.Context(), s.ws, &testrun.Report{Status: testrun.Failed, ExitCode: 1, Output: "tax gave 3, want 1"}, Options{})
	s.wantOrder(e, "price * 3", "price * 2")

	e = Gather(t.Context(), s.ws, &testrun.Report{Status: testrun.TimedOut}, Options{})
	if text, shown := e.Brief(9000, 0); len(shown) != 4 || !strings.Contains(text, "timed out") {
		t.Errorf("with no clue a small project should be shown whole:\n%s", text)
	}
}

func TestExecutedLines(t *testing.T) {
	s := newScene(t, `
-- limits.py --
COMMON = 10
RATES = {
    "far": 20,
}
IDLE = 30
-- fare.py --
from limits import *

def fare(km):
    base = km * COMMON
    if km > 5:
        return max(
            base * RATES["far"],
            7,
        )
    return km * 8
`)
	e := s.gather(Options{},
		s.ran("far", testrun.Fail, "base = km", "km > 5", "return max", "base * RATES"),
		s.ran("near", testrun.Pass, "base = km", "km > 5", "km * 8"),
		s.ran("zero", testrun.Pass, "base = km", "km > 5", "km * 8"),
	)
	s.wantOrder(e, "base * RATES", "base = km", "km * 8")
	s.wantOrder(e, "7,", "km * 8")
	s.wantOrder(e, `"far": 20`, "COMMON = 10", "IDLE")
}

func TestBranchThatNoTestTakesRanksBelowItsCondition(t *testing.T) {
	s := newScene(t, `
-- a.go --
package a

func F(n int) int {
	if n > 1 {
		n += 11
	}
	if n > 2 {
		n += 22
	}
	switch n {
	case 3:
		n += 33
	}
	return n
}
`)
	e := s.gather(Options{}, s.ran("f", testrun.Fail, "func F", "n > 1", "+= 11", "n > 2", "switch", "return n"))
	s.wantOrder(e, "n > 2", "+= 22")
	s.wantOrder(e, "case 3", "+= 33")
}

func TestMessageThatTheCodeWrote(t *testing.T) {
	s := newScene(t, `
-- a.js --
function check(n) {
  if (n > 1) {
    return "one too many";
  }
  if (n > 2) {
    return "far too large";
  }
}
-- a.test.js --
test("it", () => { expect(check(2)).toBe(""); });
`)
	failure := s.failedAt("it", "expect")
	failure.Message = `expected "", got "far too large"`
	s.wantOrder(s.gather(Options{}, failure), "n > 2", "n > 1")
}

func TestHint(t *testing.T) {
	s := newScene(t, shop+"-- lib/other.py --\ndef rounding(price):\n    return price * 5\n")
	failure := s.failedAt("test_it", "assert gross")
	for hint, want := range map[string]string{"": "gross", "I think tax is wrong": "tax", "see `shop.py:2`.": "net"} {
		if got := names(s.gather(Options{Hint: hint}, failure).Suspects()); got[0] != want {
			t.Errorf("with the hint %q, suspects = %q, want %s first", hint, got, want)
		}
	}
	// What the user names is shown even if no test leads to it.
	for _, hint := range []string{"", "it is the rounding", `look at lib\other.py`, "other.py:2:7, most likely"} {
		if _, shown := s.gather(Options{Hint: hint}, failure).Brief(9000, 0); slices.Contains(names(shown), "rounding") != (hint != "") {
			t.Errorf("with the hint %q, shown = %q", hint, names(shown))
		}
	}
}

func TestNameInsideMarkupIsFollowed(t *testing.T) {
	s := newScene(t, `
-- a.test.js --
test("it", () => { expect(Top()).toBe(2); });
-- a.jsx --
export const Top = () => <b>idle() {bottom()}</b>;
function bottom() {
  return 1 + 33;
}
function idle() {
  return 1 + 44;
}
`)
	e := s.gather(Options{}, s.failedAt("it", "expect"))
	if used, idle := s.score(e, "+ 33"), s.score(e, "+ 44"); used < 10*idle || used == 0 {
		t.Errorf("the function that a hole calls scores %v, and the one in the text %v", used, idle)
	}
}

func TestUnknownLanguageShowsTheLinesRoundAFrame(t *testing.T) {
	filler := strings.Repeat("  step\n", 20)
	s := newScene(t, "-- a.rb --\nfar_above\n"+filler+"  just_above\n  raise Oops\n"+filler+"-- a_spec.rb --\nexpect(run)\n")
	e := s.gather(Options{}, s.failedAt("runs", "raise Oops", "expect(run)"))
	text, shown := e.Brief(9000, 0)
	if len(shown) != 1 || shown[0].Path != "a.rb" || len(e.Lines()) > 0 {
		t.Errorf("shown = %v with %d lines to search, want only a.rb and none", shown, len(e.Lines()))
	}
	if !strings.Contains(text, "just_above\n  raise Oops") || !strings.Contains(text, "expect(run)") || strings.Contains(text, "far_above") {
		t.Errorf("brief:\n%s", text)
	}
}

func TestPatchedTextIsRankedAndSearched(t *testing.T) {
	s := newScene(t, shop+"-- rates.py --\n")
	patched := map[string]string{
		"shop.py":  "def gross(price):\n    return rate(price) + fee(price)\n",
		"rates.py": "def rate(price):\n    return price * 55\n",
		"fees.py":  "def fee(price):\n    return price * 66\n",
	}
	e := s.gather(Options{Patched: patched}, s.failedAt("test_it", "assert gross"))
	text, _ := e.Brief(9000, 0)
	if !strings.Contains(text, "price * 55") || !strings.Contains(text, "price * 66") || strings.Contains(text, "net(price)") {
		t.Errorf("brief is not of the patched text:\n%s", text)
	}
	for _, l := range e.Lines() {
		if l.File.Text != patched[l.File.Path] {
			t.Errorf("%s is ranked as %q", l.File.Path, l.File.Text)
		}
	}
}

func TestPassingSampleClearsCodeAndIsNotCounted(t *testing.T) {
	s := newScene(t, shop)
	failure := s.ran("test_it", testrun.Fail, "net(price) + tax", "price * 2", "price * 3")
	for cleared, suspect := range map[string]string{"price * 2": "price * 3", "price * 3": "price * 2"} {
		e := s.gather(Options{Passing: []testrun.Test{s.ran("other", testrun.Pass, cleared)}}, failure)
		s.wantOrder(e, suspect, cleared)
		if text, _ := e.Brief(9000, 0); !strings.HasPrefix(text, "1 of 1 tests fail.") {
			t.Errorf("brief counts the sample:\n%s", text)
		}
	}
}

func TestShapesOfCodeThatIsSeldomOrOftenWrong(t *testing.T) {
	s := newScene(t, `
-- a.py --
def words(text):
    stored = text
    plain = find("a word", text)
    fancy = find(r"(?:\w+|\d+)", text)
    return plain, fancy, stored
-- kit/testing/checks.py --
def same(one, other):
    assert one == other
-- test_a.py --
from a import words
from kit.testing.checks import same

def test_it():
    same(words("x"), [])
`)
	e := s.gather(Options{}, s.failedAt("test_it", "assert one", `same(words`))
	s.wantOrder(e, "fancy =", "plain =", "stored = text", "assert one")
}

func TestCodeThatNeverRunsHereComesLast(t *testing.T) {
	other := "windows"
	if runtime.GOOS == other {
		other = "linux"
	}
	const short, long = "package a\n\nfunc shell() int {\n\treturn 1\n}\n", "package a\n\nfunc shell() int {\n\tn := 2 + 3\n\treturn n * 4\n}\n"
	for _, tt := range []struct{ here, text, elsewhere, longer string }{
		{"here.go", short, "a_" + other + ".go", long},
		{"here.go", "//go:build mine\n\n" + long, "there.go", "//go:build " + other + "\n\n" + long},
		{"z.js", "function shell() {}\n", "index.d.ts", "declare function shell(a: 1 | 2, b: 3 | 4): number\nconst shell = 1 + 2 + 3\n"},
	} {
		s := newScene(t, "-- "+tt.elsewhere+" --\n"+tt.longer+"-- "+tt.here+" --\n"+tt.text)
		report := &testrun.Report{Status: testrun.Failed, Tests: []testrun.Test{{Outcome: testrun.Fail, Message: "shell is wrong"}}}
		if got := Gather(t.Context(), s.ws, report, Options{Hint: "shell is wrong"}).Suspects(); got[0].Path != tt.here || got[0].Share < 0.6 {
			t.Errorf("beside %s, the suspects are %v", tt.elsewhere, got)
		}
	}
}

func TestAHintMaySpellANameOut(t *testing.T) {
	s := newScene(t, `
-- a.py --
def add_rows(a, b):
    return a * 2 + b * 3 - 1

def do_title(text):
    return text

def parseDate(text):
    return text
`)
	for hint, want := range map[string]string{"the title filter drops rows": "do_title", "Date is slow to parse in rows": "parseDate"} {
		got := Gather(t.Context(), s.ws, &testrun.Report{Status: testrun.Failed}, Options{Hint: hint}).Suspects()
		if got[0].Name != want || got[0].Share < 0.8 {
			t.Errorf("for %q, the suspects are %v", hint, got)
		}
	}
}
