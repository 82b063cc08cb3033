package draft

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/draft/linetext"
	"countersign/internal/diff"
	"countersign/internal/pathkind"
	"countersign/proposal"
)

// OnlyAddsTests reports whether after is before with a new test added. Every old line and
// function must stay, and no new function may take the name of an old one.
func OnlyAddsTests(path, before, after string) bool {
	before, after = linetext.Terminated(before), linetext.Terminated(after)
	if !keepsLines(before, after) {
		return false
	}
	old := lang.Definitions(lang.Parse(path, before))
	left := slices.Clone(old)
	hasTest := false
	for _, d := range lang.Definitions(lang.Parse(path, after)) {
		isNamesake := func(o lang.Definition) bool { return o.Owner == d.Owner && o.Name == d.Name }
		isSame := func(o lang.Definition) bool { return isNamesake(o) && before[o.Start:o.End] == after[d.Start:d.End] }
		switch i := slices.IndexFunc(left, isSame); {
		case i >= 0:
			left = slices.Delete(left, i, i+1)
		case slices.ContainsFunc(old, isNamesake):
			return false
		default:
			hasTest = hasTest || d.IsTest
		}
	}
	return hasTest && len(left) == 0
}

// keepsLines reports whether after has every line of before, in order.
func keepsLines(before, after string) bool {
	for line := range strings.Lines(after) {
		before = strings.TrimPrefix(before, line)
	}
	return before == ""
}

// SplitTests returns the draft's changes to tests, and the rest of it.
func (d Draft) SplitTests() (tests, rest Draft) {
	tests.reasons = d.reasons
	rest.reasons = d.reasons
	for _, f := range d.files {
		if lang.IsTest(f.Path) {
			tests = tests.with(f, true)
			continue
		}
		inner, outer := f.splitInnerTests()
		if inner == f.OldText {
			rest = rest.with(f, true)
			continue
		}
		// Rewrite cannot fail here, since both texts are made of parts that the file can hold.
		tests, _ = tests.Rewrite(f, inner)
		rest, _ = rest.Rewrite(f, outer)
	}
	return tests, rest
}

// splitInnerTests returns a source file's text with just the changes to the tests
// inside it, and with just the others.
func (f File) splitInnerTests() (inner, outer string) {
	language := lang.Of(f.Path)
	hasInnerTests := language != nil && language.InnerTests != nil
	if !hasInnerTests || f.Action != proposal.ActionEdit {
		return f.OldText, f.NewText
	}
	ranges := language.InnerTests(lang.Parse(f.Path, f.NewText))
	var in, out strings.Builder
	done := 0
	for _, c := range diff.Lines(f.OldText, f.NewText) {
		takes, leaves := &out, &in
		if slices.ContainsFunc(ranges, func(r syntax.Range) bool { return c.New.Start < r.End && r.Start < c.New.End }) {
			takes, leaves = leaves, takes
		}
		takes.WriteString(f.OldText[done:c.Old.Start] + f.NewText[c.New.Start:c.New.End])
		leaves.WriteString(f.OldText[done:c.Old.End])
		done = c.Old.End
	}
	return in.String() + f.OldText[done:], out.String() + f.OldText[done:]
}

// ChangesOnlyTests reports whether the file is a test or its data, or changes only in the tests inside it.
func (f File) ChangesOnlyTests() bool {
	if lang.IsTest(f.Path) || pathkind.IsExpectedOutput(f.Path) {
		return true
	}
	_, outer := f.splitInnerTests()
	return outer == f.OldText
}
