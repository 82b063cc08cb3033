package toolchain

import (
	"encoding/json"
	"strings"
	"testing"

	"countersign/cmd/agent/internal/dev/testproject"
	"countersign/cmd/agent/internal/run/sandbox"
)

// wantSyntaxError checks what is said of a file that goes from old to text.
func wantSyntaxError(t *testing.T, path, old, text, want string) {
	t.Helper()
	ws := testproject.Open(t, files{path: old})
	got, err := project(ws).SyntaxError(t.Context(), confine(t, ws), sandbox.File{Path: path, Bytes: []byte(text)})
	asWanted := strings.HasPrefix(got, want) && (got == "") == (want == "")
	if err != nil || !asWanted {
		t.Errorf("from %q to %q: got %q and %v, want %q", old, text, got, err, want)
	}
}

func TestAComponentsScriptsAreParsed(t *testing.T) {
	need(t, "node", "")
	const old = "<script module>\r\nexport const a = 1;\r\n</script>\r\n<p>{b}</p>\r\n<script>\r\nexport let b;\r\n$: c = b + 1;\r\n</script>\r\n"
	wantSyntaxError(t, "A.svelte", old, strings.Replace(old, "b + 1", "await b", 1), "")
	wantSyntaxError(t, "A.svelte", old, strings.Replace(old, "b + 1", "b +", 1), "A.svelte")
	wantSyntaxError(t, "A.svelte", old, strings.Replace(old, "a = 1", "a", 1), "A.svelte")
}

func notebookOf(language string, sources ...string) string {
	var cells []map[string]any
	for _, source := range sources {
		cells = append(cells, map[string]any{"cell_type": "code", "metadata": struct{}{}, "execution_count": 1, "outputs": []int{}, "source": source})
	}
	metadata := map[string]any{"kernelspec": map[string]string{"language": language}}
	text, _ := json.Marshal(map[string]any{"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4})
	return string(text)
}

func TestANotebooksCellsAreParsed(t *testing.T) {
	need(t, "python3", "")
	const unfinished = "total = ___ ___"
	old := notebookOf("python", unfinished, "print(1)")
	for _, c := range []struct {
		cells []string
		want  string
	}{
		{[]string{unfinished, "print(1"}, "cell 2: SyntaxError"},
		{[]string{"total = 3", "print(1"}, "cell 2: SyntaxError"},
		{[]string{unfinished, "if 1:\nprint(1)", "print(1)"}, "cell 2: IndentationError"},
		{[]string{unfinished, "%%time\nprint(1"}, "cell 2: SyntaxError"},
		{[]string{unfinished + " + 1", "print(2)"}, ""},
		{[]string{unfinished, "%matplotlib inline\nif 1:\n    !echo it's \\\n  here\nrows = !ls\nlen?\npip install a\nb = (7\n  % 2\n  != 1)"}, ""},
		{[]string{unfinished, "async with a as b:\n    await b.c()"}, ""},
		{[]string{unfinished, "  a = 1\n  b = 2"}, ""},
		{[]string{unfinished, "%%bash\necho $HOME"}, ""},
	} {
		wantSyntaxError(t, "a.ipynb", old, notebookOf("python", c.cells...), c.want)
	}
	wantSyntaxError(t, "a.ipynb", notebookOf("R", "print(1)"), notebookOf("R", "a$b <- 1"), "")
}
