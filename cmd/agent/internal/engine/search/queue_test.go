package search

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/locate"
	"countersign/cmd/agent/internal/run/testrun"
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
	return newQueue(lines, failure(message), nil).take(t.Context(), 1<<20)
}

// everything returns a file's candidates, whether or not they compile.
func everything(path, text string) []*candidate {
	q := newQueue(suspects(path, text), failure(""), nil)
	for len(q.lines) > 0 {
		q.open()
	}
	return q.left
}

func faultFiles(t testing.TB) (files []txtar.File, fault *regexp.Regexp) {
	archive, err := txtar.ParseFile("../../draft/mutate/testdata/faults.txt")
	if err != nil {
		t.Fatal(err)
	}
	return archive.Files, regexp.MustCompile(`«([^→]*)→([^»]*)»`)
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
			newQueue(lines, failure(""), nil).take(b.Context(), 1)
		}
	})
}
