package hunk

import "slices"

// placeRuns places the runs of a hunk one by one, where the whole hunk fits nowhere.
func (p *placer) placeRuns(h Hunk) error {
	for _, run := range h.Runs {
		if !p.tolerance.Context {
			return p.conflict(h, run)
		}
		settled, err := p.placeRun(run, p.earliest(h))
		if err != nil {
			return err
		}
		if !settled {
			return p.conflict(h, run)
		}
	}
	return nil
}

// placeRun tries a run with less and less of its context, from a line on. It reports
// whether it placed the run, or found it applied. The removed lines must all be there.
func (p *placer) placeRun(run Run, from int) (settled bool, err error) {
	const mostContext = 6 // lines on each side
	run = run.withContext(mostContext, mostContext)
	for total := len(run.Above) + len(run.Below); total >= 0; total-- {
		for above := min(total, len(run.Above)); above >= 0 && total-above <= len(run.Below); above-- {
			settled, err := p.placeExactly(run.withContext(above, total-above), from)
			if settled || err != nil {
				return settled, err
			}
		}
	}
	return false, nil
}

// placeExactly is placeRun with all of the run's context.
func (p *placer) placeExactly(run Run, from int) (settled bool, err error) {
	before := slices.Concat(run.Above, run.Removed, run.Below)
	found := p.find(before, from, 2)
	// A run that removes nothing may be applied although its old lines are still there.
	mayBeApplied := found == nil || run.Removed == nil
	if mayBeApplied && p.showsApplied(run) {
		p.alreadyApplied++
		return true, nil
	}
	switch {
	case found == nil, !isDistinctive(before):
		return false, nil
	case len(found) > 1:
		return false, p.ambiguity(before)
	}
	p.putUnsure(found[0]+len(run.Above), run)
	return true, nil
}

// showsApplied reports whether a run may be skipped as applied. The text must have its result,
// with context on one side of added lines, or on both sides of removed ones.
func (p *placer) showsApplied(run Run) bool {
	if !p.tolerance.Applied {
		return false
	}
	hasAbove, hasBelow := len(run.Above) > 0, len(run.Below) > 0
	proves := hasAbove && hasBelow
	if run.Added != nil {
		proves = hasAbove || hasBelow
	}
	return proves && p.hasDistinctive(slices.Concat(run.Above, run.Added, run.Below))
}

// withContext returns the run with at most so many lines above and below it.
func (r Run) withContext(above, below int) Run {
	r.Above = r.Above[max(len(r.Above)-above, 0):]
	r.Below = r.Below[:min(len(r.Below), below)]
	return r
}
