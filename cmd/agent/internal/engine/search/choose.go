package search

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"
)

const (
	// rivalShare is the share of the best edit's score that another needs to count as its rival.
	rivalShare = .1
	// An edit with a lower prior than these passes by chance more often than it is right.
	leastPrior, leastPriorOfSeveral = .004, .05
	// So does one with a lower score than this, while likelier edits are still untried.
	leastHastyScore = .02
)

// score ranks edits that pass. Of two that are as likely, it favours the one that
// changes less.
func (c *candidate) score() float64 {
	const removes, changesAll = .2, .2
	score := c.weight * c.gain * math.Pow(changesAll, c.effect.Changed)
	if c.RemovesBehaviour {
		score *= removes
	}
	return score
}

func byScore(a, b *candidate) int { return cmp.Compare(b.score(), a.score()) }

// isFit reports whether an edit that passes may be proposed. It notes why not.
func (l *level) isFit(c *candidate) bool {
	why := ""
	switch {
	case c.undoes: // it restores the user's own earlier code
	case c.reverts: // it restores only a part of that code, which may not fit the rest
		why = l.queue.generator.DeadCode(c.file, c.Edit)
	case c.Prior < leastPrior, l.depth > 1 && c.Prior < leastPriorOfSeveral:
		why = unlikely
	default:
		why = l.queue.generator.Flaw(c.file, c.Edit)
	}
	l.refuse(c, why)
	return why == ""
}

// refuse keeps the best edit that passes but is not fit to propose, since it may become a lead.
func (l *level) refuse(c *candidate, why string) {
	isBest := l.unfit == nil || c.score() > l.unfit.score()
	if why != "" && isBest {
		l.unfit = c
		l.whyUnfit = why
	}
}

// mayBePart reports whether an edit that mends a part is natural enough to go on from.
func (l *level) mayBePart(c *candidate) bool {
	if c.Prior < leastPriorOfSeveral || c.RemovesBehaviour {
		return false
	}
	return l.queue.generator.Flaw(c.file, c.Edit) == ""
}

// choose gives the best of the menders a whole trial, once no better one is likely to come,
// and then the next best. It stops at one that passes. more says that edits are left to screen.
func (l *level) choose(ctx, bounded context.Context, more bool) error {
	for isLast := false; l.result.Fix == nil && !isLast; {
		if err := l.vetBest(bounded); err != nil {
			return err
		}
		if len(l.menders) == 0 {
			return nil
		}
		mayWait := more && bounded.Err() == nil
		if mayWait && !l.isSettled(l.menders[0]) {
			return nil
		}
		isLast = bounded.Err() != nil
		best := l.menders[0]
		l.menders = l.menders[1:]
		isWeak := best.score() < leastHastyScore && l.pace.Warm
		if isWeak && l.queue.topOdds() > best.score() {
			l.refuse(best, "likelier edits were still to be tried, and it may well pass by chance")
			continue
		}
		if err := l.confirm(ctx, best); err != nil {
			return err
		}
	}
	return nil
}

// vetBest sorts the menders, and vets each that is first or its rival.
func (l *level) vetBest(ctx context.Context) error {
	const atOnce = 6
	for {
		slices.SortStableFunc(l.menders, byScore)
		var due []*candidate
		for _, c := range l.menders[:min(len(l.menders), atOnce)] {
			if !c.vetted && c.score() >= rivalShare*l.menders[0].score() {
				due = append(due, c)
			}
		}
		if due == nil {
			return nil
		}
		if err := l.vet(ctx, due); err != nil {
			return err
		}
		l.menders = slices.DeleteFunc(l.menders, func(c *candidate) bool {
			if c.effect.Breaks {
				return true
			}
			retypes := c.effect.Retyped && !c.reverts
			if retypes {
				l.refuse(c, "it changes the type of a result")
			}
			return retypes
		})
	}
}

func (l *level) vet(ctx context.Context, due []*candidate) error {
	effects, err := l.Vet(ctx, edits(due))
	for i, effect := range effects {
		due[i].effect = effect
		due[i].vetted = true
	}
	return err
}

// isSettled reports whether an edit has been compared with enough others. With warm
// workers that is all its rivals, as far as there is time to spare.
func (l *level) isSettled(best *candidate) bool {
	if l.queue.topOdds() < rivalShare*best.score() {
		return true
	}
	if !l.pace.Warm {
		effort := min(3+l.firstHit.screened/4, 24)
		if best.RemovesBehaviour {
			effort += 8
		}
		return l.screened >= l.firstHit.screened+effort
	}
	spare := l.Budget / 20
	if l.queue.topOdds() > best.score() { // a likelier edit has yet to be tried
		spare = l.Budget / 2
		if best.score() < leastHastyScore {
			return false
		}
	}
	return time.Since(l.began) > l.firstHit.spent+spare
}
