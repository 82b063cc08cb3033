package golang

import "countersign/cmd/agent/internal/code/syntax"

func grammar() syntax.Grammar {
	return syntax.Grammar{
		Keywords: "break case chan const continue default defer else fallthrough false for func go goto if import " +
			"interface map nil package range return select struct switch true type var",
		Constants: "false nil true",
		Signs:     "<<= >>= &^= ... == != <= >= += -= *= /= %= &= |= ^= := && || <- ++ -- << >> &^",
		Token:     nextToken,

		LinesEnd: true,
		Tuples:   true,
		BareKeys: true,

		Imports:  "package",
		Branches: "if",
		Loops:    "for",
		Clauses:  "switch select",
		Sequels:  "else",
		Cases:    "case default",
		Jumps:    "return break continue goto",

		Binary:     []syntax.Words{"<-", "||", "&&", "== != < <= > >=", "+ - | ^", "* / % << >> & &^"},
		Prefixes:   "- + ! ^ * & <-",
		Postfixes:  "++ -- ...",
		Selectors:  ".",
		Iterates:   "range",
		TypeBraces: "struct interface",

		Statement: statement,
		Declare:   declare,
		Operand:   operand,
		Suffix:    suffix,
		// A closure counts as part of the function round it.
		TakesName: func(n *syntax.Node) bool {
			return n.Parent.Is(syntax.Declaration) && n.Enclosing(syntax.Function) == nil
		},
	}
}

func nextToken(l *syntax.Lexer) syntax.TokenKind {
	if !l.Sees("`") {
		return l.CommentOrQuote()
	}
	l.Skip(1)
	l.SkipPast("`")
	return syntax.String
}

func statement(p *syntax.Parser) *syntax.Node {
	switch {
	case p.Sees("func") && hasName(p):
		fn := p.Begin(syntax.Function)
		if p.Sees("(") {
			p.Items(fn, syntax.Receiver, func() *syntax.Node { return parameter(p) })
		}
		fn.Add(syntax.Key, p.Leaf(syntax.Label))
		return signatureAndBody(p, fn)
	case p.Sees("import"):
		return group(p, p.Begin(syntax.Import), func() *syntax.Node { return p.Rest(p.Begin(syntax.Import)) })
	case p.Sees("type"):
		return group(p, p.Begin(syntax.Simple), func() *syntax.Node { return typeDefinition(p) })
	case p.Sees("var", "const"):
		return group(p, p.Begin(syntax.Simple), func() *syntax.Node { return variables(p) })
	}
	return nil
}

// hasName tells the "func" of a function or a method from that of a closure.
func hasName(p *syntax.Parser) bool {
	if !p.Is(p.Pos+1, "(") {
		return true
	}
	afterReceiver := p.Next(p.Pos + 1)
	return p.IsIdent(afterReceiver) && p.Is(afterReceiver+1, "(")
}

// group ends n with one entry, or with all that are in its round brackets.
func group(p *syntax.Parser, n *syntax.Node, entry func() *syntax.Node) *syntax.Node {
	if !p.Sees("(") {
		return p.Finish(n, syntax.None, entry())
	}
	n.Op = p.Pos
	p.Items(n, syntax.None, func() *syntax.Node {
		p.Bracketed = false
		return p.StatementBy(func(*syntax.Parser) *syntax.Node { return entry() })
	})
	return p.Close(n)
}

func typeDefinition(p *syntax.Parser) *syntax.Node {
	n := p.Open(syntax.Class)
	n.Add(syntax.Key, p.Leaf(syntax.Label))
	return p.Rest(n)
}

// names starts a declaration with a list of names.
func names(p *syntax.Parser) *syntax.Node {
	n := p.Open(syntax.Declaration)
	for more := true; more && p.SeesIdent(); more = p.Accept(",") {
		n.Add(syntax.Target, p.Leaf(syntax.Binding))
	}
	return n
}

func variables(p *syntax.Parser) *syntax.Node {
	n := names(p)
	n.Add(syntax.Annotation, p.Type())
	return p.Initializer(n, p.Values)
}

// parameter parses names that share a type, or types that have no names.
func parameter(p *syntax.Parser) *syntax.Node {
	n := names(p)
	if namesAreTypes(p) {
		n.Kids = nil
		p.SkipTo(",")
		typ := p.Open(syntax.Type)
		typ.Lo, typ.Op = n.Lo, n.Lo
		return p.Finish(n, syntax.Annotation, p.Close(typ))
	}
	return p.Finish(n, syntax.Annotation, p.Type())
}

// namesAreTypes reports whether the names that were just read are types, as in
// "(int, error)", "(io.Reader)" and "(List[T])".
func namesAreTypes(p *syntax.Parser) bool {
	noTypeFollows := p.Done() || p.Is(p.Pos-1, ",")
	hasTypeArguments := p.Sees("[") && p.Joined(p.Pos)
	typeGoesOn := p.Sees(".") || hasTypeArguments
	return noTypeFollows || typeGoesOn
}

func signatureAndBody(p *syntax.Parser, fn *syntax.Node) *syntax.Node {
	each := func() *syntax.Node { return parameter(p) }
	p.Parameters(fn, each)
	if p.Sees("(") {
		results := p.Open(syntax.Type)
		p.Items(results, syntax.None, each)
		fn.Add(syntax.Result, p.Close(results))
	} else {
		fn.Add(syntax.Result, p.Type("{"))
	}
	return p.FunctionBody(fn)
}

func declare(p *syntax.Parser, into *syntax.Node) bool {
	const mostNames = 16
	end := p.Pos + 1
	for p.Is(end, ",") && end < p.Pos+2*mostNames {
		end += 2
	}
	if !p.Is(end, ":=") {
		return false
	}
	into.Add(syntax.None, p.Initializer(names(p), p.Values))
	return true
}

func operand(p *syntax.Parser) *syntax.Node {
	switch {
	case p.Sees("func"):
		return signatureAndBody(p, p.Begin(syntax.Function))
	case p.Sees("[", "map", "chan", "struct", "interface"):
		return p.Type("{", "(", ":")
	}
	return nil
}

func suffix(p *syntax.Parser, left *syntax.Node) *syntax.Node {
	switch {
	case p.Sees(".") && p.Is(p.Pos+1, "("):
		n := p.Follow(syntax.Unary, syntax.Subject, left)
		return p.Finish(n, syntax.Annotation, p.Leaf(syntax.Type))
	case p.Sees("{") && isTypeOfLiteral(p, left):
		left.Kind = syntax.Type
		left.Kids = nil
		return p.Bracket(p.Wrap(syntax.List, syntax.Annotation, left))
	}
	return nil
}

// isTypeOfLiteral reports whether the brace after left opens a composite literal. In
// the header of an "if" or a "for", a brace after a name opens the body.
func isTypeOfLiteral(p *syntax.Parser, left *syntax.Node) bool {
	if left.Is(syntax.Type) {
		return true
	}
	return !p.InHeader && left.Is(syntax.Name, syntax.Member, syntax.Index)
}
