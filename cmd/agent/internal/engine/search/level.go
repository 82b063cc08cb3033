package search

import (
	"context"
	"slices"
	"strings"
	"time"

	"countersign/cmd/agent/internal/trial/screen"
)

const maxEdits = 3 // in one fix

// A level is the search of one subject. Going on from an edit makes another.
type level struct {
	Subject
	Options
	result  *Result // shared by all levels
	trials  *trials // shared by all levels
	depth   int     // how many edits a fix here has
	earlier float64 // how natural the edits before this level's are together, up to 1
	queue   *queue
	pace    screen.Pace

	began    time.Time
	screened int

	menders  []*candidate // they mend the failing tests, and have not had a trial
	partial  []*candidate // they mend a part, and have not been gone on from
	doubted  []*candidate // they mend them, and are not believed
	firstHit moment       // when the first mender was found

	unfit    *candidate // the best that mends them, and has a flaw
	whyUnfit string
}

// A moment is a point in a level's progress.
type moment struct {
	spent    time.Duration
	screened int
}

func newLevel(subject Subject, result *Result, trials *trials, opts Options, depth int) *level {
	return &level{Subject: subject, Options: opts, result: result, trials: trials, depth: depth, earlier: 1, began: time.Now()}
}

func (l *level) run(ctx context.Context) error {
	bounded, cancel := context.WithTimeout(ctx, l.Budget)
	defer cancel()
	// The workers start while the edits are worked out.
	paced := make(chan screen.Pace)
	go func() { paced <- l.Pace(bounded) }()
	l.queue = newQueue(l.Lines(), l.Failure(), l.Culprit())
	l.queue.prepare(bounded)
	l.result.Total += l.queue.total
	l.pace = <-paced
	for more := true; more && l.result.Fix == nil; {
		var err error
		if more, err = l.screenNext(bounded); err != nil {
			return err
		}
		if err := l.choose(ctx, bounded, more); err != nil {
			return err
		}
		if err := l.goOn(ctx, bounded, more); err != nil {
			return err
		}
	}
	return l.leadFromUnfit(ctx)
}

// screenNext screens the likeliest edits that are left, and reports whether it is worth calling
// again. Batches start small and grow, because what one edit teaches can only order later batches.
func (l *level) screenNext(ctx context.Context) (more bool, err error) {
	size := l.screened / 2
	if l.pace.Builds {
		size = 2 * l.screened
	}
	total := l.queue.total
	batch := l.queue.take(ctx, min(max(size, l.pace.Least), l.pace.Most))
	findings, err := l.Screen(ctx, edits(batch))
	if err != nil {
		return false, err
	}
	for i, c := range batch {
		l.note(c, findings[i])
	}
	l.result.Total += l.queue.total - total
	if l.Progress != nil {
		l.Progress(l.result.Tried, l.result.Total)
	}
	return len(batch) > 0 && ctx.Err() == nil, nil
}

func (l *level) note(c *candidate, finding screen.Finding) {
	if finding.Outcome != screen.Untried && !c.counted {
		c.counted = true
		l.screened++
		l.result.Tried++
	}
	l.queue.learn(c, finding)
	c.gain = finding.Gain
	mayGoDeeper := finding.Outcome == screen.Closer && l.depth < maxEdits
	switch {
	case finding.Outcome == screen.Mends && l.isFit(c):
		if l.firstHit.screened == 0 {
			l.firstHit = moment{time.Since(l.began), l.screened}
		}
		l.menders = append(l.menders, c)
	case mayGoDeeper && l.mayBePart(c):
		l.partial = append(l.partial, c)
	}
}

// goOn searches on from the best edit that mends a part, once no single edit is likely.
func (l *level) goOn(ctx, bounded context.Context, more bool) error {
	stillSearching := func() bool { return l.result.Fix == nil && bounded.Err() == nil }
	for len(l.partial) > 0 && stillSearching() {
		c := slices.MinFunc(l.partial, byScore)
		if more && l.singleEditIsLikelier(c) {
			return nil
		}
		l.partial = slices.DeleteFunc(l.partial, func(other *candidate) bool { return other == c })
		if err := l.vet(bounded, []*candidate{c}); err != nil {
			return err
		}
		if !c.effect.Breaks {
			if err := l.searchFrom(ctx, bounded, c); err != nil || more {
				return err
			}
		}
	}
	return nil
}

// singleEditIsLikelier reports whether one edit alone may still do better than going on from c.
func (l *level) singleEditIsLikelier(c *candidate) bool {
	const farBehind = .01
	if len(l.menders) > 0 {
		return true
	}
	return l.queue.topOdds() > farBehind*c.score() && time.Since(l.began) < l.Budget/4
}

// searchFrom searches for further edits, with c in place.
func (l *level) searchFrom(ctx, bounded context.Context, c *candidate) error {
	next, err := l.With(bounded, c.file.Path, c.apply())
	switch {
	case err != nil && bounded.Err() == nil:
		return err
	case bounded.Err() != nil:
		return ctx.Err()
	case next == nil: // a worker may have seen a failure where there is none
		return l.confirm(ctx, c)
	}
	defer next.Close()
	opts := l.Options
	opts.Budget = (l.Budget - time.Since(l.began)) / 2
	deeper := newLevel(next, l.result, l.trials, opts, l.depth+1)
	deeper.earlier = l.earlier * min(c.Prior, 1)
	if err := deeper.run(ctx); err != nil || l.result.Fix == nil {
		return err
	}
	if alone, err := l.passesAlone(ctx, c, l.result.Fix); alone != nil || err != nil {
		l.result.Fix = alone
		l.result.Rivals = nil
		return err
	}
	l.result.Fix = slices.Insert(l.result.Fix, 0, c.export())
	return nil
}

// passesAlone returns the edit that followed c, if that is a fix without it. A wrong
// edit that mends a part often leads to the right one, by the ranking that it gives.
func (l *level) passesAlone(ctx context.Context, c *candidate, later []Edit) ([]Edit, error) {
	if len(later) > 1 {
		return nil, nil
	}
	edit := later[0]
	change := later[0].change
	if edit.Path == c.file.Path {
		if growth := len(c.Text) - (c.End - c.Start); change.Start >= c.End+growth {
			change.Start, change.End = change.Start-growth, change.End-growth
			edit.Line += strings.Count(c.file.Text[c.Start:c.End], "\n") - strings.Count(c.Text, "\n")
		} else if change.End > c.Start {
			return nil, nil
		}
		edit.Text = change.Apply(c.file.Text)
		edit.change = change
	}
	if passed, err := l.trials.runInTime(ctx, l.Subject, edit.Path, edit.Text); passed == nil {
		return nil, err
	}
	return []Edit{edit}, nil
}

func edits(batch []*candidate) []screen.Edit {
	all := make([]screen.Edit, len(batch))
	for i, c := range batch {
		all[i] = screen.Edit{Path: c.file.Path, Before: c.file.Text, After: c.apply(), Fresh: c.fresh, Retries: c.retries}
	}
	return all
}
