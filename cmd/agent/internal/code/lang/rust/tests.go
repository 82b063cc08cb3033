package rust

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

func isTestFile(_, name string) bool {
	name = strings.ToLower(name)
	startsAsTest := syntax.Words("test tests").Has(name) || strings.HasPrefix(name, "test_")
	return startsAsTest || spec.Phrases{"_test", "_tests", "_spec"}.End(name)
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
	first := 0      // the kid that is the first attribute of the item at hand
	marked := false // one of those attributes marks a test
	upTo := func(last *syntax.Node) syntax.Range {
		return syntax.Range{Start: f.At(n.Kids[first].Lo).Offset, End: f.At(last.Hi - 1).End()}
	}
	for i, kid := range n.Kids {
		attribute := kid.Is(syntax.Attribute)
		if attribute && testAttribute(f, f.Partner(kid.Hi-1)) {
			marked = true
		}
		switch inner := f.Is(kid.Lo+1, "!"); {
		case attribute && !inner:
			continue
		case attribute && marked: // #![cfg(test)] applies to all of n
			return append(tests, upTo(n))
		case marked:
			tests = append(tests, upTo(kid))
		default:
			tests = append(tests, testItems(f, kid)...)
		}
		first = i + 1
		marked = false
	}
	return tests
}

// testAttribute reports whether the attribute whose bracket is at open marks a
// test: #[test], #[tokio::test], #[cfg(all(test, unix))], but not #[cfg(not(test))].
func testAttribute(f *syntax.File, open int) bool {
	isCfg := f.Is(open+1, "cfg")
	for i := open + 1; i < f.Partner(open); i++ {
		if f.Is(i, "test", "rstest", "test_case", "bench") {
			return true
		}
		mayRequireTest := isCfg && !f.Is(i-1, "not")
		if f.Is(i, "(") && !mayRequireTest {
			i = f.Partner(i)
		}
	}
	return false
}

// docTests returns the fenced blocks of doc comments, but for those in
// another language.
func docTests(f *syntax.File) []syntax.Range {
	var tests []syntax.Range
	var fenced, isRust bool
	start := 0    // of the latest fenced block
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
					start = offset
					isRust = isRustFence(info)
				} else if isRust {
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
