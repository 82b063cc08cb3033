package golang

import (
	"testing"

	"countersign/cmd/agent/internal/syntax"
	"countersign/cmd/agent/internal/syntax/syntaxtest"
)

func parse(path, text string) *syntax.File { return syntax.Parse(&Language().Grammar, path, text) }

func TestTokens(t *testing.T) {
	for _, tt := range []struct{ path, text, want string }{
		{"a.go", "`a\\`+'\\''&^b/*c*/<-d", "«`a\\`»·+·«'\\''»·&^·b·‹/*c*/›·<-·d"},
	} {
		if got := syntaxtest.Tokens(parse(tt.path, tt.text)); got != tt.want {
			t.Errorf("%s\n got %s\nwant %s", tt.text, got, tt.want)
		}
	}
}

func TestFunctions(t *testing.T) {
	for _, tt := range []struct{ path, text, want string }{
		{"a.go", `func asm(a int)
type F func(int) int
func (l *List[T]) Len() interface{ N() } {
	f := func() {}
}
var hook = func(
) {}
func Map[T any](a struct{}) { f(a
}
func cut() {
	x`, "List.Len:3-5 .hook:6-7 .Map:8-9 .cut:10-11"},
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
		{"a.go", "x = a + b<<c == d", syntax.Binary, "a + b<<c == d | a + b<<c | b<<c"},
		{"a.go", "if v, ok := m[k]; ok { p = T{a: 1} }", syntax.List, "T{a: 1}"},
		{"a.go", "func (r *R) f(a, b int, c ...pkg.T) (n int, err error) { for i, x := range c {} }", syntax.Binding, "r | a | b | c | n | err | i | x"},
		{"a.go", "func f(int, pkg.T) (int, error)", syntax.Binding, ""},
		{"a.go", "const (\n\ta = iota\n\tb\n)\nx = y\n*p = 1", syntax.Declaration, "a = iota | b"},
		{"a.go", "switch x.(type) {\ncase a, b:\n\tf()\ndefault:\n}", syntax.Case, "case a, b:\n\tf() | default:"},
	} {
		if got := syntaxtest.Nodes(parse(tt.path, tt.text), tt.kind); got != tt.want {
			t.Errorf("%s\n got %q\nwant %q", tt.text, got, tt.want)
		}
	}
}
