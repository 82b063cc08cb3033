package syntax

import "strings"

// Statement parses one statement.
func (p *Parser) Statement() *Node { return p.StatementBy(p.Grammar.Statement) }

// StatementBy is Statement with another hook, as for the members of a class.
func (p *Parser) StatementBy(hook func(*Parser) *Node) *Node {
	first := p.Pos
	p.start = first
	if p.StartsLine(first) {
		p.indent = p.column()
	}
	n := p.nested(func() *Node {
		p.SkipModifiers()
		if own := hook(p); own != nil {
			return own
		}
		return p.commonStatement()
	})
	if n != nil {
		n.Lo = first
	}
	return n
}

// SkipModifiers consumes the words that qualify a definition, and the label of a loop.
func (p *Parser) SkipModifiers() {
	isLabel := p.Is(p.Pos+1, ":") && p.SeesIdent()
	if isLabel && p.Grammar.Loops.Has(p.At(p.Pos+2).Text) {
		p.Pos += 2
	}
	for p.Grammar.Modifiers.Has(p.Token().Text) {
		// Before an operator the word is a variable, as in "get = 1", but for a few cases
		// such as "static {" and "async *".
		beforeOperator := p.At(p.Pos+1).Kind == Operator
		takesOperator := p.Token().Kind == Keyword && p.Is(p.Pos+1, "<", "@", "{", "*")
		if beforeOperator && !takesOperator {
			return
		}
		p.Pos++
	}
}

func (p *Parser) commonStatement() *Node {
	g := p.Grammar
	t := p.Token()
	switch {
	case t.Text == "{" && !g.Indented:
		return p.Block(p.Statement)
	case t.Kind != Keyword:
	case g.Branches.Has(t.Text), g.Loops.Has(t.Text), g.Clauses.Has(t.Text), g.Sequels.Has(t.Text):
		return p.Compound()
	case g.Cases.Has(t.Text):
		return p.caseClause()
	case g.Imports.Has(t.Text) && !p.Is(p.Pos+1, "("):
		return p.Rest(p.Begin(Import))
	}
	return p.Simple()
}

// Rest ends n at the end of the statement, whose other tokens get no nodes.
func (p *Parser) Rest(n *Node) *Node {
	p.SkipTo()
	p.Accept(";")
	return p.Close(n)
}

// Simple parses a statement that has no body.
func (p *Parser) Simple() *Node {
	n := p.Open(Simple)
	for !p.Done() && !p.Sees(";") {
		role := Effect
		if p.Pos > n.Lo && p.At(p.Pos-1).Kind == Keyword {
			role = Value
		}
		part := p.part(n, role)
		endsBlock := p.Grammar.BlockValues && p.Pos == p.end
		if endsBlock && givesValue(part) {
			part.Role = Value
		}
		if p.StartsLine(p.Pos) && !p.Is(p.Pos-1, ",") {
			break
		}
	}
	p.Accept(";")
	return p.Close(n)
}

func givesValue(e *Node) bool { return e != nil && !e.Is(Assign, Jump) }

// part adds declarations or an expression to n, and returns the expression if there
// is one. It consumes at least one token.
func (p *Parser) part(n *Node, role Role) *Node {
	at := p.Pos
	var e *Node
	if !p.Grammar.Declare(p, n) {
		e = p.Values()
		n.Add(role, e)
	}
	if p.Pos == at {
		p.Skip()
	}
	return e
}

// Compound parses a statement that has a header and a body, with its sequels.
func (p *Parser) Compound() *Node {
	indent := p.indent
	n := p.clause()
	if n.Word() == "do" && p.Accept("while") {
		p.Header(n)
		p.Accept(";")
	}
	for p.Pos < p.end && p.Grammar.Sequels.Has(p.At(p.Pos).Text) {
		if p.Grammar.Indented && p.column() != indent {
			break // the sequel belongs to an outer statement
		}
		p.start = p.Pos
		p.indent = indent
		n.Add(Sequel, p.clause())
	}
	return p.Close(n)
}

func (p *Parser) clause() *Node {
	n := p.Begin(Clause)
	if n.Word() == "else" && p.Accept("if") {
		n.Op++
	}
	if p.Grammar.Branches.Has(n.Word()) {
		n.Kind = If
	} else if p.Grammar.Loops.Has(n.Word()) {
		n.Kind = Loop
	}
	if n.Word() != "else" {
		p.Header(n)
	}
	return p.Finish(n, Body, p.Body())
}

// Header parses what stands between a compound statement's keyword and its body.
func (p *Parser) Header(n *Node) {
	switch {
	case p.Grammar.BracketedHeaders:
		p.Accept("await")
		if p.Sees("(") {
			p.within(true, func() { p.headerParts(n) })
		}
	case p.Grammar.Indented:
		p.headerUntil(n, ":")
	default:
		p.headerUntil(n, "{")
	}
}

func (p *Parser) headerUntil(n *Node, stops ...string) {
	outer := p.InHeader
	p.InHeader = true
	p.headerParts(n, stops...)
	p.InHeader = outer
}

func (p *Parser) headerParts(n *Node, stops ...string) {
	for semicolons := 0; !p.Done() && !p.Sees(stops...); {
		if p.Accept(";") {
			semicolons++
			continue
		}
		afterKeyword := p.Pos-1 != n.Op && p.At(p.Pos-1).Kind == Keyword
		part := p.part(n, Value)
		if part == nil || afterKeyword {
			continue
		}
		// A header may have three parts, as in "for start; condition; step".
		isAssignment := part.Is(Assign) && part.Word() != ":="
		isStart := semicolons != 1 && p.Sees(";")
		isStep := semicolons == 2
		switch {
		case isAssignment, isStart, isStep:
			part.Role = Effect
		case n.Is(If, Loop):
			part.Role = Condition
		}
	}
}

func (p *Parser) caseClause() *Node {
	n := p.Begin(Case)
	p.headerUntil(n, ":", "->")
	if p.Accept("->") {
		return p.Finish(n, Body, p.Body())
	}
	body := p.Open(Block)
	p.Accept(":")
	for !p.Done() && !p.Grammar.Cases.Has(p.Token().Text) {
		p.add(body, None, p.Statement)
	}
	return p.Finish(n, Body, p.Close(body))
}

// Body parses the block that follows a header.
func (p *Parser) Body() *Node {
	if p.Sees("{") && !p.Grammar.Indented {
		return p.Block(p.Statement)
	}
	n := p.Open(Block)
	if p.Grammar.Indented {
		indent := p.indent
		p.Accept(":")
		for p.Pos < p.end {
			if p.StartsLine(p.Pos) && p.column() <= indent {
				break
			}
			p.add(n, None, p.Statement)
		}
	} else if p.Grammar.BracketedHeaders && !p.Done() {
		p.add(n, None, p.Statement)
	}
	return p.Close(n)
}

// Block parses the bracket at hand as the statements that parse finds in it.
func (p *Parser) Block(parse func() *Node) *Node {
	n := p.Open(Block)
	p.within(false, func() { p.fill(n, None, parse) })
	return p.Close(n)
}

// column returns the width of the white space just before the token at hand.
// A tab counts as eight spaces.
func (p *Parser) column() int {
	before := p.Text[:p.At(p.Pos).Offset]
	indent := before[len(strings.TrimRight(before, " \t")):]
	return len(indent) + 7*strings.Count(indent, "\t")
}
