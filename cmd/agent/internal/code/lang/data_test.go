package lang

import (
	"strings"
	"testing"
)

func TestDataError(t *testing.T) {
	const sound, torn, commented = "{\n\"a\": 1\n}\n", "{\n\"a\": \"b\"c\"\n}\n", "{\n// why\n\"a\": [1,], /* \" */\n}\n"
	for _, c := range []struct{ path, old, text, want string }{
		{"a.json", sound, torn, "on line 2"},
		{"a.json", sound, commented, "invalid character '/'"},
		{"a.json", commented, commented + "\n", ""},
		{"a.json", commented, torn, "on line 2"},
		{"a.json", "{}\n{}\n", "{}\n[]\n", ""},
		{"tsconfig.app.json", sound, commented, ""},
		{"new.jsonc", "", torn, "on line 2"},
		{"new.GeoJSON", "", torn, "on line 2"},
		{"rows.jsonl", "{}\n", "{}\n\n{\"a\"}\n", "on line 3"},
		{"Pipfile.lock", sound, torn, "on line 2"},
		{"scene.unheard-of", sound, sound[:len(sound)-2], "unexpected end"},
		{".prettierrc", sound, torn, "on line 2"},
		{".prettierrc", sound, commented, ""},
		{".prettierrc", sound, "a: 1\n", ""},
		{"a.yaml", sound, "{a: 1}\n", ""},
		{"a.json.j2", sound, "{\"a\": {{ a }}}\n", ""},
		{"out.golden", "[]\n", "[a b]\n", ""},
		{"a.py", sound, "{'a': 1}\n", ""},
	} {
		if got := DataError(c.path, c.old, c.text); !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%s from %q to %q: got %q, want %q", c.path, c.old, c.text, got, c.want)
		}
	}
}

func TestANotebookKeepsItsShape(t *testing.T) {
	const old = `{"cells": [{"cell_type": "markdown", "id": "a", "source": "It has no metadata."},
		{"cell_type": "code", "id": "b", "metadata": {}, "execution_count": null, "outputs": [], "source": ["x\n", "y"]}],
		"nbformat": 4, "nbformat_minor": 5, "metadata": {}}`
	for _, c := range []struct{ was, is, want string }{
		{`"y"`, `"z"`, ""},
		{`"y"`, `"print("y")"`, "invalid character 'y' after array element, on line 2"},
		{`"y"`, `"y", 1`, `cell 2 has no text as its "source"`},
		{`"outputs": []`, `"outputs": ["3"]`, `cell 2 has no list of "outputs", each with its "output_type"`},
		{`"execution_count": null,`, ``, `cell 2 has no "execution_count"`},
		{`"b", "metadata": {}`, `"b"`, `cell 2 has no "metadata"`},
		{`"id": "b"`, `"id": "a"`, `cell 2 has the "id" of another`},
		{`"code"`, `"python"`, `cell 2 has no known "cell_type"`},
		{`"nbformat": 4,`, ``, `the notebook has no "nbformat" number`},
		{old, `[]`, `the notebook has no list of "cells"`},
	} {
		if got := DataError("a.ipynb", old, strings.Replace(old, c.was, c.is, 1)); got != c.want {
			t.Errorf("with %s for %s: got %q, want %q", c.is, c.was, got, c.want)
		}
	}
}
