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
	var s *sheet
	for n := 0; s == nil || n <= page; n++ {
		s = &sheet{Evidence: e, room: room, lines: map[*unit]selection{}, texts: map[*unit]string{}}
		if pieces = s.fill(pieces); len(s.lines) == 0 {
			break
		}
	}
	for _, u := range s.order() {
		excerpt := u.excerpt()
		excerpt.Cut = !s.lines[u].whole(u)
		text, shown = text+s.texts[u], append(shown, excerpt)
	}
	return text, shown
}

// A piece is a whole unit, or a window of a huge one.
type piece struct {
	unit        *unit
	first, last int
	score       float64
	value       float64 // score, discounted for size
}

// pieces returns what could be shown, the best value first.
func (e *Evidence) pieces(room int) []piece {
	var all []piece
	for _, u := range e.suspects[:min(len(e.suspects), maxPieces)] {
		if cost(u.file.slice(u.line, u.endLine)) <= room/4 {
			all = append(all, piece{unit: u, first: u.line, last: u.endLine, score: u.score})
		} else {
			all = append(all, u.windows()...)
		}
	}
	for i, p := range all {
		const heading = 60
		size := heading + cost(p.unit.file.slice(p.first, p.last))
		all[i].value = truth(size <= room) * p.score / math.Pow(float64(size), 0.8)
	}
	all = slices.DeleteFunc(all, func(p piece) bool { return p.value == 0 })
	slices.SortStableFunc(all, func(a, b piece) int { return cmp.Compare(b.value, a.value) })
	return all[:min(len(all), maxPieces)]
}

// windows divides the suspect lines of a unit among windows round the hottest.
func (u *unit) windows() []piece {
	lines := u.file.lines
	var hot []int
	for n, l := range u.own {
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
		w := piece{unit: u, first: max(n-windowReach, u.line), last: min(n+windowReach, u.endLine)}
		for m := w.first; m <= w.last; m++ {
			if !taken[m] && lines[m].unit == u {
				w.score += lines[m].score
			}
		}
		taken.add(w.first, w.last)
		windows = append(windows, w)
	}
	return windows
}

// A sheet is the suspects of one page.
type sheet struct {
	*Evidence
	room  int
	lines map[*unit]selection
	texts map[*unit]string
}

// fill takes pieces until the rest are unlikely or do not fit, and returns the rest.
func (s *sheet) fill(pieces []piece) []piece {
	total, taken := 0.0, 0.0
	for _, p := range pieces {
		total += p.score
	}
	for _, p := range pieces {
		if taken < enough*total && (p.score >= unlikely*total || taken == 0) && s.show(p.unit, p.first, p.last) {
			taken += p.score
		}
	}
	// A whole function can be rewritten, and its comment says what it is meant to do.
	for i, u := range s.order() {
		if u.function && (i == 0 || cost(u.file.slice(u.line, u.endLine)) < s.room/2) {
			s.show(u, u.line, u.endLine)
		}
		if i < maxCommented {
			s.show(u, u.commentAbove(), u.line)
		}
	}
	return slices.DeleteFunc(pieces, func(p piece) bool {
		for n := p.first; n <= p.last; n++ {
			if !s.lines[p.unit][n] {
				return false
			}
		}
		return true
	})
}

// show adds lines of a unit to the sheet, if there is room.
func (s *sheet) show(u *unit, first, last int) bool {
	lines := selection{u.line: true}
	maps.Copy(lines, s.lines[u])
	lines.add(first, last)
	for n := u.line + 1; n <= u.endLine; n++ { // a mark takes as much room as a line
		if lines[n-1] && (lines[n+1] || n == u.endLine) && len(u.file.slice(n, n)) < 100 {
			lines[n] = true
		}
	}
	text := "\n" + s.heading(u, lines) + ":\n" + u.fenced(lines)
	more := cost(text) - cost(s.texts[u])
	if more > s.room {
		return false
	}
	s.lines[u], s.texts[u], s.room = lines, text, s.room-more
	return true
}

func (s *sheet) order() []*unit {
	return slices.DeleteFunc(slices.Clone(s.suspects), func(u *unit) bool { return s.lines[u] == nil })
}

// heading names a suspect. The code has no line numbers, so it also quotes the
// line that the first error or stack names.
func (e *Evidence) heading(u *unit, lines selection) string {
	text := u.title()
	if !lines.whole(u) {
		text += " (cut: only parts are shown)"
	}
	for _, place := range e.account.places {
		if f := u.file; place.Path == f.path && f.has(place.Line) && f.lines[place.Line].unit == u && f.trimmed(place.Line) != "" {
			return text + ", fails at " + f.quote(place.Line)
		}
	}
	return text
}

// commentAbove returns the first line of a short comment just above the unit,
// or else the unit's own.
func (u *unit) commentAbove() int {
	const longest = 400
	f, n := u.file, u.line
	for f.src != nil && n > 1 && f.lines[n-1].head == 0 && !f.lines[n-1].test && strings.TrimSpace(f.slice(n-1, n-1)) != "" {
		n--
	}
	if n < u.line && len(f.slice(n, u.line-1)) > longest {
		return u.line
	}
	return n
}
