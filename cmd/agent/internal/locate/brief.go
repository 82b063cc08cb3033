package locate

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
)

const (
	enough       = 0.985 // a page ends when it holds this share of the suspicion that is left
	unlikely     = 0.002 // and leaves out a piece with less than this share
	windowReach  = 3     // lines on either side of a hot one
	maxPieces    = 400   // on all pages together
	maxCommented = 3     // suspects of a page that keep the comment above them
)

// Brief returns the failure, the failing test and the likeliest suspects. Pages
// 1, 2 and so on repeat the first two with the next suspects; shown is empty
// when there are no more. The text takes at most budget bytes inside a JSON string.
func (e *Evidence) Brief(budget, page int) (text string, shown []Excerpt) {
	text = e.account.text(budget * 3 / 10)
	room := budget - cost(text)
	pieces := e.pieces(room)
	var s *promptPage
	for n := 0; s == nil || n <= page; n++ {
		s = &promptPage{Evidence: e, room: room, lines: map[*section]selection{}, texts: map[*section]string{}}
		if pieces = s.fill(pieces); len(s.lines) == 0 {
			break
		}
	}
	for _, sec := range s.order() {
		excerpt := sec.excerpt()
		excerpt.Cut = !s.lines[sec].whole(sec)
		text += s.texts[sec]
		shown = append(shown, excerpt)
	}
	return text, shown
}

// A piece is a whole section, or a window of a huge one.
type piece struct {
	section     *section
	first, last int
	score       float64
	value       float64 // score, discounted for size
}

// pieces returns what could be shown, the best value first.
func (e *Evidence) pieces(room int) []piece {
	var all []piece
	for _, sec := range e.suspects[:min(len(e.suspects), maxPieces)] {
		if cost(sec.file.slice(sec.line, sec.endLine)) <= room/4 {
			all = append(all, piece{section: sec, first: sec.line, last: sec.endLine, score: sec.score})
		} else {
			all = append(all, sec.windows()...)
		}
	}
	for i, p := range all {
		const heading = 60
		size := heading + cost(p.section.file.slice(p.first, p.last))
		all[i].value = truth(size <= room) * p.score / math.Pow(float64(size), 0.8)
	}
	all = slices.DeleteFunc(all, func(p piece) bool { return p.value == 0 })
	slices.SortStableFunc(all, func(a, b piece) int { return cmp.Compare(b.value, a.value) })
	return all[:min(len(all), maxPieces)]
}

// windows divides the suspect lines of a section among windows round the hottest.
func (sec *section) windows() []piece {
	lines := sec.file.lines
	var hot []int
	for n, l := range sec.own {
		if l.score > 0 {
			hot = append(hot, n)
		}
	}
	slices.SortStableFunc(hot, func(a, b int) int { return cmp.Compare(lines[b].score, lines[a].score) })
	var windows []piece
	taken := selection{}
	for _, n := range hot {
		if taken[n] {
			continue
		}
		w := piece{section: sec, first: max(n-windowReach, sec.line), last: min(n+windowReach, sec.endLine)}
		for m := w.first; m <= w.last; m++ {
			if !taken[m] && lines[m].section == sec {
				w.score += lines[m].score
			}
		}
		taken.add(w.first, w.last)
		windows = append(windows, w)
	}
	return windows
}

// A promptPage is the suspects of one page.
type promptPage struct {
	*Evidence
	room  int
	lines map[*section]selection
	texts map[*section]string
}

// fill takes pieces until the rest are unlikely or do not fit, and returns the rest.
func (s *promptPage) fill(pieces []piece) []piece {
	total, taken := 0.0, 0.0
	for _, p := range pieces {
		total += p.score
	}
	for _, p := range pieces {
		if taken < enough*total && (p.score >= unlikely*total || taken == 0) && s.show(p.section, p.first, p.last) {
			taken += p.score
		}
	}
	// A whole function can be rewritten, and its comment says what it is meant to do.
	for i, sec := range s.order() {
		if sec.function && (i == 0 || cost(sec.file.slice(sec.line, sec.endLine)) < s.room/2) {
			s.show(sec, sec.line, sec.endLine)
		}
		if i < maxCommented {
			s.show(sec, sec.commentAbove(), sec.line)
		}
	}
	return slices.DeleteFunc(pieces, func(p piece) bool {
		for n := p.first; n <= p.last; n++ {
			if !s.lines[p.section][n] {
				return false
			}
		}
		return true
	})
}

// show adds lines of a section to the page, if there is room.
func (s *promptPage) show(sec *section, first, last int) bool {
	lines := selection{sec.line: true}
	maps.Copy(lines, s.lines[sec])
	lines.add(first, last)
	for n := sec.line + 1; n <= sec.endLine; n++ { // a mark takes as much room as a line
		if lines[n-1] && (lines[n+1] || n == sec.endLine) && len(sec.file.slice(n, n)) < 100 {
			lines[n] = true
		}
	}
	text := "\n" + s.heading(sec, lines) + ":\n" + sec.fenced(lines) + s.valuesOf(sec)
	more := cost(text) - cost(s.texts[sec])
	if more > s.room {
		return false
	}
	s.lines[sec], s.texts[sec] = lines, text
	s.room -= more
	return true
}

// valuesOf gives a suspect's values room by how likely it is.
func (e *Evidence) valuesOf(sec *section) string {
	const least, most = 200, 500
	return e.account.shown.values(sec, least+int(sec.share*(most-least)))
}

func (s *promptPage) order() []*section {
	return slices.DeleteFunc(slices.Clone(s.suspects), func(sec *section) bool { return s.lines[sec] == nil })
}

// heading names a suspect. The code has no line numbers, so it also quotes the
// line that the first error or stack names.
func (e *Evidence) heading(sec *section, lines selection) string {
	text := sec.title()
	if !lines.whole(sec) {
		text += " (cut: only parts are shown)"
	}
	for _, place := range e.account.places {
		if f := sec.file; place.Path == f.path && f.has(place.Line) && f.lines[place.Line].section == sec && f.trimmed(place.Line) != "" {
			return text + ", fails at " + f.quote(place.Line)
		}
	}
	return text
}

// commentAbove returns the first line of a short comment just above the section,
// or else the section's own.
func (sec *section) commentAbove() int {
	const longest = 400
	f, n := sec.file, sec.line
	for f.src != nil && n > 1 && f.lines[n-1].head == 0 && !f.lines[n-1].test && strings.TrimSpace(f.slice(n-1, n-1)) != "" {
		n--
	}
	if n < sec.line && len(f.slice(n, sec.line-1)) > longest {
		return sec.line
	}
	return n
}
