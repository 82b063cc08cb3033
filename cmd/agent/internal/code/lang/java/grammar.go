package java

import "countersign/cmd/agent/internal/code/syntax"

const (
	primitives syntax.Words = "boolean byte char double float int long short void"
	modifiers  syntax.Words = "abstract default final native private protected public static strictfp synchronized transient volatile"
	constants  syntax.Words = "false null super this true"
)

func grammar() syntax.Grammar {
	return syntax.Grammar{
		Keywords: primitives + " " + modifiers + " " + constants + " assert break case catch class continue do else enum extends " +
			"finally for if implements import instanceof interface new package return switch throw throws try while",
		Constants: constants,
		Signs:     ">>>= <<= >>= >>> ... == != <= >= += -= *= /= %= &= |= ^= && || ++ -- << >> -> ::",
		NameSigns: "$",
		Token:     token,

		BracketedHeaders: true,

		Modifiers: modifiers + " sealed yield",
		Imports:   "import package",
		Branches:  "if",
		Loops:     "for while do",
		Clauses:   "switch try synchronized",
		Sequels:   "else catch finally",
		Cases:     "case default",
		Jumps:     "return throw break continue",

		Binary:    []syntax.Words{"||", "&&", "|", "^", "&", "== !=", "< <= > >= instanceof", "<< >> >>>", "+ -", "* / %"},
		Prefixes:  "- + ! ~ ++ -- new",
		Postfixes: "++ --",
		Selectors: ". ::",
		Iterates:  ":",

		Statement: statement,
		Declare:   declare,
		Operand:   operand,
		Suffix:    suffix,
		Infix:     syntax.Ternary,
	}
}

func token(l *syntax.Lexer) syntax.TokenKind {
	if !l.Sees(`"""`) {
		return l.CommentOrQuote()
	}
	l.Quoted(`"""`, true)
	return syntax.String
}

func statement(p *syntax.Parser) *syntax.Node {
	if p.Sees("@") && !p.Is(p.Pos+1, "interface") {
		return p.Finish(p.Begin(syntax.Attribute), syntax.Subject, p.Operand())
	}
	if p.Sees("non") && p.Is(p.Pos+2, "sealed") {
		p.Pos += 3
		p.SkipModifiers()
	}
	p.Accept("@")
	isRecord := p.Sees("record") && p.IsIdent(p.Pos+1)
	if isRecord || p.Sees("class", "interface", "enum") {
		return p.Members(p.Named(syntax.Class), statement)
	}
	fn := p.Open(syntax.Function)
	p.Pos = p.SkipAngles(p.Pos)
	name := typeEnd(p, p.Pos)
	hasTypeAndName := name > p.Pos && p.IsIdent(name)
	switch {
	case hasTypeAndName && p.Is(name+1, "("):
		fn.Add(syntax.Result, p.Until(syntax.Type, name))
	case !startsConstructor(p):
		return nil
	}
	fn.Add(syntax.Key, p.Leaf(syntax.Label))
	p.Parameters(fn, func() *syntax.Node { return parameter(p) })
	p.SkipTo("{")
	return p.FunctionBody(fn)
}

// startsConstructor tells a constructor from a call, and from an enum's constant.
// A model's reply may hold a constructor without its class.
func startsConstructor(p *syntax.Parser) bool {
	if !p.SeesIdent() {
		return false
	}
	standsAlone := p.ClassName == "" && p.Is(p.Pos+1, "(")
	nameFits := standsAlone || p.Token().Text == p.ClassName
	body := p.Pos + 1
	if p.Is(body, "(") {
		body = p.Next(body)
	}
	return nameFits && p.Is(body, "{", "throws")
}

// typeEnd returns the index after the type that starts at i, or i if none does.
func typeEnd(p *syntax.Parser, i int) int {
	const longest = 64
	if t := p.At(i); t.Kind != syntax.Ident && !primitives.Has(t.Text) {
		return i
	}
	end := p.SkipAngles(i + 1)
	for end < i+longest {
		isQualified := p.Is(end, ".") && p.IsIdent(end+1)
		isArray := p.Is(end, "[") && p.Is(end+1, "]")
		if !isQualified && !isArray {
			break
		}
		end = p.SkipAngles(end + 2)
	}
	if p.Is(end, "...") {
		end++
	}
	return end
}

// parameter parses a name, with the type before it if there is one.
func parameter(p *syntax.Parser) *syntax.Node {
	for p.Accept("final", "@") {
		if p.Is(p.Pos-1, "@") {
			p.Operand()
		}
	}
	n := p.Open(syntax.Declaration)
	if name := typeEnd(p, p.Pos); p.IsIdent(name) {
		n.Add(syntax.Annotation, p.Until(syntax.Type, name))
	}
	if p.SeesIdent() {
		n.Add(syntax.Target, p.Leaf(syntax.Binding))
	}
	for p.Sees("[") {
		p.Skip()
	}
	return p.Initializer(n, p.Expression)
}

func declare(p *syntax.Parser, into *syntax.Node) bool {
	name := typeEnd(p, p.Pos)
	hasTypeAndName := name != p.Pos && p.IsIdent(name)
	isDeclaration := hasTypeAndName && p.Is(name+1, "=", ";", ":", ",", ")", "[")
	if !isDeclaration || p.InHeader {
		return false
	}
	for more := true; more; more = p.Accept(",") {
		into.Add(syntax.None, parameter(p))
	}
	return true
}

func operand(p *syntax.Parser) *syntax.Node {
	switch {
	case p.Is(p.Next(p.Pos), "->") && !p.InHeader:
		fn := p.Open(syntax.Function)
		if p.Sees("(") {
			p.Parameters(fn, func() *syntax.Node { return parameter(p) })
		} else {
			fn.Add(syntax.Parameter, parameter(p))
		}
		p.Accept("->")
		return p.LambdaBody(fn)
	case p.Is(p.Pos-1, "instanceof") && p.At(typeEnd(p, p.Pos)).Kind == syntax.Ident:
		return parameter(p)
	case p.Sees("switch"):
		return p.Compound()
	case primitives.Has(p.Token().Text):
		return p.Until(syntax.Type, typeEnd(p, p.Pos))
	case p.Sees("(") && isCast(p):
		n := p.Open(syntax.Unary)
		n.Add(syntax.Annotation, p.Leaf(syntax.Type))
		return p.Finish(n, syntax.Subject, p.Operand())
	}
	return nil
}

// isCast tells "(T) x" from a name in brackets, as in "(a) - b".
func isCast(p *syntax.Parser) bool {
	after := p.Next(p.Pos)
	holdsType := after > p.Pos+2 && typeEnd(p, p.Pos+1) == after-1
	switch {
	case !holdsType:
		return false
	case primitives.Has(p.At(p.Pos + 1).Text), p.Is(after, "(", "!", "~"):
		return true
	}
	return p.At(after).Kind != syntax.Operator && !p.Is(after, "instanceof")
}

func suffix(p *syntax.Parser, left *syntax.Node) *syntax.Node {
	switch {
	case p.Sees("<") && opensTypeArguments(p, left):
		p.Pos = p.SkipAngles(p.Pos)
	case p.Sees(".") && p.SkipAngles(p.Pos+1) > p.Pos+1:
		p.Pos = p.SkipAngles(p.Pos + 1)
		n := p.Wrap(syntax.Member, syntax.Subject, left)
		p.Skip()
		return p.Close(n)
	case p.Sees("{") && takesClassBody(left):
		return p.Members(p.Wrap(syntax.Class, syntax.Subject, left), statement)
	case p.Sees("{") && left.Is(syntax.Type, syntax.Index):
		return p.Bracket(p.Wrap(syntax.List, syntax.Annotation, left))
	}
	return nil
}

func opensTypeArguments(p *syntax.Parser, left *syntax.Node) bool {
	return syntax.Capitalised(left.Word()) && p.Joined(p.Pos)
}

// takesClassBody reports whether a brace after left opens an anonymous class, as it
// does after "new Runnable()" and after an enum's constant.
func takesClassBody(left *syntax.Node) bool {
	isConstant := left.Is(syntax.Name) && syntax.Capitalised(left.Word())
	return isConstant || left.Is(syntax.Call)
}
