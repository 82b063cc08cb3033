package mutate

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/syntax"
)

// An operatorKind is a group of binary operators that serve one purpose.
type operatorKind uint8

const (
	noOperator operatorKind = iota
	interval
	logical
	comparison
	bitwise
	sum
	product
)

func (s *source) operatorOf(n *node) operatorKind {
	if !n.Is(syntax.Binary) || n.Kid(syntax.Right) == nil {
		return noOperator
	}
	switch op := n.Word(); op {
	case "..", "..=":
		return interval
	case s.And, s.Or, "??":
		return logical
	case "&", "|", "^", "&^", "<<", ">>", ">>>":
		return bitwise
	case "+", "-":
		return sum
	case "*", "/", "//", "%", "**", "@":
		return product
	case "<", "<=", ">", ">=", "==", "!=", "===", "!==":
		return comparison
	}
	if s.isWordOperator(n) {
		return comparison
	}
	return noOperator
}

func sides(binary *node) (left, right *node) {
	return binary.Kid(syntax.Left), binary.Kid(syntax.Right)
}

// hasOperator reports whether n is an operation with one of the operators.
func hasOperator(n *node, ops syntax.Words) bool {
	return n.Is(syntax.Unary, syntax.Binary, syntax.Assign) && ops.Has(n.Word())
}

// isWordOperator reports whether n has an operator that is spelled in letters.
func (s *source) isWordOperator(n *node) bool { return s.At(n.Op).Kind == syntax.Keyword }

func (s *source) isNumber(n *node) bool {
	return n.Is(syntax.Literal) && s.At(n.Op).Kind == syntax.Number
}

func (s *source) isTruth(n *node) bool {
	spellsTruth := n.Word() == s.True || n.Word() == s.False
	return n.Is(syntax.Literal, syntax.Name) && spellsTruth
}

func (s *source) isNegation(n *node) bool {
	return isPrefixed(n) && n.Word() == strings.TrimSpace(s.Not)
}

// isValue reports whether n is a whole expression that is read, such as an
// argument, an index or what is assigned.
func isValue(n *node) bool {
	whole := n.Plays(syntax.Item, syntax.Value, syntax.Source, syntax.Body, syntax.Condition)
	if !whole || !n.IsExpression() {
		return false
	}
	holdsSeveral := n.Is(syntax.Pair, syntax.Tuple, syntax.Assign) || isSpread(n)
	return !holdsSeveral && !n.IsWritten()
}

// isPrefixed reports whether n is an operator before its operand.
func isPrefixed(n *node) bool { return n.Is(syntax.Unary) && n.Op == n.Lo }

func isOneLine(n *node) bool { return n.Line() == n.EndLine() }

func isSpread(n *node) bool { return n.Is(syntax.Unary) && hasOperator(n, "** ...") }

// isPrimary reports whether n has no operator outside brackets.
func isPrimary(n *node) bool {
	return n.Is(syntax.Name, syntax.Literal, syntax.Template, syntax.Member, syntax.Call, syntax.Index, syntax.Group, syntax.List)
}

// isTerm reports whether n is a name or a literal with all its members, indexes and calls.
func isTerm(n *node) bool { return isPrimary(n) && !isContinued(n) }

func isContinued(n *node) bool { return n.Plays(syntax.Subject) && isPrimary(n.Parent) }

// termOf returns the whole term that n starts.
func termOf(n *node) *node {
	for isContinued(n) {
		n = n.Parent
	}
	return n
}

// baseOf returns the name or literal that a term starts with.
func baseOf(n *node) *node {
	for isPrimary(n) && n.Kid(syntax.Subject) != nil {
		n = n.Kid(syntax.Subject)
	}
	return n
}

// isNamed reports whether a term starts with a name.
func (s *source) isNamed(n *node) bool {
	base := baseOf(n)
	isReceiver := base.Is(syntax.Literal) && s.Receivers.Has(base.Word())
	return base.Is(syntax.Name) || isReceiver
}

// memberTaken returns the member that is taken from n, or nil.
func memberTaken(n *node) *node {
	if n.Plays(syntax.Subject) && n.Parent.Is(syntax.Member) {
		return n.Parent
	}
	return nil
}

// callee returns the name of the function that n calls, or "".
func callee(n *node) string {
	if !n.Is(syntax.Call) {
		return ""
	}
	return n.Kid(syntax.Subject).Word()
}

func isComprehension(n *node) bool {
	return slices.ContainsFunc(n.Kids, func(kid *node) bool { return kid.Is(syntax.Loop) })
}

// passedTo returns the name of the function that n is an argument of, or "".
func passedTo(n *node) string {
	if !n.Plays(syntax.Item) {
		return ""
	}
	return callee(n.Parent)
}

// bracketOf returns the node whose brackets are the innermost round n, or nil.
func bracketOf(n *node) *node {
	endsClimb := func(n *node) bool { return n.Plays(syntax.Item) || n.IsStatement() }
	for n != nil && !endsClimb(n) {
		n = n.Parent
	}
	if n == nil {
		return nil
	}
	return n.Parent
}

// sliceMark returns the token between the bounds of a slice, or -1.
func (s *source) sliceMark(n *node) int {
	closedIndex := n.Is(syntax.Index) && s.Partner(n.Op) != n.Op
	if !closedIndex || n.Kid(syntax.Item).Is(syntax.Conditional) {
		return -1
	}
	return s.Find(n.Op+1, ":", "..")
}

// isAssigned reports whether n is what an "=" gives to a name.
func isAssigned(n *node) bool {
	isRightSide := n.Plays(syntax.Value) && n.Parent.Is(syntax.Assign, syntax.Declaration)
	return isRightSide && syntax.Words("= :=").Has(n.Parent.Word())
}

// isReturned reports whether n is the result of a function or a block.
func (s *source) isReturned(n *node) bool {
	if !n.Plays(syntax.Value) {
		return false
	}
	return n.Parent.Word() == "return" || s.givesValue(n.Parent)
}

// givesValue reports whether a statement is the last expression of a block that gives one.
func (s *source) givesValue(st *node) bool {
	if !s.File.Grammar.BlockValues || !st.Is(syntax.Simple) {
		return false
	}
	return !s.Is(st.Hi-1, ";") && st.Sibling(1) == nil
}

// jumpOf returns the keyword with which a statement leaves, or "".
func jumpOf(st *node) string {
	if jump := st.Kid(syntax.Effect); jump.Is(syntax.Jump) {
		return jump.Word()
	}
	return ""
}

func inLoop(n *node) bool { return n.Enclosing(syntax.Loop, syntax.Function).Is(syntax.Loop) }

// standsAlone reports whether a statement has no body, and has its lines to itself.
func (s *source) standsAlone(st *node) bool {
	if !st.Is(syntax.Simple) || !s.StartsLine(st.Lo) {
		return false
	}
	endsLine := s.StartsLine(st.Hi) || st.Hi == s.Len()
	doesNothing := st.IsBareString() || st.Word() == s.Pass
	if !endsLine || doesNothing {
		return false
	}
	return !isSoleBody(st)
}

// isSoleBody reports whether a statement is a body that has no braces.
func isSoleBody(st *node) bool { return st.Parent.Span == st.Span && st.Parent.Parent != nil }

// mentions reports whether a name occurs in n.
func mentions(n *node, name string) bool {
	for part := range n.Walk {
		if part.Is(syntax.Name, syntax.Member) && part.Word() == name {
			return true
		}
	}
	return false
}
