package rust

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

func isTestFile(_, name string) bool {
	name = strings.ToLower(name)
	return name == "test" || name == "tests" || strings.HasPrefix(name, "test_") || spec.Phrases{"_test", "_tests", "_spec"}.End(name)
}

func innerTests(f *syntax.File) []syntax.Range {
	tests := append(testItems(f, f.Root), docTests(f)...)
	slices.SortFunc(tests, func(a, b syntax.Range) int { return a.Start - b.Start })
	return tests
}

// testItems returns the items below n that only a test build has, each with all
// of its attributes.
func testItems(f *syntax.File, n *syntax.Node) []syntax.Range {
	var tests []syntax.Range
	first, marked := 0, false
	upTo := func(last *syntax.Node) syntax.Range {
		return syntax.Range{Start: f.At(n.Kids[first].Lo).Offset, End: f.At(last.Hi - 1).End()}
	}
	for i, kid := range n.Kids {
		attribute := kid.Is(syntax.Attribute)
		marked = marked || attribute && testAttribute(f, f.Partner(kid.Hi-1))
		switch inner := f.Is(kid.Lo+1, "!"); {
		case attribute && !inner:
			continue
		case attribute && marked: // it applies to all of n
			return append(tests, upTo(n))
		case marked:
			tests = append(tests, upTo(kid))
		default:
			tests = append(tests, testItems(f, kid)...)
		}
		first, marked = i+1, false
	}
	return tests
}

// testAttribute reports whether the attribute whose bracket opens at i marks a
// test: #[test], #[tokio::test], #[cfg(all(test, unix))], but not #[cfg(not(test))].
func testAttribute(c *syntax.File, open int) bool {
	cfg := c.Is(open+1, "cfg")
	for i := open + 1; i < c.Partner(open); i++ {
		switch {
		case c.Is(i, "test", "rstest", "test_case", "bench"):
			return true
		case c.Is(i, "(") && (!cfg || c.Is(i-1, "not")):
			i = c.Partner(i)
		}
	}
	return false
}

// docTests returns the fenced blocks of doc comments, but for those in
// another language.
func docTests(f *syntax.File) []syntax.Range {
	var tests []syntax.Range
	start, fenced, rust := 0, false, false
	previous := 0 // the end of the latest doc comment
	for _, t := range f.Comments {
		if !(spec.Phrases{"///", "//!", "/**", "/*!"}).Start(t.Text) {
			continue
		}
		fenced = fenced && strings.TrimSpace(f.Text[previous:t.Offset]) == ""
		previous = t.End()
		offset := t.Offset
		for line := range strings.Lines(t.Text) {
			if info, ok := strings.CutPrefix(strings.TrimLeft(line, "/*! \t"), "```"); ok {
				fenced = !fenced
				if fenced {
					start, rust = offset, isRustFence(info)
				} else if rust {
					tests = append(tests, syntax.Range{Start: start, End: offset + len(line)})
				}
			}
			offset += len(line)
		}
	}
	return tests
}

func isRustFence(info string) bool {
	word, _, _ := strings.Cut(strings.TrimSpace(info), ",")
	switch word {
	case "", "rust", "should_panic", "no_run", "compile_fail", "ignore":
		return true
	}
	return strings.HasPrefix(word, "edition")
}
