package locate

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/run/testrun"
)

// A subject is what the failing tests are about, going by their words.
type subject struct {
	titles   map[string]bool    // the stems of their own names
	groups   map[string]bool    // the stems of the classes and suites round them
	files    map[string]bool    // the stems of their files' names
	used     map[string]bool    // the words in their failing checks, and in what feeds those
	peculiar map[string]float64 // how far each stem of their code sets them apart from the tests beside them
}

func (p *project) newSubject(ctx context.Context) subject {
	var titles, groups, files, used []string
	peculiar := map[string]float64{}
	for _, t := range testrun.Spread(p.failures, maxFollowedTests) {
		test, failed := p.testCode(ctx, t)
		titles = append(titles, t.Short)
		if test == nil {
			continue
		}
		f := test.file
		group, _, _ := strings.Cut(strings.TrimPrefix(t.Name, f.path), t.Short)
		groups = append(groups, group, test.owner)
		files = append(files, fileStem(f.path))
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
		if len(files) <= maxShownFailures {
			addPeculiar(peculiar, test, t.Name)
		}
	}
	joined := func(texts []string) string { return strings.Join(texts, " ") }
	return subject{stems(joined(titles)), stems(joined(groups)), stems(joined(files)), wordSet(joined(used)), peculiar}
}

func addPeculiar(peculiar map[string]float64, test *section, name string) {
	const inName = 2
	others := testrun.Spread(slices.DeleteFunc(slices.Clone(test.file.sections), func(sec *section) bool { return !sec.isTestFunction() }), 100)
	rarity := rarities(others)
	named := stems(name)
	for stem := range stems(name + " " + test.text()) {
		weight := cmp.Or(rarity[stem], math.Log(float64(len(others)+1)))
		if named[stem] {
			weight *= inName
		}
		peculiar[stem] = max(peculiar[stem], weight)
	}
}

func (sec *section) text() string { return sec.file.slice(sec.line, sec.endLine) }

// rarities returns, for each stem in the sections, the logarithm of how few of them have it.
func rarities(sections []*section) map[string]float64 {
	holders := map[string]float64{}
	for _, sec := range sections {
		for stem := range stems(sec.text()) {
			holders[stem]++
		}
	}
	for stem, count := range holders {
		holders[stem] = math.Log(float64(len(sections)+1) / count)
	}
	return holders
}

// markLikeness marks each function by the rare stems that it shares with the
// failing tests, comments included, against the function that shares most.
func (p *project) markLikeness(peculiar map[string]float64) {
	var functions, ran []*section
	for sec := range p.sections {
		if sec.function && sec.implicated {
			functions = append(functions, sec)
		}
		if sec.function && sec.clues[sectionRan] > 0 {
			ran = append(ran, sec)
		}
	}
	if ran != nil {
		functions = ran
	}
	rarity := rarities(functions)
	best := 0.0
	for _, sec := range functions {
		own := stems(sec.text())
		for _, stem := range slices.Sorted(maps.Keys(own)) { // so that the sum is the same each time
			sec.clues[likeTestText] += peculiar[stem] * rarity[stem] / math.Sqrt(float64(len(own)+10))
		}
		best = max(best, sec.clues[likeTestText])
	}
	for _, sec := range functions {
		sec.clues[likeTestText] /= cmp.Or(best, 1)
	}
}

// shortTest is the most lines of a test that is taken to be about one thing.
const shortTest = 20

// markSubject marks the code that has the failing tests' words. A word counts for
// more the fewer of the suspects have it.
func (p *project) markSubject(ctx context.Context) {
	s := p.newSubject(ctx)
	usedBy, titledBy := wordIndex{}, wordIndex{}
	for sec := range p.sections {
		if !sec.implicated {
			continue
		}
		sec.clues[likeTitle] = overlap(sec.name, s.titles)
		sec.clues[ownerLikeTest] = max(overlap(sec.owner, s.titles), overlap(sec.owner, s.groups))
		sec.clues[fileLikeTest] = max(overlap(fileStem(sec.file.path), s.files), overlap(fileStem(sec.file.path), s.groups))
		for n, t := range sec.file.tokens(sec.line, sec.endLine) {
			l := &sec.file.lines[t.Line]
			hasWords := t.Kind == syntax.Ident || t.Kind == syntax.String
			isOwnCode := l.section == sec && !n.Parent.IsBareString()
			if !hasWords || !isOwnCode {
				continue
			}
			word := strings.Trim(t.Text, `"'`)
			isDistinctive := len(word) > 2 && word != sec.name
			if isDistinctive && s.used[word] {
				usedBy.add(word, l)
			}
			for stem := range stems(t.Text) {
				if s.titles[stem] {
					titledBy.add(stem, l)
				}
			}
		}
	}
	p.markLikeness(s.peculiar)
	usedBy.visit(func(sec *section, _ []*line, rarity float64) { sec.clues.raise(sectionTestWords, rarity) })
	titledBy.visit(func(sec *section, lines []*line, rarity float64) {
		sec.clues.raise(sectionTitleWords, rarity)
		for _, l := range lines {
			l.clues.raise(usesTitleWord, rarity)
		}
	})
}

// A wordIndex holds, for each word, the lines of each section that have it.
type wordIndex map[string]map[*section][]*line

func (index wordIndex) add(word string, l *line) {
	if index[word] == nil {
		index[word] = map[*section][]*line{}
	}
	index[word][l.section] = append(index[word][l.section], l)
}

// visit calls mark for each section that has a word. The fewer have that word, the higher is its rarity.
func (index wordIndex) visit(mark func(sec *section, lines []*line, rarity float64)) {
	for _, holders := range index {
		for sec, lines := range holders {
			mark(sec, lines, 1/math.Sqrt(float64(len(holders))))
		}
	}
}
