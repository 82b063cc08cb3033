package python

import (
	"strings"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

func isTestFile(_, name string) bool {
	name = strings.ToLower(name)
	startsAsTest := syntax.Words("test tests conftest").Has(name) || strings.HasPrefix(name, "test_")
	return startsAsTest || spec.Phrases{"_test", "_tests", "_spec"}.End(name)
}

// doctests returns each run of lines in a string from a ">>>" to a blank line.
func doctests(f *syntax.File) []syntax.Range {
	var tests []syntax.Range
	for i := range f.Len() {
		t := f.At(i)
		if t.Kind != syntax.String || !strings.Contains(t.Text, ">>> ") {
			continue
		}
		offset := t.Offset
		inside := false
		for line := range strings.Lines(t.Text) {
			text := strings.TrimLeft(strings.TrimSpace(line), `"'`)
			if !inside && strings.HasPrefix(text, ">>> ") {
				tests = append(tests, syntax.Range{Start: offset})
				inside = true
			}
			offset += len(line)
			inside = inside && text != ""
			if inside {
				tests[len(tests)-1].End = offset
			}
		}
	}
	return tests
}
