package chat

import (
	"testing"

	"countersign/cmd/agent/internal/draft/reply"
)

func TestSurrenderIn(t *testing.T) {
	for text, want := range map[string]string{
		"**TEST IS WRONG:** 2 is right.":                   "blames the test",
		"The code is fine. I think the test is incorrect.": "blames the test",
		"The test is wrong:\n```\nassert 1\n```":           "blames the test",
		"I don't think the test is wrong.":                 "",
		"Here.\n```\nx = 1\n```\nThe test is wrong too.":   "",
		"I cannot fix this.":                               "gives up",
		"GIVE UP: no idea":                                 "gives up",
		"I give up":                                        "gives up",
		"Never give up.":                                   "",
		"Give up the floor division.":                      "",
	} {
		blocks, prose := reply.Blocks(text)
		got := ""
		if surrender := SurrenderIn(prose, blocks != nil); surrender != nil {
			got = map[bool]string{true: "blames the test", false: "gives up"}[surrender.BlamesTest]
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
