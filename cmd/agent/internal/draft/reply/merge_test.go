package reply

import (
	"context"
	"errors"
	"flag"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/dev/testproject"
	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/draft/advice"
	"countersign/cmd/agent/internal/draft/refit"
	"countersign/proposal"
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
			name: "a listing with its line numbers", path: "m.py", text: "def f(a):\n    a += 1\n\n    return a\n",
			reply: "```python\n 9 | def f(a):\n10 |     a += 2\n11 |\n12 |     return a\n```", want: "def f(a):\n    a += 2\n\n    return a\n",
		},
		{
			name: "line numbers with a colon", path: "m.js", text: "function f(a) {\n  return a;\n}\n",
			reply: "```js\n1: function f(a) {\n2:   return -a;\n3: }\n```", want: "function f(a) {\n  return -a;\n}\n",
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
		{name: "half a function", path: "m.c", text: "int f() {\n  a();\n  return 1;\n}\n", reply: "```\nint f(int n) {\n  b();\n"},
		{
			name: "a changed decorator, and one that was not shown", path: "m.py", text: "@a\n@cache(1)\ndef f():\n    return 1\n",
			reply: "```\n@cache(2)\n@b\ndef f():\n    return 1\n```", want: "@a\n@cache(2)\n@b\ndef f():\n    return 1\n",
		},
		{
			name: "an entry of a table", path: "m.js", text: "const t = {\n\tf: function (a) {\n\t\treturn 1;\n\t},\n\tg: 2\n};\n",
			reply: "```\nf: function (a) {\n  return a;\n}\n```", want: "const t = {\n\tf: function (a) {\n\t\treturn a;\n\t},\n\tg: 2\n};\n",
		},
		{
			name: "a function without what binds it", path: "m.js", text: "module.exports = function f(a) {\n  return 1;\n};\n",
			reply: "```\nfunction f(a) {\n  return a;\n}\n```", want: "module.exports = function f(a) {\n  return a;\n};\n",
		},
		{
			name: "a string at the margin", path: "m.py", text: "class A:\n    def f(self):\n        s = '''\nx\n'''\n        return 1\n",
			reply: "```\ndef f(self):\n    s = '''\nx\n'''\n    return s\n```", want: "class A:\n    def f(self):\n        s = '''\nx\n'''\n        return s\n",
		},
		{
			name: "a missing brace", path: "m.c", text: "int f() {\n  if (a) {\n    b();\n}\n\nint g() {\n  c();\n}\n",
			reply: "```\nint f() {\n  if (a) {\n    b();\n  }\n}\n```", want: "int f() {\n  if (a) {\n    b();\n  }\n}\n\nint g() {\n  c();\n}\n",
		},
		{
			name: "only the indentation", path: "m.py", text: "def f():\n    for a in b:\n        c()\n        return 1\n",
			reply: "```\ndef f():\n    for a in b:\n        c()\n    return 1\n```", want: "def f():\n    for a in b:\n        c()\n    return 1\n",
		},
		{
			name: "a table of several lines", path: "m.py", text: "T = {\n    'a': 1,\n    'b': 2,\n}\n\ndef f():\n    return 1\n",
			reply: "```\nT = {\n    'a': 1,\n    'b': 3,\n}\n\ndef f():\n    return 2\n```", want: "T = {\n    'a': 1,\n    'b': 3,\n}\n\ndef f():\n    return 2\n",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			merged, err := merge(t, files{c.path: c.text}, c.reply)
			if c.want == "" && errors.Is(err, ErrNoPlace) {
				return
			}
			check(t, merged, err, files{c.path: c.want})
		})
	}
}

type files = testproject.Files

// merge works a reply into some files. With no places, it knows of each file.
func merge(t *testing.T, all files, reply string, places ...Place) (Merged, error) {
	t.Helper()
	scope := Scope{Workspace: testproject.Open(t, all), Places: places, Editable: func(path string) bool { return !lang.IsTest(path) }}
	if places == nil {
		for _, path := range slices.Sorted(maps.Keys(all)) {
			scope.Places = append(scope.Places, Place{Path: path})
		}
	}
	blocks, _ := Blocks(reply)
	return Merge(t.Context(), draft.Draft{}, scope, blocks)
}

// check compares the files that the first draft changes.
func check(t *testing.T, merged Merged, err error, want files) {
	t.Helper()
	if err != nil {
		t.Fatal(err, merged.Unused)
	}
	got := files{}
	for _, f := range merged.Drafts[0].Files() {
		got[f.Path] = string(f.After)
	}
	if !maps.Equal(got, want) {
		t.Errorf("got  %q\nwant %q\nnot used: %q", got, want, merged.Unused)
	}
}

func fenced(code string) string { return "```\n" + code + "```\n" }

// A sample is one faulty function in one language.
type sample struct {
	path, comment string
	before, after string // the rest of the file
	head, guard   string
	rest          string // has the fault, "net - net"
	example       string
}

func (s sample) function() string { return s.head + s.guard + s.rest }
func (s sample) text() string     { return s.before + s.function() + s.after }
func mended(code string) string   { return strings.Replace(code, "net - net", "net + net", 1) }

var samples = []sample{
	{
		path: "m.py", comment: "    # ", head: "def total(items, rate):\n", guard: "    if not items:\n        raise ValueError('empty')\n",
		rest: "    net = sum(items)\n    return net - net * rate\n", before: "tax = 2\n\n\n",
		example: "import pprint\ntax = 5\nnet = total([1], tax)\ndef demo():\n    return net\nif __name__ == '__main__':\n    pprint.pp(demo())\n",
	},
	{
		path: "m.js", comment: "  // ", head: "function total(items, rate) {\n", guard: "  if (!items) {\n    throw new Error('empty');\n  }\n",
		rest: "  const net = sum(items);\n  return net - net * rate;\n}\n", after: "\nmodule.exports = { total };\n",
		example: "const items = [1, 2];\nconst result = total(items, 2);\nconsole.log(result);\n",
	},
	{
		path: "m.go", comment: "\t// ", head: "func total(items []int, rate int) int {\n", guard: "\tif items == nil {\n\t\tpanic(\"empty\")\n\t}\n",
		rest: "\tnet := sum(items)\n\treturn net - net*rate\n}\n", before: "package main\n\n", after: "\nfunc main() {\n\tserve()\n}\n",
		example: "var data = []int{1}\n\nfunc main() {\n\tprintln(total(data, 2))\n}\n",
	},
	{
		path: "m.rs", comment: "    // ", head: "pub fn total(items: &[i32], rate: i32) -> i32 {\n", guard: "    if items.is_empty() {\n        panic!(\"empty\");\n    }\n",
		rest:    "    let net = sum(items);\n    net - net * rate\n}\n",
		example: "const DATA: [i32; 1] = [1];\nfn main() {\n    println!(\"{}\", total(&DATA, 2));\n}\n",
	},
	{
		path: "M.java", comment: "    // ", head: "  static int total(int[] items, int rate) {\n", guard: "    if (items == null) {\n      throw new Error();\n    }\n",
		rest: "    int net = sum(items);\n    return net - net * rate;\n  }\n", before: "class M {\n", after: "}\n",
		example: "int[] data = {1};\nint result = total(data, 2);\nSystem.out.println(result);\n",
	},
	{
		path: "m.c", comment: "  // ", head: "int total(int *items, int rate) {\n", guard: "  if (!items)\n    abort();\n",
		rest:    "  int net = sum(items);\n  return net - net * rate;\n}\n",
		example: "int data[] = {1};\nint main(void) {\n  return total(data, 2);\n}\n",
	},
}

func TestAnExampleStaysOutAndIsReported(t *testing.T) {
	for _, s := range samples {
		for _, reply := range []string{
			fenced(mended(s.function()) + "\n" + s.example),
			fenced(mended(s.function())) + "Use it so:\n" + fenced(s.example),
			fenced(mended(s.function())) + "```bash\nrun total(items, rate)\n```",
		} {
			merged, err := merge(t, files{s.path: s.text()}, reply)
			check(t, merged, err, files{s.path: mended(s.text())})
			if len(merged.Unused) == 0 {
				t.Errorf("nothing is reported of\n%s", reply)
			}
		}
	}
}

func TestOtherFiles(t *testing.T) {
	const (
		util = "def same(a):\n    return a\n"
		m    = "import util\n\n\ndef half(a):\n    return a // 2\n"
		div  = "def div(a, b):\n    return a / b\n"
		half = "def half(a):\n    return util.div(a, 2)\n"
	)
	both := files{"util.py": util + "\n" + div, "m.py": "import util\n\n\n" + half}
	for name, c := range map[string]struct {
		have  files
		reply string
		want  files
	}{
		"a label":           {files{"util.py": util, "m.py": m}, "util.py:\n" + fenced(div) + "m.py:\n" + fenced(half), both},
		"a comment, second": {files{"util.py": util, "m.py": m}, fenced(half) + fenced("# util.py\n"+div), both},
		"the whole file":    {files{"util.py": util, "m.py": m}, "**util.py**\n" + fenced(util+"\n"+div) + fenced(half), both},
		"a new file":        {files{"m.py": m}, "Create `util.py`:\n" + fenced("import os\n\n"+div) + fenced(half), files{"util.py": "import os\n\n" + div, "m.py": both["m.py"]}},
		"only the addition": {files{"util.py": util, "m.py": both["m.py"]}, "Add to util.py:\n" + fenced(div), files{"util.py": both["util.py"]}},
		"a helper and an import in blocks of their own": {
			files{"m.py": "import os\n\n\ndef f():\n    return 1\n"},
			fenced("import math\n") + fenced("def g():\n    return math.pi\n") + fenced("def f():\n    return g()\n"),
			files{"m.py": "import math\nimport os\n\n\ndef f():\n    return g()\n\ndef g():\n    return math.pi\n"},
		},
		"a missing constant": {
			files{"m.py": "def f():\n    return LIMIT\n"}, fenced("LIMIT = 3\n\ndef f():\n    return LIMIT\n"), files{"m.py": "LIMIT = 3\n\ndef f():\n    return LIMIT\n"},
		},
		"exports": {
			files{"m.js": "const { a } = require('./util');\n\nfunction f() {\n  return a();\n}\n", "util.js": "function a() {\n  return 1;\n}\n\nmodule.exports = { a };\n"},
			"util.js\n" + fenced("function b() {\n  return 2;\n}\nmodule.exports = { a, b };\n") + "m.js\n" + fenced("const { a, b } = require('./util');\nfunction f() {\n  return b();\n}\n"),
			files{
				"m.js":    "const { a, b } = require('./util');\n\nfunction f() {\n  return b();\n}\n",
				"util.js": "function a() {\n  return 1;\n}\n\nfunction b() {\n  return 2;\n}\n\nmodule.exports = { a, b };\n",
			},
		},
		"a method of another class": {
			files{"M.java": "class M {\n  int f() {\n    return 1;\n  }\n}\n", "Util.java": "class Util {\n  static int a() {\n    return 1;\n  }\n}\n"},
			"Util.java\n" + fenced("static int b() {\n    return 2;\n}\n") + fenced("int f() {\n    return Util.b();\n}\n"),
			files{"M.java": "class M {\n  int f() {\n    return Util.b();\n  }\n}\n", "Util.java": "class Util {\n  static int a() {\n    return 1;\n  }\n\n  static int b() {\n    return 2;\n  }\n}\n"},
		},
		"a file of the same package": {
			files{"m.go": "package m\n\nfunc F() int {\n\treturn 1\n}\n", "util.go": "package m\n"},
			"util.go\n" + fenced("package m\n\nimport \"os\"\n\nfunc b() int {\n\treturn os.Getpid()\n}\n") + fenced("func F() int {\n\treturn b()\n}\n"),
			files{"m.go": "package m\n\nfunc F() int {\n\treturn b()\n}\n", "util.go": "package m\n\nimport \"os\"\n\nfunc b() int {\n\treturn os.Getpid()\n}\n"},
		},
		"a module": {
			files{"m.rs": "fn f() -> i32 {\n    1\n}\n", "util.rs": "pub fn a() -> i32 {\n    1\n}\n"},
			fenced("// util.rs\npub fn b() -> i32 {\n    2\n}\n") + fenced("fn f() -> i32 {\n    util::b()\n}\n"),
			files{"m.rs": "fn f() -> i32 {\n    util::b()\n}\n", "util.rs": "pub fn a() -> i32 {\n    1\n}\n\npub fn b() -> i32 {\n    2\n}\n"},
		},
		"a header": {
			files{"m.c": "int f(void) {\n  return 1;\n}\n", "util.c": "int a(void) {\n  return 1;\n}\n", "util.h": "int a(void);\n"},
			"util.h\n" + fenced("int b(void);\n") + "util.c\n" + fenced("int b(void) {\n  return 2;\n}\n") + "m.c\n" + fenced("int f(void) {\n  return b();\n}\n"),
			files{"m.c": "int f(void) {\n  return b();\n}\n", "util.c": "int b(void) {\n  return 2;\n}\n\nint a(void) {\n  return 1;\n}\n", "util.h": "int a(void);\n\nint b(void);\n"},
		},
		"never a test": {
			files{"m.py": m, "test_m.py": "def test_a():\n    pass\n"}, "test_m.py\n" + fenced(div) + fenced("def half(a):\n    return a / 2\n"),
			files{"m.py": strings.Replace(m, "//", "/", 1)},
		},
	} {
		t.Run(name, func(t *testing.T) {
			// Only the file called m was shown.
			shown := slices.DeleteFunc(slices.Collect(maps.Keys(c.have)), func(path string) bool { return !strings.EqualFold(path[:2], "m.") })
			merged, err := merge(t, c.have, c.reply, Place{Path: shown[0]})
			check(t, merged, err, c.want)
		})
	}
}

func TestEdits(t *testing.T) {
	const text = "def a():\n    return x // y\n\n\ndef b():\n    # floors\n    return x // y\n"
	edit := func(old, replacement string) string {
		return "<<<<<<< SEARCH\n" + old + "=======\n" + replacement + ">>>>>>> REPLACE\n"
	}
	second := strings.TrimSuffix(text, "// y\n") + "/ y\n"
	for name, c := range map[string]struct{ reply, want, refusal string }{
		"the shown one of two": {reply: "m.py\n" + fenced(edit("    return x // y\n", "    return x / y\n")), want: second},
		"part of a line":       {reply: edit("x // y\n", "x / y\n"), want: second},
		"other marks":          {reply: "```python\nm.py\n------- SEARCH\n# floors\nreturn x // y\n=======\n# floors\nreturn x / y\n+++++++ REPLACE\n```", want: second},
		"one after the other":  {reply: fenced(edit("def a():\n", "def c():\n") + "\n" + edit("def c():\n", "def d():\n")), want: strings.Replace(text, "a()", "d()", 1)},
		"only a comment":       {reply: edit("    # floors\n", "    # rounds down\n"), want: strings.Replace(text, "floors", "rounds down", 1)},
		"a deletion":           {reply: edit("def a():\n    return x // y\n", ""), want: text[strings.Index(text, "\n\n")+1:]},
		"a placeholder":        {reply: edit("def a():\n    return x // y\n", "def a(x, y):\n    # ...\n"), want: strings.Replace(text, "a()", "a(x, y)", 1)},
		"a diff with no fence": {reply: "So:\n\n--- a/m.py\n+++ b/m.py\n@@ -6,2 +6,2 @@\n     # floors\n-    return x // y\n+    return x / y\n", want: second},
		"a bare header":        {reply: "So:\n\n--- a/m.py\n+++ b/m.py\n@@\n     # floors\n-    return x // y\n+    return x / y\n", want: second},
		"an indented diff":     {reply: "So:\n\n  @@ -6,2 +6,2 @@\n       # floors\n  -    return x // y\n  +    return x / y\n", want: second},
		"half of a patch":      {reply: edit("def a():\n", "def c():\n") + edit("def z():\n", "def y():\n"), refusal: "block 2: m.py: the old text occurs 0 times"},
	} {
		t.Run(name, func(t *testing.T) {
			merged, err := merge(t, files{"m.py": text}, c.reply, Place{"m.py", 5, 7})
			if c.refusal == "" {
				check(t, merged, err, files{"m.py": c.want})
			} else if err == nil || !strings.Contains(err.Error(), c.refusal) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestMergeStopsWhenItIsCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Merge(ctx, draft.Draft{}, Scope{}, []Block{{Code: "x\n"}}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAnyReplyIsMergedOrRefused(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	for _, s := range samples {
		scope := Scope{Workspace: testproject.Open(t, files{s.path: s.text()}), Places: []Place{{s.path, 1, 4}}, Editable: func(string) bool { return true }}
		pieces := slices.Concat(strings.SplitAfter(s.text()+s.example, "\n"), []string{
			s.head, s.rest, "```\n", "```\n", "````", "<<<<<<< SEARCH\n", "=======\n", ">>>>>>> REPLACE\n", s.comment + "...\n", s.comment + "x\n", cutMark + "\n",
			"...\n", "\n", "\t", `"""`, "/*", "*/", "(", "}", "+", "-", "@@\n", "@a\n", s.path + "\n", "new" + s.path + "\n", "\xff", "\\\n",
			refit.EnvelopeStart + "\n", refit.EnvelopeEnd + "\n", "*** Update File: " + s.path + "\n", "*** Delete File: " + s.path + "\n", "*** Move to: x\n",
		})
		rapid.Check(t, func(r *rapid.T) {
			blocks, _ := Blocks(strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 30).Draw(r, "reply"), ""))
			if merged, err := Merge(t.Context(), draft.Draft{}, scope, blocks); (err == nil) == (merged.Drafts == nil) {
				r.Fatalf("%d drafts, and %v", len(merged.Drafts), err)
			}
		})
	}
}

func TestErrorsKeepTheCauseApart(t *testing.T) {
	_, err := Replace(draft.File{Path: "m.py", NewText: "a = 1; b\n"}, "a = 2; b", "c")
	_, isMatch := errors.AsType[*proposal.MatchError](err)
	isApart := !strings.Contains(advice.Cause(err), ";") && strings.HasSuffix(err.Error(), "\na = 1; b")
	if !isMatch || !isApart {
		t.Errorf("the cause is %q, of %q", advice.Cause(err), err)
	}
	if got := advice.Cause(ErrNoPlace); got != "the reply has no code block with a function to fix" {
		t.Errorf("the cause is %q", got)
	}
}
