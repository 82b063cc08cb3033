package commit

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

// Each committed line is left alone, or changed by the user or by the proposal. So
// all four versions are known without a diff.
func TestCarryOverPartsEditsToDifferentLines(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		var committed, before, after, want string
		proposalLeftGap := false
		for i := range 1 + random.IntN(8) {
			line := fmt.Sprintln("line", i)
			own, proposed := line, line
			changed := []string{"changed " + line, "two " + line + "for one " + line, ""}[random.IntN(3)]
			switch who := random.IntN(3); {
			case who == 0:
				own = changed
			case who == 1 && !proposalLeftGap:
				proposed = changed
			}
			// A proposal cannot span lines that the user has deleted.
			proposalLeftGap = own == ""
			committed, before, want = committed+line, before+own, want+proposed
			if own != line {
				proposed = own
			}
			after += proposed
		}
		for _, target := range []string{committed, want} {
			got, err := carryOver(present(before), present(after), present(target))
			if err != nil || got.text != want {
				t.Fatalf("%q to %q, in %q: got %q, %v; want %q", before, after, target, got.text, err, want)
			}
		}
	}
}

func TestCarryOverRefusesWhatIsEntangled(t *testing.T) {
	for name, tt := range map[string]struct{ committed, before, after string }{
		"a changed line":            {"a\nb\n", "a\nmine\n", "a\nfixed\n"},
		"new and old lines deleted": {"a\nb\n", "A\nb\nx\ny\n", "A\n"},
		"a line among new ones":     {"a\n", "a\nx\ny\n", "a\nx\nnew\ny\n"},
		"a line for a deleted one":  {"a\nb\nc\n", "a\nc\n", "a\nnew\nc\n"},
		"after an unended line":     {"a", "a\nx\n", "a\nx\nnew\n"},
		"other line ends":           {"a\nb\n", "a\r\nb\r\n", "a\r\nB\r\n"},
	} {
		if got, err := carryOver(present(tt.before), present(tt.after), present(tt.committed)); err == nil {
			t.Errorf("%s: got %q", name, got.text)
		}
	}
}
