package culprit

import (
	"context"
	"slices"
)

// narrow is given hunks that meet the goal when undone, and returns as few as still do.
//
// A binary search finds the shortest prefix of the list that is enough. The last hunk
// of that prefix is needed. If that hunk is not enough alone, the search is repeated
// among the hunks before it.
func (f *finder) narrow(ctx context.Context, rest []*hunk) (needed []*hunk, err error) {
	guesses := likeliest(rest)
	tangled := false // some hunks fail with a different error unless others are undone too
	passes := func(parts ...[]*hunk) bool {
		outcome := FailsAlike
		if err == nil {
			outcome, err = f.try(ctx, slices.Concat(parts...))
		}
		tangled = tangled || outcome == FailsDifferently
		return err == nil && outcome == Passes
	}
	for len(rest) > 0 && err == nil {
		if passes(needed) {
			break
		}
		tooFew, enough := 0, len(rest)
		for enough-tooFew > 1 && err == nil {
			if n := tooFew + middle(rest[tooFew:enough]); passes(needed, rest[:n]) {
				enough = n
			} else {
				tooFew = n
			}
			// Where hunks need each other, halving tells little, and a good guess is cheaper.
			for ; tangled && len(guesses) > 0; guesses = guesses[1:] {
				if passes(guesses[0]) {
					return guesses[0], nil
				}
			}
		}
		last := rest[enough-1 : enough]
		// The earlier finds may only have been needed by hunks that are now left alone.
		if passes(last) {
			return last, nil
		}
		needed = append(needed, last...)
		rest = rest[:enough-1]
	}
	for i := 0; i < len(needed) && len(needed) > 2; i++ {
		if fewer := slices.Delete(slices.Clone(needed), i, i+1); passes(fewer) {
			needed = fewer
			i--
		}
	}
	return needed, err
}

// likeliest returns the few hunks that are most worth undoing alone.
func likeliest(hunks []*hunk) (guesses [][]*hunk) {
	const most = 6
	for _, h := range slices.SortedStableFunc(slices.Values(hunks), likelierFirst) {
		if h.suspicion > 0 && len(guesses) < most {
			guesses = append(guesses, []*hunk{h})
		}
	}
	return guesses
}

// middle returns how many of the hunks to try next: those that together are as likely to hold
// the culprit as the rest. Half of the odds follow suspicion and half are spread evenly, so
// that a wrong suspicion costs one run at most.
func middle(hunks []*hunk) int {
	total := 0.0
	for _, h := range hunks {
		total += h.suspicion
	}
	if total < .05 {
		return len(hunks) / 2
	}
	odds := 0.0
	for n, h := range hunks[:len(hunks)-1] {
		odds += h.suspicion/total + 1/float64(len(hunks))
		if odds >= .8 {
			return n + 1
		}
	}
	return len(hunks) - 1
}
