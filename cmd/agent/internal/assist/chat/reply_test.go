package chat

import (
	"testing"

	"countersign/cmd/agent/internal/draft/reply"
)

func TestSurrenderIn(t *testing.T) {
	for text, want := range map[string]Outcome{
		"**TEST IS WRONG:** 2 is right.":                   TestIsWrong,
		"The code is fine. I think the test is incorrect.": TestIsWrong,
		"The test is wrong:\n```\nassert 1\n```":           TestIsWrong,
		"I don't think the test is wrong.":                 Stuck,
		"Here.\n```\nx = 1\n```\nThe test is wrong too.":   Stuck,
		"I cannot fix this.":                               GaveUp,
		"GIVE UP: no idea":                                 GaveUp,
		"I give up":                                        GaveUp,
		"Never give up.":                                   Stuck,
		"Give up the floor division.":                      Stuck,
	} {
		blocks, prose := reply.Blocks(text)
		if got := surrenderIn(prose, blocks != nil).Outcome; got != want {
			t.Errorf("%q: got %d, want %d", text, got, want)
		}
	}
}

func TestRationaleIn(t *testing.T) {
	for prose, want := range map[string]string{
		"It floors. Here is the fix:\n\nThat is all.": "It floors.",
		"":           "The model gave no reason.",
		"It floors.": "It floors.",
	} {
		if got := rationaleIn(prose); got != want {
			t.Errorf("%q: got %q", prose, got)
		}
	}
}
