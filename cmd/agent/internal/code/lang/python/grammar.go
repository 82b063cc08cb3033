package python

import "countersign/cmd/agent/internal/code/syntax"

func grammar() syntax.Grammar {
	return syntax.Grammar{
		Keywords: "False None True and as assert async await break class continue def del elif else except " +
			"finally for from global if import in is lambda nonlocal not or pass raise return try while with yield",
		Constants: "False None True ...",
		Signs:     "**= //= >>= <<= ... == != <= >= += -= *= /= %= &= |= ^= @= := -> ** // << >>",
		Token:     token,

		Indented: true,
		Tuples:   true,

		Modifiers: "async",
		Imports:   "import from",
		Branches:  "if elif",
		Loops:     "for while",
		Clauses:   "try with",
		Sequels:   "elif else except finally",
		Jumps:     "return raise break continue",

		Binary:    []syntax.Words{"or", "and", "< <= > >= == != not in is not", "|", "^", "&", "<< >>", "+ -", "* / // % @", "**"},
		Prefixes:  "- + ~ * ** await",
		Selectors: ".",
		Iterates:  "in",

		Statement: statement,
		Declare:   declare,
		Operand:   operand,
		Suffix:    suffix,
		Infix:     conditional,
		Item:      item,
	}
}

func statement(p *syntax.Parser) *syntax.Node {
	switch {
	case p.Sees("def"):
		fn := p.Named(syntax.Function)
		p.Parameters(fn, p.Variable)
		if p.Accept("->") {
			fn.Add(syntax.Result, p.Type(":"))
		}
		return p.FunctionBody(fn)
	case p.Sees("class"):
		return p.Members(p.Named(syntax.Class), statement)
	case p.Sees("@"):
		return p.Finish(p.Begin(syntax.Attribute), syntax.Subject, p.Expression())
	case p.Sees("global", "nonlocal"):
		return p.Rest(p.Begin(syntax.Simple))
	case p.Sees("match", "case") && opensBlock(p):
		return p.Compound()
	}
	return nil
}

// opensBlock tells the soft keyword at hand from a variable of its name.
func opensBlock(p *syntax.Parser) bool {
	colon := p.Find(p.Pos, ":", "=")
	if !p.Is(colon, ":") || p.Is(p.Pos+1, ".") {
		return false
	}
	hasSubject := colon > p.Pos+1
	subjectEnd := p.Next(p.Pos+1) - 1
	return hasSubject && p.At(colon).Line == p.At(subjectEnd).Line
}

func declare(p *syntax.Parser, into *syntax.Node) bool {
	switch {
	case p.Is(p.Pos-1, "for"):
		n := p.Open(syntax.Declaration)
		p.Pattern(n, "in")
		into.Add(syntax.None, p.Initializer(n, p.Values))
	case p.Accept("as"):
		into.Add(syntax.None, p.VariableUntil(":"))
	case p.Pos == into.Lo && seesAnnotatedName(p):
		into.Add(syntax.None, p.Variable())
	default:
		return false
	}
	return true
}

func seesAnnotatedName(p *syntax.Parser) bool { return p.Is(p.Pos+1, ":") && p.SeesIdent() }

func operand(p *syntax.Parser) *syntax.Node {
	switch {
	case p.Sees("not"):
		return p.Finish(p.Begin(syntax.Unary), syntax.Subject, p.Binary(p.Grammar.Precedence("and")))
	case p.Sees("lambda"):
		fn := p.Begin(syntax.Function)
		for more := true; more; more = p.Accept(",") {
			fn.Add(syntax.Parameter, p.VariableUntil(":"))
		}
		p.Accept(":")
		return p.LambdaBody(fn)
	}
	return nil
}

// suffix passes over the type in "self.size: int = 0".
func suffix(p *syntax.Parser, left *syntax.Node) *syntax.Node {
	if p.Bracketed || p.InHeader {
		return nil
	}
	startsStatement := left.Is(syntax.Member) && p.StartsLine(left.Lo)
	if startsStatement && p.Accept(":") {
		p.SkipTo("=")
		return left
	}
	return nil
}

func conditional(p *syntax.Parser, first *syntax.Node) *syntax.Node {
	if !p.Sees("if") || !p.Is(p.Find(p.Pos+1, "else", "if", "for", ":"), "else") {
		return nil
	}
	n := p.Follow(syntax.Conditional, syntax.Value, first)
	n.Add(syntax.Condition, p.Binary(0))
	p.Accept("else")
	return p.Finish(n, syntax.Value, p.Expression())
}

// item parses a keyword argument, or a clause of a comprehension.
func item(p *syntax.Parser) *syntax.Node {
	switch {
	case p.Sees("for"):
		loop := p.Begin(syntax.Loop)
		declare(p, loop)
		return p.Close(loop)
	case p.Sees("if"):
		return p.Finish(p.Begin(syntax.If), syntax.Condition, p.Binary(0))
	case p.SeesIdent() && p.Is(p.Pos+1, "="):
		n := p.Follow(syntax.Pair, syntax.Key, p.Leaf(syntax.Label))
		return p.Finish(n, syntax.Value, p.Expression())
	}
	return nil
}
