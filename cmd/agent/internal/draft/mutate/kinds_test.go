package mutate

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/run/testrun"
)

func TestTheFileHasJustThePriorsThatTheCodeNames(t *testing.T) {
	var named []string
	files, _ := filepath.Glob("*.go")
	for _, file := range slices.DeleteFunc(files, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		code, _ := os.ReadFile(file)
		for _, m := range regexp.MustCompile(`(?:priors?\(|when\(.*?, )"([a-z.-]+)"\)`).FindAllSubmatch(code, -1) {
			named = append(named, string(m[1]))
		}
	}
	for old, others := range mistakenFor {
		for other := range strings.FieldsSeq(others) {
			named = append(named, old+" to "+other)
		}
	}
	for _, language := range lang.All() {
		for old, others := range language.Swaps {
			for _, other := range others {
				named = append(named, old+" to "+other)
			}
		}
	}
	for _, name := range named {
		if fittedValues()[name] <= 0 {
			t.Errorf("priors.tsv lacks %q", name)
		}
	}
	for name := range fittedValues() {
		if !slices.Contains(named, name) {
			t.Errorf("nothing uses %q", name)
		}
	}
}

func TestEditsBeyondOnePlace(t *testing.T) {
	const lender = "def g(self, item):\n if item.done:\n  return None\n self.log.append(item)\n"
	for _, tt := range []struct{ why, text, want string }{
		{"a sibling", "def f(x, y):\n a = x < 9\n b = y < 9\n", "def f(x, y):\n a = x <= 9\n b = y <= 9\n"},
		{"a twin in another function", "def f(n):\n return n - 2\ndef g(n):\n return [n - 2]\n", "def f(n):\n return n + 2\ndef g(n):\n return [n + 2]\n"},
		{"a borrowed statement", "def f(self, item):\n item.run()\n" + lender, "def f(self, item):\n item.run()\n self.log.append(item)\n" + lender},
		{"a borrowed guard", "def f(self, item):\n item.run()\n" + lender, "def f(self, item):\n if item.done:\n  return None\n item.run()\n" + lender},
		{"a borrowed condition", "def f(item):\n if item.old:\n  g()\n" + lender, "def f(item):\n if item.old or item.done:\n  g()\n" + lender},
		{"two numbers in scope", "def f(a: int, b: int):\n if g():\n  h()\n", "def f(a: int, b: int):\n if g() and a < b:\n  h()\n"},
		{"a lookup that may fail", "def f(d, k):\n return d[k]\n", "def f(d, k):\n return d.get(k)\n"},
	} {
		if !slices.ContainsFunc(ranked("a.py", tt.text, "", 2), func(e Edit) bool { return e.Apply(tt.text) == tt.want }) {
			t.Errorf("%s is not offered", tt.why)
		}
	}
}

// marked parses code in which «old→new» is an edit.
func marked(path, code string) (*syntax.File, Edit) {
	head, rest, _ := strings.Cut(code, "«")
	old, rest, _ := strings.Cut(rest, "→")
	fresh, tail, _ := strings.Cut(rest, "»")
	return lang.Parse(path, head+old+tail), Edit{Range: syntax.Range{Start: len(head), End: len(head + old)}, Text: fresh}
}

func TestFlaws(t *testing.T) {
	for code, want := range map[string]string{
		"def f(a, b):\n return a «-→+» b\n":                              "",
		"def f(a, b):\n return a + «a→b»\n":                              "",
		"def f(a, b):\n return a + «b→1»\n":                              "it leaves `b` unused",
		"def f(a):\n«→ return 0\n» return a\n":                           "it leaves code that does nothing",
		"def f(a, b):\n return a < «b→a» or b\n":                         "it leaves code that does nothing",
		"def f(a):\n b = a\n b «+=→=» 1\n return b\n":                    "it leaves code that does nothing",
		"def f(n):\n return n * «f(n - 1)→(n - 1)»\n":                    "it takes away the function's call of itself",
		"def f(a):\n if a:\n  return True\n return «a.ok→0»\n":           "it changes the type of the result",
		"def f(a):\n if a:\n  return True\n return «0→False»\n":          "",
		"def f(a):\n if a:\n  return [a]\n«→ if a == 0:\n  return []\n»": "",
	} {
		if got := NewGenerator(&testrun.Report{}, Fitted()).Flaw(marked("a.py", code)); got != want {
			t.Errorf("%s: got %q, want %q", code, got, want)
		}
	}
}

func TestAValueThatNoTestExpectsIsRuledOut(t *testing.T) {
	g := NewGenerator(&testrun.Report{Tests: []testrun.Test{{Message: "assert 5 == 0"}}}, Fitted())
	for code, want := range map[string]bool{
		"def f(a):\n«→ if not a:\n  return 0\n» return a\n":  false,
		"def f(a):\n«→ if not a:\n  return []\n» return a\n": true,
		"def f(a):\n return «a→1»\n":                         true,
		"def f(a):\n if «a→not a»: return 1\n":               false,
	} {
		if g.Contradicts(marked("a.py", code)) != want {
			t.Errorf("%s: want %v", code, want)
		}
	}
}

func TestRevertsTakeBackEachPartOfAChange(t *testing.T) {
	const text = "def f(a):\n    total = g(a) > 1\n    return total\n"
	edits, whole := NewGenerator(&testrun.Report{}, Fitted()).Reverts(lang.Parse("a.py", text), 2, 1, "    t = g(a, 3) >= 1\n")
	var lines []string
	for _, e := range edits[:3] {
		lines = append(lines, strings.TrimSpace(strings.Split(e.Apply(text), "\n")[1]))
	}
	if got := strings.Join(lines, "; "); whole || got != "t = g(a) > 1; total = g(a, 3) > 1; total = g(a) >= 1" {
		t.Errorf("got %s", got)
	}
}
