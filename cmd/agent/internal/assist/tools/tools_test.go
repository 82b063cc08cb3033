package tools

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"countersign/cmd/agent/internal/assist/model"
	"countersign/cmd/agent/internal/dev/testproject"
	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/locate"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial"
	"countersign/internal/audit"
	"countersign/internal/config"
	"countersign/proposal"
	"countersign/workspace"
)

// recorder is the tester, the locator and the proposer of a toolbox.
type recorder struct {
	workspace *workspace.Workspace
	ran       []string
	drafts    []draft.Draft
}

func (*recorder) Scopes() []string                     { return []string{trial.All, "unit"} }
func (*recorder) Flaky() []string                      { return nil }
func (*recorder) ExplainDenial(*testrun.Report) string { return "" }

func (r *recorder) Run(_ context.Context, scope, name string) (*testrun.Report, error) {
	r.ran = append(r.ran, scope+"/"+name)
	return &testrun.Report{Status: testrun.Failed, Tests: []testrun.Test{{Name: "t", Outcome: testrun.Fail, Message: "1 != 2"}}}, nil
}

func (r *recorder) Locate(ctx context.Context, _ string, failure *testrun.Report, _ string) (*locate.Evidence, error) {
	return locate.Gather(ctx, r.workspace, failure, locate.Options{}), nil
}

func (r *recorder) Submit(_ context.Context, patch draft.Draft) (*trial.TriedPatch, error) {
	r.drafts = append(r.drafts, patch)
	result := trial.Result{Trial: proposal.Trial{Verdict: proposal.Passes, Caveats: []string{"1 test was skipped"}}}
	return &trial.TriedPatch{ID: "0123456789abcdef", Draft: patch, Result: result}, nil
}

func (r *recorder) SubmitUntried(_ context.Context, patch draft.Draft) (*trial.TriedPatch, error) {
	r.drafts = append(r.drafts, patch)
	return &trial.TriedPatch{ID: "0123456789abcdef", Draft: patch, Result: trial.Result{Trial: proposal.Trial{Verdict: proposal.NotTested}}}, nil
}

func (r *recorder) RunDraft(ctx context.Context, patch draft.Draft, scope, name string) (*testrun.Report, error) {
	return r.Run(ctx, scope, name+" with "+patch.Summary())
}

func (r *recorder) PendingDraft(string) (draft.Draft, error) { return r.LatestDraft() }
func (*recorder) Adopt(string)                               {}

func (r *recorder) LatestDraft() (draft.Draft, error) {
	if r.drafts == nil {
		return draft.Draft{}, nil
	}
	return r.drafts[len(r.drafts)-1], nil
}

func newToolbox(t *testing.T) (*Toolbox, *recorder) {
	ws := testproject.Open(t, testproject.Files{"src/a.txt": "one\ntwo\nthree\n", "b.txt": "f(x)\n", "tests/t.txt": "five\n", ".env": "KEY=1\n"})
	r := &recorder{workspace: ws}
	return &Toolbox{
		Workspace: ws, Tester: r, Proposer: r, Locator: r, Limit: MaxResult,
		Guard: &trial.Guard{Workspace: ws, Config: &config.Config{}, Controls: func(string) bool { return false }},
		Audit: audit.Log{Path: filepath.Join(t.TempDir(), "log")},
	}, r
}

// run takes calls as "NAME {ARGUMENTS}", and returns their results.
func run(t *testing.T, b *Toolbox, lines ...string) (texts []string) {
	t.Helper()
	var calls []model.Call
	for _, line := range lines {
		name, arguments, _ := strings.Cut(line, " ")
		calls = append(calls, model.Call{Name: name, Arguments: json.RawMessage(arguments)})
	}
	results, err := b.Run(t.Context(), calls)
	if err != nil {
		t.Fatal(err)
	}
	for _, result := range results {
		texts = append(texts, result.JSON)
	}
	return texts
}

func edit(path, old, replacement, more string) string {
	return `propose_patch {"relative_path":"` + path + `","old_text":"` + old + `","new_text":"` + replacement + `","rationale":"for ` + replacement + `"` + more + "}"
}

func TestEachCallGetsItsResult(t *testing.T) {
	b, _ := newToolbox(t)
	for call, want := range map[string]string{
		`list_files {"relative_directory":"."}`:                                         `"entries":["b.txt","src/","tests/"]`,
		`list_files {"relative_directory":".","pattern":"a.*"}`:                         `"entries":["src/a.txt"]`,
		`read_file {"relative_path":"src/a.txt","offset":"2","limit":1}`:                `"content":"two\n","lines":"2-2","note":"there is more; read on with offset 3"`,
		`read_file {"relative_path":"a.txt"}`:                                           `did you mean src/a.txt`,
		`read_file {"relative_path":".env"}`:                                            `"status":"error"`,
		`read_file {"which":"b.txt"}`:                                                   `there is no argument \"which\"; call read_file with relative_path, offset (optional), limit (optional)`,
		`read_file {"file_path":"src/a.txt","startLine":3}`:                             `"content":"three\n"`,
		`read_file {"path":"b.txt","relative_path":"b.txt"}`:                            `"content":"f(x)\n"`,
		`read_file {"path":"src/a.txt","relative_path":"b.txt"}`:                        `relative_path is given twice`,
		`list_files {"path":".","glob":"a.*"}`:                                          `"entries":["src/a.txt"]`,
		`search_files {"query":"two","glob":"*.txt"}`:                                   `"matches":["src/a.txt:2:two"]`,
		`propose_patch {"path":"b.txt","old_string":"x","new_string":"z","reason":"r"}`: `"verdict":"passes"`,
		`read_file {"relative_path":"b.txt","offset":1.5}`:                              `offset must be a whole number`,
		`read_file []`:                         `the arguments are not a JSON object`,
		`search_files {"pattern":"f(x)"}`:      `"matches":["b.txt:1:f(x)"]`,
		`run_tests {}`:                         `"failed":1,"outcome":"failed","output":"0 of 1 tests pass\nFAIL t\n  1 != 2"`,
		`run_tests {"test_scope":"x"}`:         `it is one of: all, unit`,
		`approve {}`:                           `only the user can apply a patch`,
		edit("tests/t.txt", "five", "six", ""): `which needs --edit-tests`,
		edit("b.txt", "x", "y", ""):            `"caveats":["1 test was skipped"]`,
	} {
		if got := run(t, b, call)[0]; !strings.Contains(got, want) {
			t.Errorf("%s\n got %s\nwant %s", call, got, want)
		}
	}
}

func TestRunTestsPassesOnTheName(t *testing.T) {
	b, r := newToolbox(t)
	run(t, b, `run_tests {"test":" test_a "}`, `run_tests {"test_scope":"unit"}`)
	if !slices.Equal(r.ran, []string{"all/test_a", "unit/"}) {
		t.Errorf("ran %q", r.ran)
	}
}

func TestTheEditsOfOneReplyStandOrFallTogether(t *testing.T) {
	b, r := newToolbox(t)
	results := run(t, b, edit("src/a.txt", "one", "1", ""), edit("b.txt", "absent", "2", ""))
	if len(r.drafts) != 0 || !strings.Contains(results[0], "another edit of this reply failed") {
		t.Fatalf("got %q", results)
	}
	run(t, b, edit("src/a.txt", "one", "1", ""), edit("b.txt", "x", "2", ""))
	if len(r.drafts) != 1 {
		t.Fatalf("submitted %+v", r.drafts)
	}
	if len(r.drafts[0].Files()) != 2 || !slices.Equal(r.drafts[0].Reasons(), []string{"for 1", "for 2"}) {
		t.Errorf("submitted %+v", r.drafts)
	}
}

func TestWhatAPatchBuildsOn(t *testing.T) {
	b, r := newToolbox(t)
	text := func(calls ...string) string {
		run(t, b, calls...)
		return strings.ReplaceAll(r.drafts[len(r.drafts)-1].Files()[0].NewText, "\n", " ")
	}
	got := []string{text(edit("src/a.txt", "one", "1", "")), text(edit("src/a.txt", "two", "2", "")), text(edit("src/a.txt", "three", "3", `,"extend":true`))}
	b.base = r.drafts[0]
	got = append(got, text(edit("src/a.txt", "two", "II", "")), text(edit("src/a.txt", "one", "I", "")))
	if want := []string{"1 two three ", "one 2 three ", "one 2 3 ", "1 II three ", "I two three "}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestTheLogHasNoContent(t *testing.T) {
	b, _ := newToolbox(t)
	run(t, b, edit("src/a.txt", "three", "drei", ""))
	log, err := os.ReadFile(b.Audit.Path)
	text := string(log)
	hasContent := strings.Contains(text, "three") || strings.Contains(text, "drei")
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(text, "src/a.txt") || hasContent {
		t.Errorf("the log is %s", log)
	}
}
