package reply

import (
	"strings"
	"testing"

	"countersign/cmd/agent/internal/dev/testproject"
	"countersign/cmd/agent/internal/draft"
)

// In each file, a line that starts with + is one that the reply is to add, and the test
// that it follows is on the given line.
func TestNewTest(t *testing.T) {
	for _, tt := range []struct {
		path        string
		line        int
		reply, file string
	}{
		{"test_a.py", 4, "import pytest\nimport os\nfrom a import f, g\n\ndef test_g():\n    with pytest.raises(KeyError):\n        g()\n\ntest_g()\n",
			"+import pytest\n+from a import f, g\nfrom a import f\n\n\ndef test_f():\n    assert f()\n+\n+\n+def test_g():\n+    with pytest.raises(KeyError):\n+        g()\n"},
		{"test_a.py", 2, "class More(Case):\n  def test_g(self):\n    g()\n",
			"class A(Case):\n    def test_f(self):\n        f()\n+\n+class More(Case):\n+    def test_g(self):\n+        g()\n\nif main:\n    run()\n"},
		{"test_a.py", 2, "    def test_g(self):\n        g()\n",
			"class A(Case):\n    def test_f(self):\n        f()\n+\n+    def test_g(self):\n+        g()\n"},
		{"a_test.go", 7, "package a\n\nimport (\n    \"strings\"\n    \"testing\"\n)\n\nfunc TestF(t *testing.T) {\n    if strings.Trim(F()) {\n        t.Fail()\n    }\n}\n",
			"package a\n\nimport (\n+\t\"strings\"\n\t\"testing\"\n)\n\nfunc TestF(t *testing.T) {\n\tF()\n}\n+\n+func TestF_2(t *testing.T) {\n+\tif strings.Trim(F()) {\n+\t\tt.Fail()\n+\t}\n+}\n"},
		{"a.test.js", 3, "const { f } = require('./a');\nit('adds', () => {\n  f(2);\n});\n",
			"const { f } = require('./a');\ndescribe('f', () => {\n  it('adds', () => {\n    f(1);\n  });\n+\n+  it('adds_2', () => {\n+    f(2);\n+  });\n});\n"},
		{"a.test.js", 2, "describe('g', () => {\n  it('takes', () => {\n    g();\n  });\n});\n",
			"describe('f', () => {\n  it('adds', () => {\n    f(1);\n  });\n});\n+\n+describe('g', () => {\n+  it('takes', () => {\n+    g();\n+  });\n+});\n"},
		{"a.test.js", 2, "t.test('takes', function (st) {\n  g(st);\n});\n",
			"var test = require('tape');\ntest('f', function (t) {\n  t.test('adds', f);\n});\n+\n+test('takes', function (st) {\n+  g(st);\n+});\n"},
		{"a.test.js", 2, "t.test('takes', function (st) {\n  g(st);\n});\n",
			"var t = require('tap');\nit('f', function () {\n  f();\n});\n+\n+t.test('takes', function (st) {\n+  g(st);\n+});\n"},
		{"src/test/java/ATest.java", 3, "class BugTest {\n    @Test\n    void takes() {\n        g();\n    }\n}\n",
			"class ATest {\n    @Test\n    void adds() {\n        f();\n    }\n+\n+    @Test\n+    void takes() {\n+        g();\n+    }\n}\n"},
		{"src/lib.rs", 6, "fn f() {}\n\n#[test]\nfn takes() {\n    g();\n}\n",
			"fn f() {}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() {\n        f();\n    }\n+\n+    #[test]\n+    fn takes() {\n+        g();\n+    }\n}\n"},
	} {
		var before, want string
		for line := range strings.Lines(tt.file) {
			rest, added := strings.CutPrefix(line, "+")
			want += rest
			if !added {
				before += line
			}
		}
		place := TestPlace{Workspace: testproject.Open(t, testproject.Files{tt.path: before}), Path: tt.path, Line: tt.line, UnderTest: []string{"f"}}
		patch, err := NewTest(place, []Block{{Code: "f(1)\n"}, {Code: tt.reply}})
		if err != nil {
			t.Errorf("%s: %v", tt.path, err)
			continue
		}
		if got := patch.Files()[0].NewText; got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", tt.path, got, want)
		}
		tests, rest := patch.SplitTests()
		isAllTests := tests.Key() == patch.Key() && len(rest.Files()) == 0
		if !isAllTests || !draft.OnlyAddsTests(tt.path, before, want) {
			t.Errorf("%s: it does not count as a new test alone", tt.path)
		}
	}
}
