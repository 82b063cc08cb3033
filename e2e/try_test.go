package e2e

import (
	"flag"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"countersign/internal/edits"
	"countersign/proposal"
)

// drawChanges draws files as people save them, and a change to each.
func drawChanges(t *rapid.T) (before map[string]string, changes []proposal.Change) {
	piece := rapid.SampledFrom([]string{"a\n", "a\n", "1\n2\n3\n4\n", "\n", "x\r\n", "\r", "\t ", "é", "\xe9", "-- a\n", "++ b\n", "- \n", "@@ -1 +1 @@\n", "\\ No\n", "no end"})
	text := rapid.Map(rapid.SliceOfN(piece, 0, 8), func(pieces []string) string { return strings.Join(pieces, "") })
	before = map[string]string{}
	for _, name := range rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"f", "a b.txt", "d/é ü", "a/b", "b/f"}), 1, 3, rapid.ID).Draw(t, "names") {
		bom := rapid.SampledFrom([]string{"", "", "\xef\xbb\xbf", "\xff\xfe"}).Draw(t, "bom")
		save := func(s string) []byte {
			saved := []byte(bom)
			if bom != "\xff\xfe" {
				return append(saved, s...)
			}
			for _, unit := range utf16.Encode([]rune(s)) {
				saved = append(saved, byte(unit), byte(unit>>8))
			}
			return saved
		}
		head, middle := text.Draw(t, "head"), text.Draw(t, "middle")
		from := save(head + text.Draw(t, "old") + middle + text.Draw(t, "tail"))
		to := save(head + text.Draw(t, "new") + middle + "changed")
		c := proposal.Change{Path: name, Action: proposal.ActionEdit, Before: proposal.Hash(from), After: proposal.Hash(to), Edits: edits.Between(from, to)}
		before[name] = string(from)
		switch rapid.IntRange(0, 3).Draw(t, "action") {
		case 0:
			c = proposal.Change{Path: name, Action: proposal.ActionCreate, After: c.Before, Edits: edits.Between(nil, from)}
			delete(before, name)
		case 1:
			c = proposal.Change{Path: name, Action: proposal.ActionDelete, Before: c.Before}
		}
		changes = append(changes, c)
	}
	return before, changes
}

func TestTryOfThePrintedPatchGivesTheSameFiles(t *testing.T) {
	_ = flag.Set("rapid.seed", "1") // rapid defines it
	rapid.Check(t, func(rt *rapid.T) {
		before, changes := drawChanges(rt)
		u := newUser(t, "")
		for name, content := range before {
			u.write(t, name, content)
		}
		run := func(name string, args ...string) []byte {
			var said strings.Builder
			cmd := u.command(name, append(args, "-C", ".")...)
			cmd.Stderr = &said
			out, err := cmd.Output()
			if err != nil {
				rt.Fatalf("%s %q: %v\n%s", name, args, err, &said)
			}
			return out
		}
		save := func(name string, data []byte) string {
			if err := os.WriteFile(filepath.Join(u.home, name), data, 0o644); err != nil {
				rt.Fatal(err)
			}
			return filepath.Join(u.home, name)
		}
		data, err := (&proposal.Proposal{Trial: proposal.Trial{Verdict: proposal.NotTested}, Changes: changes}).Marshal()
		if err != nil {
			rt.Fatal(err)
		}
		patch := run("approve", save("p.json", data), "--patch")
		rt.Logf("the patch: %q", patch)
		run("agent", "try", save("p.diff", patch))
		tried, err := proposal.Parse(run("approve", "export"))
		if err != nil {
			rt.Fatal(err)
		}
		results := func(changes []proposal.Change) map[string]string {
			all := map[string]string{}
			for _, c := range changes {
				all[c.Path] = string(c.Action) + c.After
			}
			return all
		}
		if !maps.Equal(results(tried.Changes), results(changes)) {
			rt.Fatalf("got %q", tried.Changes)
		}
	})
}
