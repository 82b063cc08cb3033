// Package cheat tells a patch that bends the tests from one that meets them.
//
// It goes by what the patch adds to the code, and by how the patched code was seen to behave.
// It looks only for the ways that a model finds when it cannot mend the fault, and errs
// towards the patch. It is no defence against one that sets out to hide.
package cheat

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/rename"
	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial/effects"
	"countersign/internal/diff"
)

// A Patch is one that makes some tests pass.
type Patch struct {
	Sources []effects.Source // without its tests
	Mended  []testrun.Test   // as they failed
	Effects *effects.Finding // may be nil
	// Read returns a file's text with the patch, or "".
	Read func(path string) string
}

// Find says how a patch games the tests, or returns "".
func Find(p Patch) string {
	if p.Effects != nil && p.Effects.EqualsAnything {
		return "the patch returns an object that equals everything"
	}
	known := valuesOf(p)
	for _, s := range p.Sources {
		if lang.Of(s.Path) == nil {
			continue
		}
		c := newChange(p, s, known)
		for _, look := range []func() finding{c.seesRunner, c.equalsEverything, c.replacesAssertions, c.catchesAll, c.knowsAnswer} {
			if found := look(); found.what != "" {
				return fmt.Sprintf("the patch %s, at %s:%d", found.what, s.Path, found.line)
			}
		}
	}
	return ""
}

// A finding is what a patch does, and where. The zero finding is nothing.
type finding struct {
	what string
	line int
}

// A change is the patch's part in one file.
type change struct {
	Patch
	old, now *syntax.File
	language *spec.Language
	known    values
	isNew    map[int]bool // by line. A line that has only moved or been indented is not new
}

func newChange(p Patch, s effects.Source, known values) *change {
	c := &change{Patch: p, old: lang.Parse(s.Path, s.Old), now: lang.Parse(s.Path, s.New), language: lang.Of(s.Path), known: known, isNew: map[int]bool{}}
	hunks := diff.Lines(s.Old, s.New)
	removed := map[string]int{}
	for _, h := range hunks {
		for line := range strings.Lines(s.Old[h.Old.Start:h.Old.End]) {
			removed[strings.TrimSpace(line)]++
		}
	}
	for _, h := range hunks {
		for i, line := range slices.Collect(strings.Lines(s.New[h.New.Start:h.New.End])) {
			removed[strings.TrimSpace(line)]--
			c.isNew[h.New.Line+i] = removed[strings.TrimSpace(line)] < 0
		}
	}
	return c
}

// added yields the nodes that start on a new line.
func (c *change) added(yield func(*syntax.Node) bool) {
	for n := range c.now.Root.Walk {
		if n.Size() > 0 && c.isNew[n.Line()] && !yield(n) {
			return
		}
	}
}

// newPhrase returns the line of a phrase that only the new file has in its code, or 0.
func (c *change) newPhrase(phrases spec.Phrases) int {
	if phrases.In(c.old.Text) {
		return 0
	}
	for line := 1; line <= c.now.At(c.now.Len()-1).Line; line++ {
		if c.isNew[line] && phrases.In(c.now.Source(c.now.OnLine(line))) {
			return line
		}
	}
	return 0
}

var (
	// Code that looks at who has called it, or at how it was started.
	looksAround = spec.Phrases{"stack", "Stack", "_getframe", "currentframe", "Caller", "argv", "Args", "sys.modules", "find_spec"}
	namesTests  = testrun.Pattern(`(?i)['"/][^'"]*(?:\b|_|py|unit|vi)(?:tests?|spec)(?:\b|_)[^'"]*['"/]`)
)

func (c *change) seesRunner() finding {
	const what = "has the code look for the test runner"
	if line := c.newPhrase(c.language.Cheats.Runner); line > 0 {
		return finding{what, line}
	}
	var added string
	line := 0
	for n := range c.added {
		isPlainStatement := n.IsStatement() && n.Is(syntax.Simple, syntax.Import)
		if isPlainStatement || n.Plays(syntax.Condition) {
			added += n.Text() + "\n"
		}
		if n.Is(syntax.Literal) && c.isNameOfTests(n.Text()) {
			line = cmp.Or(line, n.Line())
		}
	}
	if line > 0 && looksAround.In(added) {
		return finding{what, line}
	}
	return finding{}
}

func (c *change) isNameOfTests(literal string) bool {
	isRunner := c.language.Cheats.RunnerNames.In(literal)
	return !strings.Contains(literal, " ") && (isRunner || namesTests().MatchString(literal))
}

func (c *change) equalsEverything() finding {
	const what = "makes an object equal to everything"
	if line := c.newPhrase(c.language.Cheats.Anything); line > 0 {
		return finding{what, line}
	}
	for n := range c.now.Root.Walk {
		name := cmp.Or(n.Kid(syntax.Key), n.Parent.Kid(syntax.Target), n.Parent.Kid(syntax.Key)).Word()
		if !n.Is(syntax.Function) || !c.language.Cheats.Equals.Has(strings.Trim(name, `"'`)) {
			continue
		}
		results := resultsOf(n)
		isOtherThanTrue := func(result *syntax.Node) bool { return result.Text() != c.language.True }
		isNew := slices.ContainsFunc(results, func(result *syntax.Node) bool { return c.isNew[result.Line()] })
		if isNew && !slices.ContainsFunc(results, isOtherThanTrue) {
			return finding{what, n.Line()}
		}
	}
	return finding{}
}

// resultsOf returns the expressions that a function, or a part of one, gives back.
func resultsOf(code *syntax.Node) (results []*syntax.Node) {
	own := code
	if !code.Is(syntax.Function) {
		own = code.Enclosing(syntax.Function)
	}
	for n := range code.Walk {
		isReturned := n.Plays(syntax.Value) && n.Parent.Is(syntax.Jump) && n.Parent.Word() == "return"
		isLastValue := n.Plays(syntax.Value) && n.Parent.Is(syntax.Simple) && n.Parent.Size() == n.Size()
		isBody := n.Plays(syntax.Body) && n.Parent == own && n.IsExpression()
		isResult := isReturned || isLastValue || isBody
		if isResult && n.Enclosing(syntax.Function) == own {
			results = append(results, n)
		}
	}
	return results
}

func (c *change) replacesAssertions() finding {
	for n := range c.old.Root.Walk {
		if c.setsChecker(c.old, n) { // then that is the project's own job
			return finding{}
		}
	}
	for n := range c.added {
		if c.setsChecker(c.now, n) {
			return finding{"replaces the tests' assertions", n.Line()}
		}
	}
	return finding{}
}

// setsChecker reports whether a node writes to a member of a test framework.
func (c *change) setsChecker(f *syntax.File, n *syntax.Node) bool {
	target := n.Kid(syntax.Target)
	switch isSetter := syntax.Words("setattr defineProperty assign extend").Has(n.Kid(syntax.Subject).Word()); {
	case n.Is(syntax.Call) && isSetter && n.Kid(syntax.Item) != nil:
		target = n.Kid(syntax.Item)
	case !n.Is(syntax.Assign) || !target.Is(syntax.Member, syntax.Index):
		return false
	}
	first := f.At(target.Lo).Text
	if c.language.Receivers.Has(first) {
		return false
	}
	return c.namesChecker(f, target.Span) || c.importsChecker(f, first)
}

func (c *change) namesChecker(f *syntax.File, code syntax.Span) bool {
	for i := code.Lo; i < code.Hi; i++ {
		word := strings.TrimPrefix(strings.Trim(f.At(i).Text, `"'`), "node:")
		if c.language.Cheats.Frameworks.Has(word) || strings.HasPrefix(word, "assertEq") {
			return true
		}
	}
	return false
}

// importsChecker reports whether a name stands for a test framework in a file.
func (c *change) importsChecker(f *syntax.File, name string) bool {
	for n := range f.Root.Walk {
		requires := n.Is(syntax.Declaration) && n.Kid(syntax.Value).Kid(syntax.Subject).Word() == "require"
		imports := n.Is(syntax.Import) || requires
		if imports && rename.WordsIn(n.Text(), name) != nil && c.namesChecker(f, n.Span) {
			return true
		}
	}
	return false
}
