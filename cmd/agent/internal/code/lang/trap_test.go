package lang

import (
	"strings"
	"testing"
)

func TestTrapChanged(t *testing.T) {
	for _, c := range []struct{ path, old, from, to, want string }{
		{"m.py", "def a():\n    return 0\n\ndef b():\n    return 2\n", "0", "1", "def a():\n    TRAP\n    return 0\n\ndef b():\n    return 2\n"},
		{"m.py", "class C:\n    def a(self): return 0\n", "0", "1", "class C:\n    def a(self): TRAP; return 0\n"},
		{"m.js", "function a() { return 0 }\nconst b = () => { return 2 }\n", "2", "3", "function a() { return 0 }\nconst b = () => {TRAP return 2 }\n"},
		{"m.go", "package m\nfunc A() int { return 0 }\n", "0", "1", "package m\nfunc A() int {TRAP return 0 }\n"},
		{"m.rs", "fn a() -> u8 { 0 }\n", "0", "1", "fn a() -> u8 {TRAP 0 }\n"},
		{"M.java", "class M { int a() { return 0; } }\n", "0", "1", "class M { int a() {TRAP return 0; } }\n"},
		{"m.c", "int a(void) { return 0; }\n", "0", "1", "int a(void) {TRAP return 0; }\n"},
		// These change more than a body.
		{"m.py", "def a(n=0):\n    return n\n", "0", "1", ""},
		{"m.py", "N = 0\n\ndef a():\n    return N\n", "0", "1", ""},
		{"m.py", "def a():\n    return 0\n", "0\n", "0\nprint()\n", ""},
		{"m.js", "const a = () => 0\n", "0", "1", ""},
		{"m.txt", "0\n", "0", "1", ""},
	} {
		got, ok := TrapChanged(c.path, c.old, strings.Replace(c.old, c.from, c.to, 1), 97)
		if ok {
			got = strings.ReplaceAll(got, strings.ReplaceAll(Of(c.path).Trap, "$", "97"), "TRAP")
		}
		if got != c.want {
			t.Errorf("%s, %q: got %q", c.path, c.old, got)
		}
	}
}
