package javascript

import (
	"fmt"
	"strings"
	"testing"

	"countersign/cmd/agent/internal/dev/syntaxtest"
)

func TestOnlyAComponentsOwnScriptsAreCode(t *testing.T) {
	const f, g = "\nfunction f() {}\n", "\nfunction g() {}\n"
	check := syntaxtest.Checker{T: t, Grammar: grammar()}
	for text, want := range map[string]string{
		"<template><p>It's `</p></template>\n<script>" + f + "</script>":                                  ".f:3-3",
		`<script lang="ts">` + f + `</script><script setup lang="ts" generic="T extends A<B>">` + g:       ".f:2-2 .g:4-4",
		`<script context="module">` + f + "</script>\n{#if a<b}<Title>x</Title>{/if}\n<script>" + g:       ".f:2-2 .g:6-6",
		"Hello\n<textarea />\n<script src=\"a.js\" />\n<script>" + f + "</script>":                        ".f:5-5",
		"<!--\n<script>" + g + "</script>\n-->\n<script>" + f + "</script>":                               ".f:7-7",
		"<svelte:head>\n<script>" + g + "</script>\n</svelte:head>":                                       "",
		"<template><template></template>\n<script>" + g + "</script></template>":                          "",
		"{@html `<script>" + g + "</script>`}":                                                            "",
		`<script lang="coffee">` + g + `</script><script type="application/json">` + g + "</script>":      "",
		"<script>\nconst lost = `\n</script>\n<script setup>" + f + "</script>\n<style>a(b) {}</style>\n": ".f:5-5",
		// A model's reply may have no tags, or only the last.
		f:                                       ".f:2-2",
		f + "</script>\n<style>a(b) {}</style>": ".f:2-2",
	} {
		check.Funcs("A.vue", text, want)
		check.Funcs("A.svelte", "\ufeff"+strings.ReplaceAll(text, "\n", "\r\n"), want)
	}
	check.Tokens("A.vue", "<p>a</p>\n<script>b</script>\n", "‹<p>a</p>\n<script>›·b·‹</script>›")
}

func TestScripts(t *testing.T) {
	const text = "<script>a</script>\n\n<script\n  setup lang='ts'>\nb</script>"
	if got, want := fmt.Sprintf("%+v", Scripts("A.vue", text)), "[{Name: Extension:.mjs Line:1 Code:a} {Name: Extension:.ts Line:4 Code:\nb}]"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := Scripts("a.html", text); got != nil {
		t.Errorf("got %v from a file that is no component", got)
	}
}
