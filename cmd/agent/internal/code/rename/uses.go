package rename

import (
	"slices"
	"strings"
	"unicode"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

// This file finds the uses of a name that has changed in its place.

func (r *resolver) oldNames() (uses []spec.Use) {
	home := r.source(r.rename.To.Path)
	r.findOverridden()
	r.newNameIsUsed = slices.ContainsFunc(r.sourcesWith(r.rename.To.Name, home.language), func(s *source) bool {
		return s != home && slices.ContainsFunc(s.tokensOf[r.rename.To.Name], func(token int) bool { return r.asksModuleFor(s, token) })
	})
	for _, s := range r.sourcesWith(r.rename.From.Name, home.language) {
		for _, token := range s.tokensOf[r.rename.From.Name] {
			if use, isUse := r.useAt(s, token); isUse {
				uses = append(uses, use)
			}
		}
		uses = append(uses, r.usesInText(s)...)
	}
	return uses
}

// asksModuleFor reports whether a token takes its name from some module of the project.
func (r *resolver) asksModuleFor(s *source, token int) bool {
	if s.isSelected(token) {
		return r.held(r.endingAt(s, token-2)).is == isModule
	}
	return s.importOf(token) != nil
}

// importOf returns the import that takes the name at a token, or nil.
func (s *source) importOf(token int) *spec.Import {
	takes := func(i spec.Import) bool {
		isSameAlias := i.Local == token && s.word(i.Name) == s.word(token) // "a as a" marks a name that is passed on
		return i.Name == token || isSameAlias
	}
	if i := slices.IndexFunc(s.imports, takes); i >= 0 {
		return &s.imports[i]
	}
	return nil
}

func (r *resolver) useAt(s *source, token int) (use spec.Use, isUse bool) {
	old, now := r.rename.From.Name, r.rename.To.Name
	use = spec.Use{Path: s.Path, Range: s.Bytes(oneToken(token)), Text: now}
	n := s.NodeAt(token)
	switch imported, own := s.importOf(token), s.definedAt[token]; {
	case r.rename.Sort == spec.Parameter && r.namesParameter(s, n, &use):
		return use, true
	case r.rename.Sort == spec.Member && r.setsField(s, n), r.rename.Sort == spec.Global && r.mocksExport(s, n):
		return use, true
	case imported != nil:
		if imported.Local == token && r.isTaken(s) {
			if imported.Name != token {
				return use, false
			}
			use.Text = strings.NewReplacer("$", now, "#", old).Replace(s.language.Alias(s.Source(imported.Statement)))
		}
		return use, r.imported(s, *imported).is == stale
	case own.isExport():
		return use, r.offered(s, old).is == stale
	case s.isSelected(token):
		use.Certainty, isUse = r.judgeMember(s, token-2)
		return use, isUse
	case own != nil && own.sort == spec.Member:
		class := s.named(own.Owner)
		return use, class != nil && r.inClass(class, old).is == stale
	case s.takenFrom(token) != nil:
		return use, r.member(r.held(r.expression(s, s.takenFrom(token))), old).is == stale
	case !s.isReference(token) || !r.isStaleHere(s, token):
		return use, false
	}
	isExport := slices.ContainsFunc(s.exports, func(e spec.Export) bool { return e.Name == token })
	isShorthand := n.Plays(syntax.Item) && s.isObject(n.Parent)
	if isShorthand && !isExport {
		use.Text = old + ": " + now // the object keeps its key
	}
	if r.isHidden(s, token) {
		use.Certainty = spec.Doubtful
	}
	return use, true
}

// setsField reports whether a name is a keyword in a call of a class whose fields are its parameters.
func (r *resolver) setsField(s *source, n *syntax.Node) bool {
	isKeyword := s.language.KeywordArguments && n.Plays(syntax.Key) && n.Parent.Parent.Is(syntax.Call)
	if !isKeyword {
		return false
	}
	class := r.callable(r.endingAt(s, n.Parent.Parent.Kid(syntax.Subject).Hi-1)).defined
	if class == nil || !class.node.Is(syntax.Class) {
		return false
	}
	hasConstructor := slices.ContainsFunc(class.in.definitions, func(d *definition) bool {
		return d.Owner == class.fullName() && slices.Index(strings.Fields(string(s.language.Constructors)), d.Name) == 0
	})
	return !hasConstructor && r.inClass(class, r.rename.From.Name).is == stale
}

// mocksExport reports whether a name is a key of an object that stands in for a module, as in mock("./a", () => ({name: 1})).
func (r *resolver) mocksExport(s *source, n *syntax.Node) bool {
	if !n.Plays(syntax.Key) || !s.isObject(n.Parent.Parent) {
		return false
	}
	call := n.Parent.Parent.Enclosing(syntax.Call, syntax.List)
	module := call.Kid(syntax.Item)
	if !call.Is(syntax.Call) || !module.Is(syntax.Literal) {
		return false
	}
	return r.member(r.bracketed(s, module.Lo-1), r.rename.From.Name).is == stale
}

// isTaken reports whether a file has the new name for something else. It then keeps the old one, as an alias.
func (r *resolver) isTaken(s *source) bool {
	return slices.ContainsFunc(s.bindingsOf(r.rename.To.Name), func(b binding) bool {
		hidesNothing := b.scope != s.Root.Span && !slices.ContainsFunc(s.tokensOf[r.rename.From.Name], b.scope.Has)
		return !hidesNothing && !r.isTarget(r.bound(s, []binding{b}))
	})
}

// isHidden reports whether the new name would mean something else at a token.
func (r *resolver) isHidden(s *source, token int) bool {
	bindings := s.bindingsAt(token, r.rename.To.Name)
	return bindings != nil && !r.isTarget(r.bound(s, bindings))
}

// isStaleHere reports whether the old name, standing alone at a token, has to change.
func (r *resolver) isStaleHere(s *source, token int) bool {
	old, now := r.rename.From.Name, r.rename.To.Name
	bindings := s.bindingsAt(token, old)
	if r.rename.Sort == spec.Parameter || r.rename.Sort == spec.Local {
		inner := s.bindingsAt(token, now)
		if inner == nil || !r.isTarget(r.bound(s, inner)) {
			return false
		}
		if bindings != nil && bindings[0].scope.Size() <= inner[0].scope.Size() {
			return false
		}
		// The name may have been changed in order to reach what it hid.
		hidSomething := bindings != nil || s.NodeAt(token).IsCalled()
		usesNewName := slices.ContainsFunc(s.tokensOf[now], func(t int) bool { return t != inner[0].token && inner[0].scope.Has(t) })
		return !hidSomething || !usesNewName
	}
	if r.rename.Sort == spec.Member && bindings == nil {
		// In a class's own body, its members need no receiver.
		holder := s.NodeAt(token).Enclosing(syntax.Class, syntax.Function)
		class := first(s.definitions, func(d *definition) bool { return d.node == holder && holder.Is(syntax.Class) })
		return class != nil && r.inClass(class, old).is == stale
	}
	isImported := bindings != nil && bindings[0].imported != nil
	keepsAlias := isImported && r.isTaken(s)
	return !keepsAlias && r.bare(s, token, old).is == stale
}

// judgeMember says whether the old name is stale as a member of what ends at a token.
func (r *resolver) judgeMember(s *source, receiver int) (_ spec.Certainty, isUse bool) {
	owner := r.held(r.endingAt(s, receiver))
	switch found := r.member(owner, r.rename.From.Name); {
	case found.is == stale:
		return spec.Resolved, true
	case found.is == isDefinition, found.is == isModule:
		return 0, false
	case r.rename.Sort != spec.Member, owner.is == foreign, owner.is == isModule:
		return spec.Unlikely, r.rename.Sort != spec.Parameter
	case owner.is != isDefinition && r.isLikely(s.word(receiver), r.rename.To.Owner, r.rename.From.Name):
		return spec.Guessed, true
	}
	return spec.Doubtful, true
}

// isLikely reports whether a value of an unknown type has this class's member. That is so if it
// is named after the class, or if nothing else is likely to have a member of that name.
func (r *resolver) isLikely(receiver, class, member string) bool {
	class = class[strings.LastIndexByte(class, '.')+1:]
	if class != "" && strings.HasSuffix(fold(receiver), fold(class)) {
		return true
	}
	home := r.source(r.rename.To.Path)
	isOneWord := !strings.ContainsFunc(member[1:], unicode.IsUpper) && !strings.Contains(member, "_")
	if isOneWord || home.language.Knows(member) {
		return false
	}
	return !slices.ContainsFunc(r.sourcesWith(member, home.language), func(s *source) bool {
		return slices.ContainsFunc(s.tokensOf[member], func(token int) bool { return r.isNamesake(s.definedAt[token], class) })
	})
}

// isNamesake reports whether a definition, which may be nil, is another class's own member.
func (r *resolver) isNamesake(d *definition, class string) bool {
	if d == nil || d.sort != spec.Member {
		return false
	}
	owner := d.in.named(d.Owner)
	if owner == nil {
		return true
	}
	return owner.Name != class && r.inClass(owner, d.Name).is != stale
}

// fold makes one word of the ways to write a name.
func fold(name string) string {
	return strings.ToLower(strings.NewReplacer("_", "", " ", "", "-", "").Replace(name))
}

// namesParameter reports whether a name gives an argument to the renamed parameter. It completes the use.
func (r *resolver) namesParameter(s *source, n *syntax.Node, use *spec.Use) bool {
	argument := n
	if n.Plays(syntax.Key) && n.Parent.Is(syntax.Pair) {
		argument = n.Parent
	}
	if s.isObject(argument.Parent) {
		argument = argument.Parent
	} else if argument == n || !s.language.KeywordArguments {
		return false
	}
	if !argument.Plays(syntax.Item) || !argument.Parent.Is(syntax.Call) {
		return false
	}
	target := r.target()
	if target.is != isDefinition || s.isObject(argument) != target.defined.in.Is(target.defined.code.Lo, "{") {
		return false
	}
	if n.Is(syntax.Name) {
		use.Text += ": " + r.rename.From.Name
	}
	var calls bool
	callee := argument.Parent.Kid(syntax.Subject)
	if callee.Word() == "partial" { // it passes the rest on to its first argument
		callee = argument.Parent.Kid(syntax.Item)
	}
	use.Certainty, calls = r.callsOwner(s, callee.Hi-1)
	return calls
}

// callsOwner says whether what ends at a token is the function that has the renamed parameter.
func (r *resolver) callsOwner(s *source, callee int) (_ spec.Certainty, calls bool) {
	owner := r.source(r.rename.To.Path).named(r.rename.To.Owner)
	called := r.callable(r.endingAt(s, callee))
	if owner == nil {
		return 0, false
	}
	if called.is == isDefinition {
		if s.language.Constructors.Has(owner.Name) && called.defined.node.Is(syntax.Class) {
			called = r.inClass(called.defined, owner.Name)
		}
		return spec.Resolved, called.defined == owner
	}
	switch {
	case s.word(callee) != owner.Name, called.is == foreign:
		return spec.Unlikely, true
	case s.isSelected(callee) && r.isLikely(s.word(callee-2), owner.Owner, owner.Name):
		return spec.Guessed, true
	}
	return spec.Doubtful, true
}
