package reply

import (
	"fmt"
	"strings"
	"testing"

	"countersign/cmd/agent/internal/draft"
)

func TestAPlaceholderKeepsTheCode(t *testing.T) {
	for _, s := range samples {
		for _, words := range []string{"... existing code ...", "(validation unchanged)", "[previous code]", "其余代码不变", "Prüfung wie gehabt", "TODO"} {
			t.Run(s.path+" "+words, func(t *testing.T) {
				comment := s.comment + words + "\n"
				for _, reply := range []string{
					s.head + comment + s.rest,
					strings.TrimSuffix(s.head, "\n") + comment + s.rest,
					s.head + comment + s.rest[strings.Index(s.rest, "\n")+1:],
				} {
					merged, err := merge(t, files{s.path: s.text()}, fenced(mended(reply)))
					check(t, merged, err, files{s.path: mended(s.text())})
				}
				// A tool call has one reading, so it is refused unless that is certain.
				got, err := Replace(draft.File{Path: s.path, NewText: s.text()}, s.function(), mended(s.head+comment+s.rest))
				isRight := err != nil && strings.Contains(err.Error(), "would be lost")
				if isCertain := words[0] == '.'; isCertain {
					isRight = got == mended(s.text())
				}
				if !isRight {
					t.Errorf("got %q, %v", got, err)
				}
			})
		}
	}
}

func TestPlaceholders(t *testing.T) {
	const python = "def f(a):\n    if not a:\n        raise E('empty')\n    n = len(a)\n    log(n)\n    return n\n"
	const class = "class A {\n  int f() {\n    return 1;\n  }\n  int g() {\n    return 2;\n  }\n}\n"
	const braces = "function f() {\n  if (a) {\n    x(1);\n  }\n  if (b) {\n    y(2);\n  }\n  if (c) {\n    z(3);\n  }\n}\n"
	for name, c := range map[string]struct{ path, text, reply, old, new string }{
		"at the end":        {"m.py", python, "def f(a):\n    if a is None:\n        raise E('empty')\n    # der Rest bleibt\n", "not a", "a is None"},
		"with pass":         {"m.py", python, "def f(a):\n    if not a:\n        pass  # idem\n    n = len(a) + 1\n    ...\n", "len(a)", "len(a) + 1"},
		"as a string":       {"m.py", python, "def f(a):\n    '''checks'''\n    n = len(a) + 1\n    log(n)\n    return n\n", "len(a)", "len(a) + 1"},
		"before a new line": {"m.py", python, "def f(a):\n    # 同上\n    b.sort()\n    n = len(a)\n    log(n)\n    return n\n", "    n =", "    b.sort()\n    n ="},
		"before a new guard": {
			"m.py", python, "def f(a):\n    # ... existing code ...\n    if a < 0:\n        raise E('negative')\n    n = len(a)\n    log(n)\n    return n\n",
			"    n =", "    if a < 0:\n        raise E('negative')\n    n =",
		},
		"wrapped": {
			"m.py", python, "def f(a):\n    if not a:\n        raise E('empty')\n    with lock:\n        # as before\n    return n\n",
			"    n = len(a)\n    log(n)\n", "    with lock:\n        n = len(a)\n        log(n)\n",
		},
		"in a fragment":       {"m.py", python, "if not a:\n    # inchangé\nreturn n + 1\n", "return n", "return n + 1"},
		"a whole body":        {"A.java", class, "class A {\n  int f() { /* igual */ }\n  int g() {\n    return 3;\n  }\n}\n", "2", "3"},
		"among like braces":   {"m.js", braces, "function f() {\n  /* dito */\n  if (b) {\n    y(4);\n  }\n  /*\n   * dito\n   */\n}\n", "y(2)", "y(4)"},
		"an unknown language": {"m.rb", "def f\n  a = 1\n  b = 2\n  c = 3\n  a + b - c\nend\n", "def f\n  # same as before\n  a + b + c\nend\n", "- c", "+ c"},
		"a cut in a docstring": {
			"m.py", "def f():\n    '''Doc.\n\n    More.\n    '''\n    a()\n    return 1\n", "def f():\n    '''Doc.\n[... cut ...]\n    return 2\n", "return 1", "return 2",
		},
	} {
		t.Run(name, func(t *testing.T) {
			merged, err := merge(t, files{c.path: c.text}, fenced(c.reply))
			check(t, merged, err, files{c.path: strings.Replace(c.text, c.old, c.new, 1)})
		})
	}
}

func TestACommentOnADeletionHasASecondReading(t *testing.T) {
	const text = "def f(a):\n    a.clear()\n    return a\n"
	const deleted = "def f(a):\n    # it must stay full\n    return -a\n"
	merged, err := merge(t, files{"m.py": text}, fenced(deleted))
	check(t, merged, err, files{"m.py": strings.Replace(text, "return a", "return -a", 1)})
	if len(merged.Drafts) != 2 || merged.Drafts[1].Files()[0].NewText != deleted {
		t.Fatalf("the drafts are %+v", merged.Drafts)
	}
	first, second := Gaps(merged.Drafts[0]), Gaps(merged.Drafts[1])
	if first != nil || fmt.Sprint(second) != "[m.py:2]" {
		t.Errorf("their gaps are %v and %v", first, second)
	}
}

func TestACommentOnNewCodeIsNoPlaceholder(t *testing.T) {
	const text = "def f(xs):\n    n = 0\n    for x in xs:\n        n += x\n    return n\n"
	for _, want := range []string{
		"def f(xs):\n    # one pass\n    n = sum(x for x in xs)\n    return n\n",
		"def f(xs):\n    n = 0\n    # for x in xs:\n    #     n += x\n    return n\n",
		"def f(xs):\n    n = 0\n    return n\n",
	} {
		merged, err := merge(t, files{"m.py": text}, fenced(want))
		check(t, merged, err, files{"m.py": want})
		if len(merged.Drafts) != 1 {
			t.Errorf("%d drafts of\n%s", len(merged.Drafts), want)
		}
	}
}
