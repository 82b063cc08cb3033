package mutate

import (
	"cmp"
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"pgregory.net/rapid"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/run/testrun"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // rapid defines it
	m.Run()
}

// ranked returns the distinct edits of the given lines, or else of all, the likeliest first.
func ranked(path, text, message string, lines ...int) []Edit {
	f := lang.Parse(path, text)
	g := NewGenerator(&testrun.Report{Status: testrun.Failed, Tests: []testrun.Test{{Outcome: testrun.Fail, Message: message}}}, Fitted())
	var all []Edit
	for n := 1; n <= strings.Count(text, "\n")+1; n++ {
		if len(lines) == 0 || slices.Contains(lines, n) {
			all = append(all, g.Edits(f, n)...)
		}
	}
	slices.SortStableFunc(all, func(a, b Edit) int { return cmp.Compare(b.Prior, a.Prior) })
	seen := map[string]bool{}
	return slices.DeleteFunc(all, func(e Edit) bool {
		key := fmt.Sprint(e.Minimal(text))
		repeat := seen[key]
		seen[key] = true
		return repeat
	})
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
			all := ranked(file.Name, wrong, "", line)
			rank := slices.IndexFunc(all, func(e Edit) bool { return e.Apply(wrong) == right })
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
		if got := ranked("a.py", tt.text, tt.message, 2)[0].Summary; got != tt.want {
			t.Errorf("%s: first is %s, want %s", tt.why, got, tt.want)
		}
	}
}

func TestTestsInSourceFilesAreLeftAlone(t *testing.T) {
	const tests = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn t() {\n        assert_eq!(f(1), 2 + 1);\n    }\n}\n"
	const text = "fn f(a: u8) -> u8 { a + 1 } " + tests
	all := ranked("a.rs", text, "")
	if len(all) == 0 {
		t.Fatal("no candidates")
	}
	for _, e := range all {
		if !strings.HasSuffix(e.Apply(text), tests) {
			t.Errorf("%s changes the tests", e.Summary)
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
		for _, e := range ranked(file.Name, text, "") {
			if e.Apply(text) == text {
				rt.Fatalf("%s changes nothing", e.Summary)
			}
		}
	})
}

func TestCodeInAStringIsEditedAndItsTextIsNot(t *testing.T) {
	for _, tt := range []struct{ path, before, after string }{
		{"a.py", "def f(a, b):\n return f'a - 1 {{b}} {", ":>3} b < 2'"},
		{"a.js", "function f(a, b) {\n return `a - 1 {b} ${", "} b < 2`\n}"},
		{"a.tsx", "function f(a, b) {\n return <b id='a - 1'>a - 1 {", "} b + 2</b>\n}"},
	} {
		text := tt.before + "a - b" + tt.after
		all := ranked(tt.path, text, "", 2)
		if got := all[0].Apply(text); got != tt.before+"a + b"+tt.after {
			t.Errorf("the first edit gives %s", got)
		}
		_, opening, _ := strings.Cut(tt.before, "return ")
		closing := strings.TrimSuffix(tt.after, "\n}")
		for _, e := range all {
			edited := e.Apply(text)
			keepsText := strings.Contains(edited, opening) && strings.Contains(edited, closing)
			if !e.RemovesBehaviour && !keepsText {
				t.Errorf("%s changes the text of the string", e.Summary)
			}
		}
	}
}
