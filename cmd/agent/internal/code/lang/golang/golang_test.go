package golang

import (
	"testing"

	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/dev/syntaxtest"
)

func TestTokens(t *testing.T) {
	check := syntaxtest.Checker{T: t, Grammar: grammar()}
	check.Tokens("a.go", "`a\\`+'\\''&^b/*c*/<-d", "«`a\\`»·+·«'\\''»·&^·b·‹/*c*/›·<-·d")
}

func TestFunctions(t *testing.T) {
	check := syntaxtest.Checker{T: t, Grammar: grammar()}
	check.Funcs("a.go", `func asm(a int)
type F func(int) int
func (l *List[T]) Len() interface{ N() } {
	f := func() {}
}
var hook = func(
) {}
func Map[T any](a struct{}) { f(a
}
func cut() {
	x`, "List.Len:3-5 .hook:6-7 .Map:8-9 .cut:10-11")
}

func TestTree(t *testing.T) {
	check := syntaxtest.Checker{T: t, Grammar: grammar()}
	check.Nodes("a.go", "x = a + b<<c == d", syntax.Binary, "a + b<<c == d | a + b<<c | b<<c")
	check.Nodes("a.go", "if v, ok := m[k]; ok { p = T{a: 1} }", syntax.List, "T{a: 1}")
	check.Nodes("a.go", "func (r *R) f(a, b int, c ...pkg.T) (n int, err error) { for i, x := range c {} }", syntax.Binding, "r | a | b | c | n | err | i | x")
	check.Nodes("a.go", "func f(int, pkg.T) (int, error)", syntax.Binding, "")
	check.Nodes("a.go", "const (\n\ta = iota\n\tb\n)\nx = y\n*p = 1", syntax.Declaration, "a = iota | b")
	check.Nodes("a.go", "switch x.(type) {\ncase a, b:\n\tf()\ndefault:\n}", syntax.Case, "case a, b:\n\tf() | default:")
}
