package patch

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"countersign/cmd/agent/internal/advice"
	"countersign/proposal"
	"countersign/workspace"
)

func TestMerge(t *testing.T) {
	const class = "import os\n\nLIMIT = 3\n\n\nclass A:\n    def f(self):\n        return 1\n\n\nclass B:\n    def f(self):\n        return 2\n"
	for _, c := range []struct{ name, path, text, reply, want string }{
		{
			name: "a method written at the margin", path: "m.py", text: "class A:\r\n    @cached\r\n    def f(self):\r\n        return 1\r\n",
			reply: "```python\n@cached\ndef f(self):\n  if x:\n    return 0\n  return 1\n```",
			want:  "class A:\r\n    @cached\r\n    def f(self):\r\n        if x:\r\n            return 0\r\n        return 1\r\n",
		},
		{
			name: "the owner decides", path: "m.py", text: class, reply: "```\nclass B:\n    def f(self):\n        return 9\n```",
			want: class[:len(class)-2] + "9\n",
		},
		{
			name: "an import, a constant and a helper come along; a demonstration does not", path: "m.py", text: "import os\n\nN = 3\n\ndef f():\n    return 1\n",
			reply: "```\nimport math\nfrom m import f\nN = 4\n\ndef g():\n    return math.pi\n\ndef f():\n    return g()\n\ndef test_it():\n    assert f()\n\nprint(f())\n```",
			want:  "import math\nimport os\n\nN = 4\n\ndef f():\n    return g()\n\ndef g():\n    return math.pi\n",
		},
		{
			name: "the fault is quoted before the fix", path: "m.py", text: "def f():\n    return 1\n",
			reply: "This:\n```\ndef f():\n    return 1\n```\nbecomes:\n```\ndef f():\n    return 2\n```", want: "def f():\n    return 2\n",
		},
		{
			name: "Go, with spaces for tabs", path: "m.go", text: "package m\n\n// F is f.\nfunc F(s string) string {\n\treturn s\n}\n",
			reply: "```go\npackage m\n\nimport \"strings\"\n\nfunc F(s string) string {\n    return strings.ToUpper(s)\n}\n```",
			want:  "package m\n\nimport \"strings\"\n\n// F is f.\nfunc F(s string) string {\n\treturn strings.ToUpper(s)\n}\n",
		},
		{
			name: "a helper that must precede its caller, and a macro", path: "m.c", text: "#define N 5\n\n// f is one.\nint f(void) {\n  return 1;\n}\n",
			reply: "```c\n#define N 6\nstatic int g(void) {\n  return N;\n}\n\nint f(void) {\n  return g();\n}\n```",
			want:  "#define N 6\n\nstatic int g(void) {\n  return N;\n}\n\n// f is one.\nint f(void) {\n  return g();\n}\n",
		},
		{
			name: "one line", path: "m.js", text: "function f(a) {\n  const n = a.length - 1;\n  return n;\n}\n",
			reply: "```js\nconst n = a.length;\n```", want: "function f(a) {\n  const n = a.length;\n  return n;\n}\n",
		},
		{
			name: "a fragment that grows, in an unknown language", path: "m.cs", text: "int f() {\n\tint total = 0;\n\ttotal += step();\n\treturn total;\n}\n",
			reply: "```c\nint total = 0;\ntotal += step();\ntotal *= 2;\nreturn total;\n```", want: "int f() {\n\tint total = 0;\n\ttotal += step();\n\ttotal *= 2;\n\treturn total;\n}\n",
		},
		{
			name: "an abridged function", path: "m.py", text: "def f():\n    a()\n    b()\n    size = n + 1\n    c()\n    d()\n",
			reply: "```\ndef f():\n    # ...\n    size = n - 1\n    # ... rest unchanged\n```", want: "def f():\n    a()\n    b()\n    size = n - 1\n    c()\n    d()\n",
		},
		{
			name: "the evidence's own cut", path: "m.py", text: "def f():\n    a()\n    b()\n    size = n + 1\n    c()\n    d()\n",
			reply: "```\ndef f():\n[... cut ...]\n    size = n - 1\n[... cut ...]\n```", want: "def f():\n    a()\n    b()\n    size = n - 1\n    c()\n    d()\n",
		},
		{
			name: "remarks that the model spared", path: "m.py", text: "def f():\n    \"\"\"Doc.\n\n    More.\n    \"\"\"\n    a()\n    # why\n    return 1\n",
			reply: "The fix: ```python\ndef f():\n    a()\n    return 2\n```\nIt was:\n```\nreturn 1\n```",
			want:  "def f():\n    \"\"\"Doc.\n\n    More.\n    \"\"\"\n    a()\n    # why\n    return 2\n",
		},
		{
			name: "a diff", path: "m.py", text: "def f():\n    a()\n    return 1\n",
			reply: "```diff\n--- a/m.py\n+++ b/m.py\n@@ -1 +1 @@\n def f():\n     a()\n-    return 1\n+    return 2\n```", want: "def f():\n    a()\n    return 2\n",
		},
		{
			name: "new things go to their own level", path: "m.py", text: "import os\n\nclass A:\n    def __init__(self):\n        pass\n\n    def f(self):\n        return 1\n",
			reply: "```\nN = [\n    1,\n]\n\nclass Oops(Exception):\n    def __init__(self):\n        self.n = 0\n\ndef g():\n    return N\n\ndef f(self):\n    raise Oops(g())\n```",
			want:  "import os\n\nN = [\n    1,\n]\n\nclass Oops(Exception):\n    def __init__(self):\n        self.n = 0\n\ndef g():\n    return N\n\nclass A:\n    def __init__(self):\n        pass\n\n    def f(self):\n        raise Oops(g())\n",
		},
		{
			name: "a Go import group", path: "m.go", text: "package m\n\nimport (\n\t\"fmt\"\n\t\"time\"\n)\n\nfunc F() {\n\tg()\n}\n",
			reply: "```go\nimport (\n\t\"fmt\"\n\t\"os\"\n)\n\nfunc F() {\n\tos.Exit(1)\n}\n```",
			want:  "package m\n\nimport (\n\t\"fmt\"\n\t\"os\"\n\t\"time\"\n)\n\nfunc F() {\n\tos.Exit(1)\n}\n",
		},
		{
			name: "an import of several lines, and a type with its decorator", path: "m.py", text: "\"\"\"Doc.\"\"\"\n\ndef f():\n    return 1\n",
			reply: "```\nfrom a import (\n    b,\n)\n\n@b\nclass P:\n    x = 1\n\ndef f():\n    return P()\n```",
			want:  "\"\"\"Doc.\"\"\"\n\nfrom a import (\n    b,\n)\n\n@b\nclass P:\n    x = 1\n\ndef f():\n    return P()\n",
		},
		{
			name: "a method without its class, with a new one and a module", path: "m.js", text: "const a = require('a');\n\nclass A {\n  f() {\n    return 1;\n  }\n}\n",
			reply: "```\nconst b = require('b');\nf() {\n  return this.g();\n}\ng() {\n  return b;\n}\n```",
			want:  "const b = require('b');\nconst a = require('a');\n\nclass A {\n  f() {\n    return this.g();\n  }\n\n  g() {\n    return b;\n  }\n}\n",
		},
		{
			name: "a class's constant and an import", path: "A.java", text: "package p;\n\nclass A {\n  static final int N = 3;\n  int f() { return N; }\n}\n",
			reply: "```\npackage p;\nimport java.util.List;\nclass A {\n  static final int N = 4;\n  int f() { return N; }\n}\n```",
			want:  "package p;\n\nimport java.util.List;\n\nclass A {\n  static final int N = 4;\n  int f() { return N; }\n}\n",
		},
		{name: "an unknown function", path: "m.py", text: "def f():\n    return 1\n", reply: "```\ndef h():\n    return 1\n```"},
		{name: "a block that is not closed", path: "m.py", text: "def f():\n    return 1\n", reply: "```\ndef f():\n    return"},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := t.TempDir()
			if err := os.WriteFile(filepath.Join(dir, c.path), []byte(c.text), 0o644); err != nil {
				t.Fatal(err)
			}
			ws, err := workspace.Open(dir)
			if err != nil {
				t.Fatal(err)
			}
			defer ws.Close()
			blocks, _ := Blocks(c.reply)
			merged, err := Draft{}.Merge(t.Context(), Scope{Workspace: ws, Places: []Place{{Path: c.path}}, Editable: func(string) bool { return true }}, blocks)
			if c.want == "" && errors.Is(err, ErrNoPlace) {
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			draft := merged.Drafts[0]
			if err != nil || len(draft.Files()) != 1 || string(draft.Files()[0].After) != c.want {
				t.Errorf("%v\n%s", err, draft.Listing())
			}
		})
	}
}

func TestErrorsKeepTheCauseApart(t *testing.T) {
	_, err := Replace(File{Path: "m.py", NewText: "a = 1; b\n"}, "a = 2; b", "c")
	if _, isMatch := errors.AsType[*proposal.MatchError](err); !isMatch || strings.Contains(advice.Cause(err), ";") || !strings.HasSuffix(err.Error(), "\na = 1; b") {
		t.Errorf("the cause is %q, of %q", advice.Cause(err), err)
	}
	if got := advice.Cause(ErrNoPlace); got != "the reply has no code block with a function to fix" {
		t.Errorf("the cause is %q", got)
	}
}
