package refit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"countersign/cmd/agent/internal/dev/testproject"
	"countersign/cmd/agent/internal/draft/hunk"
	"countersign/proposal"
	"countersign/workspace"
)

// A diffCase wants some files, or a refusal if it wants none.
type diffCase struct {
	have files
	diff string
	want files
	says string
}

func checkDiffs(t *testing.T, cases map[string]diffCase) {
	t.Helper()
	for name, c := range cases {
		got, said := fitted(t, c.have, c.diff)
		hasFiles := maps.Equal(got, c.want) && (got == nil) == (c.want == nil)
		if !hasFiles || !strings.Contains(said, c.says) {
			t.Errorf("%s: got %q and %q, want %q and %q", name, got, said, c.want, c.says)
		}
	}
}

const oneToTwo = "@@ -1 +1 @@\n-one\n+two\n"

func named(from, to string) string { return "--- " + from + "\n+++ " + to + "\n" }

func gitNamed(from, to string) string {
	return "diff --git " + from + " " + to + "\n" + named(from, to)
}

func TestNamesLeadToOneFile(t *testing.T) {
	both := files{"f": "one\n", "src/f": "one\n"}
	const epoch, add = "\t1970-01-01 01:00:00.000000000 +0100", "@@ -0,0 +1 @@\n+x\n"
	checkDiffs(t, map[string]diffCase{
		"no prefix, and no such file": {files{"f": "one\n"}, gitNamed("src/f", "src/f") + oneToTwo, nil, "src/f: the patch changes it, and it does not exist"},
		"no prefix and no git":        {both, named("src/f", "src/f") + oneToTwo, files{"src/f": "two\n"}, ""},
		"prefixes of two folders":     {both, gitNamed("x/1/f", "y/2/f") + oneToTwo, files{"f": "two\n"}, ""},
		"a backup":                    {both, named("src/f.orig", "src/f") + oneToTwo, files{"src/f": "two\n"}, ""},
		"a copy elsewhere":            {files{"f": "other\n", "src/f": "one\n"}, named("src/f", "/tmp/f") + oneToTwo, files{"src/f": "two\n"}, ""},
		"either of two":               {both, named("src/f", "/tmp/f") + oneToTwo, nil, "may mean f or src/f"},
		"a folder and its copy": {
			files{"src/f": "one\n"}, named("src.orig/f", "src/f") + oneToTwo + named("src.orig/n"+epoch, "src/n") + add,
			files{"src/f": "two\n", "src/n": "x\n"}, "",
		},
		"a new file follows the others": {both, named("/dev/null", "new/n") + add + named("old/f", "new/f") + oneToTwo, files{"f": "two\n", "n": "x\n"}, ""},
		"a date after spaces":           {both, named("old/f    2020-01-01 10:00:00", "new/f    2020-01-02 10:00:00") + oneToTwo, files{"f": "two\n"}, ""},
		"a real file of 1970":           {both, named("old/f"+epoch, "new/f"+epoch) + oneToTwo, files{"f": "two\n"}, ""},
		"a new file as an empty one":    {both, named("a/n", "b/n") + add, files{"n": "x\n"}, ""},
		"partly outside":                {both, gitNamed("a/my project/f", "b/my project/f") + oneToTwo + gitNamed("a/src/f", "b/src/f") + oneToTwo, nil, "src/f is outside the workspace"},
		"a backslash":                   {both, `diff --git "a/x\\y" "b/x\\y"` + "\nnew file mode 100644\n" + named("/dev/null", `"b/x\\y"`) + add, nil, "backslash"},
	})
}

func TestPathsMayStartAtTheTopOfTheRepository(t *testing.T) {
	top := t.TempDir()
	testproject.Write(t, top, files{".git/HEAD": "", "pkg/f": "one\n", "pkg/pkg/f": "one\n"})
	ws, err := workspace.Open(filepath.Join(top, "pkg"))
	if err != nil {
		t.Fatal(err)
	}
	defer ws.Close()
	const add = "@@ -0,0 +1 @@\n+x\n"
	for text, want := range map[string]string{
		gitNamed("a/pkg/f", "b/pkg/f") + oneToTwo:                                                  "f +1 -1",
		gitNamed("a/pkg/pkg/f", "b/pkg/pkg/f") + oneToTwo:                                          "pkg/f +1 -1",
		gitNamed("a/f", "b/f") + oneToTwo + gitNamed("a/pkg/f", "b/pkg/f") + oneToTwo:              "f +1 -1, pkg/f +1 -1",
		named("a/pkg/f", "b/pkg/f") + oneToTwo:                                                     "pkg/f +1 -1",
		"diff --git a/pkg/n b/pkg/n\nnew file mode 100644\n" + named("/dev/null", "b/pkg/n") + add: "n +1 -0",
	} {
		d, err := ReadDiff(text)
		if err != nil {
			t.Fatal(err)
		}
		if f, err := FitDiff(t.Context(), ws, d); err != nil || f.Summary() != want {
			t.Errorf("got %v and %v, want %s, from\n%s", f, err, want, text)
		}
	}
}

func TestNothingOfADiffIsDropped(t *testing.T) {
	have, done := files{"f": "one\n"}, files{"f": "two\n"}
	edit := named("a/f", "b/f") + oneToTwo
	const mail = "From 0123456789012345678901234567890123456789 Mon Sep 17 00:00:00 2001\nFrom: A <a@example.com>\nSubject: [PATCH] Count\n"
	checkDiffs(t, map[string]diffCase{
		"a lone file":               {have, edit + "Only in b/src: n\n", nil, `"Only in b/src: n"`},
		"a sentence":                {have, "Only in summer: it is warm.\n" + edit, done, "Only in summer"},
		"a binary file":             {have, "Binary files a/p.png and b/p.png differ\n" + edit, nil, "p.png"},
		"a submodule":               {have, edit + "Submodule lib 1111111..2222222:\n", nil, "Submodule lib"},
		"a merge":                   {have, edit + "diff --cc g\n", nil, "a merge"},
		"a hunk with no file":       {have, oneToTwo + edit, nil, "line 1: the hunk has no"},
		"changes after a bad line":  {have, edit + "lost its space\n+three\n", nil, "line 6: a line of a hunk must start"},
		"words after the diff":      {have, edit + "\nThanks.\n- A\n", done, ""},
		"a header in a message":     {have, mail + "\n@@ -1 +1 @@\n-is how it starts\n---\n" + edit + "-- \n2.39\n", done, "@@ -1 +1 @@"},
		"a diff in a message":       {have, mail + "\n" + edit + "Not that.\n\n---\n" + edit, nil, "has a diff in it"},
		"a diff quoted with spaces": {have, mail + "\n  --- a/g\n  +++ b/g\n  @@ -1 +1 @@\n  -x\n---\n" + edit, done, ""},
		"an encoded mail":           {have, mail + "Content-Transfer-Encoding: quoted-printable\n\n" + edit, nil, "git mailinfo"},
		"two diffs of one file":     {have, edit + named("a/f", "b/f") + "@@ -1 +1 @@\n-two\n+three\n", files{"f": "three\n"}, ""},
		"an edit and then a rename": {have, edit + "diff --git a/f b/g\nrename from f\nrename to g\n", files{"f": "(gone)", "g": "two\n"}, ""},
	})
}

func TestHunksArePlacedOrRefused(t *testing.T) {
	head := named("a/f", "b/f")
	checkDiffs(t, map[string]diffCase{
		"a removed last line has changed": {files{"f": "first step\nmine\n"}, head + "@@ -1,2 +1 @@\n first step\n-second step\n", nil, "does not fit"},
		"the new line is a common one":    {files{"f": "}\nmine\n"}, head + "@@ -2 +2 @@\n-theirs\n+}\n", nil, "does not fit"},
		"one more of a line, moved":       {files{"f": "new\na\na\nb\n"}, head + "@@ -2,2 +2,3 @@\n a\n+a\n b\n", files{"f": "new\na\na\na\nb\n"}, ""},
		"the twin at the end":             {files{"f": "a\nb\nc\nd\ne\na\n"}, head + "@@ -2 +2,2 @@\n a\n+z\n", files{"f": "a\nb\nc\nd\ne\na\nz\n"}, ""},
		"lines with no place":             {files{"f": steps}, head + "@@\n+x\n", nil, "nothing says where"},
		"two lines would be joined":       {files{"f": "a"}, head + "@@ -1,0 +2 @@\n+b\n", nil, "would be joined"},
	})
}

func TestADiffThatIsCutOffIsRefused(t *testing.T) {
	have := files{"f": "one\n", "g": "a\nb\nc\n"}
	first := gitNamed("a/f", "b/f") + oneToTwo
	second := first + gitNamed("a/g", "b/g")
	hashed := "diff --git a/f b/f\nindex 5626abf..f719efd 100644\n" + named("a/f", "b/f") + oneToTwo
	both := files{"f": "two\n", "g": "a\nB\nc\n"}
	checkDiffs(t, map[string]diffCase{
		"after a removed line": {have, second + "@@ -1,3 +1,3 @@\n a\n-b\n", nil, "cut off"},
		"after an added line":  {have, second + "@@ -1,3 +1,4 @@\n a\n-b\n+B\n", nil, "cut off"},
		"in a line of context": {have, second + "@@ -1,3 +1,3 @@\n a", nil, "cut off"},
		"after a hunk header":  {have, second + "@@ -1,3 +1,3 @@\n", nil, "cut off"},
		"in a hunk header":     {have, second + "@@ -1,", nil, "cut off"},
		"after a file header":  {have, second, nil, "cut off"},
		"in a file header":     {have, first + "diff --git a/g b/g\nind", nil, "cut off"},
		"in a new name":        {have, first + "diff --git a/g b/here\nrename from g\nrename to he", nil, "cut off"},
		"a new file's lines":   {have, first + "diff --git a/n b/n\nnew file mode 100644\nindex 0000000..1234567\n", nil, "cut off"},
		"in the last line":     {have, strings.TrimSuffix(hashed, "o\n"), nil, "cut off"},

		"only the last newline":        {have, strings.TrimSuffix(hashed, "\n"), files{"f": "two\n"}, ""},
		"the same, with no hashes":     {have, strings.TrimSuffix(first, "\n"), files{"f": "two\n"}, "check that the last line"},
		"counts that are too large":    {have, second + "@@ -1,9 +1,9 @@\n a\n-b\n+B\n c\n", both, ""},
		"counts that are too small":    {have, second + "@@ -1 +1 @@\n a\n-b\n+B\n", both, ""},
		"a short hunk before the last": {have, strings.Replace(second, "-1 +1", "-1,5 +1,5", 1) + "@@\n a\n-b\n+B\n", both, ""},
	})
}

func TestADiffWhoseResultNeedsAModeIsRefused(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("files have no mode here")
	}
	have := files{"run.sh": "one\n", "f": "one\n"}
	const move = "diff --git a/run.sh b/go.sh\nrename from run.sh\nrename to go.sh\n"
	checkDiffs(t, map[string]diffCase{
		"a rename":              {have, move, nil, "go.sh must be executable"},
		"a copy":                {have, strings.ReplaceAll(move, "rename", "copy"), nil, "go.sh must be executable"},
		"a move in an envelope": {have, enveloped("*** Update File: run.sh\n*** Move to: go.sh\n"), nil, "go.sh must be executable"},
		"a new script":          {have, "diff --git a/n b/n\nnew file mode 100755\n", nil, "n must be executable"},
		"a mode that goes":      {have, "diff --git a/run.sh b/run.sh\nold mode 100755\nnew mode 100644\n", nil, "changes the mode of run.sh"},

		"a rename that drops it": {have, move + "old mode 100755\nnew mode 100644\n", files{"run.sh": "(gone)", "go.sh": "one\n"}, ""},
		"it has the mode":        {have, "diff --git a/run.sh b/run.sh\nold mode 100644\nnew mode 100755\n" + named("a/run.sh", "b/run.sh") + oneToTwo, files{"run.sh": "two\n"}, ""},
	})
}

func TestDeletingALinkDoesNotDeleteItsFile(t *testing.T) {
	ws := openPlain(t, files{"f": "one\n"})
	if err := os.Symlink("f", filepath.Join(ws.Dir(), "link")); err != nil {
		t.Skip(err)
	}
	d, err := ReadDiff(named("a/link", "/dev/null") + "@@ -1 +0,0 @@\n-one\n")
	if err != nil {
		t.Fatal(err)
	}
	if f, err := FitDiff(t.Context(), ws, d); err == nil || !strings.Contains(err.Error(), "through a link") {
		t.Errorf("got %v, %v", f, err)
	}
}

func TestTooManyFilesAreRefusedAsTheyAreRead(t *testing.T) {
	var text string
	for i := range proposal.MaxFiles {
		text += named(fmt.Sprint("a/", i), "/dev/null") + "@@ -1 +0,0 @@\n-x\n"
	}
	if _, err := ReadDiff(text); err != nil {
		t.Error(err)
	}
	if _, err := ReadDiff(text + named("a/f", "b/f") + oneToTwo); err == nil || !strings.Contains(err.Error(), "limit of 200") {
		t.Errorf("got %v", err)
	}
}

func TestTooManyDiffsOfOneFileAreRefused(t *testing.T) {
	if _, err := ReadDiff(strings.Repeat(named("a/f", "b/f")+oneToTwo, maxVisits+1)); err == nil || !strings.Contains(err.Error(), "more diffs of b/f") {
		t.Errorf("got %v", err)
	}
}

func TestAFitStopsAtManyConflictsOrWhenCancelled(t *testing.T) {
	d, err := ReadDiff(named("a/f", "b/f") + strings.Repeat(oneToTwo, 100))
	if err != nil {
		t.Fatal(err)
	}
	ws := openPlain(t, files{"f": steps})
	_, err = FitDiff(t.Context(), ws, d)
	conflict, ok := errors.AsType[*ConflictError](err)
	stopped := ok && len(conflict.Conflicts) == maxListed+1
	if !stopped || !strings.HasSuffix(err.Error(), "and more") {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := hunk.Apply(ctx, steps, d.Files[0].Hunks, Tolerance(d.Files[0].Hunks)); !errors.Is(err, context.Canceled) {
		t.Errorf("the hunks gave %v", err)
	}
	if _, err := FitDiff(ctx, ws, d); !errors.Is(err, context.Canceled) {
		t.Errorf("the diff gave %v", err)
	}
}
