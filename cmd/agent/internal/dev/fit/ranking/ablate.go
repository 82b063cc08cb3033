package ranking

import (
	"fmt"
	"io"
	"math"
	"slices"
)

// A score says how well one table of weights ranks a set of examples.
// "Typical" is the geometric mean.
type score struct {
	first, topThree int     // examples whose faulty function has such a rank
	functionRank    float64 // typical
	lineRank        float64 // typical, of the best faulty line among all lines
	share           float64 // typical, of the faulty function in all suspicion
}

func scoreOf(examples []*example, weights table) score {
	var s score
	for _, e := range examples {
		column := weights.columns[e.column]
		rank := e.rank(column)
		if rank == 1 {
			s.first++
		}
		if rank <= 3 {
			s.topThree++
		}
		s.functionRank += math.Log(float64(rank))
		s.lineRank += math.Log(float64(e.lineRank(column)))
		s.share += math.Log(e.share(column))
	}
	for _, sum := range []*float64{&s.functionRank, &s.lineRank, &s.share} {
		*sum = math.Exp(*sum / float64(len(examples)))
	}
	return s
}

func (s score) String() string {
	return fmt.Sprintf("%d | %d | %.3f | %.2f | %.3f", s.first, s.topThree, s.functionRank, s.lineRank, s.share)
}

// lineRank counts the lines that are likelier than every faulty one, plus one.
func (e *example) lineRank(weights []float64) int {
	best := 0.0
	var innocent []float64
	for _, c := range e.sections {
		for _, l := range c.lines {
			if l.faulty {
				best = max(best, l.odds(weights))
			} else {
				innocent = append(innocent, l.odds(weights))
			}
		}
	}
	return 1 + len(slices.DeleteFunc(innocent, func(odds float64) bool { return odds <= best }))
}

func (e *example) share(weights []float64) float64 {
	var faulty, all float64
	for _, c := range e.sections {
		odds := c.odds(weights)
		all += odds
		if c.faulty {
			faulty += odds
		}
	}
	return faulty / all
}

// shows reports whether any line of the example has the clue.
func (e *example) shows(clue int) bool {
	for _, c := range e.sections {
		for _, l := range c.lines {
			if slices.ContainsFunc(l.clues, func(s strength) bool { return s.clue == clue }) {
				return true
			}
		}
	}
	return false
}

// without returns the table with no weight on these clues.
func (t table) without(clues ...string) table {
	for i := range t.columns {
		t.columns[i] = slices.Clone(t.columns[i])
		for k, name := range t.clues {
			if slices.Contains(clues, name) {
				t.columns[i][k] = 0
			}
		}
	}
	return t
}

// ablate prints the scores with all the clues, without those in together, and without each in turn.
func ablate(w io.Writer, examples []*example, weights table, together []string) {
	var reals, others []*example
	for _, e := range examples {
		switch {
		case e.rank(weights.columns[e.column]) == 0: // no weights would find it
		case e.isReal:
			reals = append(reals, e)
		default:
			others = append(others, e)
		}
	}
	fmt.Fprintf(w, "Of %d examples, the faulty function is a suspect in %d real ones and %d others.\n\n", len(examples), len(reals), len(others))
	fmt.Fprintln(w, "| without | shown by | real: first | first 3 | function | line | share | others: first | first 3 | function | line | share |")
	fmt.Fprintln(w, "|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|")
	row := func(name, shownBy string, t table) {
		fmt.Fprintf(w, "| %s | %s | %s | %s |\n", name, shownBy, scoreOf(reals, t), scoreOf(others, t))
	}
	row("nothing", "", weights)
	if len(together) > 0 {
		weights = weights.without(together...)
		row("those named", "", weights)
	}
	for k, name := range weights.clues {
		if slices.Contains(together, name) {
			continue
		}
		showing := slices.DeleteFunc(slices.Clone(examples), func(e *example) bool { return !e.shows(k) })
		row(name, fmt.Sprint(len(showing)), weights.without(name))
	}
}
