package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"countersign/proposal"
)

// A case in testdata/effects is a project in which «old|new» is a patch. Its effects, one to a
// line, must match each pattern that it "shows", and none that it "never" does. They are
// "nothing else" if there are none, and "not compared" if that is not known.
func TestEffectsWithEachRunner(t *testing.T) {
	eachProject(t, "testdata/effects", func(t *testing.T, p project) {
		unpatched := func(text string) string { return usersChange.ReplaceAllString(text, "$1") }
		p.commit(t, unpatched)
		p.writeFiles(t, func(text string) string { return usersChange.ReplaceAllString(text, "$2") })
		patch := filepath.Join(t.TempDir(), "fix.diff")
		p.must(t, 0, "git", "diff", "--output", patch)
		p.writeFiles(t, unpatched)

		verdict := proposal.Verdict(cmp.Or(p.setting("verdict"), "passes"))
		exit := map[proposal.Verdict]int{proposal.GamesTests: 1, proposal.NotTested: 4}[verdict]
		said := p.must(t, exit, "agent", "try", patch)
		var preview struct {
			Verdict proposal.Verdict
			Effects []proposal.Effect
		}
		if err := json.Unmarshal([]byte(p.must(t, 0, "approve", "--json")), &preview); err != nil || preview.Verdict != verdict {
			t.Fatalf("the verdict is %q, %v; agent said\n%s", preview.Verdict, err, said)
		}
		got := effectsText(preview.Effects)
		for key, wanted := range map[string]bool{"shows": true, "never": false} {
			for _, pattern := range p.settings[key] {
				if regexp.MustCompile("(?m)"+pattern).MatchString(got) != wanted {
					t.Errorf("%s: %s\nbut the effects are\n%s", key, pattern, got)
				}
			}
		}
		t.Log(got)
	})
}

func effectsText(effects []proposal.Effect) string {
	if effects == nil {
		return "not compared"
	}
	var lines []string
	for _, e := range effects {
		lines = append(lines, fmt.Sprintf("%s: %s becomes %s", e.Call, e.Before, e.After))
	}
	return cmp.Or(strings.Join(lines, "\n"), "nothing else")
}
