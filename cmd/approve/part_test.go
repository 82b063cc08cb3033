package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"countersign/internal/edits"
	"countersign/internal/phrase"
	"countersign/proposal"
)

func rewrite(path, before, after string) proposal.Change {
	return proposal.Change{
		Path: path, Action: proposal.ActionEdit, Edits: edits.Between([]byte(before), []byte(after)),
		Before: proposal.Hash([]byte(before)), After: proposal.Hash([]byte(after)),
	}
}

// scatteredChange draws two versions of a text that differ in several places.
func scatteredChange(t *rapid.T) (before, after string) {
	line := rapid.SampledFrom([]string{"a\n", "b\n", "\n", "x\r\n", "é\n", "-- a\n", "@@ -1 +1 @@\n"})
	lines := func(most int) string { return strings.Join(rapid.SliceOfN(line, 0, most).Draw(t, "lines"), "") }
	for i := range rapid.IntRange(1, 5).Draw(t, "places") {
		// Numbered lines keep git from placing a hunk elsewhere.
		same := strings.Repeat(fmt.Sprintln("same", i), rapid.IntRange(1, 9).Draw(t, "gap"))
		before, after = before+lines(3)+same, after+lines(3)+same
	}
	return before + lines(2) + rapid.SampledFrom([]string{"", "no end"}).Draw(t, "end"), after + lines(2) + "last"
}

var hunkStart = regexp.MustCompile(`(?m)^@@ `)

func TestAnyHunksGiveTheBytesOfGitApply(t *testing.T) {
	noUserConfig(t)
	needGit(t)
	asUTF16 := func(s string) string {
		b := []byte{0xff, 0xfe}
		for _, unit := range utf16.Encode([]rune(s)) {
			b = append(b, byte(unit), byte(unit>>8))
		}
		return string(b)
	}
	savers := []func(string) string{
		func(s string) string { return s },
		func(s string) string { return "\ufeff" + s },
		func(s string) string { return "# coding: latin-1\n" + strings.ReplaceAll(s, "é", "\xe9") },
		asUTF16,
	}
	rapid.Check(t, func(t *rapid.T) {
		before, after := scatteredChange(t)
		encoding := rapid.IntRange(0, len(savers)-1).Draw(t, "encoding")
		// git knows only bytes, so it gets the text of a UTF-16 file, and none of a mark.
		forGit, save := savers[0], savers[encoding]
		if encoding == 2 {
			forGit, save = savers[2], savers[0]
		}
		before, after = forGit(before), forGit(after)
		peer := newProject(t, map[string]string{"f": before})
		peer.propose(rewrite("f", before, after))
		patch := peer.approve("--patch")
		starts := append(hunkStart.FindAllStringIndex(patch, -1), []int{len(patch)})
		chosen := rapid.SliceOfNDistinct(rapid.IntRange(1, len(starts)-1), 1, -1, rapid.ID).Draw(t, "hunks")
		var flags []string
		taken := map[int]bool{}
		for _, n := range chosen {
			flags, taken[n] = append(flags, "--only", fmt.Sprint("f:", n)), true
		}
		part := patch[:starts[0][0]]
		for n := 1; n < len(starts); n++ {
			if taken[n] {
				part += patch[starts[n-1][0]:starts[n][0]]
			}
		}
		peer.git(part, "apply")
		want, err := os.ReadFile(filepath.Join(peer.dir, "f"))
		must(t, err)

		p := newProject(t, map[string]string{"f": save(before)})
		p.propose(rewrite("f", save(before), save(after)), change("other", "", "", "new"))
		p.approve(flags...)
		p.approve("--approve")
		p.wantFiles(map[string]string{"f": save(string(want))}, "after the part")
	})
}

func TestAPartSaysWhoWroteItsTest(t *testing.T) {
	noUserConfig(t)
	for _, tt := range []struct {
		other, only string
		want        bool
	}{
		{"tests/more.rs", "tests/more.rs", true},
		{"tests/more.rs", "src/lib.rs", false},
		{"src/util.rs", "src/lib.rs", true}, // the test lies inside one of the two
	} {
		p := newProject(t, nil)
		changes := []proposal.Change{change("src/lib.rs", "", "", "a\n"), change(tt.other, "", "", "b\n")}
		trial := proposal.Trial{Verdict: proposal.NotTested, Caveats: []string{phrase.ModelsTest}}
		_, err := proposal.NewStore(p.state.Pending()).Put(&proposal.Proposal{Trial: trial, Changes: changes})
		must(t, err)
		if out := p.approve("--only", tt.only); strings.Contains(out, "a model wrote") != tt.want {
			t.Errorf("%s, beside %s:\n%s", tt.only, tt.other, out)
		}
	}
}
