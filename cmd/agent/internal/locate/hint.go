package locate

import (
	"context"
	"path"
	"slices"
	"strconv"
	"strings"
)

// markHint marks what the user's hint names: functions, files, and lines as in "cart.ext:12".
func (p *project) markHint(ctx context.Context, hint string) {
	p.search(ctx, hint)
	for field := range strings.FieldsSeq(strings.ReplaceAll(hint, `\`, "/")) {
		name, number, _ := strings.Cut(strings.TrimRight(strings.TrimLeft(field, "\"'`("), "\"'`),.;:?!"), ":")
		if path.Ext(name) != "" {
			number, _, _ = strings.Cut(number, ":")
			n, _ := strconv.Atoi(number)
			p.markHintedFile(ctx, path.Clean(name), n)
		}
	}
	p.markHintedNames(hint)
}

func (p *project) markHintedNames(hint string) {
	said := wordSet(hint)
	lowerCase := wordSet(strings.ToLower(hint))
	hintStems := stems(hint)
	for sec := range p.sections {
		strength := overlap(sec.name, hintStems) / 3
		spelledOut := sec.function && isSpelledOut(sec.name, lowerCase)
		if said[sec.name] || spelledOut {
			strength = 1
			sec.implicated = true
		} else if sec.function && said[fileStem(sec.file.path)] { // a module may be known by its file's name
			strength = max(strength, 0.7)
			sec.implicated = true
		} else if said[sec.owner] {
			strength = max(strength, 0.4)
		}
		sec.clues.raise(hinted, strength)
	}
}

func (p *project) markHintedFile(ctx context.Context, name string, n int) {
	p.load(ctx, name)
	for _, l := range p.finder.nearby(ctx, nil, name) {
		if strings.HasSuffix(l.path, "/"+name) {
			p.load(ctx, l.path)
		}
	}
	for _, f := range p.files {
		if !strings.HasSuffix("/"+f.path, "/"+name) {
			continue
		}
		if f.has(n) {
			f.sectionAt(n).clues.raise(hinted, 1)
			f.lines[n].clues.raise(hinted, 1)
		}
		for _, sec := range f.sections {
			sec.implicated = true
			sec.clues.raise(hinted, 0.5)
		}
	}
}

// isSpelledOut reports whether each part of a name is among the words, as "parse the date"
// has parseDate, and "the title filter" has do_title.
func isSpelledOut(name string, words map[string]bool) bool {
	parts := nameParts(name)
	return len(parts) > 0 && !slices.ContainsFunc(parts, func(part string) bool { return !words[part] })
}

func fileStem(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }
