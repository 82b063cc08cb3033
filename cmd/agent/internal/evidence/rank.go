package evidence

import (
	"cmp"
	"math"
	"slices"

	"countersign/cmd/agent/internal/source"
)

// A clue is one reason to suspect a line, or to clear it.
type clue int

const (
	crashed clue = iota
	raised
	guardsRaise
	calling
	feedsFrame
	onStack
	named
	namedByAll
	namedByPassing
	ran
	explains
	specific
	explainsAll
	onlyFailing
	unitRan
	bestInUnit
	deadBranch
	unitDeadBranch
	passingBranch
	failingBranch
	likeTitle
	quoted
	unitQuoted
	guardsQuoted
	mentioned
	unitLength
	declaration
	declaresType
	unusedName
	setsUnused
	topSpectrum
	repeats
	size
	bare
	hasCall
	signature
	condition
	atError
	nearError
	hinted
	changed
	unitChanged
	clueCount
)

// clues holds how strongly each clue applies.
type clues [clueCount]float64

func (c *clues) raise(k clue, strength float64) { c[k] = max(c[k], strength) }
func (c *clues) add(k clue, strength float64)   { c[k] = min(c[k]+strength, 1) }

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

func worth(covered bool) clues {
	if covered {
		return clues{ran: 3, explains: 3, specific: 1, size: 1, crashed: 2, atError: 4, nearError: 4, hinted: 4, changed: 3, unitChanged: 1}
	}
	return clues{named: 1, size: 1, crashed: 2, atError: 4, nearError: 4, hinted: 4, changed: 3, unitChanged: 1}
}

// negligible is the score below which a line is no suspect.
const negligible = 1e-4

// rank scores the lines, and returns the units that hold a suspect one, best first.
func (p *project) rank(worth clues) []*unit {
	var units []*unit
	best := math.Inf(-1)
	for u := range p.units {
		units = append(units, u)
		for n, l := range u.own {
			if l.score = math.Inf(-1); u.file.mayBeWrong(n) {
				l.score = 0
				for k, w := range worth {
					l.score += w * (l.clues[k] + u.clues[k])
				}
				best = max(best, l.score)
			}
		}
	}
	for _, u := range units {
		u.score = 0
		for _, l := range u.own {
			if l.score = math.Exp(l.score - best); !(l.score >= negligible) {
				l.score = 0
			}
			u.score += l.score
		}
	}
	units = slices.DeleteFunc(units, func(u *unit) bool { return u.score == 0 })
	slices.SortStableFunc(units, func(a, b *unit) int { return cmp.Compare(b.score, a.score) })
	return units
}

// mayBeWrong reports whether line n holds code that a fix could change.
func (f *file) mayBeWrong(n int) bool {
	l := &f.lines[n]
	switch {
	case l.test:
		return false
	case f.src == nil || l.clues[atError]+l.clues[crashed]+l.clues[hinted] > 0:
		return true
	case f.closes(n) || !l.unit.function && len(l.unit.defines) == 0 && !l.unit.implicated:
		return false
	}
	docstring := f.src.Language == source.Python && l.head == n && l.end == l.first+1 && f.code.At(l.first).Kind == source.String
	return !docstring
}
