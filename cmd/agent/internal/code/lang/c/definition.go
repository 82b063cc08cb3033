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
	afterExtern := p.Is(p.Pos-1, "extern") && p.Token().Kind == syntax.String
	isLinkage := afterExtern && p.Is(p.Pos+1, "{") // extern "C" {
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
	// Variables may follow a type's body, as in "struct { int x; } a, *b;".
	isType := !isLinkage && class.Word() != "namespace"
	lacksSemicolon := p.StartsLine(p.Pos) && !p.Is(p.Pos+1, ";")
	if !isType || lacksSemicolon {
		return p.Close(class)
	}
	for p.SeesIdent() || p.Sees("*") {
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
	for i := p.Pos + 1; i < p.Pos+longestHead && !p.EndsBracket(i); i = max(p.Next(i), p.SkipAngles(i)) {
		switch t := p.At(i); {
		case t.Text == "{":
			return name, i
		case t.Text == ":":
			open = p.Find(i, "{", ";")
			if p.Is(open, "{") {
				return name, open
			}
			return -1, -1
		case p.Is(i, ";", "=", "*", "&", ","), t.Text == "(" && !isMacro(p.At(i-1)):
			return -1, -1
		case t.Text == "final":
		case t.Kind == syntax.Ident && !p.Is(i+1, "("):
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
// of its name, and look like calls. The name is the first that is surely not a macro's,
// or else the last that has brackets.
func findSignature(p *syntax.Parser) (s signature, found bool) {
	isSure := false
	for i := p.Pos; i < p.Pos+longestHead*4 && !p.EndsBracket(i); i = max(p.Next(i), p.SkipAngles(i)) {
		switch t := p.At(i); {
		case p.Is(i, "{", ";", "=", ":", ","), t.Text == "try" && t.Kind == syntax.Keyword:
			s.end = i
			return s, found
		case operatorParameters(p, i) > 0:
			s = signature{name: i, parameters: operatorParameters(p, i)}
			found, isSure = true, true
			i = s.parameters
		case t.Kind == syntax.Keyword && startsStatement(p, t.Text):
			return s, false
		case isSure:
		case t.Kind == syntax.Ident && takesParameters(p, i):
			s = signature{name: i, parameters: p.SkipAngles(i + 1)}
			found = true
			isSure = !isMacro(t) && !isFunctionName(p, p.Next(s.parameters))
		case t.Text == "(" && holdsFunctionName(p, i):
			s = signature{name: i + 1, parameters: i + 3}
			found, isSure = true, true
		}
	}
	return s, false
}

// takesParameters reports whether the brackets after the name at i may be a function's
// parameters. They are not in "T (*f)()" and "alignas(8)".
func takesParameters(p *syntax.Parser, i int) bool {
	open := p.SkipAngles(i + 1)
	if !p.Is(open, "(") {
		return false
	}
	return !p.Is(open+1, "*") && !annotations.Has(p.At(i).Text)
}

// holdsFunctionName reports whether the bracket at open is the first of "(name)(int c)".
// People write this to keep a macro of the same name from being expanded.
func holdsFunctionName(p *syntax.Parser, open int) bool {
	holdsOneName := p.Partner(open) == open+2 && p.IsIdent(open+1)
	return holdsOneName && p.Is(open+3, "(")
}

// operatorParameters returns the index of an overloaded operator's parameters, or -1
// if none is at i. Its sign may be a pair of brackets.
func operatorParameters(p *syntax.Parser, i int) int {
	isOperator := p.At(i).Kind == syntax.Keyword && p.Is(i, "operator")
	if !isOperator || p.Partner(i+1) <= i {
		return -1
	}
	return p.Find(p.Next(i+1), "(")
}

// isFunctionName reports whether a function's name is at i, as f is in "api(int) f(void)".
func isFunctionName(p *syntax.Parser, i int) bool {
	hasBrackets := p.IsIdent(i) && p.Is(i+1, "(")
	return hasBrackets && !isMacro(p.At(i))
}

func startsStatement(p *syntax.Parser, word string) bool {
	switch g := p.Grammar; {
	case word[0] == '#', word == "switch", word == "return":
		return true
	case g.Branches.Has(word), g.Loops.Has(word), g.Cases.Has(word), g.Sequels.Has(word):
		return true
	}
	return false
}

// isCall reports whether what looks like a signature has no result and no body, and is
// not a constructor's. A fragment of a function may start with such a call.
func isCall(p *syntax.Parser, s signature) bool {
	isBare := s.name == p.Pos && p.Is(s.end, ";", "=", ",")
	return isBare && p.Token().Text != p.ClassName
}

func function(p *syntax.Parser) *syntax.Node {
	s, found := findSignature(p)
	if !found || isCall(p, s) {
		return nil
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
		if p.IsIdent(i) && p.SkipAngles(i+1) == first-1 {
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
	if s.name != p.Pos || p.Partner(open) != open+4 {
		return false
	}
	hasSecondName := p.Is(open+2, ",") && p.IsIdent(open+3)
	return hasSecondName && isMacro(p.Token())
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
	listsNames := p.IsIdent(s.parameters+1) && p.Is(s.parameters+2, ",", ")")
	declarationFollows := p.Is(s.end, ";", ",") && s.end >= closer+3
	if !listsNames || !declarationFollows {
		return s.end
	}
	if open := p.Find(s.end, "{", "("); p.Is(open, "{") && p.Is(open-1, ";") {
		return open
	}
	return s.end
}

// initializers parses the list after a constructor's colon. In that list, a brace after
// a name does not open the body.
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
