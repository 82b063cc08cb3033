package reply

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"countersign/cmd/agent/internal/dev/testproject"
	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/draft/refit"
	"countersign/proposal"
	"countersign/workspace"
)

func enveloped(body string) string {
	return refit.EnvelopeStart + "\n" + body + refit.EnvelopeEnd + "\n"
}

const twoClasses = "class A:\n    def f(self):\n        return 1\n\nclass B:\n    def f(self):\n        return 1\n"

func envelopeCases() map[string]diffCase {
	have := files{"m.py": twoClasses}
	const update, change = "*** Update File: m.py\n", "-        return 1\n+        return 2\n"
	first, second := strings.Replace(twoClasses, "1", "2", 1), strings.TrimSuffix(twoClasses, "1\n")+"2\n"
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	return map[string]diffCase{
		"under a heading":        {have, enveloped(update + "@@ class B:\n" + change), files{"m.py": second}, ""},
		"under two":              {have, enveloped(update + "@@ class A\n@@     def f():\n" + change), files{"m.py": first}, ""},
		"at the end of the file": {have, enveloped(update + "@@\n" + change + "*** End of File\n"), files{"m.py": second}, ""},
		"in order, with no first header": {
			have, enveloped(update + "-class B:\n+class C:\n@@\n" + change), files{"m.py": strings.Replace(second, "B", "C", 1)}, "",
		},
		"lines below a heading":  {have, enveloped(update + "@@ class B:\n+    n = 0\n"), files{"m.py": strings.Replace(twoClasses, "B:\n", "B:\n    n = 0\n", 1)}, ""},
		"lines with no heading":  {have, enveloped(update + "@@\n+n = 0\n"), files{"m.py": twoClasses + "n = 0\n"}, ""},
		"a CRLF file":            {files{"m.py": crlf(twoClasses)}, enveloped(update + "@@\n+n = 0\n"), files{"m.py": crlf(twoClasses + "n = 0\n")}, ""},
		"saved with CRLF":        {have, crlf(enveloped(update + "@@ class B:\n" + change)), files{"m.py": second}, ""},
		"no last newline":        {files{"m.py": strings.TrimSpace(twoClasses)}, enveloped(update + "@@ class B:\n" + change), files{"m.py": strings.TrimSpace(second)}, ""},
		"in a shell command":     {have, "apply_patch <<'EOF'\n" + enveloped(update+"@@ class B:\n"+change) + "EOF\n", files{"m.py": second}, ""},
		"a move":                 {have, enveloped(update + "*** Move to: n.py\n@@ class B:\n" + change), files{"m.py": "(gone)", "n.py": second}, ""},
		"added and deleted":      {have, enveloped("*** Add File: a/n.md\n+```\n\n+```\n*** Add File: empty\n*** Delete File: m.py\n"), files{"m.py": "(gone)", "a/n.md": "```\n\n```\n", "empty": ""}, ""},
		"deleted and added anew": {have, enveloped("*** Delete File: m.py\n*** Add File: m.py\n+n = 0\n"), files{"m.py": "n = 0\n"}, ""},

		"a heading that both have": {have, enveloped(update + "@@ def f(self):\n" + change), nil, "2 "},
		"added, and there":         {have, enveloped("*** Add File: m.py\n+x\n"), nil, "exists"},
		"a line with no sign":      {have, enveloped(update + "@@\nclass B:\n" + change), nil, "a line must start with"},
	}
}

func TestAnEnvelopeIsFitted(t *testing.T) {
	cases := envelopeCases()
	cases["cut off"] = diffCase{files{}, refit.EnvelopeStart + "\n*** Add File: n\n+x\n", nil, "cut off"}
	cases["only above its heading"] = diffCase{files{"f": "first step\nsecond step\nthird step\nfourth step\nfifth step\n"}, enveloped("*** Update File: f\n@@ third step\n-first step\n+x\n"), nil, "does not fit"}
	checkDiffs(t, cases)
}

func TestAnEnvelopeInAReplyGivesTheSameFiles(t *testing.T) {
	indented := func(text string) string { return "    " + strings.ReplaceAll(text, "\n", "\n    ") }
	bare := func(text string) string { return text }
	cases := envelopeCases()
	cases["a wrong indent"] = diffCase{files{"m.py": "def f():\n    return 1\n"}, enveloped("*** Update File: m.py\n@@\n-return 1\n+return 2\n"), files{"m.py": "def f():\n    return 2\n"}, ""}
	for name, c := range cases {
		for _, wrap := range []func(string) string{bare, fenced, indented} {
			reply := "It is wrong.\n\n" + wrap(c.diff)
			blocks, _ := Blocks(reply)
			scope := Scope{Workspace: openPlain(t, c.have), Editable: func(string) bool { return true }}
			merged, err := Merge(t.Context(), draft.Draft{}, scope, blocks)
			if err != nil {
				if c.want != nil || !strings.Contains(err.Error(), c.says) {
					t.Errorf("%s: %v, from\n%s", name, err, reply)
				}
				continue
			}
			got := files{}
			for _, f := range merged.Drafts[0].Files() {
				got[f.Path] = string(f.After)
				if f.Action == proposal.ActionDelete {
					got[f.Path] = "(gone)"
				}
			}
			if !maps.Equal(got, c.want) {
				t.Errorf("%s: got %q, from\n%s", name, got, reply)
			}
		}
	}
}

func TestAnEnvelopeInAReplyKeepsToEditableFiles(t *testing.T) {
	scope := Scope{Workspace: openPlain(t, files{"m.py": "x\n", "kept.py": "x\n"}), Editable: func(path string) bool { return path == "m.py" }}
	for _, body := range []string{"*** Delete File: kept.py\n", "*** Add File: n.py\n+x\n", "*** Update File: m.py\n*** Move to: n.py\n"} {
		blocks, _ := Blocks(enveloped(body))
		if merged, err := Merge(t.Context(), draft.Draft{}, scope, blocks); err == nil {
			t.Errorf("%q gave %s", body, merged.Drafts[0].Summary())
		}
	}
}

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
	d, err := refit.ReadDiff(text)
	if err != nil {
		return nil, err.Error()
	}
	f, err := refit.FitDiff(t.Context(), openPlain(t, files), d)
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
