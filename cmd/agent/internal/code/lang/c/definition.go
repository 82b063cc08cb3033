package c

import (
	"strings"

	"countersign/cmd/agent/internal/code/syntax"
)

// insideFunction is the parser's ClassName in a function's body, where "T a(b);" is a
// variable and no function is defined. No class can have that name.
const insideFunction = "()"

// classDefinition parses a type, a namespace or an extern block that has a body.
func classDefinition(p *syntax.Parser) *syntax.Node {
	isLinkage := p.Token().Kind == syntax.String && p.Is(p.Pos-1, "extern") && p.Is(p.Pos+1, "{")
	if !isLinkage && !seesKeyword(p, "struct", "union", "enum", "class", "namespace") {
		return nil
	}
	name, open := classHead(p)
	if open < 0 {
		return nil
	}
	class := p.Begin(syntax.Class)
	if name > 0 {
		p.Pos = name
		class.Add(syntax.Key, p.Leaf(syntax.Label))
	}
	p.Pos = open
	if class.Word() == "enum" {
		class.Add(syntax.Body, p.Block(func() *syntax.Node { return enumerator(p) }))
	} else {
		p.Members(class, statement)
	}
	if isLinkage || class.Word() == "namespace" || p.StartsLine(p.Pos) && !p.Is(p.Pos+1, ";") {
		return p.Close(class)
	}
	for p.Token().Kind == syntax.Ident || p.Sees("*") {
		class.Add(syntax.None, declarator(p, p.Open(syntax.Declaration)))
		if !p.Accept(",") {
			break
		}
	}
	return p.Rest(class)
}

// classHead returns the indexes of a class's name and of its brace. Each is -1 without one.
func classHead(p *syntax.Parser) (name, open int) {
	name = -1
	for i := p.Pos + 1; i < p.Pos+longestHead && i < p.Len() && p.Partner(i) >= i; i = max(p.Next(i), p.SkipAngles(i)) {
		switch t := p.At(i); {
		case t.Text == "{":
			return name, i
		case t.Text == ":":
			if open = p.Find(i, "{", ";"); p.Is(open, "{") {
				return name, open
			}
			return -1, -1
		case p.Is(i, ";", "=", "*", "&", ","), t.Text == "(" && !isMacro(p.At(i-1)):
			return -1, -1
		case t.Kind == syntax.Ident && t.Text != "final" && !p.Is(i+1, "("):
			name = i
		}
	}
	return -1, -1
}

func enumerator(p *syntax.Parser) *syntax.Node {
	if strings.HasPrefix(p.Token().Text, "#") {
		return statement(p)
	}
	n := p.Open(syntax.Simple)
	return p.Finish(n, syntax.None, declarator(p, p.Open(syntax.Declaration)))
}

// A signature is where the parts of a function's head lie, by the indexes of tokens.
type signature struct {
	name, parameters int
	end              int // its body, its constructor's initialisers, or its ";"
}

// findSignature looks for the function that starts here. Macros may stand on both sides
// of it, so its name is the last before a bracket that is no macro's.
func findSignature(p *syntax.Parser) (s signature, found bool) {
	isSure := false
	for i := p.Pos; i < p.Pos+longestHead*4 && i < p.Len() && p.Partner(i) >= i; i = max(p.Next(i), p.SkipAngles(i)) {
		switch t := p.At(i); {
		case p.Is(i, "{", ";", "=", ":", ",") || t.Text == "try" && t.Kind == syntax.Keyword:
			s.end = i
			return s, found
		case operatorParameters(p, i) > 0:
			s, found, isSure = signature{name: i, parameters: operatorParameters(p, i)}, true, true
			i = s.parameters
		case t.Kind == syntax.Keyword && startsStatement(p, t.Text):
			return s, false
		case isSure:
		case t.Kind == syntax.Ident && p.Is(p.SkipAngles(i+1), "(") && !p.Is(p.SkipAngles(i+1)+1, "*") && !annotations.Has(t.Text):
			s, found = signature{name: i, parameters: p.SkipAngles(i + 1)}, true
			isSure = !isMacro(t) && !precedesName(p, p.Next(s.parameters))
		case t.Text == "(" && p.Partner(i) == i+2 && p.Is(i+3, "(") && p.At(i+1).Kind == syntax.Ident:
			s, found, isSure = signature{name: i + 1, parameters: i + 3}, true, true // brackets keep a macro away
		}
	}
	return s, false
}

// operatorParameters returns the index of an overloaded operator's parameters, or -1
// if none is at i. Its sign may be a pair of brackets.
func operatorParameters(p *syntax.Parser, i int) int {
	if p.At(i).Kind != syntax.Keyword || !p.Is(i, "operator") || p.Partner(i+1) <= i {
		return -1
	}
	return p.Find(p.Next(i+1), "(")
}

// precedesName reports whether a function's name is at i, as in "api(int) f(void)".
func precedesName(p *syntax.Parser, i int) bool {
	return p.At(i).Kind == syntax.Ident && !isMacro(p.At(i)) && p.Is(i+1, "(")
}

func startsStatement(p *syntax.Parser, word string) bool {
	g := p.Grammar
	return word[0] == '#' || g.Branches.Has(word) || g.Loops.Has(word) || g.Cases.Has(word) || g.Sequels.Has(word) ||
		word == "switch" || word == "return"
}

func function(p *syntax.Parser) *syntax.Node {
	s, found := findSignature(p)
	if !found || s.name == p.Pos && p.Is(s.end, ";", "=", ",") && p.Token().Text != p.ClassName {
		return nil // a fragment of a function may start with a call
	}
	fn := p.Open(syntax.Function)
	if isTestMacro(p, s) {
		nameTest(p, fn, s)
	} else {
		nameFunction(p, fn, s)
		p.Pos = s.parameters
		p.Parameters(fn, func() *syntax.Node { return parameter(p) })
	}
	p.Pos = max(p.Pos, oldStyleBody(p, s))
	if p.Sees("=", ",") {
		return p.Rest(fn)
	}
	if p.Accept(":") {
		initializers(p, fn)
	}
	p.Accept("try")
	return body(p, fn)
}

// nameFunction adds all before the parameters. The class in "A::f" is the receiver.
func nameFunction(p *syntax.Parser, fn *syntax.Node, s signature) {
	first := s.name
	if p.Is(first-1, "~") {
		first--
	}
	owner := -1
	for i := p.Pos; i < first && p.Is(first-1, "::"); i++ {
		if p.At(i).Kind == syntax.Ident && p.SkipAngles(i+1) == first-1 {
			owner = i
		}
	}
	if owner >= 0 {
		first = owner
	}
	if p.Is(s.name-1, "(") {
		first = s.name - 1
	}
	fn.Add(syntax.Result, typeUntil(p, first))
	if p.Pos == owner {
		receiver := p.Open(syntax.Declaration)
		fn.Add(syntax.Receiver, p.Finish(receiver, syntax.Annotation, p.Leaf(syntax.Type)))
	}
	if p.Pos <= s.name {
		p.Pos = s.name
		fn.Add(syntax.Key, p.Leaf(syntax.Label))
	}
}

// isTestMacro reports a head like TEST(Suite, Name).
func isTestMacro(p *syntax.Parser, s signature) bool {
	open := s.parameters
	hasTwoNames := p.Partner(open) == open+4 && p.Is(open+2, ",") && p.At(open+3).Kind == syntax.Ident
	return s.name == p.Pos && isMacro(p.Token()) && hasTwoNames
}

func nameTest(p *syntax.Parser, fn *syntax.Node, s signature) {
	p.Pos = s.parameters + 1
	suite := p.Open(syntax.Declaration)
	fn.Add(syntax.Receiver, p.Finish(suite, syntax.Annotation, p.Leaf(syntax.Type)))
	p.Pos = s.parameters + 3
	fn.Add(syntax.Key, p.Leaf(syntax.Label))
}

// oldStyleBody returns the index of the body that follows the parameters' own
// declarations, as in "f(a) int a; {". Otherwise it returns the signature's end.
func oldStyleBody(p *syntax.Parser, s signature) int {
	closer := p.Partner(s.parameters)
	listsNames := p.At(s.parameters+1).Kind == syntax.Ident && p.Is(s.parameters+2, ",", ")")
	if !listsNames || !p.Is(s.end, ";", ",") || s.end < closer+3 {
		return s.end
	}
	if open := p.Find(s.end, "{", "("); p.Is(open, "{") && p.Is(open-1, ";") {
		return open
	}
	return s.end
}

// initializers parses a constructor's, in which a brace after a name is not yet the body.
func initializers(p *syntax.Parser, fn *syntax.Node) {
	for more := true; more; more = p.Accept(",") {
		p.Pos = nameEnd(p, p.Pos)
		if p.Sees("(", "{") {
			fn.Add(syntax.Value, p.Bracket(p.Open(syntax.List)))
		}
	}
	p.SkipTo("{")
}

func body(p *syntax.Parser, fn *syntax.Node) *syntax.Node {
	outer := p.ClassName
	p.ClassName = insideFunction
	defer func() { p.ClassName = outer }()
	return p.FunctionBody(fn)
}
