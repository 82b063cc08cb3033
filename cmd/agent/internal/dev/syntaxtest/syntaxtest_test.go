package syntaxtest

import (
	"testing"

	"countersign/cmd/agent/internal/code/lang/golang"
	"countersign/cmd/agent/internal/code/syntax"
)

// A recorder counts failures, in place of failing its test.
type recorder struct {
	testing.TB
	failures int
}

func (r *recorder) Errorf(string, ...any) { r.failures++ }

// A Checker that never failed would let the tests of every grammar pass.
func TestACheckerFailsOnlyOnADifference(t *testing.T) {
	for extra, want := range map[string]int{"": 0, " and more": 3} {
		r := &recorder{TB: t}
		check := Checker{T: r, Grammar: golang.Language().Grammar}
		check.Tokens("a.go", `a + "b" // c`, `a·+·«"b"»·‹// c›`+extra)
		check.Funcs("a.go", "func (t T) f() {\n}", "T.f:1-2"+extra)
		check.Nodes("a.go", "x = a + b*c", syntax.Binary, "a + b*c | b*c"+extra)
		if r.failures != want {
			t.Errorf("with %q added: %d checks failed, want %d", extra, r.failures, want)
		}
	}
}
