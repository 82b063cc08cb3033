package java

import (
	"testing"

	"countersign/cmd/agent/internal/syntax"
	"countersign/cmd/agent/internal/syntax/syntaxtest"
)

func parse(path, text string) *syntax.File { return syntax.Parse(&Language().Grammar, path, text) }

func TestTokens(t *testing.T) {
	for _, tt := range []struct{ path, text, want string }{
		{"A.java", "\"\"\"\n\"a\"\"\"+'\"'>>>=1L", "«\"\"\"\n\"a\"\"\"»·+·«'\"'»·>>>=·1L"},
	} {
		if got := syntaxtest.Tokens(parse(tt.path, tt.text)); got != tt.want {
			t.Errorf("%s\n got %s\nwant %s", tt.text, got, tt.want)
		}
	}
}

func TestFunctions(t *testing.T) {
	for _, tt := range []struct{ path, text, want string }{
		{"A.java", `class A<T> {
    @Override @a.B(c = {1})
    public static <U extends List<U>>
    Map<U, int[]> f(@N int a) throws X, Y {
        if (a) { new Thread(a) { public void run() {} }; }
    }
    A() {}
    abstract void none();
    enum E { ONE(1) { int n() {} }, TWO(2) {} }
    record R(int a) { R { } }
}`, "A.f:3-6 f.run:5-5 A.A:7-7 E.n:9-9 R.R:10-10"},
		{"A.java", "int lone(int a) {\n}", ".lone:1-2"},
	} {
		if got := syntaxtest.Funcs(parse(tt.path, tt.text)); got != tt.want {
			t.Errorf("%s\n got %s\nwant %s", tt.text, got, tt.want)
		}
	}
}

func TestTree(t *testing.T) {
	for _, tt := range []struct {
		path, text string
		kind       syntax.Kind
		want       string
	}{
		{"A.java", "Map<A, List<B>> m = new HashMap<>(a < b, (int) c - (d) - e);", syntax.Binary, "a < b | (int) c - (d) - e | (int) c - (d)"},
		{"A.java", "void f(final int[] a, T... b) { int c = 1, d; for (T e : b) g((h, i) -> h); }", syntax.Binding, "a | b | c | d | e | h | i"},
		{"A.java", "do a(); while (b); if (c) d(); else if (e) f();", syntax.If, "if (c) d(); else if (e) f(); | else if (e) f();"},
		{"A.java", "switch (a) { case B -> c(); default: d(); }", syntax.Case, "case B -> c(); | default: d();"},
	} {
		if got := syntaxtest.Nodes(parse(tt.path, tt.text), tt.kind); got != tt.want {
			t.Errorf("%s\n got %q\nwant %q", tt.text, got, tt.want)
		}
	}
}
