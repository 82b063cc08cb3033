package syntax

import "strings"

// Expression parses one expression, which may be an assignment.
func (p *Parser) Expression() *Node {
	return p.nested(func() *Node { return p.assignment(p.value(), p.Expression) })
}

// Values is Expression where a language may list several without brackets.
func (p *Parser) Values() *Node {
	if !p.Grammar.Tuples || p.Bracketed {
		return p.Expression()
	}
	return p.nested(func() *Node { return p.assignment(p.tuple(), p.Values) })
}

func (p *Parser) tuple() *Node {
	first := p.value()
	if first == nil || !p.Sees(",") {
		return first
	}
	n := p.Wrap(Tuple, Item, first)
	for p.Accept(",") {
		n.Add(Item, p.value())
	}
	return p.Close(n)
}

func (p *Parser) assignment(target *Node, parse func() *Node) *Node {
	if target == nil || !p.seesAssignment() {
		return target
	}
	n := p.Follow(Assign, Target, target)
	return p.Finish(n, Value, parse())
}

// seesAssignment reports whether the token at hand is a sign such as "=" or "+=".
// A comparison ends with "=" too, but is a binary operator.
func (p *Parser) seesAssignment() bool {
	t := p.Token()
	endsWithEquals := t.Kind == Operator && strings.HasSuffix(t.Text, "=")
	return endsWithEquals && p.Grammar.Precedence(t.Text) == 0
}

// value parses an expression that is not an assignment.
func (p *Parser) value() *Node {
	n := p.Binary(0)
	if n == nil || p.Grammar.Infix == nil {
		return n
	}
	if !p.lineEnded() {
		if whole := p.Grammar.Infix(p, n); whole != nil {
			return whole
		}
	}
	return n
}

// Ternary is the Infix hook for "condition ? one : other".
func Ternary(p *Parser, condition *Node) *Node {
	if !p.Sees("?") {
		return nil
	}
	n := p.Follow(Conditional, Condition, condition)
	n.Add(Value, p.Expression())
	p.Accept(":")
	return p.Finish(n, Value, p.Expression())
}

// Binary parses an expression whose operators all have a precedence above floor.
func (p *Parser) Binary(floor int) *Node {
	left := p.Operand()
	for left.canGrow() && !p.Done() {
		// These common signs are no operators, and this test is quicker than Precedence.
		if p.Sees(",", ";", "=", ":", "{") || p.lineEnded() {
			break
		}
		level := p.Grammar.Precedence(p.Token().Text)
		if level <= floor {
			break
		}
		n := p.Follow(Binary, Left, left)
		left = p.Finish(n, Right, p.nested(func() *Node { return p.Binary(level) }))
	}
	return left
}

// canGrow reports whether n may become the first kid of a longer expression.
func (n *Node) canGrow() bool { return n != nil && n.height < maxDepth }

// Operand parses what an operator applies to, with its prefixes and suffixes.
func (p *Parser) Operand() *Node {
	return p.nested(func() *Node {
		n := p.primary()
		for n.canGrow() {
			if p.Done() || p.lineEnded() {
				break
			}
			longer := p.suffix(n)
			if longer == nil {
				break
			}
			n = longer
		}
		return n
	})
}

// primary parses an operand without its suffixes.
func (p *Parser) primary() *Node {
	if p.Done() {
		return nil
	}
	g := p.Grammar
	if own := g.Operand(p); own != nil {
		return own
	}
	switch t := p.Token(); {
	case t.Kind == Ident:
		return p.Leaf(Name)
	case followsHole(t):
	case t.Kind == String && p.Partner(p.Pos) > p.Pos:
		return p.template()
	case t.Kind == String, t.Kind == Number, g.Constants.Has(t.Text):
		return p.Leaf(Literal)
	case t.Text == "(":
		return p.Bracket(p.Open(Group))
	case t.Text == "[", t.Text == "{" && !p.braceOpensBody():
		return p.Bracket(p.Open(List))
	case g.Prefixes.Has(t.Text):
		return p.Finish(p.Begin(Unary), Subject, p.Operand())
	case g.Jumps.Has(t.Text):
		n := p.Begin(Jump)
		if !p.StartsLine(p.Pos) {
			n.Add(Value, p.Values())
		}
		return p.Close(n)
	}
	return nil
}

func (p *Parser) braceOpensBody() bool { return p.InHeader && !p.Grammar.Indented }

func (p *Parser) template() *Node {
	n := p.Open(Template)
	p.Items(n, Value, p.Expression)
	return p.Close(n)
}

// followsHole reports whether t is the piece of a string that comes after code in it.
func followsHole(t Token) bool { return t.Kind == String && strings.IndexByte("}:!", t.Text[0]) >= 0 }

// suffix parses one call, index, member or postfix operator after left.
func (p *Parser) suffix(left *Node) *Node {
	g := p.Grammar
	if own := g.Suffix(p, left); own != nil {
		return own
	}
	switch t := p.Token(); {
	case t.Kind == String && !followsHole(t): // two strings side by side, or a string with a tag
		return p.Finish(p.Wrap(Template, Subject, left), Subject, p.primary())
	case t.Kind != Operator:
	case t.Text == "(":
		return p.Bracket(p.Wrap(Call, Subject, left))
	case t.Text == "[":
		return p.Bracket(p.Wrap(Index, Subject, left))
	case g.Selectors.Has(t.Text):
		p.Pos++
		n := p.Wrap(Member, Subject, left)
		kind := p.Token().Kind
		isName := kind == Ident || kind == Number
		isKeywordAsName := kind == Keyword && p.Joined(p.Pos)
		if isName || isKeywordAsName {
			p.Pos++
		}
		return p.Close(n)
	case g.Postfixes.Has(t.Text):
		return p.Close(p.Follow(Unary, Subject, left))
	}
	return nil
}

// Bracket ends n with the items of the bracket at hand.
func (p *Parser) Bracket(n *Node) *Node {
	n.Op = p.Pos
	pairs := p.Sees("{")
	p.Items(n, Item, func() *Node { return p.item(pairs) })
	return p.Close(n)
}

func (p *Parser) item(pairs bool) *Node {
	if p.Grammar.Item != nil {
		if own := p.Grammar.Item(p); own != nil {
			return own
		}
	}
	var key *Node
	if pairs && p.seesBareKey() {
		key = p.Leaf(Label)
	} else {
		key = p.Expression()
	}
	isPair := pairs && p.Sees(":")
	if key == nil || !isPair {
		return key
	}
	n := p.Follow(Pair, Key, key)
	return p.Finish(n, Value, p.Expression())
}

// seesBareKey reports whether the token at hand is the name in {name: value}, in a
// language where that is not a variable.
func (p *Parser) seesBareKey() bool {
	if !p.Grammar.BareKeys || !p.Is(p.Pos+1, ":") {
		return false
	}
	kind := p.Token().Kind
	return kind != Number && kind != String
}
