package hunk

import (
	"context"
	"errors"
	"strings"
	"testing"
)

// parse makes a hunk of lines that each start with a space, "-" or "+".
func parse(body string) Hunk {
	var h Hunk
	add := map[byte]func(string){' ': h.Keep, '-': h.Remove, '+': h.Add}
	for line := range strings.Lines(body) {
		add[line[0]](line[1:])
	}
	return h
}

// Each case is refused with the lesser tolerance, and fits with the one that allows one thing more.
func TestEachToleranceAllowsOneDifference(t *testing.T) {
	const steps = "first step\nsecond step\nthird step\n"
	shout := parse(" first step\n-second step\n+SECOND\n third step\n")
	shouted := strings.Replace(steps, "second step", "SECOND", 1)
	numbered := shout
	numbered.Line = 5
	near := Tolerance{Position: NearStated}
	for name, c := range map[string]struct {
		text         string
		hunk         Hunk
		lesser, more Tolerance
		want         string
	}{
		"position":      {steps + steps, numbered, Tolerance{}, near, steps + shouted},
		"context":       {"second step\nthird step\n", shout, near, Tolerance{Position: NearStated, Context: true}, "SECOND\nthird step\n"},
		"applied":       {shouted, shout, near, Tolerance{Position: NearStated, Applied: true}, shouted},
		"final newline": {strings.TrimSpace(steps), shout, Tolerance{}, Tolerance{WhiteSpace: FinalNewline}, strings.TrimSpace(shouted)},
		"line edges":    {"\ta \n\tb\n", parse(" a\n-b\n+c\n"), Tolerance{WhiteSpace: FinalNewline}, Tolerance{WhiteSpace: LineEdges}, "\ta \n\tc\n"},
		"partial lines": {steps, Replacing("step\nsecond step\n", "and "), Tolerance{}, Tolerance{PartialLines: true}, "first and third step\n"},
	} {
		if got, err := Apply(t.Context(), c.text, []Hunk{c.hunk}, c.lesser); err == nil {
			t.Errorf("%s: the lesser tolerance gave %q", name, got.Text)
		}
		if got, err := Apply(t.Context(), c.text, []Hunk{c.hunk}, c.more); err != nil || got.Text != c.want {
			t.Errorf("%s: got %q and %v, want %q", name, got.Text, err, c.want)
		}
	}
}

func TestHunksMayNotOverlap(t *testing.T) {
	_, err := Apply(t.Context(), "a\nb\n", []Hunk{parse("-a\n-b\n"), parse("-b\n+c\n")}, Tolerance{})
	if err == nil || err.Error() != "two hunks change line 2" {
		t.Errorf("got %v", err)
	}
}

func TestApplyStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Apply(ctx, "a\n", []Hunk{parse("-a\n")}, Tolerance{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
