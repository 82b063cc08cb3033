package rename

import (
	"path"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

// maxDepth bounds the steps of one question, which may go round in a circle.
const maxDepth = 24

// A meaning is what a name or an expression stands for. The zero meaning is a name that is not there.
type meaning struct {
	is       nature
	module   string
	defined  *definition // a class stands for its objects too
	variable []binding   // in the file below
	in       *source
}

type nature uint8

const (
	missing nature = iota
	stale          // the name that the rename has taken away
	unknown
	foreign // it comes from outside the project
	isModule
	isDefinition
	isVariable
)

func meaningOf(d *definition) meaning { return meaning{is: isDefinition, defined: d} }

// A resolver works out what names mean today, in the light of one rename.
type resolver struct {
	*Project
	rename spec.Rename
	// newNameIsUsed says that another file has the new name, so a name that is exported as
	// it is spelled has to change with its definition.
	newNameIsUsed bool
	// overridden are the methods of its bases that a renamed method used to override.
	overridden []spec.Symbol
	depth      int
}

func (r *resolver) deeper(work func() meaning) meaning {
	if r.depth >= maxDepth {
		return meaning{is: unknown}
	}
	r.depth++
	defer func() { r.depth-- }()
	return work()
}

// isTarget reports whether a meaning is the renamed thing.
func (r *resolver) isTarget(m meaning) bool {
	if r.rename.Sort == spec.Module {
		return m.is == isModule && m.module == moduleOf(r.rename.To.Path)
	}
	return m.is == isDefinition && m.defined.Symbol == r.rename.To
}

// orStale looks a name up. If it is the old name and is missing, where the new name means the renamed thing, it is stale.
func (r *resolver) orStale(name string, look func(name string) meaning) meaning {
	found := r.deeper(func() meaning { return look(name) })
	isOldName := name == r.rename.From.Name && name != r.rename.To.Name
	if found.is != missing || !isOldName {
		return found
	}
	if r.isTarget(r.deeper(func() meaning { return look(r.rename.To.Name) })) {
		return meaning{is: stale}
	}
	return found
}

// bare returns what a name means at a token of a file, or with spec.NoToken at its top.
func (r *resolver) bare(s *source, token int, name string) meaning {
	return r.orStale(name, func(name string) meaning {
		if bindings := s.bindingsAt(token, name); bindings != nil {
			return r.bound(s, bindings)
		}
		if r.movedFrom(s, name) {
			return meaning{is: stale}
		}
		return r.starred(s, name, false)
	})
}

func (r *resolver) movedFrom(s *source, name string) bool {
	from, to := r.rename.From, r.rename.To
	hasMoved := r.rename.Sort == spec.Global && from.Path != to.Path
	return hasMoved && from == spec.Symbol{Path: s.Path, Name: name}
}

// starred looks for a name in the modules that a file takes whole.
func (r *resolver) starred(s *source, name string, passedOn bool) meaning {
	for _, i := range s.imports {
		if !i.Star || i.Passes != passedOn {
			continue
		}
		if module := r.resolve(s, i.Specifier); module != "" {
			if found := r.inModule(module, name); found.is != missing {
				return found
			}
		}
	}
	return meaning{}
}

// bound returns what some bindings of one name and scope give it.
func (r *resolver) bound(s *source, bindings []binding) meaning {
	b := bindings[0]
	if b.imported != nil {
		found := r.imported(s, *b.imported)
		isAlias := s.word(b.imported.Name) != s.word(b.imported.Local)
		if found.is == stale && isAlias {
			return r.target()
		}
		return found
	}
	if whole := s.takenFrom(b.token); whole != nil && r.member(r.held(r.expression(s, whole)), s.word(b.token)).is == stale {
		return meaning{is: stale}
	}
	if d := s.definedAt[b.token]; d != nil {
		return meaningOf(d)
	}
	return meaning{is: isVariable, variable: bindings, in: s}
}

// takenFrom returns the value in "{name} = value", for the token of the name. Else it returns nil.
func (s *source) takenFrom(token int) *syntax.Node {
	n := s.NodeAt(token)
	if !n.Is(syntax.Binding) {
		n = n.Kid(syntax.Target)
	}
	if n == nil || !s.Is(n.Parent.Lo, "{") {
		return nil
	}
	if !s.Is(token-1, "{", ",") {
		return nil
	}
	return n.Parent.Kid(syntax.Value)
}

// target returns the meaning of the renamed thing.
func (r *resolver) target() meaning {
	to := r.rename.To
	if r.rename.Sort == spec.Module {
		return meaning{is: isModule, module: moduleOf(to.Path)}
	}
	if d := r.source(to.Path).find(to.Owner, to.Name, r.rename.Sort); d != nil {
		return meaningOf(d)
	}
	return meaning{is: unknown}
}

func (r *resolver) imported(s *source, i spec.Import) meaning {
	specifier := i.Specifier
	if i.Dotted {
		specifier = s.word(i.Local)
	}
	module := r.resolve(s, specifier)
	switch {
	case module == "":
		return meaning{is: foreign}
	case i.Name == spec.NoToken:
		return meaning{is: isModule, module: module}
	case module == moduleOf(s.Path): // a package takes its own submodule
		return r.orStale(s.word(i.Name), func(name string) meaning { return r.submodule(module, name) })
	}
	return r.inModule(module, s.word(i.Name))
}

// inModule returns what a module offers under a name.
func (r *resolver) inModule(module, name string) meaning {
	return r.orStale(name, func(name string) meaning {
		for _, file := range r.modules[module] {
			s := r.source(file)
			found := meaning{}
			switch {
			case s.language.Imports == nil:
			case s.language.Exports == nil:
				found = r.bare(s, spec.NoToken, name)
			default:
				found = r.offered(s, name)
			}
			if found.is != missing {
				return found
			}
		}
		return r.submodule(module, name)
	})
}

func (r *resolver) submodule(module, name string) meaning {
	if inner := path.Join(module, name); r.hasModule(inner) && r.source(r.rename.To.Path).language.Submodules {
		return meaning{is: isModule, module: inner}
	}
	return meaning{}
}

// offered returns what a file exports under a name.
func (r *resolver) offered(s *source, name string) meaning {
	for _, e := range s.exports {
		if e.Name != spec.NoToken && s.word(e.Name) == name {
			return r.exportedBy(s, e)
		}
	}
	for i, passed := range s.imports {
		if passed.Passes && s.word(passed.Local) == name {
			return r.bound(s, []binding{{imported: &s.imports[i]}})
		}
	}
	if r.movedFrom(s, name) {
		return meaning{is: stale}
	}
	if found := r.starred(s, name, true); found.is != missing {
		return found
	}
	if whole := r.standsFor(s); whole.is == isModule || whole.is == isDefinition {
		return r.member(whole, name)
	}
	return meaning{}
}

func (r *resolver) exportedBy(s *source, e spec.Export) meaning {
	own := s.definedAt[e.Name]
	if e.Value == oneToken(e.Name) {
		return r.bare(s, e.Name, s.word(e.Name))
	}
	if last := e.Value.Hi - 1; s.word(last) == own.Name && own.Symbol != r.rename.To {
		if found := r.endingAt(s, last); found.is != stale || r.newNameIsUsed {
			return found
		}
	}
	return meaningOf(own)
}

// standsFor returns the one value that a file stands for, if it has one.
func (r *resolver) standsFor(s *source) meaning {
	for _, e := range s.exports {
		if e.Name != spec.NoToken {
			continue
		}
		if d := first(s.definitions, func(d *definition) bool { return d.code == e.Value }); d != nil {
			return meaningOf(d)
		}
		return r.held(r.endingAt(s, e.Value.Hi-1))
	}
	return meaning{}
}

// member returns what "owner.name" means.
func (r *resolver) member(owner meaning, name string) meaning {
	switch owner.is {
	case isModule:
		return r.inModule(owner.module, name)
	case isDefinition:
		if name == "prototype" {
			return owner
		}
		return r.inClass(owner.defined, name)
	case foreign:
		return owner
	}
	return meaning{is: unknown}
}

// inClass looks in a class and its bases. A method that overrides a stale one is stale too.
func (r *resolver) inClass(class *definition, name string) meaning {
	return r.orStale(name, func(name string) meaning {
		inherited := meaning{}
		for _, base := range r.basesOf(class) {
			if inherited = r.inClass(base, name); inherited.is != missing {
				break
			}
		}
		own := class.in.find(class.fullName(), name, spec.Member)
		switch {
		case own == nil, inherited.is == stale:
			return inherited
		case slices.Contains(r.overridden, own.Symbol):
			return meaning{is: stale}
		}
		return meaningOf(own)
	})
}

// findOverridden notes what the renamed method no longer overrides, as that has to follow it.
func (r *resolver) findOverridden() {
	class := r.source(r.rename.To.Path).named(r.rename.To.Owner)
	method := r.target().defined
	if r.rename.Sort != spec.Member || method == nil {
		return
	}
	if class == nil || !method.node.Is(syntax.Function) {
		return
	}
	for bases, n := r.basesOf(class), 0; n < len(bases) && n < maxDepth; n++ {
		if own := bases[n].in.find(bases[n].fullName(), r.rename.From.Name, spec.Member); own != nil {
			r.overridden = append(r.overridden, own.Symbol)
		}
		bases = append(bases, r.basesOf(bases[n])...)
	}
}

func (r *resolver) basesOf(class *definition) (bases []*definition) {
	s, body := class.in, class.node.Kid(syntax.Body)
	if !class.node.Is(syntax.Class) || body == nil {
		return nil
	}
	for i := max(class.token+1, class.node.Lo); i < body.Lo; i++ {
		if s.Is(i, "[", "<") { // type arguments are no bases
			i = max(s.Partner(i), s.SkipAngles(i)-1)
		}
		if !s.IsIdent(i) || s.isSelected(i+2) {
			continue
		}
		if base := r.callable(r.endingAt(s, i)); base.is == isDefinition && base.defined != class {
			bases = append(bases, base.defined)
		}
	}
	return bases
}

// dotted returns what each part of a name such as "a.b.c" means, as a string in a file.
func (r *resolver) dotted(s *source, name string) (parts []meaning) {
	for i, word := range strings.FieldsFunc(name, func(c rune) bool { return c == '.' || c == ':' }) {
		if i > 0 {
			parts = append(parts, r.member(r.held(parts[i-1]), word))
		} else if module := r.resolve(s, word); module != "" {
			parts = append(parts, meaning{is: isModule, module: module})
		} else {
			return nil
		}
	}
	return slices.Clip(parts)
}
