package java

import (
	"testing"

	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/dev/syntaxtest"
)

func TestTokens(t *testing.T) {
	check := syntaxtest.Checker{T: t, Grammar: grammar()}
	check.Tokens("A.java", "\"\"\"\n\"a\"\"\"+'\"'>>>=1L", "«\"\"\"\n\"a\"\"\"»·+·«'\"'»·>>>=·1L")
}

func TestFunctions(t *testing.T) {
	check := syntaxtest.Checker{T: t, Grammar: grammar()}
	check.Funcs("A.java", `class A<T> {
    @Override @a.B(c = {1})
    public static <U extends List<U>>
    Map<U, int[]> f(@N int a) throws X, Y {
        if (a) { new Thread(a) { public void run() {} }; }
    }
    A() {}
    abstract void none();
    enum E { ONE(1) { int n() {} }, TWO(2) {} }
    record R(int a) { R { } }
}`, "A.f:3-6 f.run:5-5 A.A:7-7 E.n:9-9 R.R:10-10")
	check.Funcs("A.java", "int lone(int a) {\n}", ".lone:1-2")
}

func TestTree(t *testing.T) {
	check := syntaxtest.Checker{T: t, Grammar: grammar()}
	check.Nodes("A.java", "Map<A, List<B>> m = new HashMap<>(a < b, (int) c - (d) - e);", syntax.Binary, "a < b | (int) c - (d) - e | (int) c - (d)")
	check.Nodes("A.java", "void f(final int[] a, T... b) { int c = 1, d; for (T e : b) g((h, i) -> h); }", syntax.Binding, "a | b | c | d | e | h | i")
	check.Nodes("A.java", "do a(); while (b); if (c) d(); else if (e) f();", syntax.If, "if (c) d(); else if (e) f(); | else if (e) f();")
	check.Nodes("A.java", "switch (a) { case B -> c(); default: d(); }", syntax.Case, "case B -> c(); | default: d();")
}
