package syntax

import "slices"

// Named starts a definition with its keyword and, if it has one, its name.
func (p *Parser) Named(kind Kind) *Node {
	n := p.Begin(kind)
	p.Accept("*")
	if p.SeesIdent() {
		n.Add(Key, p.Leaf(Label))
	}
	return n
}

// Members parses the rest of a class, with hook for its statements.
func (p *Parser) Members(class *Node, hook func(*Parser) *Node) *Node {
	if p.Grammar.Indented {
		p.SkipTo(":")
		return p.Finish(class, Body, p.Body())
	}
	p.SkipTo("{")
	if p.Sees("{") {
		outer := p.ClassName
		p.ClassName = class.Kid(Key).Word()
		class.Add(Body, p.Block(func() *Node { return p.StatementBy(hook) }))
		p.ClassName = outer
	}
	return p.Close(class)
}

// Parameters adds what parse finds in a function's round brackets. It passes
// over type parameters.
func (p *Parser) Parameters(fn *Node, parse func() *Node) {
	p.Pos = p.SkipAngles(p.Pos)
	if p.Sees("[") {
		p.Skip()
	}
	if p.Sees("(") {
		p.Items(fn, Parameter, parse)
	}
}

// FunctionBody ends a function with its block, if it has one.
func (p *Parser) FunctionBody(fn *Node) *Node {
	if p.Grammar.Indented || p.Sees("{") {
		fn.Add(Body, p.Body())
	} else {
		p.Accept(";")
	}
	return p.Close(fn)
}

// LambdaBody ends a function with a block or an expression.
func (p *Parser) LambdaBody(fn *Node) *Node {
	if p.Sees("{") && !p.Grammar.Indented {
		return p.FunctionBody(fn)
	}
	return p.Finish(fn, Body, p.Expression())
}

// Type parses a type that ends before a comma, an "=" or one of the stops.
func (p *Parser) Type(stops ...string) *Node {
	n := p.Open(Type)
	p.SkipTo(append(stops, ",", "=")...)
	return p.Close(n)
}

// Variable parses a declaration of the form "pattern: type = value".
func (p *Parser) Variable() *Node { return p.VariableUntil() }

// VariableUntil is Variable for a pattern or type that also ends before the stops.
func (p *Parser) VariableUntil(stops ...string) *Node {
	n := p.Open(Declaration)
	p.Pattern(n, append(stops, ",", ":", "=")...)
	if !slices.Contains(stops, ":") && p.Accept(":") {
		n.Add(Annotation, p.Type(stops...))
	}
	return p.Initializer(n, p.Expression)
}

// Pattern consumes all before one of the stops, and adds the names that it binds.
func (p *Parser) Pattern(declaration *Node, stops ...string) {
	first := p.Pos
	p.SkipTo(stops...)
	for i := first; i < p.Pos; i++ {
		if !p.IsIdent(i) {
			continue
		}
		isQualifier := p.Is(i+1, ".", "::", "(", "[", "{", ":") && i+1 < p.Pos // as Some is in Some(x)
		isUse := p.Is(i-1, ".", "::", "=", "@")
		if !isQualifier && !isUse {
			name := p.Open(Binding)
			name.Span = Span{i, i + 1}
			name.Op = i
			declaration.Add(Target, name)
		}
	}
}

// Initializer ends a declaration with its value, or with the source of its loop.
func (p *Parser) Initializer(declaration *Node, parse func() *Node) *Node {
	at := p.Pos
	assigns := p.Accept("=", ":=")
	switch {
	case p.Grammar.Iterates.Has(p.Token().Text):
		p.Pos++
		declaration.Op = at
		declaration.Add(Source, parse())
	case assigns:
		declaration.Op = at
		declaration.Add(Value, parse())
	}
	return p.Close(declaration)
}
