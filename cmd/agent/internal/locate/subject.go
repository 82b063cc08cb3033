package locate

import (
	"context"
	"math"
	"path"
	"strings"

	"countersign/cmd/agent/internal/syntax"
)

// A subject is what the failing tests are about, going by their words.
type subject struct {
	titles map[string]bool // the stems of their own names
	groups map[string]bool // and of the classes and suites round them
	files  map[string]bool // and of their files' names
	used   map[string]bool // the words in their failing checks, and in what feeds those
}

func (p *project) newSubject(ctx context.Context) subject {
	var titles, groups, files, used []string
	for _, t := range sample(p.failures, maxFollowedTests) {
		test, failed := p.testCode(ctx, t)
		titles = append(titles, t.Short)
		if test == nil {
			continue
		}
		f := test.file
		group, _, _ := strings.Cut(strings.TrimPrefix(t.Name, f.path), t.Short)
		groups, files = append(groups, group, test.owner), append(files, stemOf(f.path))
		lines := [][2]int{{test.line, test.endLine}}
		if failed > test.line && test.endLine-test.line > shortTest {
			lines = nil
			for _, n := range append(f.sourcesOf(failed), failed) {
				first, last := f.check(n)
				lines = append(lines, [2]int{first, last})
			}
		}
		for _, span := range lines {
			used = append(used, f.slice(span[0], span[1]))
		}
	}
	joined := func(texts []string) string { return strings.Join(texts, " ") }
	return subject{stems(joined(titles)), stems(joined(groups)), stems(joined(files)), wordSet(joined(used))}
}

// shortTest is the most lines of a test that is taken to be about one thing.
const shortTest = 20

func stemOf(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }

// markSubject marks the code that has the failing tests' words. A word counts for
// more the fewer of the suspects have it.
func (p *project) markSubject(ctx context.Context) {
	s := p.newSubject(ctx)
	usedBy, titledBy := map[string]map[*section][]*line{}, map[string]map[*section][]*line{}
	note := func(index map[string]map[*section][]*line, word string, sec *section, l *line) {
		if index[word] == nil {
			index[word] = map[*section][]*line{}
		}
		index[word][sec] = append(index[word][sec], l)
	}
	for sec := range p.sections {
		if !sec.implicated {
			continue
		}
		sec.clues[likeTitle] = overlap(sec.name, s.titles)
		sec.clues[likeGroup] = overlap(sec.name, s.groups)
		sec.clues[ownerLikeTest] = max(overlap(sec.owner, s.titles), overlap(sec.owner, s.groups))
		sec.clues[fileLikeTest] = max(overlap(stemOf(sec.file.path), s.files), overlap(stemOf(sec.file.path), s.groups))
		for n, t := range sec.file.tokens(sec.line, sec.endLine) {
			l := &sec.file.lines[t.Line]
			if l.section != sec || t.Kind != syntax.Ident && t.Kind != syntax.String || n.Parent.IsBareString() {
				continue
			}
			if word := strings.Trim(t.Text, `"'`); len(word) > 2 && s.used[word] && word != sec.name {
				note(usedBy, word, sec, l)
			}
			for stem := range stems(t.Text) {
				if s.titles[stem] {
					note(titledBy, stem, sec, l)
				}
			}
		}
	}
	markRare(usedBy, usesTestWord, sectionTestWords)
	markRare(titledBy, usesTitleWord, sectionTitleWords)
}

func markRare(index map[string]map[*section][]*line, ofLine, ofSection clue) {
	for _, holders := range index {
		rarity := 1 / math.Sqrt(float64(len(holders)))
		for sec, lines := range holders {
			sec.clues.raise(ofSection, rarity)
			for _, l := range lines {
				l.clues.raise(ofLine, rarity)
			}
		}
	}
}
