package rust

import "countersign/cmd/agent/internal/code/syntax"

func grammar() syntax.Grammar {
	return syntax.Grammar{
		Keywords: "as async await break const continue crate dyn else enum extern false fn for if impl in let loop " +
			"match mod move mut pub ref return self Self static struct super trait true type unsafe use where while",
		Constants:     "crate false self Self super true",
		Signs:         "<<= >>= ... ..= == != <= >= += -= *= /= %= &= |= ^= && || << >> -> => :: ..",
		NameSigns:     "$",
		NumberMembers: true,
		Token:         token,

		BlockValues: true,
		BareKeys:    true,

		Modifiers: "pub async unsafe default",
		Imports:   "use",
		Branches:  "if",
		Loops:     "for while loop",
		Sequels:   "else",
		Jumps:     "return break continue",

		Binary:    []syntax.Words{".. ..=", "||", "&&", "== != < <= > >=", "|", "^", "&", "<< >>", "+ -", "* / %"},
		Prefixes:  "- ! * & && .. ..= mut ref move async unsafe",
		Postfixes: "?",
		Selectors: ". ::",
		Iterates:  "in",

		Statement: statement,
		Declare:   declare,
		Operand:   operand,
		Suffix:    suffix,
	}
}

func statement(p *syntax.Parser) *syntax.Node {
	skipQualifiers(p)
	switch {
	case p.Sees("#", "$"):
		return operand(p)
	case p.Sees("fn"):
		fn := p.Named(syntax.Function)
		p.Parameters(fn, p.Variable)
		if p.Accept("->") {
			fn.Add(syntax.Result, p.Type("{", "where"))
		}
		p.SkipTo("{")
		return p.FunctionBody(fn)
	case p.Sees("struct", "enum", "type"):
		n := p.Named(syntax.Class)
		p.SkipTo("{")
		p.Skip()
		return p.Close(n)
	case p.Sees("mod") && p.Is(p.Pos+2, ";"):
		return p.Rest(p.Begin(syntax.Import))
	case p.Sees("mod"): // it has no Key, since it owns no methods
		return p.Members(p.Begin(syntax.Class), statement)
	case p.Sees("trait", "impl"):
		return implementation(p)
	case p.Sees("match"):
		return match(p)
	case seesBlockMacro(p):
		n := p.Begin(syntax.Clause) // such a macro mostly holds items
		p.SkipTo("{", "(")
		return p.Finish(n, syntax.Body, p.Body())
	}
	return nil
}

// seesBlockMacro reports whether "name! {" or "macro_rules!" comes next.
func seesBlockMacro(p *syntax.Parser) bool {
	if !p.Is(p.Pos+1, "!") || !p.SeesIdent() {
		return false
	}
	return p.Is(p.Pos+2, "{") || p.Sees("macro_rules")
}

// skipQualifiers consumes the modifiers that the common parser cannot know: those of
// several tokens, such as pub(crate) and extern "C", a loop's label, and the "const" of
// "const fn".
func skipQualifiers(p *syntax.Parser) {
	for {
		switch {
		case p.SeesPair("pub", "("),
			p.Sees("extern") && p.At(p.Pos+1).Kind == syntax.String,
			p.Is(p.Pos+1, ":") && p.Token().Kind == syntax.Keyword:
			p.Pos++
			p.Skip()
		case p.Sees("const", "extern") && p.At(p.Pos+1).Kind == syntax.Keyword:
			p.Pos++
		default:
			return
		}
		p.SkipModifiers()
	}
}

// implementation parses a trait, or an impl under the name of the type that it is for.
func implementation(p *syntax.Parser) *syntax.Node {
	n := p.Begin(syntax.Class)
	var name *syntax.Node
	for !p.Done() && !p.Sees("{", ";", ":", "where") {
		if p.SeesIdent() {
			name = p.Leaf(syntax.Label)
		} else {
			p.Pos = max(p.Next(p.Pos), p.SkipAngles(p.Pos))
		}
	}
	n.Add(syntax.Key, name)
	return p.Members(n, statement)
}

func match(p *syntax.Parser) *syntax.Node {
	n := p.Begin(syntax.Clause)
	p.Header(n)
	if p.Sees("{") {
		n.Add(syntax.Body, p.Block(func() *syntax.Node { return arm(p) }))
	}
	return p.Close(n)
}

func arm(p *syntax.Parser) *syntax.Node {
	n := p.Open(syntax.Case)
	pattern := p.Binary(0)
	n.Add(syntax.None, pattern)
	for part := range pattern.Walk {
		isLowerCaseName := part.Is(syntax.Name) && !syntax.Capitalised(part.Word())
		if isLowerCaseName && !part.Parent.Is(syntax.Member) {
			part.Kind = syntax.Binding
		}
	}
	if p.Accept("if") {
		n.Add(syntax.Condition, p.Expression())
	}
	switch {
	case !p.Accept("=>"):
	case p.Sees("{"):
		n.Add(syntax.Body, p.Body())
	default:
		n.Add(syntax.Value, p.Expression())
	}
	return p.Close(n)
}

func declare(p *syntax.Parser, into *syntax.Node) bool {
	if !p.Is(p.Pos-1, "for") && !p.Accept("let", "const", "static") {
		return false
	}
	into.Add(syntax.None, p.VariableUntil("in"))
	return true
}

func operand(p *syntax.Parser) *syntax.Node {
	switch {
	case p.Sees("if", "loop", "while", "for"):
		return p.Compound()
	case p.Sees("match"):
		return match(p)
	case p.Sees("{") && braceOpensValue(p):
		return p.Body()
	case p.Sees("$") && p.Is(p.Pos+1, "("): // the part of a macro that is repeated
		p.Pos++
		return p.Block(p.Statement)
	case p.Sees("|", "||"):
		return closure(p)
	case p.Sees("<") && p.SkipAngles(p.Pos) > p.Pos:
		return p.Until(syntax.Type, p.SkipAngles(p.Pos))
	case p.Sees("#"):
		n := p.Begin(syntax.Attribute)
		p.Accept("!")
		p.Skip()
		return p.Close(n)
	}
	return nil
}

// braceOpensValue tells a block that is a value from the body that follows a header.
func braceOpensValue(p *syntax.Parser) bool { return !p.InHeader || p.Is(p.Pos-1, "unsafe") }

func closure(p *syntax.Parser) *syntax.Node {
	fn := p.Begin(syntax.Function)
	if fn.Word() == "|" {
		for more := true; more; more = p.Accept(",") {
			fn.Add(syntax.Parameter, p.VariableUntil("|"))
		}
		p.Accept("|")
	}
	if p.Accept("->") {
		fn.Add(syntax.Result, p.Type("{"))
	}
	return p.LambdaBody(fn)
}

func suffix(p *syntax.Parser, left *syntax.Node) *syntax.Node {
	switch {
	case left.Is(syntax.Attribute):
	case p.Sees("as"):
		n := p.Follow(syntax.Unary, syntax.Subject, left)
		typ := p.Open(syntax.Type)
		for more := true; more; more = p.Accept("::") {
			for p.Sees("*", "&", "const", "mut", "dyn") {
				p.Skip()
			}
			p.Skip()
		}
		return p.Finish(n, syntax.Annotation, p.Close(typ))
	case p.Sees("::") && p.SkipAngles(p.Pos+1) > p.Pos+1:
		p.Pos = p.SkipAngles(p.Pos + 1)
	case p.Sees("!") && callsMacro(p, left):
		p.Pos++
		left.Kind = syntax.Label
		left.Kids = nil
		return p.Bracket(p.Wrap(syntax.Call, syntax.Subject, left))
	case p.Sees("{") && buildsStruct(p, left):
		return p.Bracket(p.Wrap(syntax.List, syntax.Subject, left))
	}
	return nil
}

func callsMacro(p *syntax.Parser, left *syntax.Node) bool {
	return p.Is(p.Pos+1, "(", "[", "{") && left.Is(syntax.Name, syntax.Member)
}

func buildsStruct(p *syntax.Parser, left *syntax.Node) bool {
	return !p.InHeader && syntax.Capitalised(left.Word())
}
