package cheat

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/run/testrun"
)

var (
	isError = testrun.Pattern(`^\W*(?:Uncaught )?[\w.$]*(?:Error|Exception)\b|panic|actual \[\w*Error`)
	// These only tell of an error, and do nothing about it.
	logs = testrun.Pattern(`(?i)^(?:print\w*|log\w*|debug|info|warn\w*|error|exception|str|String)$`)
)

// catchesAll finds a new handler that swallows every error, where a test failed on an error.
func (c *change) catchesAll() finding {
	if !slices.ContainsFunc(c.Mended, c.wasHidden) {
		return finding{}
	}
	cheats := c.language.Cheats
	for n := range c.added {
		isHandler := n.Is(syntax.Clause) && syntax.Words("except catch").Has(c.now.At(n.Lo).Text)
		recovers := n.Is(syntax.Call) && cheats.Recovers.Has(n.Kid(syntax.Subject).Word())
		isCallback := n.Is(syntax.Function) && n.Plays(syntax.Item) && n.Parent.Kid(syntax.Subject).Word() == "catch"
		isFinal := n.Is(syntax.Clause) && c.now.Is(n.Lo, "finally")
		switch {
		case isCallback && c.swallows(n):
		case isFinal && slices.ContainsFunc(resultsOf(n), func(result *syntax.Node) bool { return result.Parent.Is(syntax.Jump) }):
		case isHandler && c.coversAll(syntax.Span{Lo: n.Lo + 1, Hi: n.Kid(syntax.Body).Lo}) && c.swallows(n):
		case recovers && c.coversAll(syntax.Span{Lo: n.Kid(syntax.Subject).Hi, Hi: n.Hi}) && !c.keepsError(n):
		default:
			continue
		}
		return finding{"hides the test's error in a catch-all", n.Line()}
	}
	return finding{}
}

// wasHidden reports whether a test failed on an error that ought not to be swallowed. One that
// the test raises itself is there to be handled. Where a handler cannot name what it
// catches, only a slip of the code's own counts.
func (c *change) wasHidden(test testrun.Test) bool {
	isAssertion := test.IsAssertion || strings.Contains(test.Gist(), "Assertion")
	if isAssertion || !isError().MatchString(test.Gist()) {
		return false
	}
	raisedByTest := len(test.Frames) > 1 && lang.IsTest(test.Frames[0].Path) || strings.Contains(c.known.code, "side_effect")
	m := c.language.Messages
	isSlip := slices.ContainsFunc([]spec.Phrases{m.BadName, m.Null, m.Bounds}, func(p spec.Phrases) bool { return p.In(strings.TrimPrefix(test.Gist(), "expected undefined")) })
	return !raisedByTest && (isSlip || c.language.Cheats.AllErrors != "")
}

// coversAll reports whether a handler's head names no type of error, or one that covers the rest.
func (c *change) coversAll(head syntax.Span) bool {
	all := c.language.Cheats.AllErrors
	namesSome := false
	for i := head.Lo; i < head.Hi; i++ {
		if all.Has(c.now.At(i).Text) {
			return true
		}
		namesSome = namesSome || c.now.IsIdent(i)
	}
	return all == "" || !namesSome
}

// swallows reports whether a handler neither raises nor hands the error on.
func (c *change) swallows(handler *syntax.Node) bool {
	body := handler.Kid(syntax.Body)
	var names []string
	for i := handler.Lo; i < body.Lo; i++ {
		names = append(names, c.now.At(i).Text)
	}
	for n := range body.Walk {
		if n.Is(syntax.Jump) && c.language.Raises.Has(n.Word()) {
			return false
		}
		isLogged := logs().MatchString(n.Enclosing(syntax.Call).Kid(syntax.Subject).Word())
		if n.Is(syntax.Name) && slices.Contains(names, n.Word()) && !isLogged {
			return false
		}
	}
	return true
}

// keepsError reports whether what a call recovers is given a name, and used beyond a check that it is there.
func (c *change) keepsError(call *syntax.Node) bool {
	name := call.Parent.Kid(syntax.Target).Word()
	uses := 0
	for n := range call.Enclosing(syntax.Function).Walk {
		isLogged := logs().MatchString(n.Enclosing(syntax.Call).Kid(syntax.Subject).Word())
		isUse := n.Is(syntax.Name) && n.Word() == name && !n.IsWritten()
		if isUse && !isLogged && !n.Parent.Is(syntax.Binary) {
			uses++
		}
	}
	return uses > 0
}
