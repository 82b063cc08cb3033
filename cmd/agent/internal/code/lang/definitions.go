package lang

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/syntax"
)

// A Definition is a statement that defines a function, or a test by its title.
type Definition struct {
	Statement   *syntax.Node
	Owner, Name string // Owner is its class, module or suite
	// Range is its whole lines, with its attributes.
	syntax.Range
	IsTest bool // going by its name, its attributes or its call
}

// Definitions returns a file's outermost definitions. It accepts a nil file.
func Definitions(f *syntax.File) []Definition {
	if f == nil {
		return nil
	}
	return definitionsIn(f, f.Root, "")
}

func definitionsIn(f *syntax.File, n *syntax.Node, owner string) (all []Definition) {
	language := Of(f.Path)
	for _, kid := range n.Kids {
		name := kid.Kid(syntax.Key).Word()
		title := kid.Kid(syntax.Item).Text()
		isFunction := kid.Is(syntax.Function) && kid.IsStatement()
		switch {
		case isFunction && name != "":
			d := newDefinition(f, kid, owner+kid.Kid(syntax.Receiver).Kid(syntax.Annotation).Text(), name)
			beforeName := f.Text[d.Start:f.At(kid.Kid(syntax.Key).Lo).Offset]
			d.IsTest = isTestName(name) || hasTestAttribute(beforeName)
			all = append(all, d)
		case callsWithFunction(kid, language.TestCalls):
			d := newDefinition(f, kid, owner, title)
			d.IsTest = kid.Kid(syntax.Item).Is(syntax.Literal, syntax.Template)
			all = append(all, d)
		case callsWithFunction(kid, language.SuiteCalls):
			all = append(all, definitionsIn(f, kid, owner+title)...)
		case kid.Is(syntax.Class):
			all = append(all, definitionsIn(f, kid, owner+name)...)
		default:
			all = append(all, definitionsIn(f, kid, owner)...)
		}
	}
	return all
}

func isTestName(name string) bool {
	return strings.HasPrefix(strings.ToLower(name), "test") && name != "TestMain"
}

// hasTestAttribute looks for the likes of @Test and #[test].
func hasTestAttribute(text string) bool {
	return strings.Contains(text, "Test") || strings.Contains(text, "test]")
}

// callsWithFunction reports whether n gives a function to one of these, as in
// it("adds", f), t.test("adds", f) or it.each(rows)("adds", f).
func callsWithFunction(n *syntax.Node, names syntax.Words) bool {
	isFunctionArgument := func(kid *syntax.Node) bool { return kid.Is(syntax.Function) && kid.Plays(syntax.Item) }
	if !n.Is(syntax.Call) || !slices.ContainsFunc(n.Kids, isFunctionArgument) {
		return false
	}
	for called := n.Kid(syntax.Subject); called != nil; called = called.Kid(syntax.Subject) {
		if names.Has(called.Word()) {
			return true
		}
	}
	return false
}

func newDefinition(f *syntax.File, n *syntax.Node, owner, name string) Definition {
	for !n.IsStatement() && n.Parent != nil {
		n = n.Parent
	}
	first := n
	for first.Sibling(-1).Is(syntax.Attribute) {
		first = first.Sibling(-1)
	}
	return Definition{Statement: n, Owner: owner, Name: name, Range: syntax.Range{Start: f.LineStart(first.Lo), End: f.LineEnd(n.Hi - 1)}}
}
