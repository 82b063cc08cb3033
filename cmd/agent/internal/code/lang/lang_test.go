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
		if g.Token == nil || g.Statement == nil || g.Declare == nil || g.Operand == nil || g.Suffix == nil || l.IsTestFile == nil || l.Implicit == nil || l.CommentSigns == nil {
			t.Errorf("%s lacks a function, or its comment signs", l.Name)
		}
		if g.Precedence(l.Or) == 0 || g.Precedence(l.And) <= g.Precedence(l.Or) || g.Precedence(l.Equal) == 0 || l.Startup == 0 {
			t.Errorf("%s spells an operator that it cannot parse, or has no start-up time", l.Name)
		}
		for ext := range strings.FieldsSeq(string(l.Extensions)) {
			if Of("A"+strings.ToUpper(ext)) != l {
				t.Errorf("%s does not lead to %s", ext, l.Name)
			}
		}
	}
}
