// Package lang lists the languages that the agent knows. All that is known of
// one is in its folder.
package lang

import (
	"path"
	"strings"
	"sync"

	"countersign/cmd/agent/internal/code/lang/c"
	"countersign/cmd/agent/internal/code/lang/golang"
	"countersign/cmd/agent/internal/code/lang/java"
	"countersign/cmd/agent/internal/code/lang/javascript"
	"countersign/cmd/agent/internal/code/lang/notebook"
	"countersign/cmd/agent/internal/code/lang/python"
	"countersign/cmd/agent/internal/code/lang/rust"
	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
	"countersign/internal/pathkind"
)

// All returns the languages, which nobody may change.
func All() []*spec.Language { return list() }

var list = sync.OnceValue(func() []*spec.Language {
	return []*spec.Language{
		c.Language(),
		golang.Language(),
		java.Language(),
		javascript.Language(),
		python.Language(),
		rust.Language(),
	}
})

// Of returns the language of the file at p, or nil if it is not known.
func Of(p string) *spec.Language {
	ext := extensionOf(p)
	for _, language := range All() {
		if language.Extensions.Has(ext) {
			return language
		}
	}
	return nil
}

// Parse reads text in the language of its path. It returns nil if that is not known.
func Parse(path, text string) *syntax.File {
	language := Of(path)
	if language == nil {
		return nil
	}
	return syntax.Parse(&language.Grammar, path, text)
}

// Parts returns the code that a component or a notebook holds, or nil for any other file.
func Parts(file, text string) []spec.Part {
	if extensionOf(file) == notebook.Extension {
		return notebook.Cells(text)
	}
	return javascript.Scripts(file, text)
}

// IsTest reports whether the file at p is a test, or data or support code for
// tests. A language that is known says which names its tests have.
func IsTest(p string) bool {
	language := Of(p)
	if language == nil {
		return pathkind.IsTest(p)
	}
	folder, name := path.Split(p)
	return pathkind.InTestFolder(p) || language.IsTestFile(folder, strings.TrimSuffix(name, path.Ext(name)))
}

// InnerTests returns the text of each test that lives inside a source file.
func InnerTests(path, text string) []string {
	language := Of(path)
	if language == nil || language.InnerTests == nil {
		return nil
	}
	var tests []string
	for _, test := range language.InnerTests(Parse(path, text)) {
		tests = append(tests, strings.TrimSpace(text[test.Start:test.End]))
	}
	return tests
}

func extensionOf(file string) string { return strings.ToLower(path.Ext(file)) }
