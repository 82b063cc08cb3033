package refit

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"countersign/cmd/agent/internal/dev/testproject"
	"countersign/cmd/agent/internal/draft"
	"countersign/internal/edits"
	"countersign/proposal"
	"countersign/workspace"
)

const steps = "first step\nsecond step\nthird step\nfourth step\nfifth step\n"

type files = testproject.Files

func enveloped(body string) string { return EnvelopeStart + "\n" + body + EnvelopeEnd + "\n" }

// openPlain returns a workspace in which only the scripts are executable.
func openPlain(t *testing.T, files testproject.Files) *workspace.Workspace {
	t.Helper()
	ws := testproject.Open(t, files)
	for name := range files {
		if strings.HasSuffix(name, ".sh") {
			continue
		}
		if err := os.Chmod(filepath.Join(ws.Dir(), name), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return ws
}

func fitted(t *testing.T, files testproject.Files, text string) (map[string]string, string) {
	t.Helper()
	d, err := ReadDiff(text)
	if err != nil {
		return nil, err.Error()
	}
	f, err := FitDiff(t.Context(), openPlain(t, files), d)
	if err != nil {
		return nil, err.Error()
	}
	after := map[string]string{}
	for _, file := range f.Files() {
		after[file.Path] = string(file.After)
		if file.Action == proposal.ActionDelete {
			after[file.Path] = "(gone)"
		}
	}
	return after, strings.Join(append(f.Notes, f.Reasons()...), "\n")
}

func TestFitDiff(t *testing.T) {
	const head = "--- a/f\n+++ b/f\n"
	const third = head + "@@ -1,5 +1,5 @@\n first step\n second step\n-third step\n+THIRD\n fourth step\n fifth step\n"
	done := strings.Replace(steps, "third step", "THIRD", 1)
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	between := strings.NewReplacer("second step\n", "second step\n# above\n", "fourth", "# below\nfourth").Replace
	for name, tt := range map[string]struct {
		file, diff string
		want       files
		says       string
	}{
		"moved":               {"new\n" + steps, third, files{"f": "new\n" + done}, ""},
		"the nearer twin":     {steps + steps, strings.Replace(third, "-1,5", "-7,5", 1), files{"f": steps + done}, ""},
		"comments round it":   {between(steps), third, files{"f": between(done)}, "the lines round f:4"},
		"applied already":     {done, third, files{}, "f already has 1"},
		"appended already":    {steps + "sixth step\n", head + "@@ -5 +5,2 @@\n fifth step\n+sixth step\n", files{}, "already has"},
		"a CRLF file":         {crlf(steps), third, files{"f": crlf(done)}, ""},
		"a CRLF diff":         {steps, crlf(third), files{"f": done}, ""},
		"both":                {crlf(steps), crlf(third), files{"f": crlf(done)}, ""},
		"no final newline":    {steps, strings.TrimSuffix(third, "\n"), files{"f": done}, ""},
		"no numbers":          {steps, "```diff\n" + strings.Replace(third, "-1,5 +1,5", "...", 1) + "```\nDone.\n", files{"f": done}, ""},
		"a bare blank line":   {"a\n\nb\n", head + "@@ -1,3 +1,3 @@\n a\n\n-b\n+c\n\n", files{"f": "a\n\nc\n"}, ""},
		"a hunk with nothing": {steps, head + "@@ -1,2 +1,3 @@\n first step\n" + third[len(head):], files{"f": done}, ""},
		"from the top":        {steps, strings.ReplaceAll(third, "/f\n", "/my project/f\n"), files{"f": done}, ""},
		"two folders":         {steps, strings.NewReplacer("a/f", "old/f\t2020-01-01", "b/f", "new/f\t2020-01-02").Replace(third), files{"f": done}, ""},
		"a mail": {steps, "From 0123456789012345678901234567890123456789 Mon Sep 17 00:00:00 2001\nSubject: [PATCH] Shout\n\nIt was quiet.\n---\n f | 2 +-\n\ndiff --git a/f b/f\nindex 1111111..2222222 100644\n" + third + "-- \n2.39.5\n",
			files{"f": done}, "Shout\n\nIt was quiet."},
		"a rename": {steps, "diff --git a/f b/g\nrename from f\nrename to g\n" + strings.Replace(third, "b/f", "b/g", 1), files{"f": "(gone)", "g": done}, ""},
		"a mode":   {steps, "diff --git a/f b/f\nold mode 100644\nnew mode 100755\n" + third, nil, "changes the mode of f"},

		"changed":             {strings.Replace(steps, "third", "3rd", 1), third, nil, `f: line 3 is "3rd step", where the patch expects "third step"`},
		"indented":            {strings.Replace(steps, "third", " third", 1), third, nil, `line 3 is " third step"`},
		"all gone":            {"x\n", third, nil, `nothing is like "third step", which the patch expects in lines 1-5`},
		"twins with no line":  {steps + steps, strings.Replace(third, "-1,5 +1,5", "...", 1), nil, "fit in 2 places: at lines 1, 6"},
		"a lost space":        {steps, strings.Replace(third, " fourth", "fourth", 1), nil, "line 8: a line of a hunk must start"},
		"created, and there":  {steps, "--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n+x\n", nil, "creates it, and it exists"},
		"deleted, and longer": {"first step\nmine\n", "--- a/f\n+++ /dev/null\n@@ -1 +0,0 @@\n-first step\n", nil, "has changed since"},
		"a link":              {steps, "diff --git a/l b/l\nnew file mode 120000\n--- /dev/null\n+++ b/l\n@@ -0,0 +1 @@\n+f\n", nil, "a link"},
		"binary":              {steps, "diff --git a/f b/f\nindex 1111111..2222222 100644\nBinary files a/f and b/f differ\n", nil, "binary"},
		"secret":              {steps, "--- /dev/null\n+++ b/.env\n@@ -0,0 +1 @@\n+x\n", nil, "refused"},
	} {
		got, said := fitted(t, files{"f": tt.file}, tt.diff)
		hasFiles := maps.Equal(got, tt.want) && (got == nil) == (tt.want == nil)
		saysIt := strings.Contains(said, tt.says) && (said == "") == (tt.says == "")
		if !hasFiles || !saysIt {
			t.Errorf("%s: got %q and %q, want %q and %q", name, got, said, tt.want, tt.says)
		}
	}
}

func TestAProposalFitsOverAPartOfItself(t *testing.T) {
	before := steps + strings.Repeat("gap\n", 8) + "last step\n"
	whole := strings.NewReplacer("second step\n", "second step\ninserted step\n", "last", "final").Replace(before)
	ws := testproject.Open(t, testproject.Files{"f": before})
	file, _ := draft.Draft{}.Open(ws, "f")
	patch, _ := draft.Draft{}.Rewrite(file, whole)
	for _, now := range []string{strings.Replace(whole, "final", "last", 1), strings.Replace(before, "last", "final", 1), "# mine\n" + before} {
		f, err := FitProposal(t.Context(), testproject.Open(t, testproject.Files{"sub/f": now}), &proposal.Proposal{Changes: patch.Changes()}, "sub")
		if err != nil || strings.TrimPrefix(f.Files()[0].NewText, "# mine\n") != whole {
			t.Errorf("over %q: got %v, %v", now, f, err)
		}
	}
}

func TestDiffOfAProposalGivesItsFiles(t *testing.T) {
	for before, after := range map[string]string{
		steps:                       strings.NewReplacer("first", "1st", "fifth step\n", "").Replace(steps),
		"a\r\nb\r\n":                "a\r\nc\r\nb\r\n",
		"no end":                    "no end\nand more",
		strings.Repeat("same\n", 9): strings.Repeat("same\n", 4) + "other\n" + strings.Repeat("same\n", 4),
	} {
		files := testproject.Files{"f": before}
		changes := []proposal.Change{
			{Path: "f", Action: proposal.ActionEdit, Edits: edits.Between([]byte(before), []byte(after))},
			{Path: "new", Action: proposal.ActionCreate, Edits: []proposal.Edit{{New: "x"}}},
		}
		text, ok := DiffOf(&proposal.Proposal{Rationale: "Why.", Changes: changes}, ".")
		got, said := fitted(t, files, text)
		givesFiles := ok && maps.Equal(got, map[string]string{"f": after, "new": "x"})
		if !givesFiles || said != "Why." {
			t.Errorf("got %q, %s, from\n%s", got, said, text)
		}
	}
	if _, ok := DiffOf(&proposal.Proposal{Changes: []proposal.Change{{Path: "f", Action: proposal.ActionDelete}}}, "."); ok {
		t.Error("a deletion was left out in silence")
	}
}

// Whatever is read, a fit never panics, and keeps the lines that the diff does not name.
func FuzzFitDiff(f *testing.F) {
	for _, hunk := range []string{"@@ -3 +3 @@\n-third step\n+x\n", "@@\n first step\n\n+x\n\\ No newline at end of file\n", "@@ -9,0 +9 @@\n+x\n-- \n", "@@ -0,0 +0,0 @@\n\\\n"} {
		f.Add("--- a/f\n+++ b/f\n" + hunk)
	}
	f.Add(enveloped("*** Update File: f\n@@ first step\n-third step\n+x\n*** End of File\n"))
	f.Add("diff --git a/f b/g\ncopy from f\ncopy to g\nindex 1..2 100644\n--- a/f\n+++ b/g\n@@ -1 +1 @@\n-first step\n+x")
	ws := testproject.Open(f, testproject.Files{"f": steps})
	f.Fuzz(func(t *testing.T, text string) {
		d, err := ReadDiff(text)
		if err != nil {
			return
		}
		fit, err := FitDiff(t.Context(), ws, d)
		if err != nil {
			return
		}
		file, _ := fit.Open(ws, "f")
		for line := range strings.Lines(steps) {
			line = strings.TrimSpace(line)
			mustStay := file.Action == proposal.ActionEdit && !strings.Contains(text, line)
			if mustStay && !strings.Contains(file.NewText, line) {
				t.Errorf("it lost %q", line)
			}
		}
	})
}
