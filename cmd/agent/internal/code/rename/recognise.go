package rename

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
	"countersign/internal/diff"
)

// Two things are taken for one if they are at least this alike, from 0 to 1.
const (
	alikeInPlace   = 0.3 // a definition that starts on the lines which replace the old one's
	alikeNearby    = 0.6 // a definition with the same owner or the same name, or a file
	alikeElsewhere = 0.9 // a definition with another name in another file
)

// A Change is what two versions of some files show of the author's intent.
type Change struct {
	Renames    []spec.Rename // in the order in which to follow them
	Signatures []Signature
}

// Recognise compares the texts of some files, by path. A file that one version lacks is not in its map.
func Recognise(before, after map[string]string, hasModule func(module string) bool) (c Change) {
	old, now := parseAll(before), parseAll(after)
	paths := map[string]string{} // the new path of each file that has moved
	for _, pair := range movedFiles(old, now) {
		from, to := moduleOf(pair.old.Path), moduleOf(pair.now.Path)
		if from != to && hasModule(from) {
			continue // only its definitions have moved
		}
		paths[pair.old.Path] = pair.now.Path
		if from != to {
			c.Renames = append(c.Renames, spec.Rename{
				Sort: spec.Module, Line: 1,
				From: spec.Symbol{Path: pair.old.Path, Name: path.Base(from)}, To: spec.Symbol{Path: pair.now.Path, Name: path.Base(to)},
			})
		}
	}
	m := matcher{old: old, now: now, paths: paths, became: map[spec.Symbol]spec.Symbol{}, hunks: map[*source][]diff.Change{}}
	m.compare(&c)
	return c
}

// HasModule reports whether the project has a file of this module.
func (p *Project) HasModule(module string) bool { return len(p.modules[module]) > 0 }

func parseAll(texts map[string]string) map[string]*source {
	sources := map[string]*source{}
	for name, text := range texts {
		if lang.Of(name) != nil {
			sources[name] = parse(name, text)
		}
	}
	return sources
}

func inOrder(sources map[string]*source) []*source {
	return slices.SortedFunc(maps.Values(sources), func(a, b *source) int { return strings.Compare(a.Path, b.Path) })
}

func movedFiles(old, now map[string]*source) []pair[*source] {
	gone := slices.DeleteFunc(inOrder(old), func(s *source) bool { return now[s.Path] != nil })
	added := slices.DeleteFunc(inOrder(now), func(s *source) bool { return old[s.Path] != nil })
	prints := map[*source]fingerprint{}
	for _, s := range slices.Concat(gone, added) {
		prints[s] = s.fingerprint(s.Root.Span, "")
	}
	return pairUp(gone, added, func(a, b *source) float64 {
		score := prints[a].likeness(prints[b])
		if a.language != b.language || score < alikeNearby {
			return 0
		}
		if path.Base(a.Path) == path.Base(b.Path) {
			score += 0.1
		}
		return score
	})
}

// A matcher pairs the definitions of two versions.
type matcher struct {
	old, now map[string]*source
	paths    map[string]string
	became   map[spec.Symbol]spec.Symbol // each old definition that is still there, under whatever name
	hunks    map[*source][]diff.Change
}

// expected returns what an old definition would be today, had only its file and its owners changed.
func (m matcher) expected(d *definition) spec.Symbol {
	symbol := d.Symbol
	symbol.Path = cmp.Or(m.paths[d.Path], d.Path)
	if owner := d.in.named(d.Owner); owner != nil {
		if now, found := m.became[owner.Symbol]; found {
			symbol.Path, symbol.Owner = now.Path, join(now.Owner, now.Name)
		}
	}
	return symbol
}

func depthOf(d *definition) int { return strings.Count(d.fullName(), ".") }

// compare goes from the outermost definitions inwards, so that an owner's new name is known for its members.
func (m matcher) compare(c *Change) {
	const deepest = 4
	for depth := range deepest {
		var gone []*definition
		kept := map[spec.Symbol]bool{}
		for _, d := range definitionsAt(m.old, depth) {
			if today := cmp.Or(m.today(m.expected(d), d.sort), m.today(d.Symbol, d.sort)); today != nil {
				kept[today.Symbol] = true
				m.keep(c, d, today)
			} else {
				gone = append(gone, d)
			}
		}
		added := slices.DeleteFunc(definitionsAt(m.now, depth), func(d *definition) bool { return kept[d.Symbol] })
		prints := map[*definition]fingerprint{}
		for _, d := range slices.Concat(gone, added) {
			prints[d] = d.in.fingerprint(d.code, d.Name)
		}
		for _, p := range pairUp(gone, added, func(a, b *definition) float64 { return m.score(a, b, prints[a], prints[b]) }) {
			from := m.expected(p.old)
			isSameToUsers := from.Name == p.now.Name && moduleOf(from.Path) == moduleOf(p.now.Path)
			if !isSameToUsers {
				likeness := prints[p.old].likeness(prints[p.now])
				hasTwin := slices.ContainsFunc(added, func(d *definition) bool { return d != p.now && prints[p.old].likeness(prints[d]) >= likeness })
				unsure := from.Name != p.now.Name && (hasTwin || likeness < alikeInPlace)
				c.Renames = append(c.Renames, spec.Rename{Sort: p.now.sort, From: from, To: p.now.Symbol, Line: p.now.line(), Unsure: unsure})
			}
			m.keep(c, p.old, p.now)
		}
	}
}

func (d *definition) line() int { return d.in.At(d.token).Line }

// definitionsAt returns the first definition of each name that has so many owners. Parameters are compared apart.
func definitionsAt(sources map[string]*source, depth int) (all []*definition) {
	for _, s := range inOrder(sources) {
		for _, d := range s.definitions {
			isWanted := depthOf(d) == depth && d.sort != spec.Parameter
			if isWanted && s.find(d.Owner, d.Name, d.sort) == d {
				all = append(all, d)
			}
		}
	}
	return all
}

func (m matcher) today(symbol spec.Symbol, sort spec.Sort) *definition {
	if s := m.now[symbol.Path]; s != nil {
		return s.find(symbol.Owner, symbol.Name, sort)
	}
	return nil
}

func (m matcher) score(old, now *definition, oldPrint, newPrint fingerprint) float64 {
	expected := m.expected(old)
	sameFile, sameName := expected.Path == now.Path, old.Name == now.Name
	sameSort := old.sort == now.sort && old.node.Is(syntax.Class) == now.node.Is(syntax.Class)
	// A method that is written apart from its type may still have that type's old name.
	hasOwner := now.Owner == expected.Owner || now.Owner == old.Owner
	sameOwner := hasOwner && old.in.language == now.in.language
	mayMove := now.sort == spec.Global && !now.isExport()
	if !sameSort || !sameOwner {
		return 0
	}
	least, bonus := alikeElsewhere, 0.0
	switch {
	case !sameFile && !mayMove:
		return 0
	case sameFile && m.replaces(old, now) && m.isRewrite(old, now):
		least, bonus = 0, 0.3
	case sameFile && m.replaces(old, now):
		least, bonus = alikeInPlace, 0.3
	case !sameName && old.isPlainValue():
		return 0
	case sameFile:
		least, bonus = alikeNearby, 0.1
	case sameName:
		least, bonus = alikeNearby, 0.5
	}
	if !now.node.Is(syntax.Function, syntax.Class) && !sameName { // two constants are much alike, but for their values
		least = max(least+0.4, alikeNearby)
	}
	likeness := oldPrint.likeness(newPrint)
	if likeness < min(least, 1) {
		return 0
	}
	return likeness + bonus + m.nearness(old, now)
}

func (m matcher) hunkOf(old, now *definition) diff.Change {
	if m.hunks[old.in] == nil {
		m.hunks[old.in] = diff.Lines(old.in.Text, now.in.Text)
	}
	return first(m.hunks[old.in], func(c diff.Change) bool { return c.Old.Line <= old.line() && old.line() < c.Old.Line+c.Old.Count })
}

// replaces reports whether the new name is on the lines that replace the old name's.
func (m matcher) replaces(old, now *definition) bool {
	lines := m.hunkOf(old, now).New
	return lines.Line <= now.line() && now.line() < lines.Line+lines.Count
}

// isRewrite reports whether two functions take as many arguments, and are the only ones that their hunk defines.
func (m matcher) isRewrite(old, now *definition) bool {
	hunk := m.hunkOf(old, now)
	isAlone := func(d *definition, first, count int) bool {
		return d.node.Is(syntax.Function) && !slices.ContainsFunc(d.in.Funcs, func(fn syntax.Func) bool {
			return fn.Node != d.node && first <= fn.Line && fn.Line < first+count
		})
	}
	bothAlone := isAlone(old, hunk.Old.Line, hunk.Old.Count) && isAlone(now, hunk.New.Line, hunk.New.Count)
	return bothAlone && len(old.parameters()) == len(now.parameters())
}

// isPlainValue reports whether a definition has a value that many others could have, such as 3.
func (d *definition) isPlainValue() bool {
	const longest = 5
	value := d.node.Kid(syntax.Value)
	return value != nil && len(value.Text()) <= longest
}

// nearness settles a tie between twins by their order.
func (m matcher) nearness(old, now *definition) float64 {
	if m.expected(old).Path != now.Path {
		return 0
	}
	hunk := m.hunkOf(old, now)
	offset := (old.line() - hunk.Old.Line) - (now.line() - hunk.New.Line)
	return 0.01 / float64(1+max(offset, -offset))
}
