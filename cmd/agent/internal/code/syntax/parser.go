package syntax

// maxDepth bounds nesting, and the length of a chain of operators or calls.
// What lies deeper is left as plain tokens.
const maxDepth = 200

// A Parser builds the tree in one pass. Its methods that return a node return
// nil if they consume nothing.
type Parser struct {
	*File
	Pos       int    // the token at hand
	Bracketed bool   // line breaks mean nothing here
	InHeader  bool   // a brace here opens a body
	ClassName string // of the innermost class

	end    int    // the token that closes the innermost bracket
	start  int    // the first token of the statement at hand
	indent int    // the width of that statement's indentation
	depth  int    // how many calls of nested are under way
	spare  []Node // allocated, and not yet used
}

// Done reports whether the bracket, or the line of an indented language, is used up.
func (p *Parser) Done() bool {
	switch {
	case p.Pos >= p.end:
		return true
	case !p.Grammar.Indented, p.Bracketed:
		return false
	}
	return p.Pos > p.start && p.StartsLine(p.Pos)
}

// Token returns the token at hand, or the zero Token when Done.
func (p *Parser) Token() Token {
	if p.Done() {
		return Token{}
	}
	return p.tokens[p.Pos]
}

// Sees reports whether the token at hand is one of the texts.
func (p *Parser) Sees(texts ...string) bool { return p.Is(p.Pos, texts...) && !p.Done() }

// SeesIdent reports whether the token at hand is a name that is not a keyword.
func (p *Parser) SeesIdent() bool { return p.IsIdent(p.Pos) && !p.Done() }

// SeesPair reports whether the token at hand is first, and the next one is second.
func (p *Parser) SeesPair(first, second string) bool { return p.Sees(first) && p.Is(p.Pos+1, second) }

// Accept consumes the token at hand if it is one of the texts.
func (p *Parser) Accept(texts ...string) bool {
	seen := p.Sees(texts...)
	if seen {
		p.Pos++
	}
	return seen
}

// Skip consumes the token at hand and all that it encloses.
func (p *Parser) Skip() { p.Pos = min(p.Next(p.Pos), p.end) }

// SkipTo consumes all before one of the stops, or before the end of the statement.
func (p *Parser) SkipTo(stops ...string) {
	for !p.Done() && !p.Sees(";") {
		before := p.At(p.Pos - 1).Text
		inType := p.Sees("{") && p.Grammar.TypeBraces.Has(before)
		if p.Sees(stops...) && !inType {
			return
		}
		onNewLine := p.lineEnded() && p.Pos > p.start
		if onNewLine && !p.Grammar.Joiners.Has(before) {
			return
		}
		p.Pos = max(p.Next(p.Pos), p.SkipAngles(p.Pos))
	}
}

// lineEnded reports whether a line break before the token at hand ends the statement.
func (p *Parser) lineEnded() bool {
	if !p.Grammar.LinesEnd || p.Bracketed {
		return false
	}
	return p.StartsLine(p.Pos) && !p.Grammar.Joiners.Has(p.Token().Text)
}

// Open starts a node at the token at hand.
func (p *Parser) Open(kind Kind) *Node {
	if len(p.spare) == 0 { // nodes are allocated in batches, for speed
		p.spare = make([]Node, min(p.Len()+1, 256))
	}
	n := &p.spare[0]
	p.spare = p.spare[1:]
	n.Kind = kind
	n.Lo, n.Op = p.Pos, p.Pos
	n.file = p.File
	return n
}

// Wrap starts a node whose first kid is parsed already.
func (p *Parser) Wrap(kind Kind, role Role, first *Node) *Node {
	n := p.Open(kind)
	n.Lo = first.Lo
	n.Add(role, first)
	return n
}

// Follow is Wrap at an operator, which it consumes.
func (p *Parser) Follow(kind Kind, role Role, first *Node) *Node {
	n := p.Wrap(kind, role, first)
	p.Pos++
	return n
}

// Close ends a node before the token at hand.
func (p *Parser) Close(n *Node) *Node {
	n.Hi = p.Pos
	if n.Size() == 0 {
		return nil
	}
	n.Op = min(n.Op, n.Hi-1)
	return n
}

// Leaf makes a node of the token at hand.
func (p *Parser) Leaf(kind Kind) *Node {
	n := p.Open(kind)
	if !p.Done() {
		p.Skip()
	}
	return p.Close(n)
}

// Until makes a node of the tokens before end.
func (p *Parser) Until(kind Kind, end int) *Node {
	n := p.Open(kind)
	for p.Pos < end && !p.Done() {
		p.Skip()
	}
	return p.Close(n)
}

// Begin starts a node, and consumes its first token.
func (p *Parser) Begin(kind Kind) *Node {
	n := p.Open(kind)
	p.Skip()
	return n
}

// Finish adds the last kid to a node, and ends it.
func (p *Parser) Finish(n *Node, role Role, last *Node) *Node {
	n.Add(role, last)
	return p.Close(n)
}

// fill adds to n all that parse finds in the rest of the bracket.
func (p *Parser) fill(n *Node, role Role, parse func() *Node) {
	for p.Pos < p.end {
		p.add(n, role, parse)
	}
}

// add adds to n what parse finds. It always consumes a token, so that a loop round it ends.
func (p *Parser) add(n *Node, role Role, parse func() *Node) {
	at := p.Pos
	if !p.Is(at, ",", ";") {
		n.Add(role, parse())
	}
	if p.Pos == at {
		p.Skip()
	}
}

// within runs parse on the inside of the bracket at hand. A block that is never
// closed runs as far as it can.
func (p *Parser) within(bracketed bool, parse func()) {
	outerEnd := p.end
	outerBracketed := p.Bracketed
	outerHeader := p.InHeader
	if closer := p.Partner(p.Pos); closer > p.Pos {
		p.end = closer
	} else if bracketed {
		p.Pos++
		return
	}
	p.Pos++
	p.Bracketed = bracketed
	p.InHeader = false
	parse()
	p.Pos = min(p.end+1, outerEnd)
	p.end = outerEnd
	p.Bracketed = outerBracketed
	p.InHeader = outerHeader
}

// Items adds to n what parse finds in the bracket at hand.
func (p *Parser) Items(n *Node, role Role, parse func() *Node) {
	p.within(true, func() { p.fill(n, role, parse) })
}

// nested runs parse one level deeper. At maxDepth it parses nothing.
func (p *Parser) nested(parse func() *Node) *Node {
	if p.depth >= maxDepth {
		return nil
	}
	p.depth++
	n := parse()
	p.depth--
	return n
}
