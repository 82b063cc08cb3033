package search

import (
	"cmp"
	"context"
	"math"
	"slices"

	"countersign/cmd/agent/internal/lang"
	"countersign/cmd/agent/internal/lang/spec"
	"countersign/cmd/agent/internal/locate"
	"countersign/cmd/agent/internal/mutate"
	"countersign/cmd/agent/internal/syntax"
	"countersign/cmd/agent/internal/testrun"
)

// A candidate is an edit in its file.
type candidate struct {
	mutate.Edit
	file    *syntax.File
	line    int
	weight  float64 // the edit's prior times the line's score
	taken   bool
	retries int // how often it has timed out
	// What trials have shown of its function, its line, the tokens that it
	// replaces, and the same edit elsewhere in the function.
	ofFunc, ofLine, ofTokens, ofEdit *record
}

func (c *candidate) apply() string { return c.Apply(c.file.Text) }

func (c *candidate) export() Candidate { return Candidate{c.file.Path, c.line, c.apply(), c.Summary} }

// naturalness ranks edits that all pass.
func (c *candidate) naturalness() float64 {
	if c.RemovesBehaviour {
		return c.Prior * .05
	}
	return c.Prior
}

func (c *candidate) odds() float64 {
	return c.weight * c.ofFunc.factor * c.ofLine.factor * c.ofTokens.factor * c.ofEdit.factor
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
	r.noticed()
	if !r.helps {
		r.helps, r.factor = true, r.factor*factor
	}
}

// queue hands out candidates, the likeliest first. It works out a line's edits
// only when they could be next, so a large project's first trial starts at once.
type queue struct {
	lines     []locate.Line // not yet opened
	all, left []*candidate
	total     int // less those that have turned out not to compile

	hangs     bool // the baseline did not end
	generator *mutate.Generator
	checks    map[*spec.Language]spec.Check
	records   map[recordKey]*record
	seen      map[change]*candidate
}

// A recordKey says what the candidates of one record have in common.
type recordKey struct {
	file    *syntax.File
	fn      *syntax.Func
	line    int
	tokens  syntax.Range
	summary string
}

// A change is the same for two edits that give the same text.
type change struct {
	file *syntax.File
	at   syntax.Range
	text string
}

func newQueue(lines []locate.Line, baseline *testrun.Report) *queue {
	return &queue{
		lines:     lines,
		hangs:     baseline.Status == testrun.TimedOut,
		generator: mutate.NewGenerator(baseline),
		checks:    newChecks(lines),
		records:   map[recordKey]*record{},
		seen:      map[change]*candidate{},
	}
}

// newChecks returns the check of each language that has one.
func newChecks(lines []locate.Line) map[*spec.Language]spec.Check {
	var files []*syntax.File
	for _, l := range lines {
		if !slices.Contains(files, l.File) {
			files = append(files, l.File)
		}
	}
	checks := map[*spec.Language]spec.Check{}
	for _, language := range lang.All() {
		if language.NewCheck != nil {
			foreign := func(f *syntax.File) bool { return lang.Of(f.Path) != language }
			checks[language] = language.NewCheck(slices.DeleteFunc(slices.Clone(files), foreign))
		}
	}
	return checks
}

func (q *queue) mayCompile(c *candidate) bool {
	check := q.checks[lang.Of(c.file.Path)]
	return check == nil || check(c.file, c.line, c.apply())
}

// open adds the edits of the next line.
func (q *queue) open() {
	l := q.lines[0]
	q.lines = q.lines[1:]
	for _, e := range q.generator.Edits(l.File, l.Line) {
		c := q.newCandidate(l, e)
		at, text := e.Minimal(l.File.Text)
		key := change{l.File, at, text}
		if twin := q.seen[key]; twin == nil {
			q.seen[key] = c
			q.all, q.left = append(q.all, c), append(q.left, c)
			q.total++
		} else if twin.weight < c.weight && !twin.taken {
			*twin = *c
		}
	}
}

func (q *queue) newCandidate(l locate.Line, e mutate.Edit) *candidate {
	fn := l.File.FuncAt(l.Line)
	get := func(key recordKey) *record {
		key.file = l.File
		if q.records[key] == nil {
			q.records[key] = &record{factor: 1}
		}
		return q.records[key]
	}
	return &candidate{
		Edit: e, file: l.File, line: l.Line, weight: e.Prior * suspicion(l),
		ofFunc:   get(recordKey{fn: fn}),
		ofLine:   get(recordKey{line: l.Line}),
		ofTokens: get(recordKey{tokens: e.Range}),
		ofEdit:   get(recordKey{fn: fn, summary: e.Summary}),
	}
}

// suspicion flattens a line's score, which is surer of itself than it should be.
func suspicion(l locate.Line) float64 { return math.Pow(l.Score, .7) }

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
		q.left = slices.Delete(q.left, best, best+1)
		c.taken = true
		if q.mayCompile(c) {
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
		c.ofFunc.ignored(.8, .1)
		c.ofLine.ignored(.7, .15)
		c.ofTokens.ignored(.8, .3)
	case different:
		c.ofFunc.noticed()
		c.ofLine.noticed()
		c.ofTokens.noticed()
	case closer:
		c.ofFunc.helped(1.5)
		c.ofLine.helped(3)
		c.ofTokens.helped(1.5)
	case unbuilt:
		c.ofTokens.factor *= .6
		c.ofEdit.factor *= .3
	case slow:
		// It is most likely an endless loop, but the machine may have been busy, or
		// the right code may take longer than the wrong.
		c.ofTokens.factor *= .8
		if q.hangs {
			c.ofLine.ignored(.85, .15)
		} else {
			c.ofFunc.noticed()
			c.ofLine.noticed()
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
		if c.ofLine == hit.ofLine && !tried(c) {
			line = append(line, c)
		}
	}
	promise := func(c *candidate) float64 {
		switch {
		case c.Range == hit.Range:
			return 16 * c.Prior
		case c.Start <= hit.End && hit.Start <= c.End:
			return 2 * c.Prior
		}
		return c.Prior
	}
	slices.SortStableFunc(line, func(a, b *candidate) int { return descending(promise(a), promise(b)) })
	for _, c := range line {
		if len(chosen) < n && ctx.Err() == nil && q.mayCompile(c) {
			chosen = append(chosen, c)
		}
	}
	return chosen
}

func descending(a, b float64) int { return cmp.Compare(b, a) }
