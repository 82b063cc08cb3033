package search

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"pgregory.net/rapid"

	"countersign/cmd/agent/internal/lang"
	"countersign/cmd/agent/internal/locate"
	"countersign/cmd/agent/internal/syntax"
	"countersign/cmd/agent/internal/testrun"
)

func failure(message string) *testrun.Report {
	return &testrun.Report{Status: testrun.Failed, Tests: []testrun.Test{
		{Name: "bad", Outcome: testrun.Fail, Message: message}, {Name: "good", Outcome: testrun.Pass},
	}}
}

// suspects returns the given lines, or else all, with equal scores.
func suspects(path, text string, numbers ...int) []locate.Line {
	f := lang.Parse(path, text)
	var lines []locate.Line
	for n := 1; n <= strings.Count(text, "\n")+1; n++ {
		if len(numbers) == 0 || slices.Contains(numbers, n) {
			lines = append(lines, locate.Line{File: f, Line: n, Score: 1})
		}
	}
	return lines
}

// drain returns the candidates in the order in which they would be tried.
func drain(t *testing.T, lines []locate.Line, message string) []*candidate {
	q := newQueue(lines, failure(message))
	var all []*candidate
	for c := q.pop(t.Context()); c != nil; c = q.pop(t.Context()) {
		all = append(all, c)
	}
	return all
}

// everything returns a file's candidates, whether or not they compile.
func everything(path, text string) []*candidate {
	q := newQueue(suspects(path, text), failure(""))
	for len(q.lines) > 0 {
		q.open()
	}
	return q.all
}

func faultFiles(t testing.TB) (files []txtar.File, fault *regexp.Regexp) {
	archive, err := txtar.ParseFile("testdata/faults.txt")
	if err != nil {
		t.Fatal(err)
	}
	return archive.Files, regexp.MustCompile(`«([^→]*)→([^»]*)»`)
}

func TestEachKindOfFaultIsMended(t *testing.T) {
	const within = 50
	files, fault := faultFiles(t)
	for _, file := range files {
		marked := string(file.Data)
		right := fault.ReplaceAllString(marked, "$2")
		for _, at := range fault.FindAllStringSubmatchIndex(marked, -1) {
			head := fault.ReplaceAllString(marked[:at[0]], "$2")
			wrong := head + marked[at[2]:at[3]] + fault.ReplaceAllString(marked[at[1]:], "$2")
			line := 1 + strings.Count(head, "\n")
			all := drain(t, suspects(file.Name, wrong, line), "")
			rank := slices.IndexFunc(all, func(c *candidate) bool { return c.apply() == right })
			if rank < 0 || rank >= within {
				t.Errorf("%s:%d: %s has rank %d of %d", file.Name, line, marked[at[0]:at[1]], rank, len(all))
			}
		}
	}
}

func TestTheLikeliestEditComesFirst(t *testing.T) {
	for _, tt := range []struct{ why, text, message, want string }{
		{"a fraction is expected", "def f(a, b):\n return a // b", "AssertionError: 2 != 2.5", "replace `//` with `/`"},
		{"a parameter is unused", "def f(a, b, c):\n return g(a, a, b)", "", "replace `a` with `c`"},
		{"a name is unknown", "def f(total, n):\n return totl > n", "NameError: name 'totl' is not defined", "replace `totl` with `total`"},
		{"the message shows the literal", "def f():\n return 30", "AssertionError: 30 != 45", "replace `30` with `45`"},
		{"a list is used as a number", "def f(a: list, n: int):\n return a > 9", "", "replace `a` with `n`"},
		{"members come in pairs", "def f(a, b):\n return g(a.x, b.y)\ndef h(a, b):\n return b.z + b.x * b.y", "", "replace `y` with `x`"},
		{"a rounding has an opposite", "def f(a):\n return math.floor(a)", "", "replace `floor` with `ceil`"},
		{"the file has an idiom", "def f(a, n):\n return a[n] > 0\ndef g(a, n):\n return a[n] == 0 or a[n] < 0", "", "replace `>` with `<`"},
	} {
		if got := drain(t, suspects("a.py", tt.text, 2), tt.message)[0].Summary; got != tt.want {
			t.Errorf("%s: first is %s, want %s", tt.why, got, tt.want)
		}
	}
}

func TestWhatCannotCompileIsLeftOut(t *testing.T) {
	for _, tt := range []struct{ path, text, kept, dropped string }{
		{"a.go", "package a\nfunc f(a, b int, s string) int { return g(a) + g(b) }\nfunc g(int) int", "`a` with `b`", "`a` with `s`"},
		{"a.go", "package a\nfunc f(v reflect.Value) bool { return v.Bool() }", "with `!v.Bool()`", "with `!v`"},
		{"a.go", "package a\nfunc f(a int) int { b := a; return b + 2 }", "`+` with `-`", "`b` with `a`"},
		{"a.rs", "\nfn f(a: usize, b: usize, c: i64) -> Vec<usize> { g::<usize>(a, a) }", "`a` with `b`", "`a` with `c`"},
		{"a.rs", "\nfn f(a: u8) { let v: Vec<u8> = g::<u8>(|x| x + a); }", "`+` with `-`", "`<` with"},
		{"a.rs", "\nfn f(a: u8) { g(|x| *x + a, &a); }", "`+` with `-`", "`|` with"},
		{"A.java", "class A {\nint f(int a, int b, String s) { List<A> l = g(a, a); } }", "`a` with `b`", "`a` with `s`"},
		{"A.java", "class A {\nint f(int a) { Map<A, B> l = g(a - 2); } }", "`-` with `+`", "`<` with"},
		{"a.js", "\nfunction f(a) { { let b = a; } return a + 2; }", "`+` with `-`", "`a` with `b`"},
		{"a.py", "def f(a):\n b = a + 2\n c = b", "`+` with `-`", "`a` with `c`"},
	} {
		var all strings.Builder
		for _, c := range drain(t, suspects(tt.path, tt.text, 2), "") {
			all.WriteString(c.Summary + "\n")
		}
		if !strings.Contains(all.String(), tt.kept) || strings.Contains(all.String(), tt.dropped) {
			t.Errorf("%s\nwant %s and not %s, got:\n%s", tt.text, tt.kept, tt.dropped, &all)
		}
	}
}

func TestTestsInSourceFilesAreLeftAlone(t *testing.T) {
	const tests = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn t() {\n        assert_eq!(f(1), 2 + 1);\n    }\n}\n"
	all := drain(t, suspects("a.rs", "fn f(a: u8) -> u8 { a + 1 } "+tests), "")
	if len(all) == 0 {
		t.Fatal("no candidates")
	}
	for _, c := range all {
		if !strings.HasSuffix(c.apply(), tests) {
			t.Errorf("%s changes the tests", c.Summary)
		}
	}
}

func texts(f *syntax.File, kind syntax.TokenKind) []string {
	var found []string
	all := slices.Clone(f.Comments)
	for i := range f.Len() {
		all = append(all, f.At(i))
	}
	for _, t := range all {
		if t.Kind == kind {
			found = append(found, t.Text)
		}
	}
	slices.Sort(found)
	return found
}

func TestEditsAreDistinctAndSpareStringsAndComments(t *testing.T) {
	files, fault := faultFiles(t)
	for _, file := range files {
		comment := map[bool]string{true: "  # 1 + 1 < 2\n", false: " // 1 + 1 < 2\n"}[file.Name == "a.py"]
		text := strings.ReplaceAll(fault.ReplaceAllString(string(file.Data), "$2"), "\n", comment)
		text = strings.ReplaceAll(text, ", ", ", \"a - 1\", ")
		before, seen := lang.Parse(file.Name, text), map[string]bool{text: true}
		for _, c := range everything(file.Name, text) {
			if seen[c.apply()] {
				t.Errorf("%s:%d: %s is a repeat", file.Name, c.line, c.Summary)
			}
			seen[c.apply()] = true
			after := lang.Parse(file.Name, c.apply())
			altered := slices.ContainsFunc(texts(after, syntax.String), func(s string) bool { return s != `""` && !strings.Contains(text, s) })
			if altered || !slices.Equal(texts(before, syntax.Comment), texts(after, syntax.Comment)) {
				t.Errorf("%s:%d: %s alters a string or a comment", file.Name, c.line, c.Summary)
			}
		}
	}
}

func TestBrokenCodeIsSafeToEdit(t *testing.T) {
	files, fault := faultFiles(t)
	rapid.Check(t, func(rt *rapid.T) {
		file := rapid.SampledFrom(files).Draw(rt, "file")
		text := fault.ReplaceAllString(string(file.Data), "$2")
		for range 4 {
			from := rapid.IntRange(0, len(text)).Draw(rt, "from")
			to := rapid.IntRange(from, min(len(text), from+40)).Draw(rt, "to")
			at := rapid.IntRange(0, len(text)).Draw(rt, "at")
			text = text[:from] + text[at:min(len(text), at+4)] + text[to:]
		}
		end := len(text) - rapid.IntRange(0, len(text)).Draw(rt, "cut")
		text = text[max(0, end-400):end]
		for _, c := range everything(file.Name, text) {
			if c.apply() == text {
				rt.Fatalf("%s changes nothing", c.Summary)
			}
		}
	})
}

// BenchmarkFirstCandidate is the delay before the first trial, with every line
// of a file under equal suspicion, beside the time to parse that file.
func BenchmarkFirstCandidate(b *testing.B) {
	files, fault := faultFiles(b)
	text := strings.Repeat(fault.ReplaceAllString(string(files[0].Data), "$2"), 20)
	lines := suspects("a.py", text)
	b.Run("parse", func(b *testing.B) {
		for b.Loop() {
			lang.Parse("a.py", text)
		}
	})
	b.Run("queue", func(b *testing.B) {
		for b.Loop() {
			newQueue(lines, failure("")).pop(b.Context())
		}
	})
}
