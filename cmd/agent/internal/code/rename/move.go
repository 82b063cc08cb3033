package rename

import (
	"path"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

// A move is a definition that has gone from one module to another. Its users take it from
// the new one under its old name. If that has changed too, a second pass sees to it.
type move struct {
	*resolver
	name     string
	from, to string // modules
	// staysUsed says that the old module uses it, and so will import it.
	staysUsed bool
}

func (r *resolver) oldPlaces() (uses []spec.Use) {
	m := move{resolver: r, name: r.rename.From.Name, from: moduleOf(r.rename.From.Path), to: moduleOf(r.rename.To.Path)}
	if r.inModule(m.from, m.name).is != stale && r.hasModule(m.from) {
		return nil // the old module passes it on
	}
	m.staysUsed = r.Has(r.rename.From.Path) && m.lacksImport(r.source(r.rename.From.Path))
	for _, s := range r.sourcesWith(m.name, r.source(r.rename.To.Path).language) {
		uses = slices.Concat(uses, m.imports(s), m.qualified(s), m.strings(s))
		if m.lacksImport(s) {
			use := s.addImport(s.language.WriteImport(s.File, m.specifierIn(s), m.name, false))
			use.Certainty = spec.Resolved
			uses = append(uses, use)
		}
	}
	return uses
}

// isOld reports whether a specifier means the old module, which may be gone.
func (m move) isOld(s *source, specifier string) bool {
	if module := m.resolve(s, specifier); module != "" {
		return module == m.from
	}
	return slices.Contains(s.language.Resolve(m.Project, s.Path, specifier), m.from)
}

// lacksImport reports whether a file uses the name, and had it with no import of its own.
func (m move) lacksImport(s *source) bool {
	isHome := s.Path == m.rename.From.Path
	takesAll := slices.ContainsFunc(s.imports, func(i spec.Import) bool { return i.Star && m.isOld(s, i.Specifier) })
	hadIt := isHome || takesAll
	if !hadIt || s.Path == m.rename.To.Path {
		return false
	}
	for token := range s.Len() {
		isListed := s.isStringOf(token, m.name) && s.isInExportList(token)
		isUsed := s.word(token) == m.name && s.isReference(token)
		needsIt := isListed || isUsed
		if needsIt && s.bindingsAt(token, m.name) == nil {
			return true
		}
	}
	return false
}

// specifierIn returns how a file would name the new module, in the manner of its other imports.
func (m move) specifierIn(s *source) string {
	like := first(s.imports, func(i spec.Import) bool { return m.isOld(s, i.Specifier) })
	if like.Specifier != "" {
		return s.language.Specifier(m.Project, s.Path, m.to, like.Specifier, m.from)
	}
	like = first(s.imports, func(i spec.Import) bool { return m.resolve(s, i.Specifier) != "" })
	was := ""
	if like.Specifier != "" {
		was = m.resolve(s, like.Specifier)
	}
	return s.language.Specifier(m.Project, s.Path, m.to, like.Specifier, was)
}

func (m move) imports(s *source) (uses []spec.Use) {
	for _, i := range s.imports {
		switch {
		case s.word(i.Name) != m.name || !m.isOld(s, i.Specifier):
		case s.Path != m.rename.To.Path:
			uses = append(uses, s.retarget(i, s.language.Specifier(m.Project, s.Path, m.to, i.Specifier, m.from))...)
		case i.Statement.Size() > 0:
			dropped := s.drop(i)
			dropped.Certainty = spec.Resolved
			uses = append(uses, dropped)
		}
	}
	return uses
}

// qualified changes "old.name" to "new.name", with the imports that go with it.
func (m move) qualified(s *source) (uses []spec.Use) {
	var qualifiers []syntax.Span
	for token := range s.Len() {
		isMember := s.word(token) == m.name && s.isSelected(token)
		// A test that replaces the old module's name by a string must go on doing so, if the module still has it.
		isNamed := s.isStringOf(token, m.name) && s.namesMember(token)
		isReplaced := isNamed && !m.staysUsed
		isQualified := isMember || isReplaced
		if !isQualified || !s.IsIdent(token-2) {
			continue
		}
		if owner := m.held(m.endingAt(s, token-2)); owner.is == isModule && owner.module == m.from {
			qualifiers = append(qualifiers, syntax.Span{Lo: s.chainStart(token - 2), Hi: token - 1})
		}
	}
	if qualifiers == nil {
		return nil
	}
	local, support := m.localName(s)
	for _, q := range qualifiers {
		if local == "" { // it is this very file
			q.Hi++
		}
		uses = append(uses, s.edit(s.Bytes(q), local, spec.Resolved))
	}
	root := s.word(qualifiers[0].Lo)
	bindings := s.bindingsAt(qualifiers[0].Lo, root)
	isReplaced := func(token int) bool {
		return slices.ContainsFunc(qualifiers, func(q syntax.Span) bool { return q.Lo == token })
	}
	isStillUsed := slices.ContainsFunc(s.tokensOf[root], func(token int) bool { return s.isReference(token) && !isReplaced(token) })
	isOnlyImport := len(bindings) == 1 && bindings[0].imported != nil
	if isOnlyImport && !isStillUsed {
		support = append(support, s.drop(*bindings[0].imported))
	}
	return append(uses, support...)
}

// localName returns what a file calls the new module, and adds an import of it if need be.
func (m move) localName(s *source) (string, []spec.Use) {
	if s.Path == m.rename.To.Path {
		return "", nil
	}
	for _, i := range s.imports {
		isAtTop := len(s.bindingsAt(spec.NoToken, s.word(i.Local))) > 0 && !i.Passes
		switch found := m.imported(s, i); {
		case !isAtTop:
		case i.Dotted && m.resolve(s, i.Specifier) == m.to:
			return i.Specifier, nil
		case found.is == isModule && found.module == m.to:
			return s.word(i.Local), nil
		}
	}
	local := strings.NewReplacer("-", "_", ".", "_").Replace(path.Base(strings.TrimSuffix(m.to, "/index")))
	for len(s.bindingsOf(local)) > 0 || s.Grammar.Keywords.Has(local) {
		local += "_module"
	}
	return local, []spec.Use{s.addImport(s.language.WriteImport(s.File, m.specifierIn(s), local, true))}
}

// strings changes "old.name" in a string.
func (m move) strings(s *source) (uses []spec.Use) {
	if m.staysUsed {
		return nil
	}
	for at, dotted := range s.dottedStrings() {
		for _, end := range WordsIn(dotted, m.name) {
			if module := dotted[:max(end-1, 0)]; module != "" && m.isOld(s, module) {
				now := s.language.Specifier(m.Project, s.Path, m.to, module, m.from)
				uses = append(uses, s.edit(syntax.Range{Start: at, End: at + len(module)}, now, spec.Resolved))
			}
		}
	}
	return uses
}

// dottedStrings returns the strings that may name a module or its member, by their offsets.
func (s *source) dottedStrings() map[int]string {
	found := map[int]string{}
	for token := range s.Len() {
		if t := s.At(token); t.Kind == syntax.String && s.language.Submodules {
			if content := strings.Trim(t.Text, `"'`); dottedName().MatchString(content) {
				found[t.Offset+strings.Index(t.Text, content)] = content
			}
		}
	}
	return found
}

func (s *source) isStringOf(token int, word string) bool {
	return s.At(token).Kind == syntax.String && strings.Trim(s.word(token), `"'`) == word
}
