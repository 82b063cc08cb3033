package message

import (
	"strings"
	"testing"

	"countersign/proposal"
)

func TestFor(t *testing.T) {
	long := strings.Repeat("word ", 19) + "end."
	for _, tt := range []struct {
		rationale string
		trial     proposal.Trial
		want      string
	}{
		{"Keep the fraction. It was lost in 2.5.", proposal.Trial{Verdict: proposal.Passes, Mended: []string{"test_a", "test_\nb"}},
			"Keep the fraction\n\nIt was lost in 2.5.\n\nMends:\n- test_a\n- test_<LF>b\n"},
		{long, proposal.Trial{Verdict: proposal.Improves, Mended: []string{"t"}},
			"Fix a.py\n\n" + strings.Repeat("word ", 13) + "word\nword word word word word end.\n\nMends:\n- t\n\nVerdict: improves\n"},
		{"The model gave no reason.", proposal.Trial{Verdict: proposal.Passes, Goal: "--bug 'f(1) gives 0'", Mended: []string{"t"}},
			"Fix a.py\n\nReport: f(1) gives 0\n\nMends:\n- t\n"},
		{"This undoes a.py:3. Check that it loses nothing that you meant.\r\nIt adds. Check that it is what the code means.\nThe patch was edited after this was written.",
			proposal.Trial{Verdict: proposal.Passes}, "This undoes a.py:3\n\nIt adds.\n"},
		{"Check that it is a list. A tuple crashed.", proposal.Trial{Verdict: proposal.Passes}, "Check that it is a list\n\nA tuple crashed.\n"},
		{"", proposal.Trial{Verdict: proposal.NotTested}, "Change a.py\n\nVerdict: not-tested\n"},
		{"Clear\x1b[2J\r\nlike so:\r\n    a  =  1", proposal.Trial{Verdict: proposal.Passes}, "Clear<ESC>[2J\n\nlike so:\n    a  =  1\n"},
	} {
		if got := For(&proposal.Proposal{Rationale: tt.rationale, Trial: tt.trial, Changes: []proposal.Change{{Path: "a.py"}}}); got != tt.want {
			t.Errorf("got %q, want %q", got, tt.want)
		}
	}
}
