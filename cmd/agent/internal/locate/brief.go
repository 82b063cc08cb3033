package locate

import (
	"cmp"
	"maps"
	"slices"

	"countersign/cmd/agent/internal/code/syntax"
)

const (
	firstPageBytes = 8500
	// A piece gets onto a page if it has at least this share of the suspicion for each of its bytes.
	// So a page is small only if a few suspects clearly lead.
	firstPagePrice = 0.02 / 1000
	laterPagePrice = 0.004 / 1000
	failureBytes   = 2200 // at most
	// A first page grows past usualPageBytes only for a piece that has likelyShare of the suspicion.
	usualPageBytes = 6300
	likelyShare    = 0.15

	culpritBytes = 1000
	causesBytes  = 2200
	helpersBytes = 300
	maxCommented = 2 // suspects of a page that keep the comment above them
)

// Brief returns the causes, the culprit, the failure, the failing test and the likeliest suspects
// with their values. Page 0 is small, whatever the budget. Pages 1, 2 and so on repeat
// all but the last, with the next suspects; shown is empty when there are no more. The
// text takes at most budget bytes inside a JSON string.
func (e *Evidence) Brief(budget, page int) (text string, shown []Excerpt) {
	account, s := e.turnTo(budget, page)
	code, shown := s.text()
	if page > 0 {
		return account + code, shown
	}
	if helpers := s.helpers(); cost(account+code+helpers) <= budget {
		code += helpers
	}
	return account + code, shown
}

// Further returns the suspects of a page alone, for a reader who has had the pages before it.
func (e *Evidence) Further(budget, page int) (text string, shown []Excerpt) {
	_, s := e.turnTo(budget, page)
	return s.text()
}

// turnTo returns what every page starts with, and the suspects of one.
func (e *Evidence) turnTo(budget, page int) (account string, s *promptPage) {
	account = clip(e.causes, min(budget/4, causesBytes)) + e.Culprit(min(budget/8, culpritBytes))
	account += e.account.text(min(budget*3/10, failureBytes))
	room := min(budget, firstPageBytes) - cost(account)
	s = e.newPage(room)
	s.reserved = room - (usualPageBytes - cost(account))
	pieces := s.fill(e.pieces(room), firstPagePrice)
	for n := 1; n <= page && len(s.lines) > 0; n++ {
		s = e.newPage(room)
		pieces = s.fill(pieces, laterPagePrice)
	}
	return account, s
}

// Code returns the likeliest suspects alone, in at most budget bytes.
func (e *Evidence) Code(budget int) (text string, shown []Excerpt) {
	s := e.newPage(budget)
	s.fill(e.pieces(budget), firstPagePrice)
	return s.text()
}

func (s *promptPage) text() (text string, shown []Excerpt) {
	for _, sec := range s.order() {
		excerpt := sec.excerpt()
		excerpt.Cut = !s.lines[sec].has(sec.allLines())
		text += s.texts[sec]
		shown = append(shown, excerpt)
	}
	return text, shown
}

// A promptPage is the suspects of one page.
type promptPage struct {
	*Evidence
	room     int
	reserved int // the part of the room that only likely pieces may take
	lines    map[*section]selection
	texts    map[*section]string
}

func (e *Evidence) newPage(room int) *promptPage {
	return &promptPage{Evidence: e, room: room, lines: map[*section]selection{}, texts: map[*section]string{}}
}

// fill takes the pieces that fit and are worth their price, and returns the rest.
// The price is a share of the suspicion in all of them, for each byte.
func (s *promptPage) fill(pieces []piece, price float64) []piece {
	if len(pieces) == 0 {
		return nil
	}
	total := 0.0
	for _, p := range pieces {
		total += p.score
	}
	first := slices.MaxFunc(pieces, func(a, b piece) int { return cmp.Compare(a.section.score, b.section.score) })
	s.show(first.section, first.lines)
	for _, p := range pieces {
		fits := p.score >= likelyShare*total || s.room-p.size >= s.reserved
		worthTaking := fits && p.value() >= price*total
		if worthTaking || len(s.lines) == 0 {
			s.show(p.section, p.lines)
		}
	}
	for i, sec := range s.order() {
		// Where little of a function is left out, the rest is worth having.
		if sec.function && 3*len(s.lines[sec]) >= 2*len(sec.code()) {
			s.show(sec, sec.code())
		}
		if i < maxCommented {
			s.show(sec, span(sec.commentAbove(), sec.line))
		}
	}
	return slices.DeleteFunc(pieces, func(p piece) bool { return s.lines[p.section].has(p.lines) })
}

// show adds lines of a section to the page, if there is room.
func (s *promptPage) show(sec *section, added selection) {
	_, header := sec.file.shortStatement(sec.line)
	lines := span(sec.line, min(header, sec.endLine))
	maps.Copy(lines, s.lines[sec])
	maps.Copy(lines, added)
	for n := sec.line + 1; n <= sec.endLine; n++ {
		// A gap of one short line is filled, since the mark of a cut would take as much room.
		beforeShown := lines[n+1] || n == sec.endLine
		loneGap := lines[n-1] && beforeShown
		if loneGap && len(sec.file.slice(n, n)) < 100 {
			lines[n] = true
		}
	}
	code := "\n" + s.heading(sec, lines) + ":\n" + sec.fenced(lines)
	for _, text := range []string{code + s.valuesOf(sec), code} {
		if more := cost(text) - cost(s.texts[sec]); more <= s.room {
			s.lines[sec] = lines
			s.texts[sec] = text
			s.room -= more
			return
		}
	}
}

// valuesOf returns a suspect's values in the failing test. A likelier suspect gets more room for them.
func (e *Evidence) valuesOf(sec *section) string {
	const least, most, unlikely = 200, 500, 0.1
	if sec.share < unlikely && sec != e.suspects[0] {
		return ""
	}
	return e.account.shown.values(sec, least+int(sec.share*(most-least)))
}

func (s *promptPage) order() []*section {
	return slices.DeleteFunc(slices.Clone(s.suspects), func(sec *section) bool { return s.lines[sec] == nil })
}

// heading names a suspect. The code has no line numbers, so it also quotes the
// line that the first error or stack names.
func (e *Evidence) heading(sec *section, lines selection) string {
	text := sec.title()
	if !lines.has(sec.code()) {
		text += " (cut: only parts are shown)"
	}
	for _, place := range e.account.places {
		if sec.holds(place) && sec.file.trimmed(place.Line) != "" {
			return text + ", fails at " + sec.file.quote(place.Line)
		}
	}
	return text
}

// commentAbove returns the first line of a short comment just above the section,
// or else the section's own.
func (sec *section) commentAbove() int {
	const longest = 300
	f := sec.file
	n := sec.line
	for f.isComment(n - 1) {
		n--
	}
	if n < sec.line && len(f.slice(n, sec.line-1)) > longest {
		return sec.line
	}
	return n
}

// isComment reports whether line n has words and no code, and is neither a test's nor markup.
func (f *file) isComment(n int) bool {
	if f.src == nil || !f.has(n) {
		return false
	}
	l := f.lines[n]
	inMarkup := func(r syntax.Range) bool { return r.Start < f.lines[n+1].offset && l.offset < r.End }
	isOwn := !l.test && !slices.ContainsFunc(f.src.Markup(), inMarkup)
	hasOnlyWords := l.head == 0 && f.trimmed(n) != ""
	return isOwn && hasOnlyWords
}
