package locate

import (
	"cmp"
	"math"
	"slices"
)

// A clue is one reason to suspect a line, or to clear it. Its strength runs
// from 0 to 1, except that one marked "log" is a logarithm.
type clue int

const (
	crashed           clue = iota // The line is the innermost frame of a failure.
	raised                        // The line is the innermost frame, and raises an error on purpose.
	calling                       // The line is an outer frame.
	feedsFrame                    // The line sets a variable that a frame's line uses.
	onStack                       // The function holds a frame.
	buildsOwner                   // The function makes the kind of object whose method holds a frame.
	namedAtCheck                  // The failing check names the function, or what feeds that check does.
	named                         // How directly the failing tests name the function (log).
	sectionRan                    // A failing test ran the function.
	ran                           // A failing test ran the line.
	explainsAll                   // Every failing test ran the line.
	specific                      // The share that fail, of the tests that ran the line (log).
	onlyFailing                   // Only failing tests ran the line.
	bestInSection                 // The highest Ochiai measure of a line in the function (log).
	bestOfAll                     // No line has a higher Ochiai measure.
	sectionSpecific               // The share that fail, of the tests that ran the function (log).
	newPath                       // No passing test took the same way through the function.
	ranOnce                       // A second run of the failing test skipped the line, as it would one that fills a cache.
	newToFailure                  // The failing check ran the line, and the checks before it did not.
	besideFailure                 // The failing test ran the function, but not for the check that failed.
	gaveQuoted                    // The failure shows a value that the function returned.
	madeQuoted                    // The function is the innermost that returned such a value.
	likeTitle                     // The function is named like a failing test.
	ownerLikeTest                 // The function's type is named like a failing test or its suite.
	fileLikeTest                  // The file is named like a failing test's file or suite.
	sectionTestWords              // The function has a rare word of the failing check.
	usesTitleWord                 // The line has a rare word of a failing test's name.
	sectionTitleWords             // The function has a rare word of a failing test's name.
	likeTestText                  // The function has the words that set a failing test apart from other tests.
	sectionQuoted                 // A failure quotes a string of the function.
	guardsQuoted                  // The line is the condition round such a string.
	excessLength                  // How much longer than most the function is (log).
	tableLength                   // How many lines the declaration has (log).
	declaration                   // The line is outside any function.
	signature                     // The line opens a function.
	size                          // How many names, numbers and operators the line has (log).
	repeats                       // The line has one name twice.
	unusedName                    // The function never reads some parameter or variable.
	copies                        // The line only stores a name or a constant.
	straight                      // The function has no condition or loop.
	holdsPattern                  // The line has a regular expression.
	supportsTests                 // The file is in a folder of helpers for tests.
	built                         // The file is a build's output, is vendored, or is for another system.
	atError                       // A compiler, or other output, names the line.
	nearError                     // Such output names a line of the function.
	hinted                        // The user named the line, its function or its file.
	changed                       // The line differs from the last commit.
	sectionChanged                // A line of the function differs from the last commit.
	broke                         // The line is part of the change that broke the goal.
	sectionBroke                  // A line of the function is part of that change.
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
	case l.test, l.meant:
		return false
	case f.src == nil || l.clues[atError]+l.clues[crashed]+l.clues[hinted] > 0:
		return true
	case f.closes(n), l.statement.IsBareString():
		return false
	}
	hasName := l.section.function || len(l.section.defines) > 0
	return hasName || l.section.implicated
}
