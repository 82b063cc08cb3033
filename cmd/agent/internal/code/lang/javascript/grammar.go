package javascript

import "countersign/cmd/agent/internal/code/syntax"

const constants syntax.Words = "false null super this true undefined"

func grammar() syntax.Grammar {
	return syntax.Grammar{
		Keywords: constants + " async await break case catch class const continue debugger default delete do else export " +
			"extends finally for function if import in instanceof let new return static switch throw try typeof var void while with yield",
		Constants: constants,
		Signs:     ">>>= === !== **= <<= >>= >>> &&= ||= ??= ... == != <= >= += -= *= /= %= &= |= ^= && || ?? ?. ++ -- << >> ** =>",
		NameSigns: "$",
		Token:     token,
		Markup:    markup,

		BracketedHeaders: true,
		LinesEnd:         true,
		Joiners:          ". ?. ? : , { = => + - / % && || ?? | & ^ == != === !== < <= >= extends implements from in instanceof",
		BareKeys:         true,

		Modifiers: "async static get set declare abstract readonly override public private protected",
		Imports:   "import",
		Branches:  "if",
		Loops:     "for while do",
		Clauses:   "switch try with",
		Sequels:   "else catch finally",
		Cases:     "case default",
		Jumps:     "return throw break continue",

		Binary: []syntax.Words{
			"|| ??", "&&", "|", "^", "&", "== != === !==", "< <= > >= in instanceof", "<< >> >>>", "+ -", "* / %", "**",
		},
		Prefixes:   "- + ! ~ ++ -- new await typeof void delete",
		Postfixes:  "++ -- !",
		Selectors:  ". ?.",
		Iterates:   "in of",
		TypeBraces: ": | & is =>",

		Statement: statement,
		Declare:   declare,
		Operand:   operand,
		Suffix:    suffix,
		Infix:     syntax.Ternary,
		Item:      objectMethod,
		TakesName: func(*syntax.Node) bool { return true },
	}
}

func statement(p *syntax.Parser) *syntax.Node {
	if p.Accept("export") {
		if p.Sees("{", "*") || p.SeesPair("type", "{") {
			return p.Rest(p.Open(syntax.Import))
		}
		if p.Accept("default") && p.Sees("{") {
			return p.Simple()
		}
		p.SkipModifiers()
	}
	named := p.IsIdent(p.Pos+1) && !p.StartsLine(p.Pos+1)
	switch {
	case p.Sees("function", "class"):
		return operand(p)
	case p.Sees("@"):
		return p.Finish(p.Begin(syntax.Attribute), syntax.Subject, p.Operand())
	case p.Sees("type", "interface", "enum") && named:
		return p.Rest(p.Named(syntax.Class))
	case p.Sees("namespace") && named:
		return p.Members(p.Named(syntax.Class), statement)
	case p.SeesIdent() && startsMethod(p): // a model's reply may hold a method without its class
		return method(p)
	}
	return nil
}

func member(p *syntax.Parser) *syntax.Node {
	p.Accept("*")
	switch after := p.Next(p.Pos); {
	case p.Sees("@", "{"):
		return statement(p)
	case p.Is(after, "(", "<"), p.Is(after, "?") && p.Is(after+1, "("):
		return method(p)
	}
	field := p.Open(syntax.Simple)
	field.Add(syntax.None, p.Variable())
	p.Accept(";")
	return p.Close(field)
}

func objectMethod(p *syntax.Parser) *syntax.Node {
	nameFollows := p.IsIdent(p.Pos+1) || p.Is(p.Pos+1, "*")
	if nameFollows && p.Sees("async", "get", "set") {
		p.Pos++
	}
	p.Accept("*")
	if p.Sees("function") || !startsMethod(p) {
		return nil
	}
	return method(p)
}

// startsMethod reports whether a name, parameters and a body come next.
func startsMethod(p *syntax.Parser) bool {
	open := p.SkipAngles(p.Next(p.Pos))
	if !p.Is(open, "(") || p.Sees("(") {
		return false
	}
	after := p.Next(open)
	if p.Is(after, ":") { // the result has a type
		after = p.Find(after, "{", ";", ",")
	}
	return p.Is(after, "{")
}

func method(p *syntax.Parser) *syntax.Node {
	fn := p.Open(syntax.Function)
	fn.Add(syntax.Key, p.Leaf(syntax.Label))
	p.Accept("?")
	signature(p, fn, "{")
	return p.FunctionBody(fn)
}

func signature(p *syntax.Parser, fn *syntax.Node, body string) {
	p.Parameters(fn, func() *syntax.Node {
		p.SkipModifiers()
		return p.Variable()
	})
	if p.Accept(":") {
		fn.Add(syntax.Result, p.Type(body))
	}
}

func declare(p *syntax.Parser, into *syntax.Node) bool {
	if !p.Accept("const", "let", "var") {
		return false
	}
	for more := true; more; more = p.Accept(",") {
		into.Add(syntax.None, p.VariableUntil("in", "of"))
	}
	return true
}

func operand(p *syntax.Parser) *syntax.Node {
	switch {
	case p.Sees("async"):
		fn := p.Begin(syntax.Function)
		if p.Sees("function") {
			return function(p)
		}
		return arrow(p, fn)
	case p.Sees("function"):
		return function(p)
	case p.Sees("class"):
		return p.Members(p.Named(syntax.Class), member)
	case p.Sees("..."):
		return p.Finish(p.Begin(syntax.Unary), syntax.Subject, p.Expression())
	case p.Sees("import"):
		return p.Leaf(syntax.Literal)
	case startsArrow(p):
		return arrow(p, p.Open(syntax.Function))
	}
	return nil
}

func function(p *syntax.Parser) *syntax.Node {
	fn := p.Named(syntax.Function)
	signature(p, fn, "{")
	return p.FunctionBody(fn)
}

func startsArrow(p *syntax.Parser) bool {
	if p.SeesIdent() {
		return p.Is(p.Pos+1, "=>")
	}
	open := p.SkipAngles(p.Pos)
	if !p.Is(open, "(") {
		return false
	}
	after := p.Next(open)
	hasResultType := p.Is(after, ":") && !p.Is(p.Pos-1, "?", "case")
	if hasResultType {
		after = p.Find(after, "=>", ";", "=", "?")
	}
	return p.Is(after, "=>")
}

func arrow(p *syntax.Parser, fn *syntax.Node) *syntax.Node {
	if p.SeesIdent() {
		fn.Add(syntax.Parameter, p.VariableUntil("=>"))
	} else {
		signature(p, fn, "=>")
	}
	if !p.Accept("=>") {
		return p.Close(fn)
	}
	return p.LambdaBody(fn)
}

func suffix(p *syntax.Parser, left *syntax.Node) *syntax.Node {
	switch {
	case p.Sees("as", "satisfies"):
		n := p.Follow(syntax.Unary, syntax.Subject, left)
		return p.Finish(n, syntax.Annotation, p.Type("?", ":", "&&", "||", "??", "===", "!==", "+", "-", "*", "/"))
	case p.Sees("?.") && p.Is(p.Pos+1, "(", "["):
		p.Pos++
	case p.Sees("<") && opensTypeArguments(p):
		p.Pos = p.SkipAngles(p.Pos)
	}
	return nil
}

// opensTypeArguments tells the "<" of "f<T>(x)" from a comparison.
func opensTypeArguments(p *syntax.Parser) bool {
	return p.Joined(p.Pos) && p.Is(p.SkipAngles(p.Pos), "(")
}
