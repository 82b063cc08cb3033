package schemata

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/run/worker"
)

const source = `package p

var limit = 1

func f(a int) int {
	a += 1
	b := a * 2
	return b
}

func g() int {
	return 0
}
`

// editOf returns the edit that replaces some text of the source.
func editOf(old, replacement string) worker.Edit {
	return worker.NewEdit("p.go", source, strings.Replace(source, old, replacement, 1))
}

// A fakeCompiler complains of each line that has the word "wrong". Each of its tests
// fails, and prints the number of the edit that it was started with.
type fakeCompiler struct {
	builds []string // the text of the file at each build
}

func (c *fakeCompiler) build([]string) (complaints []Complaint, built bool) {
	text, err := os.ReadFile("p.go")
	c.builds = append(c.builds, string(text))
	for i, line := range strings.Split(string(text), "\n") {
		if strings.Contains(line, "wrong") {
			complaints = append(complaints, Complaint{{Path: "p.go", Line: i + 1}})
		}
	}
	return complaints, err == nil && complaints == nil
}

func writeSwitch(edits []int) (opening string, branches []string, ending string) {
	for _, edit := range edits {
		branches = append(branches, fmt.Sprint("// edit ", edit))
	}
	return "// unedited", branches, "// end"
}

// serve sends the requests to a worker, and returns each result's state and messages.
func (c *fakeCompiler) serve(t *testing.T, requests ...worker.Request) (results []string) {
	t.Helper()
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("the fake tests need sh")
	}
	t.Chdir(t.TempDir())
	if err := os.WriteFile("p.go", []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	var in, out bytes.Buffer
	for _, req := range requests {
		req.Tests = []worker.Test{{Key: "TestF"}}
		req.Seconds = 60
		if err := json.NewEncoder(&in).Encode(req); err != nil {
			t.Fatal(err)
		}
	}
	err := Serve(&in, &out, &Compiler{
		Extension: ".go", Declares: spec.Phrases{":="}, Switch: writeSwitch, Build: c.build,
		Command: func(ctx context.Context, _ worker.Test) *exec.Cmd {
			return exec.CommandContext(ctx, "sh", "-c", "printf $"+Variable+"; exit 1")
		},
		Read: func(output string) worker.Check { return worker.Check{Message: output} },
	})
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(out.String()) {
		if _, text, isResult := strings.Cut(line, "countersign "); isResult {
			results = append(results, summarise(t, text))
		}
	}
	return results
}

func summarise(t *testing.T, text string) string {
	t.Helper()
	var result worker.Result
	if err := json.Unmarshal([]byte(text), &result); err != nil {
		t.Fatal(err)
	}
	summary := string(result.State)
	for _, check := range result.Checks {
		summary += " " + check.Message
	}
	return summary
}

func TestEditsShareOneBuild(t *testing.T) {
	var c fakeCompiler
	first, second := editOf("a += 1", "a -= 1"), editOf("return 0", "return 1")
	got := c.serve(t,
		worker.Request{Edits: []worker.Edit{{}, first}, Coming: []worker.Edit{second}},
		worker.Request{Edits: []worker.Edit{second}},
	)
	if !slices.Equal(got, []string{"ran 0", "ran 3", "ran 1"}) {
		t.Errorf("got %q", got)
	}
	if len(c.builds) != 1 {
		t.Errorf("built %d times", len(c.builds))
	}
}

func TestAnEditThatCannotBeBuiltCostsNoOther(t *testing.T) {
	var c fakeCompiler
	got := c.serve(t, worker.Request{Edits: []worker.Edit{
		editOf("a += 1", "a += wrong"),
		editOf("limit = 1", "limit = 2"),
		editOf("a += 1", "a += 2"),
	}})
	if !slices.Equal(got, []string{"unbuilt", "unable", "ran 3"}) {
		t.Errorf("got %q", got)
	}
}

func TestWhatStandsBehindASwitch(t *testing.T) {
	for _, c := range []struct {
		name  string
		edits []worker.Edit
		want  string
	}{
		{
			"two edits of a statement share a switch",
			[]worker.Edit{editOf("a += 1", "a -= 1"), editOf("a += 1", "a += 2")},
			"// unedited\n\ta += 1\n// edit 1\n\ta -= 1\n// edit 2\n\ta += 2\n// end\n\tb := a * 2\n",
		},
		{
			"a declaration takes the rest of its block along",
			[]worker.Edit{editOf("a * 2", "a * 3")},
			"\ta += 1\n// unedited\n\tb := a * 2\n\treturn b\n// edit 1\n\tb := a * 3\n\treturn b\n// end\n}\n",
		},
		{
			"a switch lies in the unedited branch of a wider one",
			[]worker.Edit{editOf("return b", "return a"), editOf("a * 2", "a * 3")},
			"// unedited\n\tb := a * 2\n// unedited\n\treturn b\n// edit 1\n\treturn a\n// end\n// edit 2\n\tb := a * 3\n\treturn b\n// end\n",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			var compiler fakeCompiler
			compiler.serve(t, worker.Request{Edits: c.edits})
			if !strings.Contains(compiler.builds[0], c.want) {
				t.Errorf("got:\n%s", compiler.builds[0])
			}
		})
	}
}
