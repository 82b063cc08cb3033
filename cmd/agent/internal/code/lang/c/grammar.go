package c

import (
	"strings"

	"countersign/cmd/agent/internal/code/syntax"
)

const (
	primitives syntax.Words = "auto bool char double float int long short signed unsigned void _Bool _Complex"
	qualifiers syntax.Words = "const volatile restrict __restrict __restrict__ _Atomic"
	storage    syntax.Words = "extern inline register static typedef _Noreturn _Thread_local __inline __inline__ __extension__"
	cppStorage syntax.Words = "constexpr consteval constinit explicit friend mutable thread_local virtual"
	tags       syntax.Words = "struct union enum class typename"
	constants  syntax.Words = "NULL false true nullptr"

	cppKeywords = cppStorage + " catch class co_await co_return co_yield delete namespace new noexcept operator " +
		"private protected public template this throw try typename using"
)

func grammar() syntax.Grammar {
	return syntax.Grammar{
		Keywords: primitives + " " + qualifiers + " " + storage + " " + constants + " " + cppKeywords +
			" break case continue default do else enum for goto if return sizeof struct switch union while",
		Constants: constants + " this",
		Signs:     "<<= >>= <=> ... ->* == != <= >= += -= *= /= %= &= |= ^= && || ++ -- << >> -> ::",
		NameSigns: "$",
		Token:     token,

		BracketedHeaders: true,

		Modifiers: storage + " " + cppStorage + " const volatile",
		Branches:  "if",
		Loops:     "for while do",
		Clauses:   "switch try",
		Sequels:   "else catch",
		Cases:     "case default",
		Jumps:     "return break continue goto throw co_return",

		Binary:    []syntax.Words{"||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<=>", "<< >>", "+ -", "* / %"},
		Prefixes:  "- + ! ~ ++ -- * & :: sizeof new delete co_await co_yield",
		Postfixes: "++ -- ...",
		Selectors: ". -> ::",
		Iterates:  ":",

		Statement: statement,
		Declare:   declare,
		Operand:   operand,
		Suffix:    suffix,
		Infix:     syntax.Ternary,
	}
}

func statement(p *syntax.Parser) *syntax.Node {
	switch t := p.Token(); {
	case strings.HasPrefix(t.Text, "#") && strings.Contains(t.Text, "include"):
		return p.Leaf(syntax.Import)
	case strings.HasPrefix(t.Text, "#"):
		return macroDefinition(p)
	case seesKeyword(p, "using"):
		return p.Rest(p.Begin(syntax.Import))
	case seesKeyword(p, "if") && p.Is(p.Pos+1, "constexpr"):
		return constantIf(p)
	}
	if end := headingEnd(p); end > p.Pos {
		return p.Until(syntax.Attribute, end)
	}
	if class := classDefinition(p); class != nil {
		return class
	}
	if p.ClassName != insideFunction {
		return function(p)
	}
	looksLikeCall := p.SeesIdent() && p.Is(p.Pos+1, "(")
	if looksLikeCall && p.Is(p.Next(p.Pos+1), "{") {
		return p.Compound() // a macro that stands for a loop, or for a part of a test
	}
	return nil
}

func seesKeyword(p *syntax.Parser, words ...string) bool {
	return p.Token().Kind == syntax.Keyword && p.Sees(words...)
}

// macroDefinition parses a #define, which the lexer passes on only if it fits its line.
func macroDefinition(p *syntax.Parser) *syntax.Node {
	n := p.Begin(syntax.Simple)
	onLine := func() bool { return !p.Done() && !p.StartsLine(p.Pos) }
	declaration := p.Open(syntax.Declaration)
	declaration.Add(syntax.Target, p.Leaf(syntax.Binding))
	if p.Sees("(") && p.Joined(p.Pos) {
		p.Skip()
	}
	if onLine() && p.Token().Kind != syntax.Keyword {
		declaration.Add(syntax.Value, p.Expression())
	}
	for onLine() {
		p.Skip()
	}
	return p.Finish(n, syntax.None, p.Close(declaration))
}

func constantIf(p *syntax.Parser) *syntax.Node {
	n := p.Begin(syntax.If)
	p.Skip()
	p.Header(n)
	n.Add(syntax.Body, p.Body())
	if p.Sees("else") {
		n.Add(syntax.Sequel, p.Statement())
	}
	return p.Close(n)
}

// headingEnd returns the index after what stands before a statement without being part
// of it: a label, a template's parameters, an attribute, or a macro on a line of its own.
func headingEnd(p *syntax.Parser) int {
	at := p.Pos
	switch {
	case seesKeyword(p, "template"):
		return templateEnd(p, at+1)
	case p.Sees("[") && p.Is(at+1, "["):
		return p.Next(at)
	case p.Is(at+1, ":") && seesLabelName(p):
		return at + 2
	case p.ClassName == insideFunction || !isMacro(p.Token()):
		return at
	}
	end := at + 1
	if p.Is(end, "(") {
		end = p.Next(end)
	}
	next := p.At(end)
	if !p.StartsLine(end) || next.Kind == syntax.Operator {
		return at
	}
	isName := next.Kind == syntax.Ident && !isMacro(next)
	if isName && p.Is(nameEnd(p, end), "(") {
		return at // the word in capitals is the type of that function's result
	}
	return end
}

func seesLabelName(p *syntax.Parser) bool {
	return p.SeesIdent() || p.Sees("public", "protected", "private")
}

// templateEnd is SkipAngles for a list that may have conditions in it.
func templateEnd(p *syntax.Parser, open int) int {
	if !p.Is(open, "<") {
		return open
	}
	depth := 0
	for i := open; i < open+longestHead && !p.EndsBracket(i); i = p.Next(i) {
		switch text := p.At(i).Text; text {
		case ";":
			return open
		case "<":
			depth++
		case ">", ">>":
			depth -= len(text)
		}
		if depth <= 0 {
			return i + 1
		}
	}
	return open
}

// isMacro reports whether a name is in capitals, as macros are by custom, or is one of
// the compiler's annotations.
func isMacro(t syntax.Token) bool {
	if t.Kind != syntax.Ident {
		return false
	}
	inCapitals := len(t.Text) > 1 && t.Text == strings.ToUpper(t.Text)
	return inCapitals || annotations.Has(t.Text)
}

const annotations syntax.Words = "__attribute__ __attribute __declspec __asm__ __asm asm alignas _Alignas decltype typeof __typeof__ requires __nonnull"

func operand(p *syntax.Parser) *syntax.Node {
	switch t := p.Token(); {
	case t.Text == "[" && startsLambda(p):
		fn := p.Begin(syntax.Function)
		p.Parameters(fn, func() *syntax.Node { return parameter(p) })
		p.SkipTo("{")
		return body(p, fn)
	case t.Text == "." && p.IsIdent(p.Pos+1):
		return p.Until(syntax.Label, p.Pos+2) // the member that an initialiser names
	case t.Kind == syntax.Keyword && typeEnd(p, p.Pos) > p.Pos:
		return p.Until(syntax.Type, pointersEnd(p, typeEnd(p, p.Pos)))
	case t.Text == "(" && isCast(p):
		n := p.Open(syntax.Unary)
		n.Add(syntax.Annotation, p.Leaf(syntax.Type))
		return p.Finish(n, syntax.Subject, p.Operand())
	}
	return nil
}

func startsLambda(p *syntax.Parser) bool {
	return p.Is(p.Next(p.Pos), "(", "{") && !p.Is(p.Pos-1, "delete")
}

// isCast tells "(T)x" from a name in brackets, as in "(a) - b".
func isCast(p *syntax.Parser) bool {
	closer := p.Partner(p.Pos)
	base := typeEnd(p, p.Pos+1)
	holdsType := base != p.Pos+1 && pointersEnd(p, base) == closer
	if !holdsType || p.Is(p.Pos-1, "sizeof") {
		return false
	}
	next := p.At(closer + 1)
	onSameLine := !p.StartsLine(closer + 1)
	isPointer := base < closer
	hasTypeName := p.At(p.Pos+1).Kind == syntax.Keyword || strings.HasSuffix(p.At(base-1).Text, "_t")
	if isPointer || hasTypeName {
		return onSameLine || next.Kind != syntax.Keyword
	}
	startsOperand := next.Kind != syntax.Operator || p.Is(closer+1, "!", "~", "{")
	return onSameLine && startsOperand
}

func suffix(p *syntax.Parser, left *syntax.Node) *syntax.Node {
	if !left.Is(syntax.Name, syntax.Member, syntax.Type) || !p.Joined(p.Pos) {
		return nil
	}
	if end := p.SkipAngles(p.Pos); p.Is(end, "(", "{", "::") {
		p.Pos = end
	}
	if p.Sees("{") {
		return p.Bracket(p.Wrap(syntax.List, syntax.Annotation, left))
	}
	return nil
}
