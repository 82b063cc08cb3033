package tools

import (
	"encoding/json"
	"strings"
	"testing"
)

const fourFiles = `propose_patch {"rationale": "r", "trial": false, "edits": [
	{"relative_path": "src/a.txt", "old_text": "e\n", "new_text": "E\n", "replace_all": true},
	{"relative_path": "src/new/c.txt", "old_text": "", "new_text": "onE more\n"},
	{"path": "d.txt", "old_string": "", "new_string": "last\n"},
	{"relative_path": "b.txt", "delete": true}]}`

func TestToolsSeeTheDraftOnlyIfAsked(t *testing.T) {
	b, r := newToolbox(t)
	for _, step := range [][2]string{
		{`read_file {"relative_path": "b.txt", "draft": true}`, `you have no pending draft`},
		{fourFiles, `"files":["b.txt +0 -1","d.txt +1 -0","src/a.txt +2 -2","src/new/c.txt +1 -0"]`},
		{`read_file {"relative_path": "src/a.txt", "draft": true, "offset": 2}`, `"content":"two\nthreE\n"`},
		{`read_file {"relative_path": "src/a.txt"}`, `three\n","lines":"1-3","note":"your draft changes this file`},
		{`read_file {"relative_path": "d.txt"}`, `d.txt is only in your draft`},
		{`read_file {"relative_path": "b.txt", "draft": true}`, `your draft deletes b.txt`},
		{`list_files {"relative_directory": ".", "draft": true}`, `["d.txt","src/","tests/"]`},
		{`list_files {"relative_directory": "src", "draft": true, "depth": 2}`, `["src/a.txt","src/new/","src/new/c.txt"]`},
		{`list_files {"relative_directory": "src/new", "draft": true}`, `["src/new/c.txt"]`},
		{`list_files {"relative_directory": "."}`, `["b.txt","src/","tests/"]`},
		{`search_files {"pattern": "onE|f", "draft": true}`, `["src/a.txt:1:onE","src/new/c.txt:1:onE more","tests/t.txt:1:five"]`},
		{`search_files {"pattern": "onE"}`, `"matches":[]`},
		{`run_tests {"draft": true}`, `"failed":1`},
		{`propose_patch {"proposal": "0123", "rationale": "All of it."}`, `"verdict":"passes"`},
	} {
		got := run(t, b, step[0])[0]
		if !strings.Contains(got, step[1]) {
			t.Errorf("%s\ngave %s\nwant %s", step[0], got, step[1])
		}
		name, _, _ := strings.Cut(step[0], " ")
		wantOnlyKeysOf(t, b.ResultSchema(name), got)
	}
	if last := r.drafts[len(r.drafts)-1]; len(last.Files()) != 4 || strings.Join(last.Reasons(), "|") != "All of it." {
		t.Errorf("the last draft is %s, because %q", last.Summary(), last.Reasons())
	}
	if len(r.ran) != 1 || !strings.Contains(r.ran[0], "with b.txt") {
		t.Errorf("ran %q", r.ran)
	}
}

func wantOnlyKeysOf(t *testing.T, schema json.RawMessage, result string) {
	t.Helper()
	var known struct{ Properties map[string]any }
	var got map[string]any
	if json.Unmarshal(schema, &known) != nil || json.Unmarshal([]byte(result), &got) != nil {
		t.Fatalf("not JSON: %s or %s", schema, result)
	}
	for key := range got {
		if known.Properties[key] == nil {
			t.Errorf("the schema lacks %s", key)
		}
	}
}

func TestAListOfEditsIsMadeWholeOrNotAtAll(t *testing.T) {
	for call, want := range map[string]string{
		`"edits": [{"relative_path": "b.txt", "old_text": "x", "new_text": "y"}, {"relative_path": "b.txt", "old_text": "q", "new_text": "r"}]`: "edit 2 of 2 failed",
		`"edits": [{"relative_path": "b.txt", "old_text": "x"}]`:                                                                                "edits[0]: new_text is missing",
		`"edits": [{"relative_path": ".env", "old_text": "1", "new_text": "2"}]`:                                                                "refused",
		`"edits": 3`: "must be a list",
		`"relative_path": "b.txt", "old_text": "x", "proposal": "0123"`: "new_text is missing",
		`"trial": true`: "relative_path is missing",
	} {
		b, r := newToolbox(t)
		if got := run(t, b, `propose_patch {"rationale": "r", `+call+`}`)[0]; !strings.Contains(got, want) || r.drafts != nil {
			t.Errorf("%s\ngave %s\nwant %s", call, got, want)
		}
	}
}

func TestAnEnginesModelIsNotShownTheArgumentsForDrafts(t *testing.T) {
	b, _ := newToolbox(t)
	for _, spec := range b.BriefSpecs("read_file", "propose_patch") {
		for _, name := range []string{`"draft"`, `"edits"`, `"trial"`, `"proposal"`, `"replace_all"`} {
			if strings.Contains(string(spec.Parameters), name) {
				t.Errorf("%s has %s", spec.Name, name)
			}
		}
	}
}
