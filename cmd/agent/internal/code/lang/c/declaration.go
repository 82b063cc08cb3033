package c

import "countersign/cmd/agent/internal/code/syntax"

// longestHead bounds a look ahead through a type or a signature, in tokens.
const longestHead = 400

// nameEnd returns the index after a name with its scopes and template arguments, or i.
func nameEnd(p *syntax.Parser, i int) int {
	end, next := i, i
	if p.Is(i, "::") {
		next++
	}
	for next < i+longestHead && p.At(next).Kind == syntax.Ident {
		if end = p.SkipAngles(next + 1); !p.Is(end, "::") {
			break
		}
		next = end + 1
	}
	return end
}

// typeEnd returns the index after the type that starts at i, before any "*", or i if
// none does.
func typeEnd(p *syntax.Parser, i int) int {
	end, named := i, false
	for end < i+longestHead {
		t := p.At(end)
		switch isKeyword := t.Kind == syntax.Keyword; {
		case isKeyword && primitives.Has(t.Text):
			end, named = end+1, true
		case isKeyword && (qualifiers.Has(t.Text) || tags.Has(t.Text)):
			end++
		case !named && annotations.Has(t.Text) && p.Is(end+1, "("):
			end, named = p.Next(end+1), true
		case !named && nameEnd(p, end) > end:
			end, named = nameEnd(p, end), true
		case named:
			return end
		default:
			return i
		}
	}
	return i
}

func pointersEnd(p *syntax.Parser, i int) int {
	end := i
	for end < i+longestHead && (p.Is(end, "*", "&", "&&", "...") || qualifiers.Has(p.At(end).Text)) {
		end++
	}
	return end
}

// typeUntil makes a type of the tokens before end. It starts with the word that says
// most, which is not "const" or the standard library's scope.
func typeUntil(p *syntax.Parser, end int) *syntax.Node {
	for p.Pos+1 < end && (p.Sees("const", "volatile", "::") || p.Sees("std") && p.Is(p.Pos+1, "::")) {
		p.Skip()
	}
	return p.Until(syntax.Type, end)
}

// parameter parses a type and, if it has one, a name.
func parameter(p *syntax.Parser) *syntax.Node {
	n := p.Open(syntax.Declaration)
	n.Add(syntax.Annotation, typeUntil(p, pointersEnd(p, typeEnd(p, p.Pos))))
	if p.Token().Kind != syntax.Ident && !p.Sees("(") {
		p.SkipTo(",")
		return nil // as in f(void), there is nothing to name
	}
	declaration := declarator(p, n)
	p.SkipTo(",")
	return declaration
}

// declarator ends a declaration with its name and its value.
func declarator(p *syntax.Parser, n *syntax.Node) *syntax.Node {
	for end := pointersEnd(p, p.Pos); p.Pos < end && !p.Done(); {
		p.Skip()
	}
	switch {
	case p.Token().Kind == syntax.Ident:
		n.Add(syntax.Target, p.Leaf(syntax.Binding))
	case p.Sees("(", "["): // a pointer to a function, or several names at once
		p.Items(n, syntax.Target, func() *syntax.Node {
			if p.Token().Kind != syntax.Ident {
				return nil
			}
			return p.Leaf(syntax.Binding)
		})
		if p.Sees("(") {
			p.Skip()
		}
	}
	for p.Sees("[") {
		p.Items(n, syntax.Item, p.Expression)
	}
	if p.Sees("(", "{") {
		return p.Finish(n, syntax.Value, p.Bracket(p.Open(syntax.List)))
	}
	return p.Initializer(n, p.Expression)
}

func declare(p *syntax.Parser, into *syntax.Node) bool {
	if p.InHeader || !startsDeclaration(p) {
		return false
	}
	first := p.Open(syntax.Declaration)
	first.Add(syntax.Annotation, typeUntil(p, pointersEnd(p, typeEnd(p, p.Pos))))
	into.Add(syntax.None, declarator(p, first))
	for p.Accept(",") {
		into.Add(syntax.None, declarator(p, p.Open(syntax.Declaration)))
	}
	return true
}

// startsDeclaration tells "T *a" from a product, and "T &&a" from a condition, by what
// follows the name.
func startsDeclaration(p *syntax.Parser) bool {
	base := typeEnd(p, p.Pos)
	name := pointersEnd(p, base)
	isSurelyType := p.Token().Kind == syntax.Keyword
	switch {
	case base == p.Pos:
		return false
	case p.At(name).Kind != syntax.Ident:
		return isSurelyType && (p.Is(name, "[") || p.Is(name, "(") && p.Is(name+1, "*"))
	case isSurelyType:
		return true
	case name == base:
		return p.Is(name+1, "=", ";", ",", ":", "[", "(", "{") && !p.StartsLine(name)
	case p.Bracketed:
		return p.Is(name+1, "=", ":")
	}
	return p.Is(name+1, "=", ";", ",", "[")
}
