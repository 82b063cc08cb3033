package chat

import (
	"testing"

	"countersign/cmd/agent/internal/model"
)

func TestVerdictIn(t *testing.T) {
	for text, want := range map[string]Outcome{
		"**TEST IS WRONG:** 2 is right.":                   TestIsWrong,
		"The code is fine. I think the test is incorrect.": TestIsWrong,
		"The test is wrong:\n```\nassert 1\n```":           TestIsWrong,
		"I don't think the test is wrong.":                 Unfixed,
		"Here.\n```\nx = 1\n```\nThe test is wrong too.":   Unfixed,
		"I cannot fix this.":                               GaveUp,
		"Never give up.":                                   Unfixed,
	} {
		if got, _ := verdictIn(model.Reply{Text: text}); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}
