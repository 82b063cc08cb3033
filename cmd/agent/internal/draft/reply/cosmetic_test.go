package reply

import (
	"errors"
	"testing"

	"countersign/cmd/agent/internal/dev/testproject"
	"countersign/cmd/agent/internal/draft"
)

func TestWithoutCosmeticChanges(t *testing.T) {
	for name, c := range map[string]struct {
		path, old, text, want string // no want is text
		doubtful              bool
	}{
		"spacing and quotes": {
			path: "m.py", old: "a=f( 'x' )\n\nb = g('y',1)  # why\n", text: "a = f(\"x\")\nb = g(\"y\", 2)\n", want: "a=f( 'x' )\n\nb = g('y', 2)  # why\n",
		},
		"added comments": {
			path: "m.js", old: "a();\nb(1);\n", text: "// first\na(); // call\n// fixed\nb(2); // was 1\n", want: "a();\nb(2);\n",
		},
		"dropped comments round new code": {
			path: "m.py", old: "def f():\n    '''Doc.'''\n    # why\n    a()\n", text: "def f():\n    b = 1\n    a()\n", want: "def f():\n    '''Doc.'''\n    b = 1\n    # why\n    a()\n",
		},
		"a longer signature": {
			path: "m.py", old: "def f(a):\n    '''Doc.'''\n    a()\n", text: "def f(a,\n      b):\n    a()\n", want: "def f(a,\n      b):\n    '''Doc.'''\n    a()\n",
		},
		"lines broken elsewhere": {path: "m.py", old: "f(a,\n  b)\nc()\nd(1)\n", text: "f(a, b)\nc()\nd(2)\n", want: "f(a,\n  b)\nc()\nd(2)\n"},
		"a brace moved":          {path: "m.c", old: "int f()\n{\n  a();\n  b(1);\n}\n", text: "int f() {\n  a();\n  b(2);\n}\n", want: "int f()\n{\n  a();\n  b(2);\n}\n"},
		"after a pragma":         {path: "m.c", old: "#pragma once\n// why\nint a = 1;\n", text: "#pragma once\nint a = 2;\n", want: "#pragma once\n// why\nint a = 2;\n"},
		"a reworded docstring":   {path: "m.py", old: "'''A.'''\na = 1\n", text: "'''B.'''\na = 2\n", want: "'''A.'''\na = 2\n", doubtful: true},
		"a dropped directive":    {path: "m.py", old: "a = 1  # noqa\nb = 1\n", text: "a = 1\nb = 2\n", want: "a = 1  # noqa\nb = 2\n", doubtful: true},

		"the comment on a changed line":   {path: "m.py", old: "a = b // c  # floor of b by c\n", text: "a = b / c  # ratio of b by c\n"},
		"the comment on new code":         {path: "m.go", old: "a()\n", text: "// why\nlock()\na()\n"},
		"indentation with a meaning":      {path: "m.py", old: "if a:\n    b()\n    c()\n", text: "if a:\n    b()\nc()\n"},
		"indentation under a new block":   {path: "m.js", old: "a();\nb();\n", text: "if (c) {\n  a();\n}\nb();\n"},
		"an added directive":              {path: "m.ts", old: "a();\nb();\n", text: "// @ts-ignore\na();\nb(); // eslint-disable-line\n"},
		"a changed directive":             {path: "m.go", old: "//go:embed a\nvar s string\n", text: "//go:embed b\nvar s string\n"},
		"a character for a string":        {path: "m.java", old: "f(\"a\");\n", text: "f('a');\n"},
		"a template for a string":         {path: "m.js", old: "f('${a}');\n", text: "f(`${a}`);\n"},
		"a raw string":                    {path: "m.py", old: "f('\\n')\n", text: "f(r'\\n')\n"},
		"space in a string":               {path: "m.py", old: "s = '''\n a\n'''\nt = f'{a=}'\n", text: "s = '''\n  a\n\n'''\nt = f'{a = }'\n"},
		"a comment's sign in a string":    {path: "m.py", old: "s = '''\n# a\n'''\n", text: "s = '''\n# b\n'''\n"},
		"a line break that ends a return": {path: "m.js", old: "function f() {\n  return\n    a;\n}\n", text: "function f() {\n  return a;\n}\n"},
		"the preprocessor":                {path: "m.c", old: "#ifdef A\n#define F (x) x;\n#endif\n", text: "#ifndef A\n#define F(x) x;\n#endif\n"},
		"a macro's parameters":            {path: "m.c", old: "#define F (x) + 1\n", text: "#define F(x) + 1\n"},
		"a string that is an order":       {path: "m.js", old: "a();\n", text: "'use strict';\na();\n"},
		"an unknown language":             {path: "m.yaml", old: "a:\n  b: 1\n", text: "a:\nb: 1\n"},
	} {
		t.Run(name, func(t *testing.T) {
			if c.want == "" {
				c.want = c.text
			}
			if got, doubtful := withoutCosmeticChanges(c.path, c.old, c.text); got != c.want || doubtful != c.doubtful {
				t.Errorf("got %q, %v", got, doubtful)
			}
		})
	}
}

func TestOnlyCosmeticChanges(t *testing.T) {
	const text, spaced = "def f():\n    return 1+1\n", "def f():\n    return 1 + 1\n"
	if _, err := merge(t, files{"m.py": text}, fenced(spaced)); !errors.Is(err, errOnlyCosmetic) {
		t.Errorf("got %v", err)
	}
	scope := Scope{Workspace: testproject.Open(t, files{"m.py": text}), Places: []Place{{Path: "m.py"}}, Editable: func(string) bool { return true }, FormCounts: true}
	merged, err := Merge(t.Context(), draft.Draft{}, scope, []Block{{Code: spaced}})
	check(t, merged, err, files{"m.py": spaced})
}
