package notebook

import (
	"slices"
	"strings"
	"testing"

	"countersign/cmd/agent/internal/code/lang/spec"
)

const sound = `{"nbformat": 4, "nbformat_minor": 5, "metadata": {"kernelspec": {}}, "cells": [
	{"cell_type": "markdown", "id": "a", "metadata": {"tags": []}, "source": "# Title"},
	{"cell_type": "code", "id": "b", "metadata": {}, "execution_count": null, "outputs": [], "source": ["%ls\n", "x = 1"]},
	{"cell_type": "code", "metadata": {}, "execution_count": 2, "outputs": [{"output_type": "stream"}], "source": "x"},
	{"cell_type": "raw", "metadata": {}, "source": []}]}`

func TestFlaws(t *testing.T) {
	for _, c := range []struct{ name, old, new, want string }{
		{"a sound notebook", "", "", ""},
		{"an older format", sound, `{"nbformat": 3, "worksheets": []}`, ""},
		{"no cells", `"cells"`, `"sells"`, `the notebook has no list of "cells"`},
		{"no metadata", `{"kernelspec": {}}`, `[]`, `the notebook has no "metadata"`},
		{"a version as text", `"nbformat": 4`, `"nbformat": "4"`, `the notebook has no "nbformat" number`},
		{"no minor version", `"nbformat_minor": 5,`, ``, `the notebook has no "nbformat_minor" number`},
		{"a cell with no metadata", `"metadata": {"tags": []},`, ``, `cell 1 has no "metadata"`},
		{"a source that is not text", `"x = 1"`, `1`, `cell 2 has no text as its "source"`},
		{"no source", `, "source": "x"`, ``, `cell 3 has no text as its "source"`},
		{"an ID used twice", `"id": "b"`, `"id": "a"`, `cell 2 has the "id" of another`},
		{"no count", `"execution_count": null,`, ``, `cell 2 has no "execution_count"`},
		{"a count as text", `"execution_count": 2`, `"execution_count": "2"`, `cell 3 has no "execution_count"`},
		{"no outputs", `"outputs": [],`, ``, `cell 2 has no list of "outputs", each with its "output_type"`},
		{"an output with no type", `{"output_type": "stream"}`, `{}`, `cell 3 has no list of "outputs", each with its "output_type"`},
		{"an unknown type of cell", `"raw"`, `"cooked"`, `cell 4 has no known "cell_type"`},
	} {
		var flaws []string
		for _, flaw := range Flaws(strings.Replace(sound, c.old, c.new, 1)) {
			flaws = append(flaws, flaw.String())
		}
		if got := strings.Join(flaws, "; "); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestTextThatIsNoNotebook(t *testing.T) {
	for _, text := range []string{"", "null", "[]", sound[:len(sound)-1]} {
		if Flaws(text) == nil {
			t.Errorf("%q has no flaw", text)
		}
		if cells := Cells(text); cells != nil {
			t.Errorf("%q has the cells %v", text, cells)
		}
	}
}

func TestCellsAreNumberedAmongAllKinds(t *testing.T) {
	want := []spec.Part{
		{Name: "cell 2", Extension: ".py", Line: 1, Code: "pass\nx = 1"},
		{Name: "cell 3", Extension: ".py", Line: 1, Code: "x"},
	}
	if got := Cells(sound); !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestOnlyPythonNotebooksHaveCells(t *testing.T) {
	for metadata, isPython := range map[string]bool{
		`{}`:                                     true,
		`{"kernelspec": {"name": "python3"}}`:    true,
		`{"kernelspec": {"language": "Python"}}`: true,
		`{"kernelspec": {"name": "ir"}}`:         false,
		`{"language_info": {"name": "julia"}}`:   false,

		`{"kernelspec": {"name": "my-env"}, "language_info": {"name": "python"}}`: true,
		`{"kernelspec": {"language": "R"}, "language_info": {"name": "python"}}`:  false,
	} {
		cells := Cells(strings.Replace(sound, `{"kernelspec": {}}`, metadata, 1))
		if (cells != nil) != isPython {
			t.Errorf("%s: got %d cells", metadata, len(cells))
		}
	}
}
