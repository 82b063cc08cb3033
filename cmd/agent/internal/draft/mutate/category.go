package mutate

import (
	"strings"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

// categoryOfType guesses the category of a declared type.
func (s *source) categoryOfType(typ string) spec.Category {
	typ = bareType(typ)
	isArray := strings.HasPrefix(typ, "[") || strings.HasSuffix(typ, "[]")
	if isArray || strings.Contains(typ, "...") {
		return spec.Collection
	}
	name := strings.TrimRight(firstWord(typ), "0123456789")
	if category, listed := s.Types.Of(name); listed || name == "" {
		return category
	}
	return spec.Object
}

// bareType strips the reference mark from a type, and the words that qualify it.
func bareType(typ string) string {
	rest, reference := strings.CutPrefix(typ, "&")
	for reference {
		qualifier, after, found := strings.Cut(rest, " ")
		if !found || strings.ContainsAny(qualifier, "<[(") {
			break
		}
		rest = after
	}
	return rest
}

// categoryOf guesses the category of an expression from its form.
func (s *source) categoryOf(n *node) spec.Category {
	switch {
	case s.isTruth(n), s.isNegation(n):
		return spec.Boolean
	case s.isNumber(n), n.Is(syntax.Unary) && n.Word() == "-":
		return spec.Number
	case n.Is(syntax.Member) && s.Lengths.Has(n.Word()):
		return spec.Number
	case n.Is(syntax.Literal, syntax.Template) && s.At(n.Op).Kind == syntax.String:
		if s.Static && strings.HasSuffix(n.Word(), "'") { // a character
			return spec.Number
		}
		return spec.Text
	case n.Is(syntax.Unary, syntax.List) && n.Kid(syntax.Annotation) != nil:
		return s.categoryOfType(n.Kid(syntax.Annotation).Text())
	case n.Is(syntax.List) && n.Kid(syntax.Subject) == nil:
		return spec.Collection
	case isPrefixed(n), s.sliceMark(n) >= 0:
		return s.categoryOf(n.Kid(syntax.Subject))
	case n.Is(syntax.Binary):
		return s.categoryOfOperation(n)
	case n.Is(syntax.Conditional):
		return s.categoryOf(n.Kid(syntax.Value))
	case n.Is(syntax.Group) && len(n.Kids) == 1:
		return s.categoryOf(n.Kids[0])
	case callee(n) == "min", callee(n) == "max":
		return min(s.categoryOf(n.Kid(syntax.Item)), spec.Number)
	case n.Is(syntax.Call):
		return s.categoryOfResult(callee(n))
	}
	if v := s.variableOf(n); v != nil {
		return v.category
	}
	return spec.Unknown
}

func (s *source) categoryOfOperation(n *node) spec.Category {
	left, right := sides(n)
	switch f := s.operatorOf(n); {
	case hasOperator(n, ".. ..="):
		return spec.Iterator
	case f == comparison, f == logical && s.Static:
		return spec.Boolean
	case f == logical, n.Word() == "+":
		return max(s.categoryOf(left), s.categoryOf(right))
	case hasOperator(n, "* %") && !s.Static: // these also repeat a list, and fill in a text
		return max(s.categoryOf(left), spec.Number)
	}
	return spec.Number
}

// categoryOfResult guesses what the function of that name returns.
func (s *source) categoryOfResult(name string) spec.Category {
	if category, listed := s.Results.Of(name); listed {
		return category
	}
	const questions syntax.Words = "is has contains starts ends startswith endswith"
	if parts := nameParts(name); len(parts) > 0 && questions.Has(parts[0]) {
		return spec.Boolean
	}
	return s.categoryOfType(s.resultType(s.function(name)))
}

// demanded guesses the category of an expression from the code round it.
func (s *source) demanded(n *node) spec.Category {
	parent := n.Parent
	switch {
	case memberTaken(n) != nil:
		if category, listed := s.Owners.Of(parent.Word()); listed {
			return category
		}
		return spec.Object
	case n.IsCalled():
		return spec.Object
	case isContinued(n), n.Plays(syntax.Source), s.TakeLists.Has(passedTo(n)):
		return spec.Collection
	case n.Plays(syntax.Right) && parent.Word() == "in":
		return spec.Collection
	case hasOperator(parent, "++ -- -= *= - / // << >> < <= > >="), s.Counters.Has(passedTo(n)):
		return spec.Number
	case s.operatorOf(parent) >= comparison, hasOperator(parent, "+="):
		other := otherSide(n)
		// These operators also repeat a list, and fill in a text.
		multiplies := hasOperator(parent, "* %") && !other.Is(syntax.Literal, syntax.Template, syntax.List)
		if s.isNumber(other) || multiplies {
			return spec.Number
		}
	}
	return spec.Unknown
}

// otherSide returns the operand that n stands opposite to.
func otherSide(n *node) *node {
	if n.Plays(syntax.Left, syntax.Target) {
		return n.Sibling(1)
	}
	return n.Sibling(-1)
}

// misfit reports whether a collection stands where a number is needed, or the reverse.
func (s *source) misfit(n *node) bool {
	have, want := s.categoryOf(n), s.demanded(n)
	return min(have, want) == spec.Number && max(have, want) == spec.Collection
}

// compatibility weighs putting a value of one category where the other is.
func (s *source) compatibility(a, b spec.Category) float64 {
	switch {
	case a == spec.Unknown || b == spec.Unknown:
		return s.prior("fit.unknown")
	case a == b:
		return 1
	case min(a, b) >= spec.Text:
		return s.prior("fit.other-object")
	}
	return s.prior("fit.other")
}

// clash reports whether declared types rule out putting b where a is. It makes
// no guess for a language that has a type check of its own.
func (s *source) clash(a, b *variable) bool {
	if !s.Static || s.NewCheck != nil {
		return false
	}
	if !a.hasKnownType() || !b.hasKnownType() {
		return false
	}
	if a.category != b.category && min(a.category, b.category) < spec.Collection {
		return true
	}
	return s.Clash != nil && s.Clash(bareType(a.typ), bareType(b.typ), a.category)
}

// sizes returns the code that asks how much a variable holds.
func (s *source) sizes(v *variable) spec.Sizes {
	formats := s.Size
	if s.SizeOf != nil {
		formats = s.SizeOf(v.typ, v.category)
	}
	return spec.Sizes{
		Length: fill(formats.Length, v.name, ""),
		Empty:  fill(formats.Empty, v.name, ""),
		Filled: fill(formats.Filled, v.name, ""),
	}
}

func (v *variable) hasKnownType() bool {
	if v == nil {
		return false
	}
	return v.typ != "" && v.category != spec.Unknown
}

// hasSize reports whether a variable is known to hold text or items.
func (v *variable) hasSize() bool { return v.category == spec.Text || v.category == spec.Collection }
