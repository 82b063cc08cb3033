package c

import "countersign/cmd/agent/internal/code/syntax"

// longestHead bounds a look ahead through a type or a signature, in tokens.
const longestHead = 400

// nameEnd returns the index after a name with its scopes and template arguments, or i.
func nameEnd(p *syntax.Parser, i int) int {
	end := i
	next := i
	if p.Is(i, "::") {
		next++
	}
	for next < i+longestHead && p.IsIdent(next) {
		end = p.SkipAngles(next + 1)
		if !p.Is(end, "::") {
			break
		}
		next = end + 1
	}
	return end
}

// typeEnd returns the index after the type that starts at i, before any "*", or i if
// none does.
func typeEnd(p *syntax.Parser, i int) int {
	end := i
	hasName := false
	for end < i+longestHead {
		t := p.At(end)
		switch isKeyword := t.Kind == syntax.Keyword; {
		case isKeyword && primitives.Has(t.Text):
			end++
			hasName = true
		case isKeyword && qualifiers.Has(t.Text), isKeyword && tags.Has(t.Text):
			end++
		case hasName:
			return end
		case annotations.Has(t.Text) && p.Is(end+1, "("):
			end = p.Next(end + 1)
			hasName = true
		case nameEnd(p, end) > end:
			end = nameEnd(p, end)
			hasName = true
		default:
			return i
		}
	}
	return i
}

// pointersEnd returns the index after the signs and qualifiers that follow a type's name.
func pointersEnd(p *syntax.Parser, i int) int {
	end := i
	for end < i+longestHead && isPointerPart(p, end) {
		end++
	}
	return end
}

func isPointerPart(p *syntax.Parser, i int) bool {
	return p.Is(i, "*", "&", "&&", "...") || qualifiers.Has(p.At(i).Text)
}

// typeUntil makes a type of the tokens before end. It leaves out a leading "const" or
// "std::", so that the type's first word is its name.
func typeUntil(p *syntax.Parser, end int) *syntax.Node {
	for p.Pos+1 < end {
		if !p.Sees("const", "volatile", "::") && !p.SeesPair("std", "::") {
			break
		}
		p.Skip()
	}
	return p.Until(syntax.Type, end)
}

// parameter parses a type and, if it has one, a name.
func parameter(p *syntax.Parser) *syntax.Node {
	n := p.Open(syntax.Declaration)
	n.Add(syntax.Annotation, typeUntil(p, pointersEnd(p, typeEnd(p, p.Pos))))
	if !p.SeesIdent() && !p.Sees("(") {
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
	case p.SeesIdent():
		n.Add(syntax.Target, p.Leaf(syntax.Binding))
	case p.Sees("(", "["): // a pointer to a function, or several names at once
		p.Items(n, syntax.Target, func() *syntax.Node {
			if !p.SeesIdent() {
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
	case !p.IsIdent(name):
		pointsToFunction := p.Is(name, "(") && p.Is(name+1, "*")
		namesInBrackets := pointsToFunction || p.Is(name, "[")
		return isSurelyType && namesInBrackets
	case isSurelyType:
		return true
	case name == base:
		return p.Is(name+1, "=", ";", ",", ":", "[", "(", "{") && !p.StartsLine(name)
	case p.Bracketed:
		return p.Is(name+1, "=", ":")
	}
	return p.Is(name+1, "=", ";", ",", "[")
}
