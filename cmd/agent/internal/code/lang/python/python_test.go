package python

import (
	"slices"
	"testing"

	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/dev/syntaxtest"
)

func TestTokens(t *testing.T) {
	check := syntaxtest.Checker{T: t, Grammar: grammar()}
	check.Tokens("a.py", `x//=2.5e-3 # a "b"`, `x·//=·2.5e-3·‹# a "b"›`)
	check.Tokens("a.py", `rb'\'' + '''a'`+"\n"+`b'''`, `«rb'\''»·+·«'''a'`+"\n"+`b'''»`)
	check.Tokens("a.py", `f"{d["k"]:#>{w}} {{" + f'{x:"}'`, `«f"{»·d·[·«"k"»·]·«:#>{»·w·«}} {{"»·+·«f'{»·x·«:"}'»`)
	check.Tokens("a.py", "f'{' + a\nb", "«f'{'»·+·a·b")
	check.Tokens("a.py", "'lost\nx", "«'lost»·x")
	check.Tokens("a.py", "0xE-1+größe", "0xE·-·1·+·größe")
}

func TestFunctions(t *testing.T) {
	check := syntaxtest.Checker{T: t, Grammar: grammar()}
	check.Funcs("a.py", `class A:
    @cached
    async def f(self,
a: int = 1) -> dict[str, int]:
        def g(): return '''
def no():'''
# margin
        return 1 + \
2

    # about h
def h(): pass`, "A.f:3-9 f.g:5-6 .h:12-12")
	check.Funcs("a.py", "    def lone(a):\n        return (a\n    def next(): pass\n", ".lone:1-2 .next:3-3")
}

func TestTree(t *testing.T) {
	check := syntaxtest.Checker{T: t, Grammar: grammar()}
	check.Nodes("a.py", "x = not a or b and c not in d", syntax.Binary, "not a or b and c not in d | b and c not in d | c not in d")
	check.Nodes("a.py", "f\"{a - b!r:>{w + 1}} {{c - d}}\"", syntax.Binary, "a - b | w + 1")
	check.Nodes("a.py", "y = [a if b else c for a, (i, j) in z if a]", syntax.Conditional, "a if b else c")
	check.Nodes("a.py", "y = [a for a, (i, j) in z if a]\nwith o() as f: n: int = g(k=lambda q, r=1: q)", syntax.Binding, "a | i | j | f | n | q | r")
	check.Nodes("a.py", "if a: b; c\nelif d:\n  e\nelse: f\ng", syntax.If, "if a: b; c\nelif d:\n  e\nelse: f | elif d:\n  e")
	check.Nodes("a.py", "match = 1\nmatch x:\n  case 1: pass", syntax.Clause, "match x:\n  case 1: pass | case 1: pass")
	check.Nodes("a.py", "self.n: int = a + \\\n  b\n-c", syntax.Assign, "self.n: int = a + \\\n  b")
}

func TestInnerTests(t *testing.T) {
	for _, tt := range []struct {
		path, text string
		want       []string
	}{
		{"a.py", "def f():\n '''Doc.\n\n >>> f()\n 1\n\n More.\n '''\n", []string{" >>> f()\n 1\n"}},
	} {
		var got []string
		for _, s := range Language().TestsIn(syntax.Parse(&Language().Grammar, tt.path, tt.text)) {
			got = append(got, tt.text[s.Start:s.End])
		}
		if !slices.Equal(got, tt.want) {
			t.Errorf("%s\n got %q\nwant %q", tt.text, got, tt.want)
		}
	}
}
