package phrase

import (
	"strings"
	"testing"

	"countersign/proposal"
)

func TestEffectsLineUpOrTakeThreeLines(t *testing.T) {
	long := strings.Repeat("x", 90)
	for want, effects := range map[string][]proposal.Effect{
		"  f(1)    22  becomes  3\n  f(-1)   4   becomes  5":  {{Call: "f(1)", Before: "22", After: "3"}, {Call: "f(-1)", Before: "4", After: "5"}},
		"  call     " + long + "\n  was      1\n  becomes  2": {{Call: long, Before: "1", After: "2"}},
	} {
		if got := strings.Join(Effects(effects)[1:], "\n"); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}

func TestEffectsCannotSteerATerminal(t *testing.T) {
	const hostile = "\x1b[2J\r\n\u202e"
	lines := Effects([]proposal.Effect{{Call: hostile, Before: hostile, After: hostile}})
	if got := strings.Join(lines, ""); len(lines) < 2 || strings.ContainsAny(got, "\x1b\r\n\u202e") {
		t.Errorf("got %q", got)
	}
}
