package rename

import (
	"path"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

// maxPasses bounds how often the edits for one rename may bring further uses to light.
const maxPasses = 4

// A Place is a line of a file.
type Place struct {
	Path string
	Line int
}

// A Followed is a rename with its uses.
type Followed struct {
	spec.Rename
	Edited  []Place
	Guessed []Place // those of Edited that go by the names alone
	Left    []Place // they may be uses, and were not edited
	// MayHaveMore says that some place would be edited if an error pointed at it.
	MayHaveMore bool
}

// Follow edits the uses of the renames, and adds them to each. It edits a doubtful one only
// if pointedAt says that an error about the old name lies there. It reports whether it edited any.
func (p *Project) Follow(all []*Followed, pointedAt func(oldName string, at Place) bool) (edited bool) {
	var renames []spec.Rename
	for _, f := range all {
		renames = append(renames, f.Rename)
	}
	for _, f := range all {
		before := len(f.Edited)
		explained := map[lineEdit]bool{}
		for _, find := range p.findersOf(f.Rename, renames) {
			for range maxPasses {
				if !p.apply(f, find(), pointedAt, explained) {
					break
				}
			}
		}
		edited = edited || len(f.Edited) > before
	}
	return edited
}

// findersOf returns the searches that one rename takes. Each builds on the edits of the one before.
func (p *Project) findersOf(r spec.Rename, all []spec.Rename) (finders []func() []spec.Use) {
	language := lang.Of(r.To.Path)
	inPlace := r
	if r.Sort != spec.Module {
		inPlace.From.Path = r.To.Path
	}
	switch {
	case language.Follow != nil:
		return append(finders, func() []spec.Use { return language.Follow(p, r) })
	case language.Imports == nil:
		return append(finders, func() []spec.Use { return p.suspectWords(r) })
	case r.Sort == spec.Module:
		finders = append(finders, func() []spec.Use { return p.newRelocation(all).oldSpecifiers(r) })
	case r.From.Path != r.To.Path:
		finders = append(finders, (&resolver{Project: p, rename: r}).oldPlaces)
	}
	isNamedInCode := r.Sort != spec.Module || language.Submodules
	if r.From.Name != r.To.Name && isNamedInCode {
		finders = append(finders, (&resolver{Project: p, rename: inPlace}).oldNames)
	}
	return finders
}

// suspectWords is for a language whose compiler finds the uses. Every word that may be one is unlikely until then.
func (p *Project) suspectWords(r spec.Rename) (uses []spec.Use) {
	oldModule, newModule := path.Base(moduleOf(r.From.Path)), path.Base(moduleOf(r.To.Path))
	for _, s := range p.sourcesWith(r.From.Name, lang.Of(r.To.Path)) {
		hasNamesake := slices.ContainsFunc(s.tokensOf[r.From.Name], func(token int) bool { return s.definedAt[token] != nil })
		for _, token := range s.tokensOf[r.From.Name] {
			if hasNamesake && s.NodeAt(token).Is(syntax.Name) && s.Path != r.To.Path { // it may share a line with a use
				continue
			}
			if r.From.Name != r.To.Name {
				uses = append(uses, s.edit(s.Bytes(oneToken(token)), r.To.Name, spec.Unlikely))
			}
			if oldModule != newModule && s.word(token-2) == oldModule {
				uses = append(uses, s.edit(s.Bytes(oneToken(token-2)), newModule, spec.Unlikely))
			}
		}
	}
	return uses
}

// A lineEdit is a new text somewhere on a line.
type lineEdit struct {
	Place
	text string
}

// apply makes the edits that are due, and reports whether there were any. An error names a
// line, which may have a namesake too. So one edit there explains it, and the surest goes first.
func (p *Project) apply(f *Followed, uses []spec.Use, pointedAt func(string, Place) bool, explained map[lineEdit]bool) bool {
	byFile := map[string][]spec.Use{}
	f.Left = nil
	f.MayHaveMore = false
	slices.SortStableFunc(uses, func(a, b spec.Use) int { return int(a.Certainty) - int(b.Certainty) })
	for _, use := range uses {
		text := p.Text(use.Path)
		at := Place{use.Path, strings.Count(text[:use.Start], "\n") + 1}
		isRepeat := slices.Contains(byFile[use.Path], use)
		if isRepeat || textIn(text, use.Range) == use.Text {
			continue
		}
		isDue := pointedAt(f.From.Name, at) && !explained[lineEdit{at, use.Text}]
		if use.Certainty >= spec.Doubtful && !isDue {
			f.MayHaveMore = true
			if use.Certainty == spec.Doubtful {
				f.Left = append(f.Left, at)
			}
			continue
		}
		explained[lineEdit{at, use.Text}] = true
		byFile[use.Path] = append(byFile[use.Path], use)
		isSecondGuess := use.Certainty == spec.Doubtful && slices.Contains(f.Edited, at)
		if use.Certainty == spec.Guessed || isSecondGuess {
			f.Guessed = append(f.Guessed, at)
		}
		if use.Certainty != spec.Support {
			f.Edited = append(f.Edited, at)
		}
	}
	for name, edits := range byFile {
		p.setText(name, applied(p.Text(name), edits))
	}
	return len(byFile) > 0
}

func textIn(text string, r syntax.Range) string { return text[r.Start:r.End] }
