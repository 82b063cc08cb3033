package search

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/draft/mutate"
	"countersign/cmd/agent/internal/locate"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial/screen"
)

// A candidate is an edit in its file.
type candidate struct {
	mutate.Edit
	file   *syntax.File
	line   int
	weight float64 // the edit's prior times the line's score
	// reverts marks an edit that takes back some of the culprit, and undoes one that
	// takes back a whole hunk.
	reverts, undoes bool
	// What screening has shown of its function, its line, the tokens that it
	// replaces, and the same edit elsewhere in the function.
	ofFunc, ofLine, ofTokens, ofEdit *record

	number         int     // the order in which the candidates were made
	sortedAt       float64 // its odds, when the queue was last sorted
	taken, counted bool
	cost           float64 // divides its odds; it grows each time that the edit is queued again
	fresh          bool    // a worker could not try it
	retries        int     // how often it has timed out

	gain   float64
	vetted bool
	effect screen.Effect
}

func (c *candidate) apply() string { return c.Apply(c.file.Text) }

func (c *candidate) export() Edit {
	return Edit{c.file.Path, c.line, c.apply(), c.Summary, c.undoes, c.Edit}
}

func (c *candidate) odds() float64 {
	return c.weight * c.ofFunc.factor * c.ofLine.factor * c.ofTokens.factor * c.ofEdit.factor / c.cost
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
		r.matters = true
		r.factor = 1
	}
}

func (r *record) helped(factor float64) {
	r.noticed()
	if !r.helps {
		r.helps = true
		r.factor *= factor
	}
}

// queue hands out candidates, the likeliest first. It works out a line's edits
// only when they could be next, so a large project's first trial starts at once.
type queue struct {
	lines []locate.Line // not yet opened
	left  []*candidate
	total int // less those that have turned out not to compile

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

func newQueue(lines []locate.Line, failure *testrun.Report, culprit []locate.Change) *queue {
	const mostLenders = 4
	var files []*syntax.File
	for _, l := range lines {
		if !slices.Contains(files, l.File) {
			files = append(files, l.File)
		}
	}
	q := &queue{
		lines:     lines,
		hangs:     failure.Status == testrun.TimedOut,
		generator: mutate.NewGenerator(failure, mutate.Fitted(), files[:min(len(files), mostLenders)]...),
		checks:    newChecks(files),
		records:   map[recordKey]*record{},
		seen:      map[change]*candidate{},
	}
	for _, hunk := range culprit {
		if i := slices.IndexFunc(files, func(f *syntax.File) bool { return f.Path == hunk.Path }); i >= 0 {
			q.addReverts(files[i], hunk, len(culprit) == 1)
		}
	}
	return q
}

func (q *queue) addReverts(f *syntax.File, hunk locate.Change, only bool) {
	reverts, whole := q.generator.Reverts(f, hunk.Line, hunk.Count, hunk.Old)
	for _, e := range reverts {
		c := q.newCandidate(locate.Line{File: f, Line: 1 + strings.Count(f.Text[:e.Start], "\n"), Score: 1}, e)
		c.reverts = true
		c.undoes = whole && only
		q.add(c)
	}
}

// newChecks returns the check of each language that has one.
func newChecks(files []*syntax.File) map[*spec.Language]spec.Check {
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
		if !l.Checked || !q.generator.Contradicts(l.File, e) {
			q.add(q.newCandidate(l, e))
		}
	}
}

func (q *queue) add(c *candidate) {
	at, text := c.Minimal(c.file.Text)
	key := change{c.file, at, text}
	if twin := q.seen[key]; twin == nil {
		c.number = len(q.seen)
		q.seen[key] = c
		q.left = append(q.left, c)
		q.total++
	} else if twin.yieldsTo(c) {
		c.number = twin.number
		*twin = *c
	}
}

// yieldsTo reports whether a likelier candidate with the same result should take c's place.
func (c *candidate) yieldsTo(other *candidate) bool {
	if c.taken || c.reverts {
		return false
	}
	return c.weight < other.weight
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
		Edit: e, file: l.File, line: l.Line, weight: e.Prior * suspicion(l), cost: 1,
		ofFunc:   get(recordKey{fn: fn}),
		ofLine:   get(recordKey{line: l.Line}),
		ofTokens: get(recordKey{tokens: e.Range}),
		ofEdit:   get(recordKey{fn: fn, summary: e.Summary}),
	}
}

// suspicion flattens a line's score, which is surer of itself than it should be.
func suspicion(l locate.Line) float64 { return math.Pow(l.Score, .7) }

// greatPrior is what the best edit of a line may be expected to have.
const greatPrior = 2

// prepare opens the lines that any search comes to.
func (q *queue) prepare(ctx context.Context) {
	const first = 16
	for range first {
		if !q.canOpen(ctx) {
			return
		}
		q.open()
	}
}

func (q *queue) canOpen(ctx context.Context) bool { return len(q.lines) > 0 && ctx.Err() == nil }

func (q *queue) isEmpty() bool { return len(q.left)+len(q.lines) == 0 }

// openLikelyLines opens lines until no closed one is likely to hold one of the wanted best
// edits. Opening a line costs as much as screening an edit, so once there are enough edits
// it stops when it has passed the limit.
func (q *queue) openLikelyLines(ctx context.Context, wanted, limit int) {
	for opened := 0; q.canOpen(ctx); opened++ {
		if len(q.left) >= wanted {
			mayHoldBetter := greatPrior*suspicion(q.lines[0]) > q.left[wanted-1].odds()
			if opened > limit || !mayHoldBetter {
				return
			}
		}
		q.open()
	}
}

func (q *queue) sort() {
	for _, c := range q.left {
		c.sortedAt = c.odds()
	}
	slices.SortFunc(q.left, func(a, b *candidate) int {
		if a.sortedAt != b.sortedAt {
			return cmp.Compare(b.sortedAt, a.sortedAt)
		}
		return a.number - b.number
	})
}

// take returns the n likeliest candidates that may compile.
func (q *queue) take(ctx context.Context, n int) (batch []*candidate) {
	for len(batch) < n && !q.isEmpty() {
		if ctx.Err() != nil {
			break
		}
		q.sort()
		wanted := n - len(batch)
		q.openLikelyLines(ctx, wanted, max(n/4, 8))
		q.sort()
		for _, c := range q.left[:min(wanted, len(q.left))] {
			if c.taken || q.mayCompile(c) {
				batch = append(batch, c)
			} else {
				q.total--
			}
			c.taken = true
			q.left = q.left[1:]
		}
	}
	return batch
}

// topOdds returns the odds of the likeliest edit that is left.
func (q *queue) topOdds() (top float64) {
	if len(q.lines) > 0 {
		top = suspicion(q.lines[0])
	}
	for _, c := range q.left {
		top = max(top, c.odds())
	}
	return top
}

// learn shifts the odds of the candidates that are like one that was screened.
func (q *queue) learn(c *candidate, finding screen.Finding) {
	const freshCost = 40
	if finding.NeedsFresh && !c.fresh {
		c.fresh = true
		c.cost *= freshCost
		q.left = append(q.left, c)
	}
	switch finding.Outcome {
	case screen.Same:
		c.ofFunc.ignored(.8, .1)
		c.ofLine.ignored(.7, .15)
		c.ofTokens.ignored(.8, .3)
	case screen.Different:
		c.ofFunc.noticed()
		c.ofLine.noticed()
		c.ofTokens.noticed()
	case screen.Closer, screen.Mends:
		c.ofFunc.helped(1.5)
		c.ofLine.helped(3)
		c.ofTokens.helped(1.5)
	case screen.Unbuilt:
		c.ofTokens.factor *= .8
		c.ofEdit.factor *= .3
	case screen.Slow:
		q.learnSlow(c)
	}
}

// learnSlow takes the edit for an endless loop. But the machine may have been busy,
// or the right code may take longer than the wrong, so a likely one comes back.
func (q *queue) learnSlow(c *candidate) {
	const retryCost = 16
	c.ofTokens.factor *= .8
	if q.hangs {
		c.ofLine.ignored(.85, .15)
	} else {
		c.ofFunc.noticed()
		c.ofLine.noticed()
	}
	if leastPriors := []float64{.02, .3}; c.retries < len(leastPriors) && c.Prior >= leastPriors[c.retries] {
		c.retries++
		c.cost *= retryCost
		q.left = append(q.left, c)
	}
}
