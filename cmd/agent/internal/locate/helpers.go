package locate

import (
	"cmp"
	"slices"
	"strings"
)

// helpers lists definitions of the first suspect's file that a fix may need, and that the
// page does not mention: those that nothing uses, and those named like the failing test's words.
func (s *promptPage) helpers() string {
	const leastWorth = 2 // words in common with the test
	shown := s.order()
	if len(shown) == 0 || shown[0].file.src == nil {
		return ""
	}
	f := shown[0].file
	page, _ := s.text()
	mentioned := wordSet(page)
	wanted := s.account.shown.stems()
	worth := map[*section]float64{}
	var helpers []*section
	for _, sec := range f.sections {
		isOutermost := sec.owner == "" && f.lines[sec.line].parent == 0
		isSibling := sec.owner != "" && sec.owner == shown[0].owner
		inReach := isOutermost || isSibling
		isNews := sec.name != "" && !mentioned[sec.name]
		if !inReach || !isNews || sec.isTest() {
			continue
		}
		shared := overlap(sec.name, wanted) * float64(len(stems(sec.name)))
		worth[sec] = shared + leastWorth*truth(s.unused()[sec])
		if worth[sec] >= leastWorth {
			helpers = append(helpers, sec)
		}
	}
	slices.SortStableFunc(helpers, func(a, b *section) int { return cmp.Compare(worth[b], worth[a]) })
	list := ""
	for _, sec := range helpers {
		if row := sec.opening() + "\n"; cost(list+row) <= helpersBytes {
			list += row
		}
	}
	if list == "" {
		return ""
	}
	return "\n" + f.path + " also has:\n" + list
}

// opening quotes the statement that starts a section, without its decorators.
func (sec *section) opening() string {
	const longest = 90
	for n := sec.line; n <= sec.endLine; n++ {
		if slices.Contains(sec.file.namesOn(n, n), sec.name) {
			text := strings.Join(strings.Fields(sec.file.slice(sec.file.shortStatement(n))), " ")
			return "`" + clip(strings.TrimRight(text, " {:"), longest) + "`"
		}
	}
	return "`" + sec.name + "`"
}

// stems returns those of a failure's name and message, and of the lines that lead to its check.
func (f failure) stems() map[string]bool {
	text := f.name + " " + firstLine(f.message)
	if f.test != nil && f.line > 0 {
		for _, n := range append(f.test.file.sourcesOf(f.line), f.line) {
			text += " " + f.test.file.slice(f.test.file.statement(n))
		}
	}
	return stems(text)
}

// unusedSections returns the definitions that no file which has been read names anywhere else.
func (p *project) unusedSections() map[*section]bool {
	uses := map[string]int{}
	for _, f := range p.files {
		for word := range words(f.text) {
			if p.defs[word] != nil {
				uses[word]++
			}
		}
	}
	unused := map[*section]bool{}
	for sec := range p.sections {
		if uses[sec.name] == 1 && sec.file.language != nil && !sec.file.language.Implicit(sec.name) {
			unused[sec] = true
		}
	}
	return unused
}
