package reply

import (
	"strings"
	"testing"

	"countersign/cmd/agent/internal/draft"
	"countersign/proposal"
)

func TestReplace(t *testing.T) {
	for _, c := range []struct{ name, path, text, old, new, want, refusal string }{
		{name: "exact", text: "x = 1\n", old: "1", new: "2", want: "x = 2\n"},
		{name: "CRLF from the model", text: "x\ny\n", old: "x\r\ny", new: "x\r\nz", want: "x\nz\n"},
		{name: "spaces for tabs", text: "{\n\tfor {\n\t\ta()\n\t}\n}\n", old: "  for {\n    a()\n  }", new: "  for {\n    if b {\n      a()\n    }\n  }", want: "{\n\tfor {\n\t\tif b {\n\t\t\ta()\n\t\t}\n\t}\n}\n"},
		{name: "two spaces for four", text: "if a:\n    if b:\n        c()\n", old: "if b:\n  c()", new: "if b:\n  c()\n  d()\ne()", want: "if a:\n    if b:\n        c()\n        d()\n    e()\n"},
		{name: "flattened", text: "if a:\n    b()\nc()\n", old: "if a:\nb()\nc()", new: "if a:\nB()\nc()", want: "if a:\n    B()\nc()\n"},
		{name: "dedent past the match", text: "if a:\n\tb()\n\tc()\n", old: "    b()\n    c()", new: "    b()\nc()", want: "if a:\n\tb()\nc()\n"},
		{name: "trailing space is kept", text: "a  \nb\n", old: "a\nb", new: "a\nc", want: "a  \nc\n"},
		{name: "lines removed", text: "  a\n  b\n  c\n", old: "a\nb\n", new: "", want: "  c\n"},
		{name: "numbers with a bar", text: "if a:\n    b\n", old: " 9 | if a:\n10 |     b", new: " 9 | if a:\n10 |     c", want: "if a:\n    c\n"},
		{name: "numbers from a search", text: "x = 1\n", old: "m.py:1:x = 1", new: "x = 2", want: "x = 2\n"},
		{name: "numbers that are code", text: "1: 'a',\n2: 'b',\n", old: "1: 'a',", new: "1: 'c',", want: "1: 'c',\n2: 'b',\n"},
		{name: "escaped twice", text: "p(\"a\")\nq()\n", old: `p(\"a\")\nq()`, new: `p(\"b\")\nq()`, want: "p(\"b\")\nq()\n"},
		{name: "escaped twice in the new text only", text: "p()\n", old: "p()", new: `p()\nq()`, want: "p()\nq()\n"},
		{name: "an escape in a string", text: "p('')\n", old: "''", new: `'\n'`, want: "p('\\n')\n"},
		{name: "an escape in a new file", new: `p()\nq()`, want: `p()\nq()`},
		{name: "fenced", text: "x = 1\n", old: "```py\nx = 1\n```", new: "```py\nx = 2\n```", want: "x = 2\n"},
		{name: "a fence meant for Markdown", path: "a.md", text: "x\n", old: "x", new: "```\nx\n```", want: "```\nx\n```\n"},
		{name: "a comment", text: "x = 1  # a\n# b\n", old: "# b", new: "# c", want: "x = 1  # a\n# c\n"},
		{name: "a new stub", text: "a()\n", old: "a()", new: "def f():\n    ...\na()", want: "def f():\n    ...\na()\n"},
		{name: "code made a comment", text: "a()\nb()\n", old: "a()", new: "# a()", want: "# a()\nb()\n"},
		{name: "a heading for a line", path: "a.md", text: "x\ny\n", old: "x", new: "# Title", want: "# Title\ny\n"},
		{name: "a near miss among repeats", text: strings.Repeat("pass\n", 200_000), old: strings.Repeat(" pass\n", 20_000) + "nope", new: "y", refusal: "occurs 0 times"},
		{name: "overlap", text: "aaa", old: "aa", new: "b", refusal: "occurs 2 times"},
		{name: "two loose places", text: " a\n b\n\ta\n\tb\n", old: "a\nb", new: "c", refusal: "occurs 2 times (lines 1, 3)"},
		{name: "a wrong name", text: "pass\nsize = width * height\n", old: "size = w * height", new: "0", refusal: "start at line 2:\nsize = width * height"},
		{name: "nothing like it", text: "pass\n", old: "zzz qqq", new: "0", refusal: "read the file"},
		{name: "only a line number", text: "a\nb\n", old: "12:", new: "c", refusal: "occurs 0 times"},
		{name: "no change", text: "a\n", old: "a", new: "a", refusal: "nothing would change"},
		{name: "create over content", text: "a\n", new: "b", refusal: "exists and has content"},
		{name: "too large", text: "a\n", old: "a", new: strings.Repeat("b", proposal.MaxEditText+1), refusal: "256 KiB"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.path == "" {
				c.path = "m.py"
			}
			got, err := Replace(draft.File{Path: c.path, NewText: c.text}, c.old, c.new)
			hasRightError := c.refusal == ""
			if err != nil {
				hasRightError = c.refusal != "" && strings.Contains(err.Error(), c.refusal)
			}
			if got != c.want || !hasRightError {
				t.Errorf("got %q, %v\nwant %q, %s", got, err, c.want, c.refusal)
			}
		})
	}
}

func FuzzReplace(f *testing.F) {
	f.Add("if a:\n\tb\n\n\tc\n", "  b\n\n  c", "b\n      d\n")
	f.Add("a\n", "1 | a", "```\n\\n\n```")
	f.Fuzz(func(t *testing.T, text, old, replacement string) {
		if got, err := Replace(draft.File{Path: "m.py", NewText: text}, old, replacement); err != nil && got != "" {
			t.Errorf("both %q and %v", got, err)
		}
	})
}
