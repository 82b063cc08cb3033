// Package lang lists the languages that the agent knows.
package lang

import (
	"path"
	"strings"

	"countersign/cmd/agent/internal/syntax"
	"countersign/internal/pathkind"
)

// IsTest reports whether the file at p is a test, or data or support code for
// tests. A language that is known says which names its tests have.
func IsTest(p string) bool {
	if pathkind.InTestFolder(p) {
		return true
	}
	file := syntax.Parse(p, "")
	if file == nil {
		return pathkind.IsTest(p)
	}
	name := strings.TrimSuffix(path.Base(p), path.Ext(p))
	lower := strings.ToLower(name)
	switch file.Language {
	case syntax.Java:
		return !strings.Contains("/"+p, "/src/main/") && (strings.HasPrefix(name, "Test") || hasSuffix(name, "Test", "Tests", "TestCase", "IT"))
	case syntax.Go:
		return hasSuffix(lower, "_test")
	case syntax.JavaScript:
		return lower == "test" || strings.HasPrefix(lower, "test-") || hasSuffix(lower, ".test", ".spec", "-test", "_test")
	}
	return lower == "test" || lower == "tests" || lower == "conftest" || strings.HasPrefix(lower, "test_") || hasSuffix(lower, "_test", "_tests", "_spec")
}

func hasSuffix(s string, suffixes ...string) bool {
	for _, suffix := range suffixes {
		if strings.HasSuffix(s, suffix) {
			return true
		}
	}
	return false
}

// InnerTests returns the text of each test that lives inside a source file.
func InnerTests(path, text string) []string {
	file := syntax.Parse(path, text)
	if file == nil {
		return nil
	}
	var tests []string
	for _, span := range file.TestSpans() {
		tests = append(tests, strings.TrimSpace(text[span.Start:span.End]))
	}
	return tests
}
