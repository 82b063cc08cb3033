package edits

import "math"

const (
	// spread is by how much a prior's logarithm is expected to differ from its estimate's.
	spread = .15
	// Real faults are few, so each counts as this many injected ones.
	realWeight = 6
)

func (e *edit) prior(shifts map[string]float64) float64 {
	sum := e.logPrior
	for _, p := range e.powers {
		sum += p.exponent * shifts[p.name]
	}
	return math.Exp(sum)
}

// rank counts from 1.
func (e *example) rank(shifts map[string]float64) (rank float64) {
	best := 0.0
	for _, edit := range e.edits {
		if edit.right {
			best = max(best, edit.prior(shifts))
		}
	}
	for _, edit := range e.edits {
		if edit.prior(shifts) >= best {
			rank++
		}
	}
	return rank
}

// train returns what to add to the logarithm of each estimate, so that the fixes are
// likeliest among their edits. A prior that no example uses stays as it is.
func train(examples []*example) map[string]float64 {
	const steps, damping = 40, .25
	shifts := map[string]float64{}
	for range steps {
		slopes, curvatures := map[string]float64{}, map[string]float64{}
		for _, e := range examples {
			e.addSlopes(shifts, slopes, curvatures)
		}
		for name, slope := range slopes {
			const pull = 1 / (spread * spread)
			shifts[name] += damping * math.Tanh((slope-pull*shifts[name])/(curvatures[name]+pull))
		}
	}
	return shifts
}

func (e *example) addSlopes(shifts, slopes, curvatures map[string]float64) {
	priors := make([]float64, len(e.edits))
	var all, right float64
	weight := 1.0
	if e.real {
		weight = realWeight
	}
	for i, edit := range e.edits {
		priors[i] = edit.prior(shifts)
		all += priors[i]
		if edit.right {
			right += priors[i]
		}
	}
	for i, edit := range e.edits {
		surprise := -priors[i] / all
		if edit.right {
			surprise += priors[i] / right
		}
		for _, p := range edit.powers {
			slopes[p.name] += weight * surprise * p.exponent
			curvatures[p.name] += weight * priors[i] / all * p.exponent * p.exponent
		}
	}
}
