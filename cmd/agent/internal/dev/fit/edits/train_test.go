package edits

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"countersign/cmd/agent/internal/dev/testproject"
)

func TestAPriorMovesTowardsTheExamples(t *testing.T) {
	const code = "def f(a, b):\n    return a * b\n"
	estimates, err := os.ReadFile("../../../draft/mutate/priors.tsv")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	at := strings.Index(code, "*")
	example := fmt.Sprintf(`{"package":"p","kind":"real","file":%q,"start":%d,"end":%d,"text":"-"}`+"\n", filepath.Join(dir, "a.py"), at, at+1)
	testproject.Write(t, dir, testproject.Files{"a.py": code, "priors.tsv": string(estimates), "examples": strings.Repeat(example, 12)})
	var out strings.Builder
	if code := Run([]string{"-priors", filepath.Join(dir, "priors.tsv"), filepath.Join(dir, "examples")}, &out, &out); code != 0 {
		t.Fatal(out.String())
	}
	fitted, _ := os.ReadFile(filepath.Join(dir, "priors.tsv"))
	change := func(name string) (factor float64) {
		var estimate float64
		_, row, _ := strings.Cut(string(fitted), "\n"+name+"\t")
		if _, err := fmt.Sscan(row, &estimate, &factor); err != nil {
			t.Fatal(name, err)
		}
		return factor / estimate
	}
	moved := change("- to *") >= 1.5 && change("- to +") <= .9
	if !moved || change("delete.repeat") != 1 {
		t.Errorf("the right edit changed by %g, its rival by %g, and another by %g", change("- to *"), change("- to +"), change("delete.repeat"))
	}
}

func TestAFixIsLostOnlyWithItsFamily(t *testing.T) {
	const code = "def f(a, b):\n    return a * b\n"
	at := strings.Index(code, "*")
	r := newRanker(fault{File: "a.py", Text: "-", Start: at, End: at + 1, right: code})
	if rank := r.rank("operator"); rank != 0 {
		t.Errorf("without the operators the fix has rank %d, want none", rank)
	}
	if r.rank("variable") == 0 {
		t.Error("the fix is lost without the variables")
	}
}
