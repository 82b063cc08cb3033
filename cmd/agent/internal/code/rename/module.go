package rename

import (
	"maps"
	"path"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

// A relocation is files that have moved together. Their importers get new specifiers, and so
// do their own relative imports.
type relocation struct {
	*Project
	now   map[string]string // the new place of each module, by its old one
	wasAt map[string]string // the old path of each file, by its new one
}

func (p *Project) newRelocation(renames []spec.Rename) relocation {
	l := relocation{p, map[string]string{}, map[string]string{}}
	for _, r := range renames {
		if r.Sort != spec.Module {
			continue
		}
		l.wasAt[r.To.Path] = r.From.Path
		from, to := moduleOf(r.From.Path), moduleOf(r.To.Path)
		l.now[from] = to
		// A folder that is gone has moved with its files.
		for from, to = path.Dir(from), path.Dir(to); lang.Of(r.To.Path).Submodules && from != "."; from, to = path.Dir(from), path.Dir(to) {
			if !p.hasModule(from) && to != "." {
				l.now[from] = to
			}
		}
	}
	return l
}

// oldSpecifiers returns the uses of the module that one rename has moved.
func (l relocation) oldSpecifiers(r spec.Rename) (uses []spec.Use) {
	home := l.source(r.To.Path)
	sources := map[string]*source{home.Path: home}
	for _, word := range []string{r.From.Name, path.Base(path.Dir(r.From.Path))} {
		for _, s := range l.sourcesWith(word, home.language) {
			sources[s.Path] = s
		}
	}
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		s := sources[name]
		for _, i := range s.imports {
			uses = append(uses, l.importOf(s, i)...)
		}
		for at, dotted := range s.dottedStrings() {
			uses = append(uses, l.stringOf(s, at, dotted)...)
		}
	}
	return uses
}

// meant returns the module that a specifier meant before the move, and where that is now. Both are "" if none.
func (l relocation) meant(s *source, specifier string) (was, now string) {
	from := []string{s.Path}
	if old, hasMoved := l.wasAt[s.Path]; hasMoved {
		from = append(from, old)
	}
	for _, file := range from {
		for _, module := range s.language.Resolve(l.Project, file, specifier) {
			if l.now[module] != "" {
				return module, l.now[module]
			}
			if len(l.modules[module]) > 0 {
				return module, module
			}
		}
	}
	return "", ""
}

func (l relocation) importOf(s *source, i spec.Import) []spec.Use {
	today := l.resolve(s, i.Specifier)
	was, now := l.meant(s, i.Specifier)
	if today != "" {
		was, now = today, today
	}
	// The item may be a module that has left this folder.
	folder := path.Dir(l.now[path.Join(was, s.word(i.Name))])
	hasLeft := folder != "." && folder != now
	mayBeModule := s.language.Submodules && i.Name != spec.NoToken
	if mayBeModule && hasLeft {
		return s.retarget(i, s.language.Specifier(l.Project, s.Path, folder, i.Specifier, was))
	}
	if today != "" || now == "" {
		return nil
	}
	specifier := s.language.Specifier(l.Project, s.Path, now, i.Specifier, was)
	uses := []spec.Use{s.edit(i.At, specifier, spec.Resolved)}
	if !i.Dotted {
		return uses
	}
	// Code spells out the module's whole name.
	size := 2*strings.Count(i.Specifier, ".") + 1
	for _, token := range s.tokensOf[s.word(i.Local)] {
		chain := syntax.Span{Lo: token, Hi: token + size}
		bindings := s.bindingsAt(token, s.word(token))
		isImported := bindings != nil && bindings[0].imported != nil
		spellsIt := s.isReference(token) && s.Source(chain) == i.Specifier
		if isImported && spellsIt {
			uses = append(uses, s.edit(s.Bytes(chain), specifier, spec.Resolved))
		}
	}
	return uses
}

// stringOf finds the longest start of a dotted name that is a module which has moved.
func (l relocation) stringOf(s *source, at int, dotted string) []spec.Use {
	if isFileName := lang.Of(dotted) != nil; isFileName {
		return nil
	}
	for module := dotted; l.resolve(s, module) == ""; {
		if was, now := l.meant(s, module); was != now && l.holdsRest(now, dotted[len(module):]) {
			specifier := s.language.Specifier(l.Project, s.Path, now, module, was)
			return []spec.Use{s.edit(syntax.Range{Start: at, End: at + len(module)}, specifier, spec.Resolved)}
		}
		end := strings.LastIndexAny(module, ".:")
		if end < 0 {
			break
		}
		module = module[:end]
	}
	return nil
}

// holdsRest tells "module.name" from a text such as "module.txt".
func (l relocation) holdsRest(module, rest string) bool {
	name, _, _ := strings.Cut(strings.TrimLeft(rest, ".:"), ".")
	return name == "" || slices.ContainsFunc(l.modules[module], func(file string) bool { return l.source(file).tokensOf[name] != nil })
}
