package rename

import (
	"slices"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

// A binding is one place that gives a name its meaning.
type binding struct {
	token    int
	scope    syntax.Span  // where the name has that meaning
	imported *spec.Import // or nil
}

// bindingsOf returns all that bind a name in a file. A class's members are not among them.
func (s *source) bindingsOf(name string) []binding {
	if all, known := s.bindings[name]; known {
		return all
	}
	var all []binding
	for _, token := range s.tokensOf[name] {
		if b, binds := s.bindingAt(token); binds {
			all = append(all, b)
		}
	}
	s.bindings[name] = all
	return all
}

func (s *source) bindingAt(token int) (_ binding, binds bool) {
	n := s.NodeAt(token)
	for i, imported := range s.imports {
		if imported.Local == token && !imported.Passes {
			return binding{token, s.scopeOf(n), &s.imports[i]}, true
		}
	}
	isAssigned := n.Is(syntax.Name) && s.language.AssignmentBinds
	isKey := n.Plays(syntax.Key) && n.Parent.Is(syntax.Function, syntax.Class)
	switch d := s.definedAt[token]; {
	case d != nil && d.sort == spec.Member, d.isExport():
	case isKey && n.Parent.IsStatement():
		return binding{token: token, scope: s.scopeOf(n.Parent)}, true
	case isKey: // only a function that is a value knows its own name
		return binding{token: token, scope: n.Parent.Span}, true
	case n.Is(syntax.Binding), isAssigned && n.IsWritten():
		return binding{token: token, scope: s.scopeOf(n)}, !s.isDeclaredOuter(n)
	}
	return binding{}, false
}

// scopeOf returns where a name that is bound at a node can be seen.
func (s *source) scopeOf(n *syntax.Node) syntax.Span {
	declaration := n.Parent
	if declaration.Plays(syntax.Parameter) && declaration.Parent.Kid(syntax.Body) != nil {
		return declaration.Parent.Kid(syntax.Body).Span
	}
	if loop := n.Enclosing(syntax.Loop); loop.Plays(syntax.Item) && loop == declaration.Parent { // a comprehension
		return loop.Parent.Span
	}
	scopes := []syntax.Kind{syntax.Function}
	isForWholeFunction := s.language.AssignmentBinds || s.Is(n.Enclosing(syntax.Simple, syntax.Loop, syntax.Block).Lo, "var")
	if !isForWholeFunction {
		scopes = append(scopes, syntax.Block, syntax.Loop, syntax.Clause)
	}
	if scope := n.Enclosing(scopes...); scope != nil {
		return scope.Span
	}
	return s.Root.Span
}

// isDeclaredOuter reports whether a function says that the name which it assigns to is not its own.
func (s *source) isDeclaredOuter(n *syntax.Node) bool {
	fn := n.Enclosing(syntax.Function)
	return fn != nil && slices.ContainsFunc(s.tokensOf[n.Word()], func(token int) bool {
		statement := s.NodeAt(token)
		isDeclaration := statement.Is(syntax.Simple) && s.Is(statement.Lo, "global", "nonlocal")
		return isDeclaration && fn.Has(token)
	})
}

// bindingsAt returns the innermost bindings of a name that can be seen from a token. From
// spec.NoToken, they are those of the whole file.
func (s *source) bindingsAt(token int, name string) (innermost []binding) {
	for _, b := range s.bindingsOf(name) {
		isSeen := b.scope.Has(token) || b.scope == s.Root.Span
		switch {
		case !isSeen && b.token != token:
		case innermost == nil, b.scope.Size() < innermost[0].scope.Size():
			innermost = []binding{b}
		case b.scope == innermost[0].scope:
			innermost = append(innermost, b)
		}
	}
	return innermost
}

// isSelected reports whether a token is the name in "value.name".
func (s *source) isSelected(token int) bool {
	return s.Grammar.Selectors.Has(s.word(token-1)) && !s.NodeAt(token).Is(syntax.Import)
}

// chainStart returns the first token of "a.b.c", given its last.
func (s *source) chainStart(token int) int {
	for s.isSelected(token) && s.IsIdent(token-2) {
		token -= 2
	}
	return token
}

// isReference reports whether a bare name refers to something, and is no label or part of an import.
func (s *source) isReference(token int) bool {
	n := s.NodeAt(token)
	switch {
	case s.isSelected(token), n.Is(syntax.Label, syntax.Binding):
		return false
	case n.Is(syntax.Import):
		return slices.ContainsFunc(s.exports, func(e spec.Export) bool { return e.Value == oneToken(token) })
	case n.Is(syntax.Name):
		return s.definedAt[token] == nil
	}
	// The parser has passed over it, as it does in a type.
	startsEntry := s.StartsLine(token) || s.Is(token-1, "{", "(", ",", ";")
	isLabel := startsEntry && s.Is(token+1, ":", "?", "=")
	return !isLabel && s.definedAt[token] == nil
}

// isObject reports whether a node is written {name: value}, with names that are no variables.
func (s *source) isObject(n *syntax.Node) bool {
	if !n.Is(syntax.List) {
		return false
	}
	return s.Grammar.BareKeys && s.Is(n.Op, "{")
}

// isOwnExports reports whether a token ends "exports" or "module.exports".
func (s *source) isOwnExports(token int) bool {
	isOwn := !s.isSelected(token) || s.Is(token-2, "module")
	isExports := s.word(token) == exported && s.language.Exports != nil
	return isExports && isOwn
}
