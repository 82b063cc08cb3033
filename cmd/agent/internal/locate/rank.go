package locate

import (
	"cmp"
	"math"
	"slices"
)

// A clue is one reason to suspect a line, or to clear it. Its strength runs
// from 0 to 1, unless it is a logarithm.
type clue int

const (
	crashed           clue = iota // the innermost frame
	raised                        // the same, where it raises an error on purpose
	calling                       // an outer frame
	feedsFrame                    // sets a variable that a frame's line uses
	onStack                       // its function holds a frame
	named                         // log: how directly the failing tests name its function
	namedByAll                    // how many of them do
	namedByPassing                // log: how much passing tests do
	sectionRan                    // a failing test ran its function
	ran                           // and the line itself
	explains                      // log: the share of the failing tests that ran it
	explainsAll                   // all of them did
	specific                      // log: the share of its tests that fail
	onlyFailing                   // all of them do
	bestInSection                 // log: the best product of those two shares in its function
	bestOfAll                     // no line has a better product
	deadBranch                    // it decides on code that no test runs
	sectionDeadBranch             // its function has such a line
	passingBranch                 // it decides on code that only passing tests run
	failingBranch                 // log: how much more suspect the code is that it decides on
	likeTitle                     // its function is named like a failing test
	sectionQuoted                 // a failure quotes a string of its function
	guardsQuoted                  // the condition of that string
	mentioned                     // a failure mentions a rare name on it
	sectionLength                 // log: the lines of its function
	declaration                   // it is outside any function
	declaresType                  // and gives no value
	signature                     // it opens a function
	size                          // log: its names, numbers and operators
	repeats                       // it has one name twice
	unusedName                    // its function never reads some parameter or variable
	atError                       // the output names it
	nearError                     // or a line of its function
	hinted                        // the user named it, or its function or file
	changed                       // since the last commit
	sectionChanged                // its function has such a line
	clueCount
)

// clues holds how strongly each clue applies.
type clues [clueCount]float64

func (c *clues) raise(k clue, strength float64) { c[k] = max(c[k], strength) }
func (c *clues) add(k clue, strength float64)   { c[k] = min(c[k]+strength, 1) }

func (c *clues) sum(weights *clues) (total float64) {
	for k := range c {
		total += c[k] * weights[k]
	}
	return total
}

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// clueWeights returns what each clue adds to the logarithm of a line's odds.
//
// Those down to unusedName come from a softmax regression on faults that
// scripts/eval injected into standard libraries, fitted once with executed
// lines and once without. The rest, which such faults never show, are estimates.
func clueWeights(covered bool) (weights clues) {
	for k, w := range [clueCount]struct{ with, without float64 }{
		crashed:           {2, 3.7},
		raised:            {-0.8, -0.4},
		calling:           {1.3, 2.3},
		feedsFrame:        {0.7, 1.3},
		onStack:           {0.7, 1.8},
		named:             {0.6, 1},
		namedByAll:        {0.2, 1.6},
		namedByPassing:    {-0.3, -1},
		sectionRan:        {1, 0},
		ran:               {1.7, 0},
		explains:          {0.3, 0},
		explainsAll:       {3.1, 0},
		specific:          {0.5, 0},
		onlyFailing:       {1, 0},
		bestInSection:     {0.5, 0},
		bestOfAll:         {1.2, 0},
		deadBranch:        {0.6, 0},
		sectionDeadBranch: {0.5, 0},
		passingBranch:     {-0.9, 0},
		failingBranch:     {0.2, 0},
		likeTitle:         {0.1, 1.1},
		sectionQuoted:     {0.5, 0.4},
		guardsQuoted:      {1, 1},
		mentioned:         {0.2, 0.7},
		sectionLength:     {0.2, 0.2},
		declaration:       {-0.9, -0.9},
		declaresType:      {-0.5, -0.4},
		signature:         {-1.9, -1.9},
		size:              {0.7, 0.6},
		repeats:           {0.5, 0.6},
		unusedName:        {0.1, 0.4},
		atError:           {4, 4},
		nearError:         {4, 4},
		hinted:            {4, 4},
		changed:           {3, 3},
		sectionChanged:    {1, 1},
	} {
		weights[k] = w.without
		if covered {
			weights[k] = w.with
		}
	}
	return weights
}

// negligible is the score below which a line is no suspect.
const negligible = 1e-4

// rank scores the lines, and returns the sections that hold a suspect one, best first.
func (p *project) rank(weights clues) []*section {
	var sections []*section
	best := math.Inf(-1)
	for sec := range p.sections {
		sections = append(sections, sec)
		shared := sec.clues.sum(&weights)
		for n, l := range sec.own {
			l.score = math.Inf(-1)
			if sec.file.mayBeWrong(n) {
				l.score = shared + l.clues.sum(&weights)
				best = max(best, l.score)
			}
		}
	}
	for _, sec := range sections {
		sec.score = 0
		for _, l := range sec.own {
			l.score = odds(l.score, best, sec.clues[hinted])
			sec.score += l.score
		}
	}
	sections = slices.DeleteFunc(sections, func(sec *section) bool { return sec.score == 0 })
	slices.SortStableFunc(sections, func(a, b *section) int { return cmp.Compare(b.score, a.score) })
	return sections
}

// odds turns a sum of clues into a score. What the user pointed at stays in
// view, whatever else is known.
func odds(sum, best, hint float64) float64 {
	if math.IsInf(sum, -1) {
		return 0
	}
	if score := max(math.Exp(sum-best), hint*hint*hint/4); score >= negligible {
		return score
	}
	return 0
}

// mayBeWrong reports whether line n holds code that a fix could change.
func (f *file) mayBeWrong(n int) bool {
	l := &f.lines[n]
	switch {
	case l.test:
		return false
	case f.src == nil || l.clues[atError]+l.clues[crashed]+l.clues[hinted] > 0:
		return true
	case f.closes(n) || !l.section.function && len(l.section.defines) == 0 && !l.section.implicated:
		return false
	}
	return !l.statement.IsBareString()
}
