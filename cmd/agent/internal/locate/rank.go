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
	sectionSpecific               // log: the share of the tests that ran its function that fail
	newPath                       // no passing test took the same way through its function
	ranOnce                       // a second run of the failing test did without it, as when it fills a cache
	heldBefore                    // the failing check ran it, and so did an earlier one that held
	newToFailure                  // the failing check ran it, and the earlier ones did not
	besideFailure                 // only other parts of the failing test ran its function
	callDistance                  // log: the calls from the test to its function
	gaveQuoted                    // the failure shows what its function returned
	madeQuoted                    // and no function that it called returned the same
	likeTitle                     // its function is named like a failing test
	likeGroup                     // or like the class or suite of one
	ownerLikeTest                 // its type is named like either
	fileLikeTest                  // its file is named like the test's
	usesTestWord                  // it has a rare word of the failing check
	sectionTestWords              // its function has
	usesTitleWord                 // it has a rare word of the test's name
	sectionTitleWords             // its function has
	likeTestText                  // its function has the words that set the failing test apart
	sectionMentioned              // a failure names its function
	sectionQuoted                 // a failure quotes a string of its function
	guardsQuoted                  // the condition of that string
	mentioned                     // a failure mentions a rare name on it
	sectionLength                 // log: the lines of its function
	excessLength                  // log: by how much that is longer than most
	tableLength                   // log: the lines of its declaration
	declaration                   // it is outside any function
	declaresType                  // and gives no value
	signature                     // it opens a function
	size                          // log: its names, numbers and operators
	repeats                       // it has one name twice
	unusedName                    // its function never reads some parameter or variable
	branches                      // it is a condition
	copies                        // it only stores a name or a constant
	straight                      // its function has no condition or loop
	constructs                    // its function is a constructor
	describes                     // or gives a value as text
	holdsPattern                  // it has a regular expression
	supportsTests                 // its folder is named as a kit for tests
	built                         // its file is the output of a build, is borrowed, or never runs here
	atError                       // the output names it
	nearError                     // or a line of its function
	hinted                        // the user named it, or its function or file
	changed                       // since the last commit
	sectionChanged                // its function has such a line
	broke                         // to undo its change meets the goal
	sectionBroke                  // its function has such a line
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
	total := 0.0
	for _, sec := range sections {
		sec.score = 0
		hint := sec.clues[hinted] / (1 + sec.clues[built]) // the user means the source, and not a built copy of it
		for _, l := range sec.own {
			l.score = odds(l.score, best, hint)
			sec.score += l.score
		}
		total += sec.score
	}
	sections = slices.DeleteFunc(sections, func(sec *section) bool { return sec.score == 0 })
	for _, sec := range sections {
		sec.share = sec.score / total
	}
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
	case f.closes(n), l.statement.IsBareString():
		return false
	}
	hasName := l.section.function || len(l.section.defines) > 0
	return hasName || l.section.implicated
}
