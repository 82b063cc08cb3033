package ranking

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"countersign/cmd/agent/internal/locate"
)

const (
	// pull holds a weight near its prior. A move costs this much log-likelihood, times its square.
	pull           = 3.0
	injectedWorth  = 0.3 // what an injected fault counts for, if a real one counts for 1
	lineWorth      = 0.5 // the part of the credit that goes to finding the line, and not just its function
	rounds         = 60
	keptCandidates = 40 // sections that rank lower than this are left out, unless they are faulty
)

// An example is one failure, with the sections that could have caused it.
type example struct {
	name, pkg string // pkg is the same for every release of a package
	isReal    bool
	column    int
	sections  []candidate
}

type candidate struct {
	name   string
	faulty bool
	lines  []codeLine
}

type codeLine struct {
	faulty bool
	clues  []strength // only those that are not 0
}

type strength struct {
	clue  int
	value float64
}

func newCandidates(observed []locate.Observation, f fault, priors []float64) []candidate {
	var all []candidate
	for _, o := range observed {
		c := candidate{name: o.Name}
		for _, n := range slices.Sorted(maps.Keys(o.Lines)) {
			l := codeLine{faulty: o.Path == f.Path && slices.Contains(f.Lines, n)}
			for k, value := range o.Lines[n] {
				if value != 0 {
					l.clues = append(l.clues, strength{k, value})
				}
			}
			c.lines = append(c.lines, l)
			c.faulty = c.faulty || l.faulty
		}
		all = append(all, c)
	}
	var kept []candidate
	for rank, i := range order(all, priors) {
		if rank < keptCandidates || all[i].faulty {
			kept = append(kept, all[i])
		}
	}
	return kept
}

func (l codeLine) odds(weights []float64) float64 {
	sum := 0.0
	for _, s := range l.clues {
		sum += s.value * weights[s.clue]
	}
	return math.Exp(sum)
}

func (c candidate) odds(weights []float64) (sum float64) {
	for _, l := range c.lines {
		sum += l.odds(weights)
	}
	return sum
}

// order returns the indexes of the sections, the likeliest first.
func order(sections []candidate, weights []float64) []int {
	odds := make([]float64, len(sections))
	indexes := make([]int, len(sections))
	for i, c := range sections {
		odds[i] = c.odds(weights)
		indexes[i] = i
	}
	slices.SortStableFunc(indexes, func(a, b int) int { return cmp.Compare(odds[b], odds[a]) })
	return indexes
}

// addSlope adds the gradient of the example's log-likelihood: that of its faulty
// function among all, and in part that of its faulty lines within that function.
func (e *example) addSlope(slope, weights []float64) {
	var odds []float64
	var all, inFunction, onLines float64
	for _, c := range e.sections {
		for _, l := range c.lines {
			o := l.odds(weights)
			odds = append(odds, o)
			all += o
			if c.faulty {
				inFunction += o
			}
			if l.faulty {
				onLines += o
			}
		}
	}
	if onLines == 0 {
		return // no weights would find it
	}
	worth := injectedWorth
	if e.isReal {
		worth = 1
	}
	for _, c := range e.sections {
		for _, l := range c.lines {
			share := -1 / all
			if c.faulty {
				share += (1 - lineWorth) / inFunction
			}
			if l.faulty {
				share += lineWorth / onLines
			}
			share = worth * share * odds[0]
			odds = odds[1:]
			for _, s := range l.clues {
				slope[s.clue] += share * s.value
			}
		}
	}
}

// fit climbs from the priors by resilient propagation, which gives each weight a
// step of its own. A weight keeps the sign of its prior, so no clue comes to mean
// its opposite.
func fit(examples []*example, priors []float64) []float64 {
	weights := slices.Clone(priors)
	before := make([]float64, len(priors))
	steps := slices.Repeat([]float64{0.05}, len(priors))
	for range rounds {
		slope := make([]float64, len(priors))
		for _, e := range examples {
			e.addSlope(slope, weights)
		}
		for k := range weights {
			slope[k] -= 2 * pull * (weights[k] - priors[k])
			if slope[k]*before[k] < 0 {
				steps[k] /= 2
				slope[k] = 0
			} else if slope[k] != 0 {
				steps[k] = min(steps[k]*1.2, 0.3)
				weights[k] += math.Copysign(steps[k], slope[k])
			}
			if weights[k]*priors[k] < 0 {
				weights[k] = 0
			}
		}
		before = slope
	}
	return weights
}
