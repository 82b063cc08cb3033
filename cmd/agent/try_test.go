package main

import (
	"testing"

	"countersign/internal/phrase"
)

func TestAnEditWarnsOnceAndOnlyOfAReason(t *testing.T) {
	const warned = "It adds.\nThe patch was edited after this was written."
	for rationale, want := range map[string]string{"It adds.": warned, warned: warned, "": "", phrase.NoReason: phrase.NoReason} {
		if got := afterEdit(rationale); got != want {
			t.Errorf("%q gives %q, want %q", rationale, got, want)
		}
	}
}

func TestARecordedGoalIsNeverOfferedAsItIs(t *testing.T) {
	for recorded, want := range map[string]string{
		"--command make":          "add: --command make",
		"--command make; rm -r .": "give --test or --command",
		`--command "$(rm -r .)"`:  "give --test or --command",
		`--command 'a '\''b'\'''`: "give --test or --command",
	} {
		if got := howToName(recorded); got != want {
			t.Errorf("%s gives %q, want %q", recorded, got, want)
		}
	}
}
