package mutate

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/run/testrun"
)

// returnsLiteral matches a line that returns a number, an empty list or an empty text.
var returnsLiteral = testrun.Pattern(`(?m)\breturn (-?\d+|\[\]|""|'');?$`)

// Contradicts reports whether an edit makes its function return a value that the
// failing tests neither got nor expect. That rules the edit out, provided that
// the tests check the result of that very function.
func (g *Generator) Contradicts(f *syntax.File, e Edit) bool {
	from := strings.LastIndexByte(f.Text[:e.Start], '\n') + 1
	rest, _, _ := strings.Cut(f.Text[e.End:], "\n")
	edited := f.Text[from:e.Start] + e.Text + rest
	if !strings.Contains(edited, "return ") {
		return false
	}
	m := returnsLiteral().FindStringSubmatch(edited)
	if m == nil || strings.Contains(f.Text[from:e.End]+rest, m[0]) {
		return false
	}
	shows := func(t testrun.Test) bool {
		return strings.Contains(strings.ReplaceAll(t.Message, "'", `"`), strings.ReplaceAll(m[1], "'", `"`))
	}
	return !slices.ContainsFunc(g.failure.Tests, shows)
}
