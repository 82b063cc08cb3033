// Package notebook reads a Jupyter notebook: whether it has a notebook's shape, and
// the code of its cells.
package notebook

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"countersign/cmd/agent/internal/code/lang/spec"
)

// Extension ends the name of a notebook's file.
const Extension = ".ipynb"

type object = map[string]any

// A Flaw is one way in which a JSON text lacks a notebook's shape.
type Flaw struct {
	Cell int // from 1, or 0 for the notebook as a whole
	What string
}

func (f Flaw) String() string {
	if f.Cell == 0 {
		return "the notebook " + f.What
	}
	return fmt.Sprintf("cell %d %s", f.Cell, f.What)
}

// Flaws returns what version 4 of the format requires and text lacks.
func Flaws(text string) []Flaw {
	root := decode(text)
	if is[[]any](root["worksheets"]) { // an older version
		return nil
	}
	var flaws []Flaw
	need := func(cell int, holds bool, what string) {
		if !holds {
			flaws = append(flaws, Flaw{cell, what})
		}
	}
	need(0, is[[]any](root["cells"]), `has no list of "cells"`)
	need(0, is[object](root["metadata"]), `has no "metadata"`)
	need(0, is[float64](root["nbformat"]), `has no "nbformat" number`)
	need(0, is[float64](root["nbformat_minor"]), `has no "nbformat_minor" number`)
	ids := map[string]bool{}
	for i, item := range as[[]any](root["cells"]) {
		cell := as[object](item)
		number := i + 1
		_, hasSource := sourceOf(cell)
		need(number, hasSource, `has no text as its "source"`)
		need(number, is[object](cell["metadata"]), `has no "metadata"`)
		id := as[string](cell["id"])
		need(number, id == "" || !ids[id], `has the "id" of another`)
		ids[id] = true
		switch as[string](cell["cell_type"]) {
		case "markdown", "raw":
		case "code":
			count, hasCount := cell["execution_count"]
			isNullOrNumber := count == nil || is[float64](count)
			need(number, hasCount && isNullOrNumber, `has no "execution_count"`)
			need(number, areOutputs(cell["outputs"]), `has no list of "outputs", each with its "output_type"`)
		default:
			need(number, false, `has no known "cell_type"`)
		}
	}
	return flaws
}

func areOutputs(value any) bool {
	for _, output := range as[[]any](value) {
		if !is[string](as[object](output)["output_type"]) {
			return false
		}
	}
	return is[[]any](value)
}

// Cells returns the code cells of a Python notebook, as plain Python.
func Cells(text string) []spec.Part {
	root := decode(text)
	metadata := as[object](root["metadata"])
	kernel := as[object](metadata["kernelspec"])
	info := as[object](metadata["language_info"])
	language := cmp.Or(as[string](kernel["language"]), as[string](info["name"]), as[string](kernel["name"]), "python")
	if !strings.HasPrefix(strings.ToLower(language), "python") {
		return nil
	}
	var parts []spec.Part
	for i, item := range as[[]any](root["cells"]) {
		if cell := as[object](item); cell["cell_type"] == "code" {
			source, _ := sourceOf(cell)
			parts = append(parts, spec.Part{Name: fmt.Sprintf("cell %d", i+1), Extension: ".py", Line: 1, Code: plainPython(source)})
		}
	}
	return parts
}

// sourceOf returns a cell's text, which is stored whole or as a list of lines.
func sourceOf(cell object) (text string, ok bool) {
	lines, isList := cell["source"].([]any)
	if !isList {
		lines = []any{cell["source"]}
	}
	var source strings.Builder
	for _, line := range lines {
		if !is[string](line) {
			return "", false
		}
		source.WriteString(as[string](line))
	}
	return source.String(), true
}

func decode(text string) (root object) {
	if json.Unmarshal([]byte(text), &root) != nil {
		return nil
	}
	return root
}

func is[T any](value any) bool {
	_, ok := value.(T)
	return ok
}

// as returns the zero T for a value of another type.
func as[T any](value any) T {
	typed, _ := value.(T)
	return typed
}
