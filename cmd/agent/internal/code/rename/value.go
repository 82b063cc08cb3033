package rename

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

// This file works out what an expression holds, as far as declarations and constructors tell.

// endingAt returns the meaning of the name, member or call whose last token this is.
func (r *resolver) endingAt(s *source, token int) meaning {
	return r.deeper(func() meaning {
		word := s.word(token)
		switch {
		case s.isOwnExports(token):
			return meaning{is: isModule, module: moduleOf(s.Path)}
		case s.isSelected(token):
			return r.member(r.held(r.endingAt(s, token-2)), word)
		case s.language.Receivers.Has(word), word == "super":
			class := s.named(s.ownerOfReceiver(token))
			if class != nil && word == "super" {
				class = first(r.basesOf(class), func(*definition) bool { return true })
			}
			if class != nil {
				return meaningOf(class)
			}
		case s.IsIdent(token):
			return r.bare(s, token, word)
		case word == "!":
			return r.endingAt(s, token-1)
		case word == ")":
			return r.bracketed(s, s.Partner(token))
		case s.At(token).Kind == syntax.String:
			return meaning{is: foreign}
		}
		return meaning{is: unknown}
	})
}

// bracketed returns the meaning of a call or a group, given its opening bracket.
func (r *resolver) bracketed(s *source, bracket int) meaning {
	for _, i := range s.imports {
		if i.At.Start == s.At(bracket+1).Offset+1 {
			return r.imported(s, spec.Import{Specifier: i.Specifier, Name: spec.NoToken})
		}
	}
	n := s.NodeAt(bracket)
	if n.Is(syntax.Group) && len(n.Kids) == 1 {
		return r.expression(s, n.Kids[0])
	}
	if !n.Is(syntax.Call) {
		return meaning{is: unknown}
	}
	switch called := r.callable(r.endingAt(s, n.Kid(syntax.Subject).Hi-1)); called.is {
	case isDefinition:
		return r.resultOf(called.defined)
	case foreign, missing: // a name that is missing is a built-in one
		return meaning{is: foreign}
	}
	return meaning{is: unknown}
}

// callable returns what is run when a meaning is called.
func (r *resolver) callable(m meaning) meaning {
	if m = r.held(m); m.is != isModule {
		return m
	}
	for _, file := range r.modules[m.module] {
		if whole := r.standsFor(r.source(file)); whole.is != missing {
			return whole
		}
	}
	return meaning{is: unknown}
}

func (r *resolver) resultOf(called *definition) meaning {
	s := called.in
	hasMembers := slices.ContainsFunc(s.definitions, func(d *definition) bool { return d.sort == spec.Member && d.Owner == called.fullName() })
	if called.node.Is(syntax.Class) || hasMembers {
		return meaningOf(called)
	}
	if result := called.node.Kid(syntax.Result); result != nil {
		return r.typed(s, result)
	}
	var results []meaning
	for n := range called.node.Walk {
		isOwnReturn := n.Word() == "return" && n.Enclosing(syntax.Function) == called.node
		if n.Is(syntax.Jump) && isOwnReturn {
			results = append(results, r.held(r.expression(s, n.Kid(syntax.Value))))
		}
		if len(results) > 2 {
			return meaning{is: unknown}
		}
	}
	return agreed(results)
}

// agreed returns the meaning that all have, if they do.
func agreed(all []meaning) meaning {
	differs := func(m meaning) bool {
		sameThing := m.defined == all[0].defined && m.module == all[0].module
		return m.is != all[0].is || !sameThing
	}
	if len(all) == 0 || slices.ContainsFunc(all, differs) {
		return meaning{is: unknown}
	}
	return all[0]
}

func (r *resolver) expression(s *source, n *syntax.Node) meaning {
	switch {
	case n.Is(syntax.Name, syntax.Member, syntax.Call, syntax.Group), s.language.Receivers.Has(n.Text()):
		return r.endingAt(s, n.Hi-1)
	case n.Is(syntax.Unary) && n.Kid(syntax.Annotation) != nil:
		return r.typed(s, n.Kid(syntax.Annotation))
	case n.Is(syntax.Unary) && syntax.Words("new await").Has(n.Word()):
		return r.expression(s, n.Kid(syntax.Subject))
	case n.Is(syntax.List, syntax.Template), n.Is(syntax.Literal) && !s.language.Nulls.Has(n.Word()):
		return meaning{is: foreign}
	}
	return meaning{is: unknown}
}

// typed returns the meaning of a declared type. That it may be null is beside the point.
func (r *resolver) typed(s *source, annotation *syntax.Node) meaning {
	for i := annotation.Lo; i < annotation.Hi; i++ {
		word := strings.Trim(s.word(i), `"'`)
		category, isListed := s.language.Types.Of(word)
		saysNothing := isListed && category == spec.Unknown
		switch {
		case saysNothing, s.isSelected(i + 2), s.language.Nulls.Has(word):
		case isListed:
			return meaning{is: foreign}
		case s.At(i).Kind == syntax.String:
			return known(r.held(r.bare(s, i, word)))
		case s.Is(i+1, "[") && s.Is(i+2, "]"):
			return meaning{is: foreign}
		case s.IsIdent(i):
			return known(r.held(r.endingAt(s, i)))
		}
	}
	return meaning{is: unknown}
}

func known(m meaning) meaning {
	if m.is == missing {
		return meaning{is: unknown}
	}
	return m
}

// held follows a variable to the module, class or function that it holds.
func (r *resolver) held(m meaning) meaning {
	return r.deeper(func() meaning {
		switch {
		case m.is == stale:
			return r.target()
		case m.is == isVariable:
			var values []meaning
			for _, b := range m.variable[:min(len(m.variable), 3)] {
				values = append(values, r.declared(m.in, m.in.NodeAt(b.token).Parent))
			}
			return agreed(values)
		case m.is != isDefinition, m.defined.node.Is(syntax.Function, syntax.Class):
			return m
		}
		d := m.defined
		if d.isExport() {
			return r.held(r.expression(d.in, d.node))
		}
		if value := d.node.Kid(syntax.Value); d.in.isObject(value) {
			return m // an object with members
		}
		return r.declared(d.in, d.node)
	})
}

// declared returns what a declaration or an assignment of one name gives it.
func (r *resolver) declared(s *source, n *syntax.Node) meaning {
	if annotation := n.Kid(syntax.Annotation); annotation != nil {
		return r.typed(s, annotation)
	}
	isPlain := len(n.KidsIn(syntax.Target)) <= 1 && !n.Plays(syntax.Parameter)
	if !isPlain || n.Kid(syntax.Value) == nil {
		return meaning{is: unknown}
	}
	if s.Is(n.Lo, "{", "[") { // it takes a part of the value
		return meaning{is: unknown}
	}
	return known(r.held(r.expression(s, n.Kid(syntax.Value))))
}
