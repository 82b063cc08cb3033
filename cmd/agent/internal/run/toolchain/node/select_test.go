package node

import (
	"testing"

	"countersign/cmd/agent/internal/dev/testproject"
	"countersign/cmd/agent/internal/run/testrun"
)

func TestATitleIsPickedOnlyWhereThatIsSafe(t *testing.T) {
	p := testrun.Project{Workspace: testproject.Open(t, testproject.Files{
		"a.test.js": "describe('cart', () => { it('adds (1 + 2)', () => /x/.test(s)); it(`row ${n}`, f) })",
		"b.test.js": "test('parent', (t) => t.test('child', f))",
	})}
	for _, c := range []struct{ file, title, want string }{
		{"a.test.js", "adds (1 + 2)", `(?:adds \(1 \+ 2\))$`},
		{"a.test.js", "cart", ""},
		{"a.test.js", "row 1", ""},
		{"a.test.js", "--help", ""},
		{"b.test.js", "parent", ""},
	} {
		if got := titlePattern(p, []testrun.Test{{Group: c.file, Short: c.title}}); got != c.want {
			t.Errorf("%q: got %q, want %q", c.title, got, c.want)
		}
	}
}
