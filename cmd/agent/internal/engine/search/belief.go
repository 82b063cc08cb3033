package search

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/internal/phrase"
)

// The numbers here were fitted to the tuning half. docs/benchmarks.md says what each factor gains.
const (
	leastBelief = .1
	// A fault that has got past many tests is seldom a slip, so it takes more.
	manyTests, leastBeliefPastManyTests = 20, .25
	// Any token can be mistyped, though the prior is spread over all that could stand in its place.
	leastPriorOfSlip = .2
)

// A belief is how far an edit that passes is likely to be right. It is the product of its factors.
type belief struct {
	natural float64 // how often such an edit is the fix
	alone   float64 // its share of the scores of all the edits that pass
	pinned  float64 // grows with the tests that it mends, and falls with those that run its line and passed anyway

	rivals, bystanders int
}

// doubt says why an edit that mends the failing tests should not be proposed, or returns "".
func (l *level) doubt(c *candidate) string {
	if c.reverts { // the history had these tokens
		return ""
	}
	if name := l.UnsetVariable(c.file.Source(c.file.OnLine(c.line))); name != "" {
		return "this line reads the variable " + name + ", which may be all that is missing"
	}
	least := leastBelief
	if max(len(l.Passing()), l.Failure().Count(testrun.Pass)) >= manyTests {
		least = leastBeliefPastManyTests
	}
	b := l.beliefIn(c)
	switch weakest := min(b.natural, b.alone, b.pinned); {
	case b.natural*b.alone*b.pinned >= least:
		return ""
	case weakest == b.alone:
		return fmt.Sprintf("the tests cannot tell it from %s", phrase.Count(b.rivals, "other edit"))
	case weakest == b.pinned:
		return fmt.Sprintf("at least %s that run this line pass either way", phrase.Count(b.bystanders, "test"))
	}
	return unlikely
}

const unlikely = "such an edit passes by chance more often than it is right"

func (l *level) beliefIn(c *candidate) (b belief) {
	b.natural = c.Prior * l.earlier
	if c.mendsSlip() {
		b.natural = max(c.Prior, leastPriorOfSlip) * l.earlier
	}

	total := c.score()
	for _, rival := range slices.Concat(l.menders, l.doubted) {
		total += rival.score()
		b.rivals++
	}
	b.alone = c.score() / total

	for _, test := range l.Passing() {
		if _, ran := slices.BinarySearch(test.Lines[c.file.Path], c.line); ran {
			b.bystanders++
		}
	}
	failing := max(len(l.Failure().OwnFailures()), 1)
	b.pinned = float64(failing) / math.Sqrt(float64(failing+b.bystanders))
	return b
}

// mendsSlip reports whether an edit puts one token in place of another, or moves one by 1.
func (c *candidate) mendsSlip() bool {
	isOneToken := func(text string) bool {
		code, _ := syntax.Tokenize(c.file.Grammar, c.file.Path, text)
		return code.Len() == 1
	}
	old := c.file.Text[c.Start:c.End]
	added := strings.ReplaceAll(strings.TrimPrefix(c.Text, old), " ", "")
	movesByOne := added == "+1" || added == "-1"
	return isOneToken(old) && (isOneToken(c.Text) || movesByOne)
}
