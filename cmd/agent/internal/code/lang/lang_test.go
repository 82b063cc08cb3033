package lang

import (
	"slices"
	"strings"
	"testing"
)

func TestIsTest(t *testing.T) {
	for path, want := range map[string]bool{
		"a_test.go": true, "api_spec.go": false, "test_a.go": false, "testdata/a.go": true,
		"test_a.py": true, "conftest.py": true, "contest.py": false, "tests/a.rs": true, "a_tests.rs": true,
		"a.spec.ts": true, "test-a.mjs": true, "SpeedTest.js": false,
		"ATest.java": true, "src/main/java/ATest.java": false, "A.java": false,
		"a_spec.rb": true, "ATests.cs": true, "a.rb": false,
	} {
		if IsTest(path) != want {
			t.Errorf("IsTest(%q) is not %v", path, want)
		}
	}
}

func TestInnerTests(t *testing.T) {
	const text = "fn f() {}\n#[test]\nfn t() {}\n"
	if got := InnerTests("a.rs", text); !slices.Equal(got, []string{"#[test]\nfn t() {}"}) {
		t.Errorf("got %q", got)
	}
	if got := slices.Concat(InnerTests("a.go", text), InnerTests("a.rb", text)); len(got) > 0 {
		t.Errorf("got %q from languages that have none", got)
	}
}

func TestEachLanguageIsComplete(t *testing.T) {
	for _, l := range All() {
		g := l.Grammar
		for part, isThere := range map[string]bool{
			"Token":        g.Token != nil,
			"Statement":    g.Statement != nil,
			"Declare":      g.Declare != nil,
			"Operand":      g.Operand != nil,
			"Suffix":       g.Suffix != nil,
			"IsTestFile":   l.IsTestFile != nil,
			"Implicit":     l.Implicit != nil,
			"CommentSigns": l.CommentSigns != nil,
			"Startup":      l.Startup != 0,

			"an Or that it can parse":               g.Precedence(l.Or) != 0,
			"an And that binds tighter than its Or": g.Precedence(l.And) > g.Precedence(l.Or),
			"an Equal that it can parse":            g.Precedence(l.Equal) != 0,
		} {
			if !isThere {
				t.Errorf("%s lacks %s", l.Name, part)
			}
		}
		for ext := range strings.FieldsSeq(string(l.Extensions)) {
			if Of("A"+strings.ToUpper(ext)) != l {
				t.Errorf("%s does not lead to %s", ext, l.Name)
			}
		}
	}
}
