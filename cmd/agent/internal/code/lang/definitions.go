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

// Definitions returns those that lie in no other. It accepts a nil file.
func Definitions(f *syntax.File) []Definition {
	if f == nil {
		return nil
	}
	return definitionsIn(f, f.Root, "")
}

func definitionsIn(f *syntax.File, n *syntax.Node, owner string) (all []Definition) {
	language := Of(f.Path)
	for _, kid := range n.Kids {
		name, title := kid.Kid(syntax.Key).Word(), kid.Kid(syntax.Item).Text()
		switch {
		case kid.Is(syntax.Function) && kid.IsStatement() && name != "":
			d := newDefinition(f, kid, owner+kid.Kid(syntax.Receiver).Kid(syntax.Annotation).Text(), name)
			marks := f.Text[d.Start:f.At(kid.Kid(syntax.Key).Lo).Offset]
			d.IsTest = strings.HasPrefix(strings.ToLower(name), "test") && name != "TestMain" || strings.Contains(marks, "Test") || strings.Contains(marks, "test]")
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

// callsWithFunction reports whether n gives a function to one of these, as in
// it("adds", f), t.test("adds", f) or it.each(rows)("adds", f).
func callsWithFunction(n *syntax.Node, names syntax.Words) bool {
	if !n.Is(syntax.Call) || !slices.ContainsFunc(n.Kids, func(kid *syntax.Node) bool { return kid.Is(syntax.Function) && kid.Plays(syntax.Item) }) {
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
