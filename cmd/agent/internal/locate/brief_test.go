package locate

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"countersign/cmd/agent/internal/run/testrun"
)

func encodedSize(s string) int {
	b, _ := json.Marshal(s)
	return len(b) - len(`""`)
}

func repeat(n int, format string) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format, i)
	}
	return b.String()
}

func wantText(t *testing.T, text string, present, absent []string) {
	t.Helper()
	for _, part := range slices.Concat(present, absent) {
		if want := slices.Contains(present, part); strings.Contains(text, part) != want {
			t.Errorf("holds %q: %v, want %v, in:\n%s", part, !want, want, text)
		}
	}
}

func TestBriefOfASmallFault(t *testing.T) {
	s := newScene(t, `
-- half.go --
package half

// Half rounds down.
func Half(n int) int {
	return n / 3
}

func Twice(n int) int {
	return n * 2
}
-- half_test.go --
package half

func TestHalf(t *testing.T) {
	if Half(4) != 2 {
		t.Error("wrong")
	}
}
`)
	failure := s.ran("TestHalf", testrun.Fail, "n / 3")
	failure.Place, failure.Message = s.at("t.Error"), "wrong"
	e := s.gather(Options{}, failure, s.ran("TestTwice", testrun.Pass, "n * 2"))
	want := strings.ReplaceAll(`1 of 2 tests fail.
FAIL TestHalf
wrong

The test, in half_test.go, fails at 't.Error("wrong")':
'''go
func TestHalf(t *testing.T) {
	if Half(4) != 2 {
		t.Error("wrong")
	}
}
'''

half.go, Half:
'''go
// Half rounds down.
func Half(n int) int {
	return n / 3
}
'''

half.go also has:
'func Twice(n int) int'
`, "'", "`")
	text, shown := e.Brief(9000, 0)
	if text != want || !slices.Equal(shown, []Excerpt{{Path: "half.go", Name: "Half", Line: 4, EndLine: 6, Share: 1}}) {
		t.Errorf("shown %v in:\n%s\nwant:\n%s", shown, text, want)
	}
}

func TestPagesShowEverySuspectOnce(t *testing.T) {
	s := newScene(t, "-- a.py --\n"+repeat(60, "def f%d(n):\n    return n < 1\n")+
		"-- test_a.py --\ndef test_it():\n    assert ["+repeat(60, "f%d(1), ")+"]\n")
	e := s.gather(Options{}, s.failedAt("test_it", "assert"))
	var all []string
	pages := 0
	for ; ; pages++ {
		text, shown := e.Brief(2000, pages)
		if len(shown) == 0 {
			break
		}
		wantText(t, text, []string{"FAIL test_it"}, nil)
		all = append(all, names(shown)...)
	}
	if want := names(e.Suspects()); pages < 2 || len(all) != 60 || !slices.Equal(slices.Sorted(slices.Values(all)), slices.Sorted(slices.Values(want))) {
		t.Errorf("%d pages show %q, want %q", pages, all, want)
	}
}

func TestHugeFunctionIsCutRoundItsHotLine(t *testing.T) {
	s := newScene(t, "-- a.py --\ndef huge(n):\n"+repeat(400, "    early%d = 1\n")+"    n.crash()\n"+repeat(400, "    late%d = 1\n"))
	text, shown := s.gather(Options{}, s.failedAt("it", "n.crash")).Brief(4000, 0)
	wantText(t, text, []string{"a.py, huge (cut: only parts are shown)", "def huge(n):\n", "[... cut ...]\n", "    early399 = 1\n    n.crash()\n    late0 = 1\n"}, []string{"late399"})
	if want := []Excerpt{{"a.py", "huge", 1, 802, true, 1}}; !slices.Equal(shown, want) {
		t.Errorf("shown = %v, want %v", shown, want)
	}
}

func TestTableTestKeepsTheFailingRow(t *testing.T) {
	rows := repeat(300, "\t{\n\t\tname: \"row %03d\",\n\t\twant: %[1]d,\n\t},\n")
	loop := "\tfor _, c := range cases {\n\t\tif F(c.name) != c.want {\n\t\t\tt.Error(c)\n\t\t}\n\t}\n}\n"
	for _, test := range []string{
		"var cases = []row{\n" + rows + "}\n\nfunc TestF(t *testing.T) {\n" + loop,
		"func TestF(t *testing.T) {\n\tcases := []row{\n" + strings.ReplaceAll("\t"+rows, "\n", "\n\t") + "}\n" + loop,
	} {
		s := newScene(t, "-- a.go --\nfunc F(s string) int { return 1 }\n-- a_test.go --\n"+test)
		parent, sub := s.failedAt("TestF", "func TestF"), s.failedAt("TestF", "t.Error")
		sub.Name, parent.Message = "TestF/row_123", "a subtest failed"
		text, _ := s.gather(Options{}, sub, parent).Brief(9000, 0)
		wantText(t, text, []string{`"row 123"`, "want: 123,", "if F(c.name)", "fails at `t.Error(c)`", "return 1"}, []string{"row 050", "a subtest failed"})
	}
}

func TestFailureInAHelper(t *testing.T) {
	s := newScene(t, `
-- a.go --
func F(s string) int { return 1 }
-- a_test.go --
func check(t *testing.T, s string) {
	if F(s) != 2 {
		t.Error("two  spaces")
	}
}

func TestF(t *testing.T) { check(t, "x") }

func TestG(t *testing.T) {
	t.Error("three   spaces")
}
`)
	failure := s.failedAt("TestF", "two  spaces")
	failure.Message = "first\na_test.go:3: second\na_test.go:3: third"
	text, _ := s.gather(Options{}, failure).Brief(9000, 0)
	wantText(t, text, []string{"func TestF", "func check", "second\n[more cut]", "return 1"}, []string{"third", "TestG"})

	text, _ = s.gather(Options{}, s.failedAt("TestG", "three   spaces")).Brief(9000, 0)
	wantText(t, text, []string{"fails at `t.Error(\"three   spaces\")`"}, []string{"func check"})
}

func TestOnlyAFewFailuresAreListed(t *testing.T) {
	s := newScene(t, shop)
	var failures []testrun.Test
	for i := range 500 {
		failure := s.failedAt(fmt.Sprint("test", i), "assert gross")
		failure.Message = fmt.Sprint("gist ", i/2, "\n", strings.Repeat("detail ", 200))
		failures = append(failures, failure)
	}
	text, _ := s.gather(Options{}, failures...).Brief(9000, 0)
	wantText(t, text, []string{"500 of 500 tests fail", "gist 0", "gist 1", "gist 2", "[cut]", "def gross"}, []string{"FAIL test1", "gist 3"})
}

func TestUnknownLanguageGetsAnExcerpt(t *testing.T) {
	s := newScene(t, "-- a.rb --\n"+repeat(50, "before %d\n")+"boom \"```\"\n"+repeat(50, "after %d\n"))
	e := Gather(t.Context(), s.ws, &testrun.Report{Status: testrun.Failed, Places: []testrun.Place{s.at("boom")}}, Options{})
	text, shown := e.Brief(9000, 0)
	wantText(t, text, []string{"a.rb, from line 45", "````\nbefore 44\n", "before 49\nboom \"```\"\nafter 0\n"}, []string{"before 9\n", "after 40"})
	if len(shown) != 1 || len(e.Lines()) != 0 {
		t.Errorf("shown %v and lines %v, want one excerpt and no line to edit", shown, e.Lines())
	}
}

func FuzzCost(f *testing.F) {
	for _, s := range []string{"", "a<b && c>\"d\"\\", "\t\n\r\b\f\x00\x7f", "é\u2028\u2029\ufffd😀", "\xff\xc3"} {
		f.Add(s, 8)
	}
	f.Fuzz(func(t *testing.T, s string, limit int) {
		if got, want := cost(s), encodedSize(s); got != want {
			t.Errorf("cost(%q) = %d, want %d", s, got, want)
		}
		if cut := clip(s, limit); encodedSize(cut) > max(limit, 0) {
			t.Errorf("clip(%q, %d) = %q", s, limit, cut)
		}
	})
}

// Whatever the code and the report, nothing panics and the budget holds.
func TestBriefKeepsToItsBudget(t *testing.T) {
	s := newScene(t, "")
	part := rapid.SampledFrom([]string{
		"\n", "\n", "\n    ", "\n\t", " ", "def f(a):", "func f(a int) {", "fn g() {", "function f() {", "class C", "test('f', () => {",
		"{", "}", "(", ")", "[", "]", "x = ", "const X = ", "f(x)", "g", "X", "if x < 1 &&", "case 1:", "switch x {", "raise ", `"<&>"`, `"""`,
		"`", "// c", "# c", "/*", "#[test]", ">>> f", "\\", "é", "\r", strings.Repeat("long ", 200),
	})
	text := rapid.Map(rapid.SliceOfN(part, 0, 120), func(parts []string) string { return strings.Join(parts, "") })
	rapid.Check(t, func(rt *rapid.T) {
		ext := rapid.SampledFrom([]string{".py", ".go", ".js", ".rs", ".java", ".rb"}).Draw(rt, "ext")
		paths := []string{"a" + ext, "tests/b" + ext}
		for _, path := range paths {
			write(t, s.ws.Dir()+"/"+path, text.Draw(rt, path))
		}
		place := rapid.Custom(func(rt *rapid.T) testrun.Place {
			return testrun.Place{Path: rapid.SampledFrom(paths).Draw(rt, "path"), Line: rapid.IntRange(0, 12).Draw(rt, "line")}
		})
		test := rapid.Custom(func(rt *rapid.T) testrun.Test {
			return testrun.Test{
				Name: "f", Short: "f", Outcome: rapid.SampledFrom([]testrun.Outcome{testrun.Fail, testrun.Pass}).Draw(rt, "outcome"),
				Message: text.Draw(rt, "message"), Place: place.Draw(rt, "place"), Frames: rapid.SliceOfN(place, 0, 3).Draw(rt, "frames"),
				Lines: map[string][]int{paths[0]: rapid.SliceOfN(rapid.IntRange(0, 12), 0, 8).Draw(rt, "lines")},
			}
		})
		e := Gather(t.Context(), s.ws, &testrun.Report{
			Status: rapid.SampledFrom([]testrun.Status{testrun.Failed, testrun.BuildError, testrun.TimedOut}).Draw(rt, "status"),
			Tests:  rapid.SliceOfN(test, 0, 3).Draw(rt, "tests"), Places: rapid.SliceOfN(place, 0, 2).Draw(rt, "places"), Output: text.Draw(rt, "output"),
		}, Options{Hint: rapid.SampledFrom([]string{"", "f", paths[0] + ":2"}).Draw(rt, "hint")})
		budget := rapid.IntRange(0, 3000).Draw(rt, "budget")
		if brief, _ := e.Brief(budget, rapid.IntRange(0, 2).Draw(rt, "page")); encodedSize(brief) > budget {
			rt.Errorf("%d bytes, over the budget of %d:\n%s", encodedSize(brief), budget, brief)
		}
		for _, l := range e.Lines() {
			if l.File.Path != paths[0] && strings.HasPrefix(l.File.Path, "tests/") || !(l.Score > 0 && l.Score <= 1) {
				rt.Errorf("%s:%d scores %v", l.File.Path, l.Line, l.Score)
			}
		}
	})
}

func TestLongFunctionIsShownWithoutTheBlocksThatDidNotRun(t *testing.T) {
	idle := "    if n == %[1]d:\n" + strings.Repeat("        n = idle(n, %[1]d, 'a rather long argument')\n", 8)
	s := newScene(t, "-- a.py --\ndef long(n):\n"+repeat(30, idle)+"    if n:\n        n += 7\n    return n\n"+
		"-- test_a.py --\ndef test_it():\n    assert long(99) == 1\n")
	failure := s.failedAt("test_it", "assert")
	failure.Lines = s.ran("", testrun.Fail, "if n == 0", "if n:", "n += 7", "return n").Lines
	text, _ := s.gather(Options{}, failure).Brief(9000, 0)
	wantText(t, text, []string{"    if n == 0:\n[... cut ...]\n    if n == 1:\n", "    if n:\n        n += 7\n    return n\n"}, []string{"idle("})
}

func TestHelpersAreListedIfUnusedOrNamedLikeTheTest(t *testing.T) {
	s := newScene(t, `
-- a.py --
def price(n):
    return n * 2

def forgotten(n,
              places):
    return round_half_up(n) + busy(n)

def round_half_up(n):
    return n

def busy(n):
    return n
-- test_a.py --
def test_rounds_half_up():
    assert price(1) == 3
`)
	failure := s.failedAt("test_rounds_half_up", "assert")
	failure.Lines = s.ran("", testrun.Fail, "n * 2").Lines
	text, _ := s.gather(Options{}, failure).Brief(9000, 0)
	wantText(t, text, []string{"a.py also has:\n", "`def forgotten(n, places)`\n", "`def round_half_up(n)`\n"}, []string{"busy"})
}

func TestLongValuesAreShownFromWhereTheyDiffer(t *testing.T) {
	same := strings.Repeat("é and so on ", 100)
	got := fromDifference("AssertionError: '" + same + "one' != '" + same + "two'\nmore")
	wantText(t, got, []string{"AssertionError: [cut] ", "so on one' != [cut] ", "so on two'\nmore"}, []string{"\ufffd"})
	if len(got) > 200 {
		t.Errorf("it still has %d bytes", len(got))
	}
	if short := "assert 1 == 2"; fromDifference(short) != short {
		t.Errorf("%q became %q", short, fromDifference(short))
	}
}

func TestFurtherHasOnlyWhatTheFirstPageLacks(t *testing.T) {
	s := newScene(t, "-- a.py --\n"+repeat(60, "def f%d(n):\n    return n < 1\n")+
		"-- test_a.py --\ndef test_it():\n    assert ["+repeat(60, "f%d(1), ")+"]\n")
	e := s.gather(Options{}, s.failedAt("test_it", "assert"))
	_, first := e.Brief(2000, 0)
	text, further := e.Further(2000, 1)
	if len(further) == 0 || slices.ContainsFunc(further, func(x Excerpt) bool { return slices.Contains(first, x) }) {
		t.Errorf("%q follows %q", names(further), names(first))
	}
	wantText(t, text, nil, []string{"FAIL"})
}
