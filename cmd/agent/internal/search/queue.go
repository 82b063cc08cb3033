package search

import (
	"cmp"
	"context"
	"math"
	"slices"

	"countersign/cmd/agent/internal/locate"
	"countersign/cmd/agent/internal/syntax"
	"countersign/cmd/agent/internal/testrun"
)

// candidate is an edit in its file.
type candidate struct {
	edit
	file    *syntax.File
	line    int
	weight  float64 // the edit's prior times the line's score
	taken   bool
	retries int // how often it has timed out
	// What trials have shown of its function, its line, the tokens that it
	// replaces, and the same edit elsewhere in the function.
	fn, row, spot, idea *record
}

func (c *candidate) apply() string { return c.file.Text[:c.start] + c.text + c.file.Text[c.end:] }

func (c *candidate) export() Candidate { return Candidate{c.file.Path, c.line, c.apply(), c.summary} }

// naturalness ranks edits that all pass.
func (c *candidate) naturalness() float64 { return c.prior * boost(c.blunt, .05) }

func (c *candidate) odds() float64 {
	return c.weight * c.fn.factor * c.row.factor * c.spot.factor * c.idea.factor
}

// record is what the trials of a group of candidates say about the rest of it.
type record struct {
	factor  float64
	matters bool // an edit has changed the failure
	helps   bool // an edit has mended a failing test
}

// ignored notes an edit that changed nothing, as all do in code that the
// failing tests never reach.
func (r *record) ignored(decay, floor float64) {
	if !r.matters {
		r.factor = max(r.factor*decay, floor)
	}
}

func (r *record) noticed() {
	if !r.matters {
		r.matters, r.factor = true, 1
	}
}

func (r *record) helped(factor float64) {
	if r.noticed(); !r.helps {
		r.helps, r.factor = true, r.factor*factor
	}
}

// queue hands out candidates, the likeliest first. It works out a line's edits
// only when they could be next, so a large project's first trial starts at once.
type queue struct {
	lines     []locate.Line // not yet opened
	all, left []*candidate
	total     int // less those that have turned out not to compile

	clues   *clues
	idioms  *idioms
	checker *goChecker
	units   map[*syntax.File]*unit
	records map[recordKey]*record
	seen    map[recordKey]*candidate
}

type recordKey struct {
	file       *syntax.File
	fn         *syntax.Func
	line       int
	start, end int
	summary    string
}

func newQueue(lines []locate.Line, baseline *testrun.Report) *queue {
	var files []*syntax.File
	for _, l := range lines {
		if !slices.Contains(files, l.File) {
			files = append(files, l.File)
		}
	}
	return &queue{
		lines: lines, clues: readClues(baseline), idioms: newIdioms(), checker: newGoChecker(files),
		units: map[*syntax.File]*unit{}, records: map[recordKey]*record{}, seen: map[recordKey]*candidate{},
	}
}

// open adds the edits of the next line.
func (q *queue) open() {
	l := q.lines[0]
	if q.lines = q.lines[1:]; l.File.Code.Len() > maxFileTokens {
		return
	}
	u := q.units[l.File]
	if u == nil {
		u = newUnit(l.File)
		q.units[l.File] = u
		q.idioms.learn(l.File.Code)
	}
	for _, e := range editsOf(u, l.Line, q.clues) {
		e.prior *= q.idioms.weigh(u, e)
		c := q.newCandidate(l, e)
		key := c.identity()
		if twin := q.seen[key]; twin == nil {
			q.seen[key], q.all, q.left = c, append(q.all, c), append(q.left, c)
			q.total++
		} else if twin.weight < c.weight && !twin.taken {
			*twin = *c
		}
	}
}

func (q *queue) newCandidate(l locate.Line, e edit) *candidate {
	fn := l.File.FuncAt(l.Line)
	get := func(key recordKey) *record {
		if key.file = l.File; q.records[key] == nil {
			q.records[key] = &record{factor: 1}
		}
		return q.records[key]
	}
	return &candidate{
		edit: e, file: l.File, line: l.Line, weight: e.prior * suspicion(l),
		fn: get(recordKey{fn: fn}), row: get(recordKey{line: l.Line}),
		spot: get(recordKey{start: e.start, end: e.end + 1}), idea: get(recordKey{fn: fn, summary: e.summary}),
	}
}

// suspicion flattens a line's score, which is surer of itself than it should be.
func suspicion(l locate.Line) float64 { return math.Pow(l.Score, .7) }

// identity is the same for two edits that give the same text.
func (c *candidate) identity() recordKey {
	// The text that follows counts too, so that an insertion has only one form.
	const context = 200
	old := c.file.Text[c.start:min(len(c.file.Text), c.end+context)]
	fresh := c.text + old[c.end-c.start:]
	head, tail := commonEnds(old, fresh)
	return recordKey{file: c.file, start: c.start + head, end: c.start + len(old) - tail, summary: fresh[head : len(fresh)-tail]}
}

// pop returns the likeliest candidate that may compile, or nil.
func (q *queue) pop(ctx context.Context) *candidate {
	// Few edits have a greater prior, and a few lines take less time than a trial.
	const greatPrior = 3
	linesAtOnce := 4
	if len(q.all) == 0 {
		linesAtOnce = 24
	}
	for opened := 0; ctx.Err() == nil; {
		best, most := -1, -1.0
		for i, c := range q.left {
			if odds := c.odds(); odds > most {
				best, most = i, odds
			}
		}
		if len(q.lines) > 0 && (best < 0 || opened < linesAtOnce && greatPrior*suspicion(q.lines[0]) > most) {
			q.open()
			opened++
			continue
		}
		if best < 0 {
			break
		}
		c := q.left[best]
		q.left, c.taken = slices.Delete(q.left, best, best+1), true
		if q.checker.accepts(c) {
			return c
		}
		q.total--
	}
	return nil
}

// learn shifts the odds of the candidates that are like one that was tried.
func (q *queue) learn(c *candidate, o outcome) {
	const maxRetries = 2
	switch o {
	case same:
		c.fn.ignored(.8, .1)
		c.row.ignored(.7, .15)
		c.spot.ignored(.8, .3)
	case different:
		c.fn.noticed()
		c.row.noticed()
		c.spot.noticed()
	case closer:
		c.fn.helped(1.5)
		c.row.helped(3)
		c.spot.helped(1.5)
	case unbuilt:
		c.spot.factor *= .6
		c.idea.factor *= .3
	case slow:
		// It is most likely an endless loop, but the machine may have been busy, or
		// the right code may take longer than the wrong.
		if c.spot.factor *= .8; q.clues.hangs {
			c.row.ignored(.85, .15)
		} else {
			c.fn.noticed()
			c.row.noticed()
		}
		if c.retries < maxRetries {
			again := *c
			again.retries, again.weight = c.retries+1, c.weight*.06
			q.left = append(q.left, &again)
		}
	}
}

// rivals returns the n edits of the hit's line that are likeliest to pass too.
func (q *queue) rivals(ctx context.Context, hit *candidate, n int, tried func(*candidate) bool) []*candidate {
	var line, chosen []*candidate
	for _, c := range q.all {
		if c.row == hit.row && !tried(c) {
			line = append(line, c)
		}
	}
	promise := func(c *candidate) float64 {
		return c.prior * boost(c.start <= hit.end && hit.start <= c.end, 2) * boost(c.spot == hit.spot, 8)
	}
	slices.SortStableFunc(line, func(a, b *candidate) int { return descending(promise(a), promise(b)) })
	for _, c := range line {
		if len(chosen) < n && ctx.Err() == nil && q.checker.accepts(c) {
			chosen = append(chosen, c)
		}
	}
	return chosen
}

func descending(a, b float64) int { return cmp.Compare(b, a) }
