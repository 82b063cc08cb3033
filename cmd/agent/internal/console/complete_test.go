package console

import (
	"bytes"
	"strings"
	"testing"

	"golang.org/x/term"
)

func TestTab(t *testing.T) {
	for _, tt := range []struct{ choices, want, listed string }{
		{"@src/", "see @src/ now", ""},
		{"@sum.py", "see @sum.py  now", ""},
		{"@sué @suè", "see @su now", ""},
		{"@sa @sb @s\x1b[2J", "see @s now", "@sa  @sb\r\n"},
		{"@s/a @s/b", "see @s/ now", ""},
		{"", "see @s now", ""},
	} {
		var screen bytes.Buffer
		tab := onTab(term.NewTerminal(&screen, ""), func(string) []string { return strings.Fields(tt.choices) })
		if got, _, _ := tab("see @s now", len("see @s"), '\t'); got != tt.want || screen.String() != tt.listed {
			t.Errorf("%q: got %q and the list %q", tt.choices, got, &screen)
		}
	}
}

func TestLastWord(t *testing.T) {
	for line, want := range map[string]string{
		``: ``, `see `: ``, `see @a`: `@a`, `see @"my docs/a b`: `@"my docs/a b`, `@"a b" and c`: `c`, `"a b`: `b`,
	} {
		if got := LastWord(line); got != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}
